-- Models miscopy UUIDs, so prompts show short handles instead: r1 is handles[1].
-- Everything else in a run works with ids; they are swapped on the way to the model and back.

-- Replaces each of `known` in `words` by its handle, adding to `handles` in order of appearance.
create or replace function memseek.shorten_ids(inout words text, known uuid[], inout handles uuid[], out present uuid[])
language plpgsql immutable parallel safe as $$
declare
    id_pattern constant text := '[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}';
    pieces text[] := regexp_split_to_array(words, id_pattern);
    place integer := 0;
    id uuid;
begin
    present := '{}';
    for id in select (regexp_matches(words, id_pattern, 'g'))[1]::uuid loop
        place := place + 1;
        if id <> all (known) then
            pieces[place] := pieces[place] || id;
            continue;
        end if;
        if id <> all (handles) then
            handles := handles || id;
        end if;
        if id <> all (present) then
            present := present || id;
        end if;
        pieces[place] := pieces[place] || 'r' || array_position(handles, id);
    end loop;
    words := array_to_string(pieces, '');
end $$;

-- Whether a JSON Schema describes an id: by its format, or by a pattern that spells out a UUID.
create or replace function memseek.describes_id(schema jsonb) returns boolean
language sql immutable parallel safe as $$
    select schema @@ 'strict $.format == "uuid" || $.pattern like_regex "\\{8\\}-.*\\{12\\}"' is true
$$;

-- The properties that hold record ids, going by their schemas or their names. Only these are mapped back,
-- so a text that happens to read "r1" stays text.
create or replace function memseek.id_properties(schema jsonb) returns text[]
language plpgsql immutable parallel safe as $$
begin
    return '{citations,supersedes}'::text[] || array(
        select property ->> 'key'
        from jsonb_path_query(schema, 'strict $.** ? (@.properties.type() == "object").properties.keyvalue()') as property
        where property ->> 'key' ~ '(^|_)(ids?|citations)$' or exists (
            select from jsonb_path_query(property -> 'value', 'strict $.** ? (exists(@.format) || exists(@.pattern))') as part
            where memseek.describes_id(part)));
end $$;

-- The schema as the model is to see it: a list named in `choices` holds only those, and other ids are plain strings.
create or replace function memseek.handle_schema(schema jsonb, choices jsonb, name text default null) returns jsonb
language plpgsql immutable parallel safe as $$
begin
    if choices ? name and schema -> 'type' = '"array"' and schema #> '{items,type}' is distinct from '"object"' then
        -- Without the bound, a small model repeats one handle until its output is cut off.
        return schema || jsonb_build_object(
            'items', jsonb_strip_nulls(jsonb_build_object('type', 'string', 'enum', nullif(choices -> name, '[]'))),
            'maxItems', greatest(
                least(jsonb_array_length(choices -> name), (schema ->> 'maxItems')::integer), (schema ->> 'minItems')::integer));
    elsif memseek.describes_id(schema) then
        return schema - '{format,pattern,minLength}'::text[];
    elsif not schema @? 'strict $.** ? (exists(@.format) || exists(@.pattern) || exists(@.citations) || exists(@.supersedes))' then
        return schema;
    elsif jsonb_typeof(schema) = 'array' then
        return (select jsonb_agg(memseek.handle_schema(item, choices)) from jsonb_array_elements(schema) as item);
    elsif choices -> 'supersedes' = '[]' and schema -> 'properties' ? 'supersedes' and not coalesce(schema -> 'required' ? 'supersedes', false) then
        -- Not every server keeps to a bound of none.
        schema := schema #- '{properties,supersedes}';
    end if;
    return (select jsonb_object_agg(key, memseek.handle_schema(value, choices, key)) from jsonb_each(schema));
end $$;

-- The schema as text. Each `properties` is in the order of the shortest list in `orders` that names them all, or else
-- in that of `required`. `listed` is for its own use.
create or replace function memseek.schema_text(schema jsonb, orders jsonb, listed text[] default null) returns text
language plpgsql immutable parallel safe as $$
declare
    key text;
    value jsonb;
    inner_order text[];
    parts text[] := '{}';
begin
    if jsonb_typeof(schema) = 'array' then
        return (
            select '[' || string_agg(
                case when item @? 'lax $.**.properties' then memseek.schema_text(item, orders) else item::text end, ',' order by place) || ']'
            from jsonb_array_elements(schema) with ordinality as items(item, place));
    end if;
    for key, value in select m.key, m.value from jsonb_each(schema) as m order by array_position(listed, m.key), m.key loop
        inner_order := null;
        if listed is null and key = 'properties' and jsonb_typeof(value) = 'object' then
            inner_order := memseek.as_texts(coalesce(
                (select names from jsonb_array_elements(orders) as declared(names), to_jsonb(array(select jsonb_object_keys(schema -> 'properties'))) as own
                 where names @> own order by jsonb_array_length(names) limit 1),
                schema -> 'required', '[]'));
        end if;
        parts := parts || (to_jsonb(key)::text || ':' || case
            when inner_order is not null or value @? 'lax $.**.properties' then memseek.schema_text(value, orders, inner_order)
            when jsonb_typeof(value) in ('object', 'array') then memseek.inline_text(value)
            else value::text end);
    end loop;
    return '{' || array_to_string(parts, ',') || '}';
end $$;

-- The model's output with ids in place of handles. A citation must be one of `citable`.
create or replace function memseek.restore_ids(
    value jsonb, handles uuid[], citable uuid[], id_properties text[], property text default null
) returns jsonb language plpgsql stable parallel safe as $$
declare
    written text;
    id uuid;
begin
    if jsonb_typeof(value) = 'object' and value <> '{}' then
        return (
            select jsonb_object_agg(key, case when jsonb_typeof(member) in ('object', 'array') or key = any (id_properties)
                then memseek.restore_ids(member, handles, citable, id_properties, key) else member end)
            from jsonb_each(value) as entry(key, member));
    elsif jsonb_typeof(value) = 'array' and value <> '[]' then
        return (
            select jsonb_agg(memseek.restore_ids(item, handles, citable, id_properties, property) order by place)
            from jsonb_array_elements(value) with ordinality as listed(item, place));
    elsif jsonb_typeof(value) in ('object', 'array', 'null') or not coalesce(property = any (id_properties), false) then
        return value;
    end if;
    written := value #>> '{}';
    id := coalesce(handles[substring(written from '^\[?(?:id=)?r([0-9]{1,6})\]?$')::integer], memseek.as_uuid(written));
    if id = any (citable) then
        return to_jsonb(id);
    elsif property = 'citations' then
        perform memseek.fail(422, 'citation', format('citations: %s is not the id of a record in the prompt', memseek.shown(written)));
    end if;
    return value;
end $$;
