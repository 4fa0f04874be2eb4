-- The triggers on the application's tables. They call a compiled function, and fall with it when a publish drops it:
-- unlike DROP TRIGGER, that needs no ownership of the table.

-- A statement fires only the statement triggers of the relation that it names, so each partition has its own. One that
-- is attached later inherits the row trigger, which stands in until it has them. Returns whether any were made.
create or replace function _watch_table(collection_name text) returns boolean
language plpgsql as $$
declare
    events constant jsonb := '{"insert": "referencing new table as new_rows", "delete": "referencing old table as old_rows",
        "update": "referencing old table as old_rows new table as new_rows", "truncate": ""}';
    prefix constant text := format('memseek_%s_%s_', left(collection_name, 32), left(md5(current_schema() || ' ' || collection_name), 8));
    relation record;
    event record;
    changed boolean := false;
begin
    for relation in
        select r.relid::regclass as name, r.trigger_function::regproc as function, r.watched, r.has_row_trigger, c.relowner::regrole as owner,
            r.is_root and c.relkind = 'p' as is_partitioned
        from _followed_relations r join pg_class c on c.oid = r.relid
        where r.collection = collection_name and has_table_privilege(r.relid, 'trigger') order by r.is_root desc, r.relid
    loop
        if not relation.watched then
            for event in select * from jsonb_each_text(events) loop
                execute format('create or replace trigger %I after %s on %s %s for each statement execute function %s()',
                    prefix || event.key, event.key, relation.name, event.value, relation.function);
            end loop;
            changed := true;
        end if;
        continue when not relation.is_partitioned;
        -- Whoever adds a partition creates its copy of the row trigger, and needs this for it.
        if not has_function_privilege(relation.owner, relation.function, 'execute') then
            execute format('grant execute on function %s to %s', relation.function, relation.owner);
        end if;
        if not relation.has_row_trigger then
            execute format('create or replace trigger %I after insert or update or delete on %s for each row execute function %s(%L)',
                prefix || 'row', relation.name, relation.function, prefix || 'insert');
            changed := true;
        end if;
    end loop;
    return changed;
end $$;

-- A partition that was detached, or a table that gave its name to another. Where it is not ours to alter, its triggers
-- stay, and only make keys be read again from the followed table.
create or replace function _unwatch_strays(collection_name text) returns boolean
language plpgsql as $$
declare
    stray record;
begin
    for stray in
        with followed as (select relid, trigger_function from _followed_relations where collection = collection_name)
        select t.tgname, t.tgrelid::regclass as relation
        from pg_depend d join pg_trigger t on d.classid = 'pg_trigger'::regclass and t.oid = d.objid
        join pg_class c on c.oid = t.tgrelid
        where d.refclassid = 'pg_proc'::regclass and d.refobjid = (select min(trigger_function) from followed)
            and t.tgparentid = 0 and t.tgrelid not in (select relid from followed) and pg_has_role(c.relowner, 'usage')
    loop
        execute format('drop trigger %I on %s', stray.tgname, stray.relation);
    end loop;
    return found;
end $$;

-- Asks for a comparison if rows may have changed unseen. New partitions that are still empty need none.
create or replace function _note_signature(collection_name text) returns void
language plpgsql as $$
declare
    present constant jsonb := (select signature from _table_states where collection = collection_name);
    noted constant jsonb := (select signature from _followed_tables where collection = collection_name);
begin
    if present is distinct from noted then
        if noted is null or not present @> noted or exists (
            select from jsonb_object_keys(present) as relid where case when not noted ? relid then pg_relation_size(relid::oid) > 0 end)
        then
            perform _ask_for_comparison(collection_name);
        end if;
        update _followed_tables set signature = present where collection = collection_name;
    end if;
end $$;

-- Records that a collection holds before it follows a table become versions of the rows with their keys.
create or replace function _adopt_records(collection_name text) returns void
language plpgsql as $$
begin
    insert into _followed_rows (collection, key, entity)
    select collection, key, entity from _records where collection = collection_name and is_current;
exception when not_null_violation or unique_violation then
    perform memseek.fail(409, 'catalog_incompatible', format(
        'collection %s holds records with no key, or one key in several entities, which no table could; '
        'follow the table with a collection of another name', collection_name));
end $$;

-- Named to run last, since the application's writes wait from the first new trigger until the commit.
create or replace function _published_watched_tables() returns void
language plpgsql as $$
declare
    name text;
begin
    for name in
        delete from _followed_tables where (_find_definition('table', collection)).name is null returning collection
    loop
        delete from _followed_rows where collection = name;
        delete from _waiting_rows where collection = name;
    end loop;
    for name in
        insert into _followed_tables (collection) select d.name from _definitions d where kind = 'table'
        on conflict do nothing returning collection
    loop
        perform _adopt_records(name);
    end loop;
    for name in select collection from _table_states where fault is null order by collection loop
        perform _watch_table(name);
        perform _note_signature(name);
    end loop;
end $$;
