-- The tools for pages. Each calls the function that has its kind's name.

create or replace function _page_tool_schema(kind text) returns jsonb
language sql immutable as $$
    select jsonb_set(schema, '{properties,entity}', '{"type": "string", "description": "Whose pages, if there are several entities."}')
        || '{"type": "object", "additionalProperties": false}'
    from (select case kind
        when 'get_page' then '{
            "properties": {
                "name": {"type": "string", "description": "Its key, file name, title or alias. With #Heading, a long page starts there."},
                "start": {"type": "integer", "minimum": 0, "maximum": 2000000000, "description": "For a long page: the `next_start` that you were given."}
            },
            "required": ["name"]
        }'
        when 'list_pages' then '{
            "properties": {
                "tag": {"type": "string", "description": "Finds those nested under it too."},
                "type": {"type": "string", "description": "The `type` in the front matter, or one that the folder gives, as people/ does person."},
                "since": {"type": "string", "description": "The first day, as 2026-03-01."},
                "until": {"type": "string", "description": "The last day."},
                "folder": {"type": "string"},
                "properties": {"type": "object", "description": "Front matter to match, as {\"status\": \"active\"}."},
                "open_tasks": {"type": "boolean", "description": "Only pages with open tasks, and show those."},
                "limit": {"type": "integer", "minimum": 1, "maximum": 200, "default": 30},
                "offset": {"type": "integer", "minimum": 0, "maximum": 2000000000}
            }
        }'
        when 'write_page' then '{
            "properties": {
                "name": {"type": "string", "description": "A page''s name, or a new one''s path, such as people/maya."},
                "body": {"type": "string", "description": "The whole page, with its front matter; or what replaces `old_text`."},
                "revision": {"type": "integer", "minimum": 0, "maximum": 2000000000, "description": "The one that you read. Needed to replace a whole page."},
                "old_text": {"type": "string", "description": "The one passage to replace, exactly as it stands."}
            },
            "required": ["name", "body"]
        }'
        when 'append_page' then '{
            "properties": {
                "name": {"type": "string", "description": "A page''s name, or a new one''s path."},
                "text": {"type": "string", "description": "Markdown."},
                "heading": {"type": "string", "description": "The section to add it to."},
                "revision": {"type": "integer", "minimum": 0, "maximum": 2000000000, "description": "Add it only if the page is still at this one."}
            },
            "required": ["name", "text"]
        }'
    end::jsonb) as described (schema)
$$;

-- What tells a model which page it is, without what its key says already.
create or replace function _page_label(page _page_rows) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'id', (select * from _short_id(page.id)), 'key', page.key, 'title', nullif(nullif(page.title, page.key), split_part(page.key, '/', -1)),
        'type', page.type, 'date', left(memseek.local_iso(page.occurred_at, page.utc_offset), 10),
        'tags', nullif(array(
            select tag from unnest(page.tags) as tag where not exists (select from unnest(page.tags) as other where starts_with(other, tag || '/'))), '{}'))
$$;

-- As JSON, so that the body can be copied exactly. A page that is cut gives no revision: written back, it would lose the rest.
create or replace function _page_reply(page _page_rows, given_start integer, heading text) returns text
language plpgsql stable as $$
declare
    most_chars constant integer := 24000;
    -- Obsidian writes a PDF's page as #page=3.
    start constant integer := coalesce(given_start, case when length(page.body) > most_chars then nullif(regexp_instr(
        page.body, '^#+ +' || regexp_replace(replace(heading, 'page=', 'page '), '\W', '\\\&', 'g') || '\s*$', 1, 1, 0, 'in'), 0) - 1 end, 0);
    has_more constant boolean := length(page.body) - start > most_chars;
    linking text[];
begin
    -- An edge may run either way, and cites the page that says it.
    if start = 0 then
        linking := array(
            select distinct r.key from _entities owner, lateral (
                select unnest(cited_seqs) from _edges where object = page.key collate "C" and entity_id = owner.entity_id
                union select unnest(cited_seqs) from _edges where subject = page.key collate "C" and entity_id = owner.entity_id
            ) as cited (seq), _record_at(cited.seq) as r
            where owner.entity = page.entity and r.key <> page.key order by 1);
    end if;
    return _terse(_page_label(page) || jsonb_build_object(
        'entity', case when not _may_write(page.entity) then page.entity end,
        'revision', case when start = 0 and not has_more then page.revision end,
        'body', substr(page.body, start + 1, most_chars), 'next_start', case when has_more then start + most_chars end,
        'linked_from', nullif(linking[: 30], '{}'), 'linked_from_more', nullif(greatest(cardinality(linking) - 30, 0), 0)));
end $$;

