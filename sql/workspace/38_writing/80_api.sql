-- Records as the SDK, HTTP and MCP return them.

create or replace function _record_json(r _listed_records) returns jsonb
language sql stable as $$
    select to_jsonb(r) - 'utc_offset' || jsonb_build_object(
        'citations', r.derived_from, 'ready', _is_ready(r.seq),
        'occurred_at', memseek.local_iso(r.occurred_at, r.utc_offset), 'created_at', memseek.iso(r.created_at),
        'effective_at', memseek.iso(r.effective_at), 'valid_until', memseek.iso(r.valid_until))
$$;

-- One more item than fits tells that there is another page.
create or replace function _page_size(wanted integer) returns integer
language plpgsql stable as $$
begin
    if wanted is null or wanted not between 1 and 1000 then
        perform memseek.fail(422, 'request_schema', format('limit: must be 1 to 1,000, not %s', wanted));
    end if;
    return wanted + 1;
end $$;

create or replace function _page(name text, items jsonb[], size integer) returns jsonb
language sql stable as $$
    select jsonb_build_object(name, items[:size], 'truncated', cardinality(items) > size,
        'next_before_seq', case when cardinality(items) > size then items[size] -> 'seq' end)
$$;

create or replace function api_record(id uuid) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    -- Apart from the query, which would not look for it among no records, and so not refuse it.
    wanted constant bigint := (_record(id)).seq;
begin
    return (select _record_json(r) from _listed_records r where r.seq = wanted);
end $$;

create or replace function api_explain(id uuid) returns jsonb
language sql stable security definer set search_path from current as $$
    select jsonb_build_object('records', jsonb_agg(
        to_jsonb(node) || jsonb_build_object('occurred_at', (
            select _local_iso(r.utc_offset, r.occurred_at, r.entity) from _record_with(node.id) as r))))
    from explain($1) as node
$$;

create or replace function _check_status(status text) returns void
language plpgsql stable as $$
begin
    if status not in ('active', 'draft', 'all') then
        perform memseek.fail(422, 'request_schema', format('status: %s is not active, draft or all', memseek.shown(status)));
    end if;
end $$;

create or replace function api_timeline(
    entity text default null, collections text[] default null, types text[] default null, status text default 'active',
    include_system boolean default false, "limit" integer default 100, before_seq bigint default null
) returns jsonb language plpgsql stable security definer set search_path from current as $$
begin
    entity := _read_entity(entity);
    perform _require_collections(collections);
    perform _check_status(status);
    -- Collection by collection, because that is the order of the index.
    return _page('records', array(
        select _record_json(v) - 'content'
        from (
            select newest.seq
            from (select distinct name from _definitions where kind = 'collection') c,
            lateral (
                select r.seq from _records r
                where r.entity = $1 and r.collection = c.name and r.seq < coalesce(before_seq, 9223372036854775807)
                    and $4 in (r.status, 'all') and (coalesce(types, '{}') = '{}' or r.type = any(types))
                order by r.seq desc limit _page_size("limit")
            ) newest
            where coalesce(collections, '{}') = '{}' or c.name = any(collections)
            order by 1 desc limit _page_size("limit")
        ) page join _listed_records v using (seq)
        order by v.seq desc
    ), "limit");
end $$;

create or replace function api_document_history(
    entity text default null, collection text default null, key text default null, "limit" integer default 100,
    before_seq bigint default null
) returns jsonb language plpgsql stable security definer set search_path from current as $$
begin
    entity := _read_entity(entity);
    perform _require_slot(collection, key);
    return _page('versions', array(
        select _record_json(r) || jsonb_build_object('enrichment_error', _enrichment_error(r.seq)) from _listed_records r
        where r.seq = any (array(select _versions_of($1, $2, $3)))
            and (before_seq is null
                or (r.effective_at, r.seq) < (select b.effective_at, b.seq from _records b where b.seq = before_seq and b.entity = $1))
        order by r.effective_at desc, r.seq desc limit _page_size("limit")
    ), "limit");
end $$;

create or replace function api_entities("limit" integer default 100, after text default '', q text default null) returns jsonb
language sql stable security definer set search_path from current as $$
    select _page('entities', array(
        select to_jsonb(counted) || jsonb_build_object(
            'entity', page.entity, 'last_seen', (select memseek.iso(created_at) from _record_at(counted.last_seq)))
        from (
            select entity from _entities
            where entity > after and memseek.among(entity, (select patterns from _seen))
                and (q is null or strpos(lower(entity collate "default"), lower(q)) > 0)
            order by entity limit _page_size("limit")
        ) as page, lateral (
            select count(*) filter (where is_current) as records, count(*) as record_count, max(seq) as last_seq
            from _records r where r.entity = page.entity
        ) as counted
        order by page.entity
    ), "limit") - 'next_before_seq'
$$;

create or replace function api_catalog() returns jsonb
language sql stable security definer set search_path from current as $$
    select _require_catalog();
    select jsonb_build_object('workspace', current_schema(), 'source', 'workspace', 'catalog_hash', catalog_hash,
        'package', jsonb_build_object('name', package_name, 'version', package_version), 'files', files)
    from _catalog
$$;

create or replace function api_collections() returns jsonb
language sql stable security definer set search_path from current as $$
    select jsonb_build_object('collections', coalesce(jsonb_agg(spec order by name, version), '[]'))
    from _definitions where kind = 'collection'
$$;
