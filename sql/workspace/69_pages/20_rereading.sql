-- Pages that were stored before a property was declared, or before pages were read at all, catch up in place: a new
-- version of each would withdraw all that models had drawn from it. Nothing that a record holds is taken away.

-- `file_times`, by key, are for those that tell no time themselves.
create or replace function _reread_pages(collection _definitions, batch bigint[], file_times jsonb default '{}') returns void
language plpgsql as $$
begin
    perform set_config('memseek.rereading', 'on', true);
    with reread as materialized (
        select r.seq, r.entity, r.key, r.content as stored, _filled_from_body(r.collection, r.collection_version, r.content) as content,
            case when (file_times ->> r.key)::timestamptz < r.occurred_at then file_times ->> r.key end as file_time,
            -- Its writer gave it no time. A model's rewrite has that of the version before it.
            exists (
                select from _records v
                where (v.entity, v.collection, v.key, v.created_at) = (r.entity, r.collection, r.key, r.occurred_at)) as is_undated
        from unnest(batch) as listed (seq), _record_at(listed.seq) as r where _is_page($1, r.key, r.content)
    ), changed as (
        update _records r
        set content = reread.content, occurred_at = coalesce(own.moment, r.occurred_at), utc_offset = coalesce(own.utc_offset, r.utc_offset)
        from reread, _read_time(case when is_undated then coalesce(_time_of_page(reread.key, reread.content), file_time) end, reread.entity) as own
        where r.seq = reread.seq and (reread.content <> reread.stored or own.moment is not null)
        returning r.seq, r.occurred_at, r.utc_offset
    )
    update _indexed i set occurred_at = changed.occurred_at, utc_offset = coalesce(changed.utc_offset, i.utc_offset)
    from changed where i.seq = changed.seq and i.occurred_at <> changed.occurred_at;
    perform set_config('memseek.rereading', '', true);
end $$;

create or replace function _catch_up_pages() returns void
language plpgsql as $$
declare
    pages _definitions;
begin
    delete from _pages_read_with p where not exists (
        select from _definitions d
        where (d.kind, d.name, d.version, d.spec -> 'schema', d.spec -> 'markdown') = ('collection', p.name, p.version, p.schema, 'true'));
    for pages in
        select * from _definitions d
        where kind = 'collection' and spec -> 'markdown' = 'true' and (name, version) not in (select name, version from _pages_read_with)
    loop
        perform _reread_pages(pages, array_agg(seq)) from (
            select seq, row_number() over (order by seq) as n from _records r
            where (r.collection, r.collection_version) = (pages.name, pages.version) and r.key is not null and not r.tombstone
        ) as numbered group by n / 500;
        insert into _pages_read_with values (pages.name, pages.version, pages.spec -> 'schema');
    end loop;
end $$;

-- Named so as to run before _published_graph, which reads a page's type.
create or replace function _published_front_matter() returns void
language sql as $$
    select _catch_up_pages() where not current_setting('memseek.upgrading')::boolean
$$;
