-- The filter language of searches, views and triggers: {field: {operator: operand}}, all ANDed.
-- A filter becomes a jsonpath predicate, which is matched (@@) against a record's _filter_document.

create or replace function memseek.refuse_filter(field text, problem text) returns boolean
language sql stable as $$
    select memseek.fail(422, 'search_spec', format('filter on %s: %s', memseek.shown(field), problem))
$$;

-- `path operator operand`, for one scalar. `type` is the field's, or null when it declares none.
create or replace function memseek.comparison_jsonpath(
    field text, path text, type text, operator text, operand jsonb
) returns text language plpgsql stable as $$
declare
    moment timestamp;
begin
    if jsonb_typeof(operand) not in ('string', 'number', 'boolean') then
        perform memseek.refuse_filter(field, format(
            'expected a string, number or boolean, got %s; `exists` tests for a missing value', jsonb_typeof(operand)));
    elsif jsonb_typeof(operand) <> (case type when 'integer' then 'number' when 'datetime' then 'string' else type end) then
        perform memseek.refuse_filter(field, format('the field holds %ss, and %s is not one', type, left(operand::text, 80)));
    end if;
    if type is distinct from 'datetime' then
        return format('%s %s %s', path, operator, operand);
    end if;
    if not memseek.has_format(operand #>> '{}', 'date-time') then
        perform memseek.refuse_filter(field, left(operand::text, 80) || ' is not a time such as 2026-03-01T09:30:00Z');
    end if;
    moment := (operand #>> '{}')::timestamptz at time zone 'UTC';
    -- Before PostgreSQL 17, datetime() cannot read a final Z; no version reads nanoseconds, which sort as text.
    return format(
        '(%1$s.datetime() %2$s "%3$s+00:00".datetime()'
        ' || %1$s.datetime("YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"") %2$s "%3$s".datetime()'
        ' || %1$s.datetime("YYYY-MM-DD\"T\"HH24:MI:SS.US\"Z\"") %2$s "%3$s".datetime()'
        ' || %1$s like_regex "[0-9]{7}Z$" && %1$s %2$s "%3$s")',
        path, operator, to_char(moment, 'YYYY-MM-DD"T"HH24:MI:SS.US'));
end $$;

create or replace function memseek.condition_jsonpath(
    field text, path text, type jsonb, operator text, operand jsonb
) returns text language plpgsql stable as $$
declare
    holds_arrays constant boolean := jsonb_typeof(type) = 'array';
    item_type constant text := type ->> 0;
    symbol constant text := '{"eq": "==", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}'::jsonb ->> operator;
begin
    if operator = 'exists' then
        if jsonb_typeof(operand) <> 'boolean' then
            perform memseek.refuse_filter(field, '`exists` takes true or false');
        end if;
        return format('%s(%s.type() != "null")', case when operand = 'false' then '!' end, path);
    elsif operator = 'eq' and jsonb_typeof(operand) = 'array' and holds_arrays is not false then
        return concat_ws(' && ', format('%1$s.type() == "array" && %1$s.size() == %2$s', path, jsonb_array_length(operand)), (
            select string_agg(memseek.comparison_jsonpath(field, format('%s[%s]', path, place - 1), item_type, '==', value), ' && ')
            from jsonb_array_elements(operand) with ordinality as item(value, place)));
    elsif symbol is null and operator not in ('in', 'contains_any', 'contains_all') then
        perform memseek.refuse_filter(field, format(
            'unknown operator %s; expected eq, in, gt, gte, lt, lte, exists, contains_any or contains_all',
            memseek.shown(operator)));
    elsif holds_arrays <> (operator like 'contains%') then
        perform memseek.refuse_filter(field, case when holds_arrays
            then 'the field holds arrays: use contains_any, contains_all, or eq with a whole array'
            else format('`%s` is for arrays: use eq or in', operator) end);
    elsif symbol is not null then
        return memseek.comparison_jsonpath(field, path, item_type, symbol, operand);
    end if;
    if (case jsonb_typeof(operand) when 'array' then jsonb_array_length(operand) else 0 end) not between 1 and 100 then
        perform memseek.refuse_filter(field, format('`%s` takes a list of 1 to 100 values', operator));
    end if;
    return (
        select '(' || string_agg(
            memseek.comparison_jsonpath(field, path || '[*]', item_type, '==', value),
            case operator when 'contains_all' then ' && ' else ' || ' end) || ')'
        from jsonb_array_elements(operand));
end $$;

-- `fields` is a collection's: name -> {path, type, filter}. Without it, any name is a path in the content.
-- A bare value stands for {eq: value}.
create or replace function memseek.where_jsonpath(conditions jsonb, fields jsonb default null) returns jsonpath
language plpgsql stable as $$
declare
    name text;
    condition jsonb;
    field jsonb;
    path text;
    predicates text[] := '{}';
begin
    if conditions is null then
        return null;
    elsif jsonb_typeof(conditions) <> 'object' or conditions = '{}' then
        perform memseek.fail(422, 'search_spec', 'a filter names at least one field, as in {"priority": {"gte": 80}}');
    end if;
    for name, condition in select * from jsonb_each(conditions) loop
        field := coalesce(fields -> name, case
            when name ~ '^(content|annotations|scores)\.' then jsonb_build_object('path', name)
            when fields is null then jsonb_build_object('path', 'content.' || name)
            when name in ('key', 'type', 'collection') then jsonb_build_object('path', name, 'type', 'string')
        end);
        if field is null then
            perform memseek.refuse_filter(name, 'no such field; expected ' || (
                select concat_ws(', ', string_agg(key, ', ' order by key), 'key, type, collection or content.PATH')
                from jsonb_each(fields) where value -> 'filter' = 'true'));
        elsif field -> 'filter' = 'false' then
            perform memseek.refuse_filter(name, 'the field is declared without `filter: true`');
        elsif condition = '{}' then
            perform memseek.refuse_filter(name, 'no operator is given');
        end if;
        path := '$.' || replace(to_jsonb(field ->> 'path')::text, '.', '"."');
        predicates := predicates || array(
            select memseek.condition_jsonpath(name, path, field -> 'type', key, value)
            from jsonb_each(case jsonb_typeof(condition) when 'object' then condition else jsonb_build_object('eq', condition) end));
        if cardinality(predicates) > 64 then
            perform memseek.refuse_filter(name, 'a filter has at most 64 conditions');
        end if;
    end loop;
    return array_to_string(predicates, ' && ')::jsonpath;
end $$;
