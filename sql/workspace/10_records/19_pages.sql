-- A page is a keyed record with a `body`, in a collection that has `markdown`. What its body says fills its content.

create or replace function _is_page(collection _definitions, key text, content jsonb) returns boolean
language sql immutable as $$
    select coalesce(key is not null and collection.spec -> 'markdown' = 'true' and jsonb_typeof(content -> 'body') = 'string', false)
$$;

create or replace function _page_body(page_text text, content jsonb) returns text
language sql immutable as $$
    select coalesce(content ->> 'body', page_text)
$$;

-- A property's value as the type that its schema declares, where YAML's only differs in spelling.
create or replace function _as_property_type(value jsonb, schema jsonb) returns jsonb
language plpgsql stable as $$
declare
    wanted constant jsonb := schema -> 'type';
    written text;
begin
    if wanted ? 'array' then
        return (select jsonb_agg(_as_property_type(item, schema -> 'items')) from jsonb_path_query(value, '$[*]') as item where item <> 'null');
    elsif wanted is not null and jsonb_typeof(value) = 'array' then
        return case when jsonb_array_length(value) = 1 then _as_property_type(value -> 0, schema) else value end;
    elsif wanted is null or jsonb_typeof(value) = 'object' then
        return value;
    end if;
    written := btrim(value #>> '{}', E' \t\n');
    return coalesce(case
        when schema ->> 'format' = 'date' then to_jsonb(left(memseek.written_time(written), 10))
        when schema ->> 'format' = 'date-time' then to_jsonb(memseek.iso(memseek.as_time(memseek.written_time(written))))
        when wanted ? 'string' then case when jsonb_typeof(value) = 'string' or not wanted ? jsonb_typeof(value) then to_jsonb(written) end
        when wanted ? 'boolean' and lower(written) in ('yes', 'no') then to_jsonb(written::boolean)
        else memseek.yaml_plain(written) end, value);
end $$;

-- Whether it plainly takes any property that it does not declare.
create or replace function _is_open(schema jsonb) returns boolean
language sql immutable as $$
    select schema - '{type, properties, required, description, title, $defs}'::text[] <@ '{"additionalProperties": true}'
$$;

-- One sentence for each of `faults`, which is {property: why}.
create or replace function _as_warnings(faults jsonb) returns jsonb
language plpgsql stable as $$
begin
    return jsonb_agg(case when key = '' then 'its front matter ' else format('the property %s ', key) end || value) from jsonb_each_text(faults);
end $$;

-- `said` is the content that a body gives, as far as it fits the schema. `warnings` tell of the rest, and are part of it too.
create or replace function _read_page(schema jsonb, body text, out said jsonb, out warnings jsonb)
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
declare
    front constant record := memseek.read_properties(body);
    outline constant record := memseek.markdown_outline(body);
    declared constant jsonb := schema -> 'properties';
    is_open constant boolean := _is_open(schema);
    faults jsonb := front.faults;
    stated jsonb;
    tags text[] := outline.tags;
    name text;
    value jsonb;
    misfit text;
begin
    said := '{}';
    if front.properties <> '{}' then
        stated := memseek.stated_properties(front.properties);
        select coalesce(jsonb_object_agg(key, _as_property_type(stated -> memseek.property_name(key), wanted.value)), '{}') into said
        from jsonb_each('{"title": {"type": "string"}, "type": {"type": "string"}}' || declared) as wanted
        where stated ? memseek.property_name(key) and key not in ('text', 'body', 'file', 'tags', 'aliases', 'tasks', 'timeline');
        said := said || jsonb_build_object('properties', front.properties);
        if stated ?| '{aliases, alias}' then
            said := said || jsonb_build_object('aliases', memseek.listed_names(stated -> 'aliases') || memseek.listed_names(stated -> 'alias'));
        end if;
        -- Logseq's is a link.
        if said ->> 'type' like '[[%]]' then
            said := jsonb_set(said, '{type}', to_jsonb(btrim(said ->> 'type', '[]')));
        end if;
        value := coalesce(stated -> 'tags', stated -> 'tag');
        tags := memseek.listed_names(case when jsonb_typeof(value) = 'string' and value #>> '{}' not like all ('{"%,%", %[[%}')
            then to_jsonb(replace(value #>> '{}', ' ', ',')) else value end) || tags;
        if stated ?| memseek.time_properties() and memseek.page_time('', stated) is null then
            -- `published` may well be true or false.
            faults := faults || coalesce((
                select jsonb_build_object(property, 'is not a date, or could be two; write it as 2024-09-02')
                from unnest(memseek.time_properties()) as property where jsonb_typeof(stated -> property) <> 'boolean' limit 1), '{}');
        end if;
    end if;
    said := said || jsonb_strip_nulls(jsonb_build_object(
        'tasks', outline.tasks, 'timeline', outline.timeline, 'tags', case when tags <> '{}' then memseek.with_parent_tags(tags) end));
    if said = '{}' and faults = '{}' then
        return;
    end if;

    for name, value in select * from jsonb_each(said) loop
        if name in ('title', 'type') and not declared ? name and jsonb_typeof(value) <> 'string' then
            said := said - name;
        elsif (is_open and not declared ? name or (declared -> name) - 'description' = jsonb_build_object('type', jsonb_typeof(value))
            or memseek.plainly_fits(declared -> name, value)) is not true
        then
            misfit := memseek.member_violation(schema, name, value, '', _schema_spellings() || jsonb_build_object('root', schema));
            continue when misfit is null;
            said := said - name;
            faults := faults || case when declared ? name then jsonb_build_object(name, misfit || ', so its column is left empty') else '{}' end;
        end if;
    end loop;
    if faults <> '{}' then
        warnings := _as_warnings(faults);
        said := said || case when is_open then jsonb_build_object('front_matter_warnings', warnings) else '{}' end;
    end if;
end $$;

-- What the writer gave stands. Tags and properties are added to theirs.
create or replace function _with_said(content jsonb, said jsonb) returns jsonb
language plpgsql stable as $$
begin
    content := content - 'front_matter_warnings';
    if said = '{}' or content - '{body, file}'::text[] = '{}' then
        return content || said;
    end if;
    if jsonb_typeof(content -> 'tags') = 'array' and jsonb_typeof(said -> 'tags') = 'array' then
        content := jsonb_set(content, '{tags}', (content -> 'tags') || (said -> 'tags') - memseek.as_texts(content -> 'tags'));
    end if;
    if jsonb_typeof(content -> 'properties') = 'object' and said ? 'properties' then
        content := jsonb_set(content, '{properties}', (said -> 'properties') || (content -> 'properties'));
    end if;
    return content || said - array(select name from jsonb_object_keys(said) as name where content -> name <> 'null');
end $$;

-- The compiled _shape_content calls this before the collection's defaults, and the next after them.
create or replace function _filled_from_body(collection text, version integer, content jsonb) returns jsonb
language plpgsql stable as $$
begin
    return _with_said(content, (_read_page(
        (select d.spec -> 'schema' from _definitions d where (d.kind, d.name, d.version) = ('collection', $1, $2)), content ->> 'body')).said);
end $$;

create or replace function _with_page_defaults(key text, content jsonb, needs_title boolean) returns jsonb
language sql stable as $$
    select case when needs_title then jsonb_build_object('title', key) else '{}' end || case
        when content ->> 'text' is not null then content
        else memseek.with_text(content, case when btrim(content ->> 'body', E' \t\r\n') = '' then key else content ->> 'body' end) end
$$;

-- The content that an edit of `r` stores: where the body has changed, what the old one said gives way to the new.
create or replace function _without_outdated(r _records, content jsonb) returns jsonb
language plpgsql stable as $$
declare
    collection _definitions;
    before jsonb;
    after jsonb;
begin
    if (content -> 'body' <> r.content -> 'body') is not true then
        return content;
    end if;
    collection := _definition('collection', r.collection || '@' || r.collection_version);
    if not _is_page(collection, r.key, r.content) then
        return content;
    end if;
    before := (_read_page(collection.spec -> 'schema', r.content ->> 'body')).said;
    after := (_read_page(collection.spec -> 'schema', content ->> 'body')).said;
    if jsonb_typeof(content -> 'tags') = 'array' then
        content := jsonb_set(content, '{tags}', (content -> 'tags') - coalesce(memseek.as_texts(before -> 'tags'), '{}'));
    end if;
    if jsonb_typeof(content -> 'properties') = 'object' then
        content := jsonb_set(content, '{properties}', (content -> 'properties') - array(
            select jsonb_object_keys(before -> 'properties') union all select jsonb_object_keys(after -> 'properties')));
    end if;
    return content - array(
        select name from jsonb_object_keys(before || after) as name
        where case when name in ('tags', 'properties') then content -> name in ('[]', '{}')
            else before -> name is distinct from after -> name and content -> name = r.content -> name end);
end $$;

-- In ISO 8601, or null if neither its properties nor its name tell.
create or replace function _time_of_page(key text, content jsonb) returns text
language sql stable as $$
    select memseek.page_time(key, memseek.stated_properties(
        case jsonb_typeof(content -> 'properties') when 'object' then content -> 'properties' else memseek.page_properties(content ->> 'body') end))
$$;

-- Only a schema that is not open leaves them out of the content.
create or replace function _warnings_of_page(collection _definitions, content jsonb) returns jsonb
language sql stable as $$
    select case when _is_open(collection.spec -> 'schema') then content -> 'front_matter_warnings'
        else (_read_page(collection.spec -> 'schema', content ->> 'body')).warnings end
$$;
