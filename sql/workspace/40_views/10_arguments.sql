-- The arguments of a view or an artifact, with defaults in place of those that are left out or null.
-- A caller that is held to one entity has that as its default.
create or replace function _check_arguments(kind text, name text, version integer, arguments jsonb) returns jsonb
language plpgsql stable as $$
declare
    schema constant jsonb := (select d.spec -> 'input_schema' from _definitions d where (d.kind, d.name, d.version) = ($1, $2, $3));
    violation text := 'its parameters must be an object';
begin
    if arguments is null or jsonb_typeof(arguments) = 'object' then
        select coalesce(jsonb_object_agg(key, value -> 'default'), '{}') || jsonb_strip_nulls(jsonb_build_object(
            'entity', case when schema -> 'properties' ? 'entity' and arguments ->> 'entity' is null then _sole_entity() end
        )) || jsonb_strip_nulls(coalesce(arguments, '{}'))
        into arguments from jsonb_each(schema -> 'properties') where value ? 'default';
        violation := memseek.violation(schema, arguments, '', '{}');
    end if;
    if violation is not null then
        perform memseek.fail(422, kind || '_parameter', format('%s %s: %s', kind, name, violation));
    end if;
    return arguments;
end $$;
