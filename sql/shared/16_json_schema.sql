-- JSON Schema, as far as catalogs may use it. Each function gives null if the value fits, and otherwise
-- "field.path: reason". A reason never quotes the value, since reasons end up in logs.
--
-- `context` holds `root`, where a $ref starts, and `patterns`, each in PostgreSQL's dialect.

create or replace function memseek.misfit(path text, reason text) returns text
language sql immutable parallel safe
return case when path = '' then reason else path || ': ' || reason end;

create or replace function memseek.path_below(path text, step text) returns text
language sql immutable parallel safe
return case when path = '' then '' else path || '.' end || left(step, 80);

-- For minLength and maxLength, minItems and maxItems, or minProperties and maxProperties.
create or replace function memseek.size_misfit(schema jsonb, suffix text, size bigint, unit text) returns text
language plpgsql immutable parallel safe as $$
begin
    return case
        when size < (schema -> ('min' || suffix))::numeric then format('must have at least %s %s', schema -> ('min' || suffix), unit)
        when size > (schema -> ('max' || suffix))::numeric then format('must have at most %s %s', schema -> ('max' || suffix), unit) end;
end $$;

create or replace function memseek.matches(words text, pattern text, context jsonb) returns boolean
language sql immutable parallel safe
return words ~ coalesce(context -> 'patterns' ->> pattern, pattern);

create or replace function memseek.string_misfit(schema jsonb, words text, context jsonb) returns text
language plpgsql stable parallel safe as $$
begin
    return coalesce(memseek.size_misfit(schema, 'Length', length(words), 'characters'), case
        when not memseek.matches(words, schema ->> 'pattern', context) then 'must match ' || (schema ->> 'pattern')
        when not memseek.has_format(words, schema ->> 'format') then 'must be a valid ' || (schema ->> 'format')
            || case schema ->> 'format' when 'date-time' then ', such as 2026-03-01T09:30:00Z' else '' end end);
end $$;

create or replace function memseek.number_misfit(schema jsonb, value jsonb) returns text
language plpgsql immutable parallel safe as $$
begin
    return case
        when value < schema -> 'minimum' then 'must be at least ' || (schema ->> 'minimum')
        when value > schema -> 'maximum' then 'must be at most ' || (schema ->> 'maximum')
        when value <= schema -> 'exclusiveMinimum' then 'must be above ' || (schema ->> 'exclusiveMinimum')
        when value >= schema -> 'exclusiveMaximum' then 'must be below ' || (schema ->> 'exclusiveMaximum')
        when value::numeric % (schema -> 'multipleOf')::numeric <> 0 then 'must be a multiple of ' || (schema ->> 'multipleOf') end;
end $$;

create or replace function memseek.array_violation(schema jsonb, value jsonb, path text, context jsonb) returns text
language plpgsql stable parallel safe as $$
declare
    size constant integer := jsonb_array_length(value);
    violation text;
    fitting bigint;
begin
    if schema ?| '{minItems,maxItems}' then
        violation := memseek.misfit(path, memseek.size_misfit(schema, 'Items', size, 'items'));
    end if;
    -- A vector's hundreds of numbers, or a list of names, are passed in one step.
    if schema ? 'prefixItems' or schema -> 'items' <> jsonb_build_object('type', jsonb_typeof(value -> 0))
        or schema ? 'items' and jsonb_path_exists(value, 'strict $[*] ? (@.type() != $[0].type())')
    then
        for place in 0 .. size - 1 loop
            exit when violation is not null;
            violation := memseek.violation(
                coalesce(schema -> 'prefixItems' -> place, schema -> 'items'), value -> place, memseek.path_below(path, place::text), context);
        end loop;
    end if;
    if violation is null and schema -> 'uniqueItems' = 'true' then
        select memseek.misfit(path, 'must not repeat an item') into violation
        from jsonb_array_elements(value) as item (member) having count(distinct member) < size;
    end if;
    if violation is null and schema ? 'contains' then
        select count(*) into fitting from jsonb_array_elements(value) as item (member)
        where memseek.violation(schema -> 'contains', member, '', context) is null;
        if fitting < coalesce((schema -> 'minContains')::numeric, 1) or fitting > (schema -> 'maxContains')::numeric then
            return memseek.misfit(path, format('must have %s items that fit `contains`', coalesce(
                coalesce(schema ->> 'minContains', '1') || ' to ' || (schema ->> 'maxContains'),
                'at least ' || coalesce(schema ->> 'minContains', '1'))));
        end if;
    end if;
    return violation;