create or replace function _listed_by_tool(given jsonb, in_collection text, wanted integer) returns setof _page_rows
language plpgsql stable as $$
declare
    bound text;
begin
    foreach bound in array '{since, until}'::text[] loop
        if given ? bound then
            perform _admit_time(given, bound, 'list_pages');
        end if;
    end loop;
    return query select * from _listed_pages(
        given ->> 'entity', given ->> 'tag', given ->> 'type', left(given ->> 'since', 10)::date, left(given ->> 'until', 10)::date,
        given ->> 'folder',
        (select jsonb_object_agg('content.' || path, value) from (
            select 'properties.' || key, value from jsonb_each(given -> 'properties') where jsonb_typeof(value) = 'object'
            union all select 'tasks.status', '"open"' where given -> 'open_tasks' = 'true') as conditions (path, value)),
        wanted, coalesce((given -> 'offset')::integer, 0), in_collection,
        (select jsonb_object_agg(key, value) from jsonb_each(given -> 'properties') where jsonb_typeof(value) <> 'object'));
end $$;

-- A wrong guess at a tag, a type or a property would otherwise read as an empty folder.
create or replace function _no_pages_reply(given jsonb, in_collection text) returns text
language sql stable as $$
    select concat_ws(' ', _nothing_found(given ->> 'entity'), string_agg(format('The commonest %s are %s.', case name when 'properties' then name else name || 's' end, _terse(used)), ' '))
    from (
        select name, jsonb_agg(value order by pages desc, value) filter (where place <= 40) as used from (
            select name, value, count(*) as pages, row_number() over (partition by name order by count(*) desc, value) as place
            from _current_pages, lateral (
                select 'tag', jsonb_path_query(content, '$.tags[*]') union all select 'type', content -> 'type'
                union all select 'properties', jsonb_path_query(content, '$.properties ? (@.type() == "object").keyvalue().key')) as held (name, value)
            where given ? name and value is not null and collection = split_part(in_collection, '@', 1)
                and entity = any ((select _listed_entities(array[_page_entity(given ->> 'entity')]))::text[])
            group by name, value) as counted
        group by name) as listed
$$;

create or replace function _read_page_tool(kind text, in_collection text, given jsonb, as_json boolean) returns jsonb
language plpgsql stable as $$
declare
    size integer;
    pages _page_rows[];
begin
    perform memseek.fail(422, 'tool_argument', violation) from _violation(_page_tool_schema(kind), given) as violation where violation is not null;
    if kind = 'get_page' then
        return case when as_json then jsonb_build_object('result', api_get_page(given ->> 'name', given ->> 'entity', in_collection))
            else jsonb_build_object('text', (
                select _page_reply(page, (given -> 'start')::integer, (_parts_of_name(given ->> 'name')).heading)
                from get_page(given ->> 'name', given ->> 'entity', in_collection) as page)) end;
    end if;
    size := coalesce((given -> 'limit')::integer, 30);
    pages := array(select page from _listed_by_tool(given, in_collection, size + 1) as page);
    if as_json then
        return jsonb_build_object('result', _page_list_json(pages, size));
    elsif cardinality(pages) = 0 then
        return jsonb_build_object('text', _no_pages_reply(given, in_collection));
    end if;
    return jsonb_build_object('text', concat_ws(E'\n', (
        select string_agg(_terse(_page_label(page) || jsonb_build_object(
            'entity', case when page.entity <> any (select other.entity from unnest(pages) as other) then page.entity end,
            'open_tasks', case when given -> 'open_tasks' = 'true' then (
                select jsonb_agg(case when n <= 20 then left(task #>> '{}', 300) else '[more in the page]' end)
                from jsonb_path_query(page.content, '$.tasks[*] ? (@.status == "open").text') with ordinality as tasks (task, n) where n <= 21) end
        )), E'\n') from unnest(pages[: size]) as page),
        case when cardinality(pages) > size then format('There are more: give offset %s.', coalesce((given -> 'offset')::integer, 0) + size) end));
end $$;

create or replace function _use_page_tool(tool jsonb, given jsonb) returns jsonb
language plpgsql as $$
begin
    perform memseek.fail(422, 'tool_argument', violation)
    from _violation(_page_tool_schema(tool ->> 'kind'), given) as violation where violation is not null;
    return case tool ->> 'kind'
        when 'write_page' then api_write_page(
            given ->> 'name', given ->> 'body', given ->> 'entity', (given -> 'revision')::integer, given ->> 'old_text', tool ->> 'collection')
        else api_append_page(
            given ->> 'name', given ->> 'text', given ->> 'entity', given ->> 'heading', (given -> 'revision')::integer, tool ->> 'collection') end;
end $$;
