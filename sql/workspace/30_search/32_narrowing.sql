-- Finding a filter's records through field indexes. A jsonpath is exact and can use none, so its conditions are also
-- written as SQL over `r`, in the expressions that the compiler indexes. That SQL may let more records through.

-- The value at a field's path, as jsonb or as text.
create or replace function _value_sql(path text[], as_text boolean default false) returns text
language plpgsql immutable as $$
declare
    value text := 'r.' || quote_ident(path[1]);
begin
    for step in 2 .. cardinality(path) loop
        value := value || case when as_text and step = cardinality(path) then ' ->> ' else ' -> ' end || quote_literal(path[step]);
    end loop;
    return '(' || value || ')';
end $$;

-- One condition on a string, number, boolean or time. Null if no index would help.
create or replace function _scalar_narrowing(path text[], type text, operator text, operand jsonb) returns text
language plpgsql stable as $$
declare
    symbol constant text := '{"gt": ">=", "gte": ">=", "lt": "<=", "lte": "<="}'::jsonb ->> operator;
    value constant text := _value_sql(path, as_text => type in ('string', 'datetime'));
    operands constant text[] := array(
        select case when type in ('integer', 'number') then memseek.as_number(item)::text else item #>> '{}' end
        from jsonb_path_query(operand, '$[*]') as item);
begin
    return case
        when symbol is null and operator not in ('eq', 'in') then null
        when type <> 'string' then format('memseek.%s(%s) %s any (%L)',
            case type when 'datetime' then 'as_time' when 'boolean' then 'as_boolean' else 'as_number' end,
            value, coalesce(symbol, '='), operands)
        when symbol is null then format('%1$s = any (%2$L) and %3$s(%1$s)', value, operands,
            -- One index can be read only as far as a limit; two are read whole.
            case when memseek.are_short(operands) then 'not memseek.is_long' else 'memseek.short_or_long' end)
        else format('memseek.text_start(%s) collate "C" %s memseek.text_start(%L)', value, symbol, operands[1]) end;
end $$;

-- One condition on an array, or on a path `below` an object. The entities are $1.
create or replace function _nested_narrowing(path text[], below text[], operator text, operand jsonb) returns text
language sql stable as $$
    select format('array[r.entity] && $1 and %s @@ %L', _value_sql(path), memseek.holding(below, operand, operator in ('in', 'contains_any')))
    where operator in ('eq', 'in', 'contains_any', 'contains_all')
$$;

-- For each field that the scope's filter names, a condition that every record in scope meets. The entities are $1.
create or replace function _narrowings(scope _scope) returns table (condition text, is_indexed boolean)
language plpgsql stable as $$
begin
    return query
    select string_agg(narrowed.test, ' and '),
        array_to_string(narrowed.field_path, '.') in (select i.path from _field_indexes() as i where i.path is not null)
    from (
        select case when field -> 'type' is null then path[:2] else path end as field_path, case
            when field -> 'type' is null then _nested_narrowing(path[:2], path[3:], asked.key, asked.value)
            when jsonb_typeof(field -> 'type') = 'string' then _scalar_narrowing(path, field ->> 'type', asked.key, asked.value)
            -- One moment has many spellings.
            when field -> 'type' <> '["datetime"]' then _nested_narrowing(path, '{}', asked.key, asked.value) end as test
        from jsonb_each(scope.conditions) as named, _field(named.key, scope.collections) as field,
            string_to_array(coalesce(field ->> 'path', named.key), '.') as path,
            jsonb_each(case jsonb_typeof(named.value) when 'object' then named.value else jsonb_build_object('eq', named.value) end) as asked
        where path[1] in ('content', 'annotations') and path[2] is not null and path[:2] <> '{content,text}'
        offset 0
    ) as narrowed
    where narrowed.test is not null
    group by narrowed.field_path;
end $$;

-- The start of a query's WHERE for the scope's records. The entities are $1.
create or replace function _owned_sql(scope _scope) returns text
language sql immutable as $$
    select 'r.entity = any ($1)' || case when _is_present(scope) then ' and r.is_current' else '' end
$$;

create or replace function _if_fewer(most bigint, seqs bigint[]) returns bigint[]
language plpgsql immutable as $$
begin
    return case when cardinality(seqs) < most then seqs end;
end $$;

-- A list that holds every record in scope, if the filter leaves fewer than `most`; else null. Fields have no
-- statistics, from which the planner could pick an index, so each is asked in turn. If none leaves few, and `scan`
-- allows, the conditions are tried together.
create or replace function _candidates(scope _scope, most bigint, scan boolean) returns bigint[]
language plpgsql stable set enable_bitmapscan = on set enable_sort = on as $$
declare
    test text;
    seqs bigint[];
begin
    for test in
        with narrowing as (select * from _narrowings(scope))
        select condition from narrowing where is_indexed
        union all
        select string_agg(condition, ' and ') || case when scope.collections is null then '' else ' and r.collection = any ($2)' end
        from narrowing having scan and (count(*) > 1 or not bool_and(is_indexed))
    loop
        execute format('select _if_fewer($3, array(select r.seq from _records r where %s and %s limit $3))', _owned_sql(scope), test)
        into seqs using scope.entities, scope.collections, most;
        exit when seqs is not null;
    end loop;
    return seqs;
end $$;

-- The records of the scope's filter, or else of its span of time or its collections, unless there are `most` or
-- more. Starting from such a list is quicker than finding that nearly every match lies outside it.
create or replace function _minority(scope _scope, most bigint) returns bigint[]
language plpgsql stable as $$
declare
    seqs bigint[];
begin
    if scope.conditions is not null then
        seqs := _candidates(scope, most, scan => true);
    end if;
    if seqs is null and coalesce(scope.occurred_after, scope.occurred_before) is not null then
        seqs := _if_fewer(most, _seqs_during(scope.entity_ids, tstzmultirange(tstzrange(
            least(coalesce(scope.occurred_after, '-infinity'), scope.occurred_before), coalesce(scope.occurred_before, 'infinity'))), most));
    end if;
    if seqs is null and scope.collections is not null then
        seqs := _if_fewer(most, array(
            select r.seq
            from (select distinct unnest(scope.entities)) as e (entity), (select distinct unnest(scope.collections)) as c (name),
                lateral (select seq from _records where entity = e.entity and collection = c.name offset 0) as r
            limit most));
    end if;
    return seqs;
end $$;

-- The searchable records that had not ended, if fewer than `most` are left and more than that had.
create or replace function _survivors(scope _scope, most bigint) returns bigint[]
language plpgsql stable as $$
begin
    if scope.statuses <> '{active}' or cardinality(_ended(scope, most)) < most then
        return null;
    end if;
    return _if_fewer(most, array(
        select r.seq
        from (select distinct unnest(scope.entities)) as e (entity), (
                select distinct name from _definitions
                where kind = 'collection' and spec -> 'searchable' = 'true' and coalesce(name = any (scope.collections), true)
            ) as c,
            lateral (select seq from _records where entity = e.entity and collection = c.name and is_current offset 0) as r
        union all
        select r.seq from unnest(scope.entity_ids) as e (entity_id),
            lateral (select seq from _records where entity_id = e.entity_id and not is_current and valid_until > scope.as_of offset 0) as r
        limit most));
end $$;
