-- A whole workspace as rows of JSON, and back. Copying the tables, and not replaying the records, keeps ids,
-- vectors, runs and unfinished work as they were, so nothing is derived or embedded a second time.

create or replace function _archived_catalog()
returns jsonb language sql stable set search_path from current as $$
    select _require_catalog();
    select jsonb_build_object('package', package_name || '@' || package_version, 'files', files, 'uploaded', uploaded)
    from _catalog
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
            and c.relname not in ('_installed', '_catalog', '_definitions', '_compiled')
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

create or replace function _require_no_records()
returns void language sql set search_path from current as $$
    select memseek.fail(409, 'workspace_not_empty', format(
        'workspace %s holds records already, and a whole workspace can only be imported into an empty one; '
        'name a new one with --workspace', current_schema()))
    where exists (select from _records)
$$;

-- The three steps of a restore belong in one transaction, which holds the tables until it ends.
create or replace function _begin_restore()
returns void language plpgsql set search_path from current as $$
declare
    table_name text;
begin
    lock table _records;
    perform _require_no_records();
    execute (select 'truncate ' || string_agg(quote_ident(name), ', ') from _archived_tables() name);
    for table_name in select _archived_tables() loop
        execute format('alter table %I disable trigger user', table_name);
    end loop;
    -- Checked statement by statement, so that the checks do not pile up in memory until the commit.
    set constraints all immediate;
end $$;

create or replace function _restore_rows(table_name text, archived json)
returns void language plpgsql set search_path from current as $$
begin
    if table_name not in (select _archived_tables()) then
        perform memseek.fail(422, 'unreadable', format(
            'there is no table %s: the export was made by another release of Memseek', table_name));
    end if;
    execute (
        select format(
            'insert into %1$I (%2$s) overriding system value select %2$s from json_populate_recordset(null::%1$I, $1)',
            table_name, string_agg(quote_ident(attname), ', '))
        from pg_attribute
        where attrelid = quote_ident(table_name)::regclass and attnum > 0 and not attisdropped and attgenerated = ''
    ) using archived;
end $$;

create or replace function _finish_restore()
returns void language plpgsql set search_path from current as $$
declare
    table_name text;
    counter record;
begin
    -- Another server's transaction ids mean nothing here.
    update _entities set locked_by = null;
    for table_name in select _archived_tables() loop
        execute format('alter table %I enable trigger user', table_name);
        -- Not small ones: a plan made for a table known to be tiny is kept while the table grows.
        if pg_relation_size(quote_ident(table_name)) > 2 ^ 20 then
            execute format('analyze %I', table_name);
        end if;
        for counter in
            select attname, pg_get_serial_sequence(quote_ident(table_name), attname) as sequence_name
            from pg_attribute where attrelid = quote_ident(table_name)::regclass and attidentity <> ''
        loop
            execute format('select setval($1, max(%I)) from %I', counter.attname, table_name)
            using counter.sequence_name;
        end loop;
    end loop;
    perform refresh_views(force => true);
end $$;
