-- A whole workspace as rows of JSON. Copying the tables, and not replaying the records, keeps ids,
-- vectors, runs and unfinished work as they were, so nothing is derived or embedded a second time.

create or replace function _archived_catalog()
returns jsonb language sql stable set search_path from current as $$
    select _require_catalog();
    select jsonb_build_object(
        'release', release, 'revision', version_num, 'package', package_name || '@' || package_version, 'files', files,
        'uploaded', uploaded, 'bundled', bundled)
    from _catalog, _installed, _migrations
$$;

-- The tables that hold a workspace's state, each after those that it references. The ones left out describe
-- what is installed, and publishing the catalog fills them again.
create or replace function _archived_tables()
returns setof text language sql stable set search_path from current as $$
    with recursive placed (oid, name, depth) as (
        select c.oid, c.relname::text, 0
        from pg_class c
        where c.relnamespace = quote_ident(current_schema())::regnamespace
            and c.relkind = 'r' and c.relpersistence = 'p' and starts_with(c.relname, '_')
            and c.relname not in ('_installed', '_migrations', '_catalog', '_definitions', '_compiled')
        union all
        select c.oid, c.relname::text, placed.depth + 1
        from placed
        join pg_constraint reference on reference.confrelid = placed.oid and reference.conrelid <> placed.oid
        join pg_class c on c.oid = reference.conrelid and starts_with(c.relname, '_')
    )
    select name from placed group by name order by max(depth), name
$$;

-- A cursor, because a function that returned the rows would gather them all before the first one left.
create or replace function _open_table(table_name text)
returns refcursor language plpgsql stable set search_path from current as $$
declare
    opened refcursor;
begin
    open opened no scroll for execute format('select to_jsonb(archived)::text from %I archived', table_name);
    return opened;
end $$;
