-- The field that `name` means among `collections` (null for all of them), or null if none declares it.
-- A dotted name reaches into a declared property, as in `metadata.topic`.
create or replace function _field(name text, collections text[]) returns jsonb
language plpgsql stable as $$
declare
    meanings jsonb[];
begin
    meanings := array(
        select distinct on (field -> 'path', field -> 'type') field
        from (
            select distinct on (d.name)
                coalesce(d.spec -> 'fields' -> $1, jsonb_build_object('path', 'content.' || $1)) as field
            from _definitions d
            where d.kind = 'collection' and ($2 is null or d.name = any ($2))
                and (d.spec -> 'fields' ? $1 or d.spec #> '{schema,properties}' ? split_part($1, '.', 1))
            order by d.name, d.active desc, d.version desc
        ) as declared
        order by field -> 'path', field -> 'type', field desc);
    if meanings[1] -> 'path' <> any (select meaning -> 'path' from unnest(meanings) as meaning) then
        perform memseek.fail(422, 'search_spec', format(
            'the field %s has different paths in these collections: search them one at a time', to_jsonb(name)));
    end if;
    -- Where collections disagree on its type, values are compared as the JSON they are.
    return case when cardinality(meanings) > 1 then meanings[1] - 'type' else meanings[1] end;
end $$;

-- A filter over the fields of `collections` (null for all of them).
create or replace function _where_filter(conditions jsonb, collections text[]) returns jsonpath
language plpgsql stable as $$
declare
    fields jsonb := '{}';
begin
    if jsonb_typeof(conditions) = 'object' then
        select coalesce(jsonb_object_agg(name, field) filter (where field is not null), '{}') into fields
        from jsonb_object_keys(conditions) as name, _field(name, collections) as field;
        if not fields ?& array(select jsonb_object_keys(conditions)) then
            -- So that a refusal can list the names that exist.
            select coalesce(jsonb_object_agg(field.key, field.value), '{}') || fields into fields
            from _definitions d, jsonb_each(d.spec -> 'fields') as field
            where d.kind = 'collection' and (collections is null or d.name = any (collections));
        end if;
    end if;
    return memseek.where_jsonpath(conditions, fields);
end $$;
