-- Opening and listing pages.

-- The columns that the functions for pages return.
create or replace view _page_rows as
select id, entity collate "default" as entity, key, revision, properties ->> 'title' as title, properties ->> 'type' as type,
    coalesce(memseek.as_texts(properties -> 'tags'), '{}') as tags, occurred_at, coalesce(properties ->> 'body', text) as body,
    properties - 'body' as content, utc_offset
from _shown_records;

create or replace function _page_row(page_id uuid) returns setof _page_rows
language sql stable as $$
    select * from _page_rows where id = page_id offset 0
$$;

create or replace function get_page(name text, entity text default null, collection text default null) returns setof _page_rows
language plpgsql stable security definer set search_path from current as $$
declare
    in_collection constant text := (_page_collection(collection)).name;
    owners constant text[] := _listed_entities(array[_page_entity(entity)]);
    owner text;
    page _records;
begin
    foreach owner in array owners loop
        page := _page_named(owner, in_collection, name);
        if page.id is not null then
            return query select * from _page_row(page.id);
            return;
        end if;
    end loop;
    perform memseek.fail(404, 'page_not_found', concat('no page is named ', memseek.shown(name), (
        select '; these keys are like it: ' || jsonb_agg(key)::text from (
            select r.key from _records r
            where r.entity = any (owners) and r.collection = in_collection and r.key is not null and r.is_current
                and strpos(memseek.fold_name(r.key), (select memseek.fold_name(split_part((_parts_of_name(name)).name, '/', -1)))) > 0
            limit 5) as alike)));
end $$;
comment on function get_page is 'The current page with that key, or the one that [[name]] leads to: by file name, title or alias.';

-- Whether front matter has each of the `wanted` values, as someone who has not seen it would spell them: in any case,
-- a number as text, a link without its brackets. Of a list of wanted values, any will do.
create or replace function _has_properties(properties jsonb, wanted jsonb) returns boolean
language sql stable as $$
    select bool_and(exists (
        select from jsonb_path_query(stated -> memseek.property_name(key), '$[*]') as held, jsonb_path_query(value, '$[*]') as asked
        where memseek.lowered(split_part(btrim(held #>> '{}', '[]'), '|', 1)) = memseek.lowered(split_part(btrim(asked #>> '{}', '[]'), '|', 1))))
    from jsonb_each(wanted), memseek.stated_properties(case jsonb_typeof(properties) when 'object' then properties else '{}' end) as stated
$$;

create or replace function _listed_pages(
    entity text, tag text, type text, since date, until date, folder text, filter jsonb, "limit" integer, "offset" integer, collection text,
    with_properties jsonb default null
) returns setof _page_rows language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    scope constant _scope := _where(
        _scope_of(_listed_entities(array[_page_entity(entity)]), array[(_page_collection(collection)).name], with_withheld => true), nullif(filter, '{}'));
    wanted_tag constant text := memseek.fold_tag(tag);
    wanted_type constant text := lower(type);
    path constant text := lower(btrim(nullif(btrim(folder, '/'), '')) collate memseek.unicode) || '/';
    tagged _scope := scope;
    few bigint[];
begin
    if coalesce("limit", 0) < 1 or coalesce("offset", -1) < 0 then
        perform _refuse('limit', null, 'must be 1 or more, and offset 0 or more');
    end if;
    if wanted_tag is not null then
        tagged.conditions := coalesce(scope.conditions, '{}') || jsonb_build_object('tags', jsonb_build_object('contains_any', array[wanted_tag, tag]));
    end if;
    few := case when tagged.conditions is not null then _candidates(tagged, 2000, scan => false) end;
    -- Each entity's pages come in order, so that only as many are unpacked as it takes to fill the list.
    return query
    select page.* from (
        select listed.id from _entities e, lateral (
            select dated.* from (
                (select r.seq, r.id, r.occurred_at, r.utc_offset, r.key from _records r
                where few is null and r.entity = e.entity and r.collection = scope.collections[1] and r.key is not null and r.is_current
                    and r.occurred_at > '-infinity' and r.occurred_at between coalesce(since - 2, '-infinity') and coalesce(until + 2, 'infinity')
                order by r.occurred_at desc, r.key)
                union all
                (select r.seq, r.id, r.occurred_at, r.utc_offset, r.key from unnest(few) as given (seq), _record_at(given.seq) as r
                where r.entity = e.entity and r.key is not null
                order by r.occurred_at desc, r.key)
                offset 0
            ) as dated
            where case when (path is null or starts_with(lower(dated.key collate memseek.unicode), path))
                and (memseek.wall_time(dated.occurred_at, coalesce(dated.utc_offset, memseek.offset_at(dated.occurred_at, e.timezone))) at time zone 'UTC')::date
                    between coalesce(since, '-infinity') and coalesce(until, 'infinity')
            then (
                select _in_scope(r, scope) and (wanted_tag is null or r.content -> 'tags' ?| array[wanted_tag, tag])
                    and (wanted_type is null or lower(r.content ->> 'type') = wanted_type
                        -- The graph also knows a page's type from its folder.
                        or (select kind from _page_names where page_seq = r.seq limit 1) = wanted_type)
                    and (with_properties is null or _has_properties(r.content -> 'properties', with_properties))
                from _records r where r.seq = dated.seq) end
            limit "limit"::bigint + "offset"
        ) as listed
        where e.entity = any (scope.entities)
        order by listed.occurred_at desc, listed.key, e.entity limit "limit" offset "offset"
    ) as listed, _page_row(listed.id) as page;
end $$;

create or replace function list_pages(
    entity text default null, tag text default null, type text default null, since date default null, until date default null,
    folder text default null, filter jsonb default null, "limit" integer default 50, "offset" integer default 0, collection text default null
) returns setof _page_rows language sql stable security definer set search_path from current as $$
    select * from _listed_pages($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
$$;
comment on function list_pages is
    'Current pages, newest first. `since` and `until` are days by the page''s own clock, and both count. `filter` is that of search.';

create or replace function _page_json(page _page_rows) returns jsonb
language sql stable as $$
    select to_jsonb(page) - '{utc_offset, body, content}'::text[]
        || jsonb_build_object('occurred_at', memseek.local_iso(page.occurred_at, page.utc_offset))
$$;

create or replace function api_get_page(name text, entity text default null, collection text default null) returns jsonb
language sql stable security definer set search_path from current as $$
    select _page_json(page) || jsonb_build_object('body', page.body, 'content', page.content) from get_page($1, $2, $3) as page
$$;

create or replace function _page_list_json(pages _page_rows[], size integer) returns jsonb
language sql stable as $$
    select _page('pages', array(select _page_json(page) || jsonb_build_object('content', page.content) from unnest(pages) as page), size) - 'next_before_seq'
$$;

create or replace function api_list_pages(
    entity text default null, tag text default null, type text default null, since date default null, until date default null,
    folder text default null, filter jsonb default null, "limit" integer default 50, "offset" integer default 0, collection text default null
) returns jsonb language sql stable security definer set search_path from current as $$
    select _page_list_json(array(select page from list_pages($1, $2, $3, $4, $5, $6, $7, _page_size($8), $9, $10) as page), $8)
$$;
