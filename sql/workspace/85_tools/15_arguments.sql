-- A tool's arguments as clients really send them. What cannot be read is left as it is, for the usual checks to refuse.

-- `value` as the type that `schema` asks for. `entity`'s clock reads a time that names no zone.
create or replace function _as_declared(value jsonb, schema jsonb, name text, entity text) returns jsonb
language plpgsql stable as $$
declare
    wanted constant text := schema #>> '{type}';
    written constant text := btrim(value #>> '{}');
    spelt text;
begin
    if jsonb_typeof(value) = 'string' and (wanted in ('integer', 'number', 'boolean', 'array', 'object') or name = 'entity' and written ~ '^\[\W') then
        foreach spelt in array array[written, lower(written), translate(written, chr(39), '"')] loop
            if pg_input_is_valid(spelt, 'jsonb') and (wanted <> 'array' or spelt ~ '^\[') then
                return _as_declared(case when spelt ~ '^"' then null else spelt::jsonb end, schema, name, entity);
            end if;
        end loop;
        return case when wanted = 'array' and written !~ '^\[' then jsonb_build_array(value) else value end;
    elsif wanted = 'string' and jsonb_typeof(value) in ('number', 'boolean') then
        return to_jsonb(written);
    elsif wanted = 'string' and jsonb_typeof(value) = 'array' then
        return case when jsonb_array_length(value) = 1 then _as_declared(value -> 0, schema, name, entity) else value end;
    elsif schema ->> 'format' = 'date-time' and memseek.as_time(written) is not null and not memseek.names_zone(written) then
        return (select to_jsonb(memseek.as_written(moment, utc_offset)) from _read_time(
            -- Until a day means to its end.
            written || case when name ~ '(^|_)(until|as_of|to|end)$' and length(written) = 10 then 'T23:59:59.999999' else '' end, entity));
    elsif jsonb_typeof(value) = 'object' and schema ? 'properties' then
        return _as_declared_members(value, schema, entity);
    end if;
    return value;
end $$;

-- Clients fill an optional argument with null, or with an empty value, where they mean to leave it out.
create or replace function _as_declared_members(members jsonb, schema jsonb, entity text) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_object_agg(key, meant), '{}')
        from jsonb_each(members), coalesce(_as_declared(value, schema -> 'properties' -> key, key, entity), value) as meant
        where coalesce(schema -> 'required' ? key, false) or meant not in ('null', '""', '[]', '{}'));
end $$;

-- `tool` is as api_tools describes it. Checking the names keeps `key`, `supersedes` and `save` out of an agent's reach.
create or replace function _tool_arguments(tool jsonb, given jsonb) returns jsonb
language plpgsql stable as $$
declare
    offered constant jsonb := tool #> '{input_schema,properties}';
    -- A caller with one entity is not offered the argument, and may still name it.
    whose constant jsonb := case tool ->> 'kind' when 'answer' then '{"entities": {"type": "array"}}' else '{"entity": {"type": "string"}}' end;
    schema constant jsonb := tool -> 'input_schema' || jsonb_build_object('properties', whose || offered);
    named jsonb;
    entity text;
    unknown text;
begin
    if whose ? 'entities' and given ? 'entity' and not given ? 'entities' then
        given := given - 'entity' || jsonb_build_object('entities', given -> 'entity');
    end if;
    named := _as_declared_members(jsonb_build_object('entity', given -> 'entity', 'entities', given -> 'entities'), schema - 'required', null);
    entity := coalesce(named ->> 'entity', named #>> '{entities,0}', _sole_entity());
    given := _as_declared_members(given, schema, case when _may_read(entity) then entity end);
    select min(key) into unknown from jsonb_object_keys(given) as key where not schema -> 'properties' ? key;
    if unknown is not null then
        perform memseek.fail(422, 'tool_argument', format('%s has no argument %s; it takes %s', tool ->> 'name', memseek.shown(unknown),
            coalesce((select string_agg(key, ', ') from jsonb_object_keys(offered) as key), 'none')));
    end if;
    return case when tool ->> 'kind' in ('record', 'correct', 'forget') then given - 'entity' else given end;
end $$;
