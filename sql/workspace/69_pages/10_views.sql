-- What current pages hold, as rows for SQL and BI tools.

create or replace view _current_pages as
select r.id as page_id, r.entity, r.collection, r.key as page_key, r.occurred_at, r.properties as content
from _shown_records r
where r.is_current and r.key is not null
    and r.collection in (select name from _definitions where kind = 'collection' and spec -> 'markdown' = 'true');

create or replace view page_tags as
select entity, collection, page_key, tag #>> '{}' as tag, occurred_at, page_id
from _current_pages, jsonb_path_query(content, '$.tags[*]') as tag;
comment on view page_tags is 'The tags of current pages, from front matter and text. A page tagged a/b has a row for a too.';
comment on column page_tags.occurred_at is 'The page''s time.';

create or replace view page_properties as
select entity, collection, page_key, property.key as name, item #>> '{}' as value, memseek.as_number(item) as number,
    memseek.as_time(item #>> '{}') as time, occurred_at, page_id
from _current_pages, jsonb_each(jsonb_path_query_first(content, 'strict $.properties ? (@.type() == "object")', silent => true)) as property,
    jsonb_path_query(property.value, '$[*]') as item;
comment on view page_properties is 'The front matter of current pages: a row for each value, and for each item of a list.';
comment on column page_properties.number is 'The value, if it is a number.';
comment on column page_properties.time is 'The value, if it is a date or a time in ISO 8601. One with no zone is in UTC.';
comment on column page_properties.occurred_at is 'The page''s time.';

create or replace view page_tasks as
select entity, collection, page_key, memseek.as_bigint(task -> 'line') as line, task ->> 'text' as text, task ->> 'status' as status,
    (memseek.as_time(task ->> 'due') at time zone 'UTC')::date as due, occurred_at, page_id
from _current_pages, jsonb_path_query(content, '$.tasks[*]') as task;
comment on view page_tasks is 'The tasks on current pages.';
comment on column page_tasks.status is 'open, done or cancelled.';
comment on column page_tasks.occurred_at is 'The page''s time.';

create or replace view page_timeline as
select entity, collection, page_key, memseek.as_bigint(entry -> 'line') as line,
    (memseek.as_time(entry ->> 'date') at time zone 'UTC')::date as date, entry ->> 'text' as text, page_id
from _current_pages, jsonb_path_query(content, '$.timeline[*]') as entry;
comment on view page_timeline is 'The lines of current pages that start with a date.';

-- For an import, about the pages that it has just written.
create or replace function _page_warnings(entity text, collection text, keys text[]) returns table (key text, message text)
language sql stable set search_path from current as $$
    select r.key, warning
    from unnest($3) as wanted (key), _head_of($1, $2, wanted.key, 'active') as r
    join _definitions d on (d.kind, d.name, d.version) = ('collection', r.collection, r.collection_version),
        jsonb_array_elements_text(_warnings_of_page(d, r.content)) as warning
    where _is_page(d, r.key, r.content)
$$;

create or replace function page_problems(entity text default null) returns table (collection text, page_key text, problem text)
language plpgsql stable security definer set search_path from current as $$
begin
    entity := _read_entity(coalesce(_page_entity(entity), ''));
    return query
    select pages.collection collate "default", warning.key, warning.message
    from (select p.collection, array_agg(p.page_key order by p.page_key) as keys from _current_pages p where p.entity = $1 group by 1) as pages,
        _page_warnings($1, pages.collection, pages.keys) as warning;
end $$;
comment on function page_problems is 'The front matter of current pages that could not be read, or does not fit its column.';