end $$;

-- One member of an object, under the keywords that go by its name.
create or replace function memseek.member_violation(schema jsonb, name text, value jsonb, path text, context jsonb) returns text
language plpgsql stable parallel safe as $$
declare
    violation text := memseek.violation(schema -> 'properties' -> name, value, path, context);
    is_known boolean := schema -> 'properties' ? name;
    patterned jsonb;
begin
    if schema ? 'patternProperties' then
        for patterned in select rule.value from jsonb_each(schema -> 'patternProperties') as rule where memseek.matches(name, rule.key, context) loop
            violation := coalesce(violation, memseek.violation(patterned, value, path, context));
            is_known := true;
        end loop;
    elsif is_known is not true and schema -> 'additionalProperties' = 'false' then
        return memseek.misfit(path, 'is not allowed; expected ' || (
            select coalesce(string_agg(known, ', ' order by known), 'nothing') from jsonb_object_keys(schema -> 'properties') as known));
    end if;
    return coalesce(violation,
        case when is_known is not true then memseek.violation(schema -> 'additionalProperties', value, path, context) end,
        memseek.violation(schema -> 'propertyNames', to_jsonb(name), path, context));
end $$;

-- True only of a value that fits. It passes most members of a request in one expression, where the calls above
-- would add a tenth to the time of a search.
create or replace function memseek.plainly_fits(schema jsonb, value jsonb) returns boolean
language sql immutable parallel safe
return case (schema ->> 'type') || ' ' || jsonb_typeof(value)
    when 'string string' then schema - '{type,description,default,maxLength,enum}'::text[] = '{}'
        and (length(value #>> '{}') <= (schema -> 'maxLength')::numeric and schema -> 'enum' @> value) is not false
    when 'integer number' then schema - '{type,description,default,minimum,maximum}'::text[] = '{}'
        and value::numeric % 1 = 0 and (value between schema -> 'minimum' and schema -> 'maximum') is not false
    when 'array array' then schema - '{type,description,default,maxItems,items}'::text[] = '{}'
        and case schema #>> '{items,type}' when 'string' then (schema -> 'items') - '{type,enum}'::text[] = '{}' end
        and not value @? 'strict $[*] ? (@.type() != "string")'
        and (jsonb_array_length(value) <= (schema -> 'maxItems')::numeric and schema #> '{items,enum}' @> value) is not false
    end;

create or replace function memseek.object_violation(schema jsonb, value jsonb, path text, context jsonb) returns text
language plpgsql stable parallel safe as $$
declare
    names constant jsonb := jsonb_path_query_array(value, 'strict $.keyvalue().key');
    is_plain constant boolean := not schema ?| '{patternProperties,propertyNames,dependentRequired,dependentSchemas}';
    violation text;
    name text;
    part jsonb;
    member jsonb;
begin
    for place in 0 .. coalesce(jsonb_array_length(schema -> 'required'), 0) - 1 loop
        name := schema -> 'required' ->> place;
        if not value ? name then
            return memseek.misfit(memseek.path_below(path, name), 'is required');
        end if;
    end loop;
    for place in 0 .. jsonb_array_length(names) - 1 loop
        name := names ->> place;
        part := schema -> 'properties' -> name;
        member := value -> name;
        continue when is_plain and memseek.plainly_fits(part, member);
        violation := memseek.member_violation(schema, name, member, memseek.path_below(path, name), context);
        if violation is null and not is_plain then
            violation := coalesce(
                memseek.violation(jsonb_strip_nulls(jsonb_build_object('required', schema -> 'dependentRequired' -> name)), value, path, context),
                memseek.violation(schema -> 'dependentSchemas' -> name, value, path, context));
        end if;
        if violation is not null then
            return violation;
        end if;
    end loop;
    if schema ?| '{minProperties,maxProperties}' then
        return memseek.misfit(path, memseek.size_misfit(schema, 'Properties', jsonb_array_length(names), 'properties'));
    end if;
    return null;
end $$;

create or replace function memseek.referenced(root jsonb, reference text) returns jsonb
language sql immutable parallel safe
return root #> array(select replace(replace(step, '~1', '/'), '~0', '~') from unnest((string_to_array(reference, '/'))[2:]) as step);

-- The keywords that apply other schemas to the same value.
create or replace function memseek.combined_violation(schema jsonb, value jsonb, path text, context jsonb) returns text
language plpgsql stable parallel safe as $$
declare
    violation text;
begin
    if schema ? '$ref' then
        violation := memseek.violation(
            memseek.referenced(context -> 'root', coalesce(context -> 'references' ->> (schema ->> '$ref'), schema ->> '$ref')), value, path, context);
    end if;
    for place in 0 .. coalesce(jsonb_array_length(schema -> 'allOf'), 0) - 1 loop
        violation := coalesce(violation, memseek.violation(schema -> 'allOf' -> place, value, path, context));
    end loop;
    if violation is not null then
        return violation;
    -- An optional value: its one real alternative can give the exact reason.
    elsif (schema -> 'anyOf') - 0 = '[{"type": "null"}]' then
        violation := memseek.violation(schema -> 'anyOf' -> 0, nullif(value, 'null'), path, context);
    elsif schema ? 'anyOf' then
        select memseek.misfit(path, 'must fit one of the alternatives in `anyOf`') into violation where not exists (
            select from jsonb_array_elements(schema -> 'anyOf') as choice (part) where memseek.violation(part, value, path, context) is null);
    end if;
    if violation is null and schema ? 'oneOf' then
        select memseek.misfit(path, 'must fit exactly one alternative in `oneOf`') into violation
        from jsonb_array_elements(schema -> 'oneOf') as choice (part) where memseek.violation(part, value, path, context) is null
        having count(*) <> 1;
    end if;
    if violation is null and schema ? 'not' and memseek.violation(schema -> 'not', value, path, context) is null then
        return memseek.misfit(path, 'must not fit `not`');
    elsif violation is null and schema ? 'if' then
        return memseek.violation(
            schema -> case when memseek.violation(schema -> 'if', value, path, context) is null then 'then' else 'else' end, value, path, context);
    end if;
    return violation;
end $$;

-- With no schema, or no value, nothing is wrong.
create or replace function memseek.violation(schema jsonb, value jsonb, path text, context jsonb) returns text
language plpgsql stable strict parallel safe as $$
declare
    kind constant text := jsonb_typeof(value);
    violation text;
begin
    if jsonb_typeof(schema) <> 'object' then
        return case when schema = 'false' then memseek.misfit(path, 'is not allowed') end;
    elsif not schema -> 'type' ? kind and (schema -> 'type' ? 'integer' and memseek.as_numeric(value) % 1 = 0) is not true then
        return memseek.misfit(path, 'must be ' || (
            select string_agg(case when name = 'null' then '' when name ~ '^[aio]' then 'an ' else 'a ' end || name, ' or ')
            from jsonb_array_elements_text(jsonb_path_query_array(schema, '$.type[*]')) as name));
    elsif kind = 'object' then
        violation := memseek.object_violation(schema, value, path, context);
    elsif kind = 'array' then
        violation := memseek.array_violation(schema, value, path, context);
    elsif kind = 'number' then
        violation := memseek.misfit(path, memseek.number_misfit(schema, value));
    elsif kind = 'string' and schema ?| '{minLength,maxLength,pattern,format}' then
        violation := memseek.misfit(path, memseek.string_misfit(schema, value #>> '{}', context));
    end if;
    if violation is not null or not schema ?| '{const,enum,$ref,allOf,anyOf,oneOf,not,if}' then
        return violation;
    elsif value <> schema -> 'const' then
        return memseek.misfit(path, 'must be ' || (schema -> 'const')::text);
    elsif schema ? 'enum' and not (kind = 'string' and schema -> 'enum' ? (value #>> '{}')) then
        select memseek.misfit(path, 'must be one of ' || string_agg(allowed::text, ', ')) into violation
        from jsonb_array_elements(schema -> 'enum') as listed (allowed) having not bool_or(allowed = value);
    end if;
    if violation is null and schema ?| '{$ref,allOf,anyOf,oneOf,not,if}' then
        return memseek.combined_violation(schema, value, path, context);
    end if;
    return violation;
end $$;
