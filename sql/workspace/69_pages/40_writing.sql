-- Writing a page by its name, without overwriting a version that the writer has not seen.

-- A new page's key, in the folder that is there already however that is spelt: on most disks people/ is People/.
create or replace function _in_known_folder(owner text, key text) returns text
language plpgsql stable as $$
declare
    steps constant text[] := string_to_array(key, '/');
    folder text;
    known text;
begin
    for depth in reverse cardinality(steps) - 1 .. 1 loop
        folder := array_to_string(steps[: depth], '/') || '/';
        select left(n.key, length(folder)) into known from _page_names n join _entities e using (entity_id)
        where n.name >= memseek.fold_name(folder) and n.name < memseek.fold_name(folder) || U&'\+10FFFF' and n.rank = 1 and e.entity = owner
            and memseek.lowered(left(n.key, length(folder))) = memseek.lowered(folder)
        order by starts_with(n.key, folder) desc limit 1;
        if found then
            return known || substr(key, length(folder) + 1);
        end if;
    end loop;
    return key;
end $$;

-- The page that is to be changed, once nobody else can change it. For a new one, only entity, collection and key are set.
create or replace function _page_to_write(name text, owner text, in_collection text, seen_revision integer) returns _records
language plpgsql as $$
declare
    page _records;
begin
    lock table _catalog in row share mode;
    in_collection := (_page_collection(in_collection)).name;
    owner := _require_own(_page_entity(owner));
    perform _lock_entities(array[owner]);
    page := _page_named(owner, in_collection, name);
    -- A model's note below a page leaves its body as it was read.
    if seen_revision is not null and seen_revision <> coalesce(page.revision, 0) and not exists (
        select from _records seen
        where (seen.entity, seen.collection, seen.key, seen.revision) = (owner, in_collection, page.key, seen_revision)
            and page.derived_by is not null and seen.content -> 'body' = page.content -> 'body')
    then
        perform memseek.fail(409, 'revision_conflict', case when page.id is null
            then format('no page is named %s now; to make it, give no revision', memseek.shown(name))
            else format('%s has changed since revision %s; read it again, and make your change to that', memseek.shown(page.key), seen_revision) end);
    end if;
    if page.id is null then
        page.entity := owner;
        page.collection := in_collection;
        page.key := _in_known_folder(owner, normalize(memseek.without_extension(ltrim((_parts_of_name(name)).name, '/'))));
        if page.key ~ '(?:^|/)(?:[./]|$)|[[:cntrl:]\\]' then
            perform _refuse('name', null, memseek.shown(page.key) || ' cannot be a file''s name; give a path such as people/maya');
        end if;
    end if;
    return page;
end $$;

-- The new version has no `file`, since it is not what any file holds.
create or replace function _save_page(page _records, body text) returns setof _page_rows
language plpgsql as $$
declare
    saved uuid := page.id;
begin
    if page.id is null then
        select id into saved from _ingest(jsonb_build_object(
            'entity', page.entity, 'collection', page.collection, 'key', page.key, 'content', jsonb_build_object('body', body)));
    elsif body is distinct from page.content ->> 'body' then
        select id into saved from _ingest(_correction_of(page, _own_content(page) - '{text, file}'::text[] || jsonb_build_object('body', body)));
    end if;
    return query select * from _page_row(saved);
end $$;

create or replace function write_page(
    name text, body text, entity text default null, revision integer default null, old_text text default null, collection text default null
) returns setof _page_rows language plpgsql security definer set search_path from current as $$
declare
    page constant _records := _page_to_write(name, entity, collection, revision);
    before constant text := coalesce(_page_body(page.text, page.content), '');
    parts text[];
begin
    if body is null then
        perform _refuse('body', null, 'is required');
    end if;
    body := memseek.with_line_ends_of(before, body);
    if old_text <> '' then
        parts := string_to_array(before, case when strpos(before, old_text) > 0 then old_text else memseek.with_line_ends_of(before, old_text) end);
        if cardinality(parts) <> 2 then
            perform memseek.fail(409, 'revision_conflict', format('old_text: %s', case when cardinality(parts) > 2
                then format('is in %s %s times; give more of the text around it', memseek.shown(page.key), cardinality(parts) - 1)
                else format('is not in %s; read the page again, and copy the passage exactly', memseek.shown(page.key)) end));
        end if;
        body := parts[1] || body || parts[2];
    elsif page.key <> name and (_parts_of_name(name)).heading is not null then
        perform _refuse('name', null, 'names a section, and `body` would replace the whole page; give `old_text`, or append to the section');
    elsif page.id is not null and revision is null and body <> before then
        perform memseek.fail(409, 'revision_conflict', format(
            'the page %s exists; to replace it, read it and give its revision, or else append to it', memseek.shown(page.key)));
    end if;
    return query select * from _save_page(page, body);
end $$;
comment on function write_page is
    'Make a page, or replace the one that is still at `revision`. With `old_text`, `body` replaces only that passage.';

create or replace function append_page(
    name text, text text, entity text default null, heading text default null, revision integer default null, collection text default null
) returns setof _page_rows language plpgsql security definer set search_path from current as $$
declare
    page constant _records := _page_to_write(name, entity, collection, revision);
begin
    if coalesce(btrim(text, E' \t\r\n'), '') = '' then
        perform _refuse('text', null, 'is required, and cannot be blank', 'text_required');
    end if;
    heading := coalesce(nullif(btrim(heading), ''), case when page.key <> name then (_parts_of_name(name)).heading end);
    return query select * from _save_page(page, memseek.appended(coalesce(_page_body(page.text, page.content), ''), text, heading));
end $$;
comment on function append_page is 'Add text at the end of a page, or of the section under `heading`. What is missing is made.';

create or replace function _written_page_json(page _page_rows) returns jsonb
language sql stable as $$
    select _page_json(page) || jsonb_build_object('warnings', array(
        select message from _record_with(page.id) as r, _page_warnings(r.entity, r.collection, array[r.key])))
$$;

-- In two statements, as the second has to see what the first wrote.
create or replace function api_write_page(
    name text, body text, entity text default null, revision integer default null, old_text text default null, collection text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    page constant _page_rows := (select written from write_page($1, $2, $3, $4, $5, $6) as written);
begin
    return _written_page_json(page);
end $$;

create or replace function api_append_page(
    name text, text text, entity text default null, heading text default null, revision integer default null, collection text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    page constant _page_rows := (select written from append_page($1, $2, $3, $4, $5, $6) as written);
begin
    return _written_page_json(page);
end $$;
