-- Keeping materialized views fresh. They are refreshed together and in order, because one may read another.

-- For a materialized view that has just been created, and has a unique index. Its `sources` are the collections that
-- it reads, `(graphs)` for those of any graph, and `(entities)` if it holds their names; null if it could read anything.
create or replace function _keep_fresh(view_name text, sources text[] default null) returns void
language plpgsql as $$
begin
    -- ANALYZE would copy samples into pg_stats, where erasure cannot reach.
    execute (
        select format('alter materialized view %I %s', view_name, string_agg(format('alter %I set statistics 0', attname), ', '))
        from pg_attribute where attrelid = quote_ident(view_name)::regclass and attnum > 0);
    insert into _materialized (name, position, refreshed_at, took, sources)
    select view_name, coalesce(max(position), 0) + 1, now(), '0', $2 from _materialized
    on conflict (name) do update set sources = excluded.sources;
end $$;

-- A statement trigger for any table that a materialized view reads; it names its transition table `changed`.
create or replace function _note_change() returns trigger
language plpgsql security definer set search_path from current as $$
begin
    insert into _unreported_changes select from changed limit 1;
    return null;
end $$;

create or replace trigger note_insert after insert on _records
referencing new table as changed for each statement execute function _note_change();
create or replace trigger note_update after update on _records
referencing new table as changed for each statement execute function _note_change();
create or replace trigger note_delete after delete on _records
referencing old table as changed for each statement execute function _note_change();

-- Several times quicker than a concurrent refresh, and it leaves no dead rows behind, but it shuts readers out until
-- the commit. So it gives way to anyone who is reading already, and says whether it ran.
create or replace function _rewrite_unless_in_use(view_name text) returns boolean
language plpgsql set lock_timeout = '10ms' as $$
begin
    execute format('refresh materialized view %I', view_name);
    return true;
exception when lock_not_available then
    return false;
end $$;

-- All of them, or those that read `erased_sources`. A view whose query fails keeps its old rows and shows the error,
-- unless those rows may hold erased text.
create or replace function _refresh_materialized(erased_sources text[] default null) returns void
language plpgsql set jit = off set work_mem = '64MB' as $$
declare
    after_erasure constant boolean := erased_sources is not null;
    -- One that is older than the catalog may have read other collections than it does now.
    due constant text[] := array(
        select name from _materialized
        where coalesce(sources && erased_sources, true)
            or '(graphs)' = any (sources) and refreshed_at < (select published_at from _catalog) and exists (select from graph_nodes));
    -- The catalog's SQL reads the workspace's views, which would show it only a held eraser's rows.
    hold constant text[] := _release_hold();
    view record;
    started timestamptz;
    failure text;
begin
    -- An UPDATE orders two refreshes, and stops one whose REPEATABLE READ snapshot is older than the last.
    update _materialized set took = took where name in (select name from _materialized where name = any (due) order by position for update);
    -- Before the refresh takes its snapshot, so that a change it does not see stays noted.
    delete from _unreported_changes where not after_erasure;
    for view in
        select m.name, c.relispopulated from _materialized m join pg_class c on c.oid = to_regclass(quote_ident(m.name))
        where m.name = any (due) order by m.position
    loop
        started := clock_timestamp();
        failure := null;
        begin
            if not (case when after_erasure then _rewrite_unless_in_use(view.name) else false end) then
                execute format('refresh materialized view %s %I', case when view.relispopulated then 'concurrently' end, view.name);
            end if;
        exception when data_exception or integrity_constraint_violation or cardinality_violation
            or syntax_error_or_access_rule_violation or object_not_in_prerequisite_state or sqlstate 'MS422' or sqlstate 'MS404'
        then
            failure := sqlerrm;
            if after_erasure then
                execute format('refresh materialized view %I with no data', view.name);
            end if;
        end;
        update _materialized
        set refreshed_at = case when failure is null then started else refreshed_at end,
            took = clock_timestamp() - started, error = failure
        where name = view.name;
    end loop;
    perform _resume_hold(hold);
end $$;

create or replace function refresh_views(force boolean default false) returns boolean
language plpgsql security definer set search_path from current as $$
begin
    perform _require_unheld('refreshing views');
    if not force and not exists (select from view_freshness where stale) then
        return false;
    end if;
    perform _refresh_materialized();
    return true;
end $$;
comment on function refresh_views is 'Refreshes the materialized views now if they are stale, and says whether it did.';

-- The catalog's materialized views are created empty, because their role may read nothing until the publish ends.
create or replace function _published_views() returns void
language plpgsql as $$
declare
    upgrading constant boolean := current_setting('memseek.upgrading');
    failed _materialized;
begin
    delete from _materialized m where not exists (select from _drop_targets('materialized view', m.name));
    -- A view that was made again may now read one that came after it.
    update _materialized m set position = 1000 + c.position
    from _compiled c where c.kind = 'materialized view' and c.name = m.name;
    if not found or upgrading and not exists (
        select from pg_matviews where schemaname = current_schema() and not ispopulated
    ) then
        insert into _unreported_changes select from _records limit 1;
        return;
    end if;
    perform _refresh_materialized();
    for failed in select * from _materialized where error is not null and not upgrading loop
        perform memseek.fail(422, 'definition', format('view %s: %s', failed.name, failed.error));
    end loop;
end $$;

-- Views that take long wait in proportion, so that refreshing uses at most about a twentieth of one connection's time.
create or replace function _tick_views() returns void
language plpgsql as $$
begin
    if exists (select from _unreported_changes)
        and (select max(refreshed_at) + 20 * sum(took) - interval '5 seconds' <= clock_timestamp() from _materialized)
        and exists (select from _materialized where position = 1 for update skip locked)
    then
        perform _refresh_materialized();
    end if;
end $$;

-- A refresh holds its view until the commit, so it is left until then: an open erasure holds up no other erasure and
-- no reader, and many in one transaction pay for one refresh.
create or replace function _refresh_at_commit(collections text[], entities_went boolean) returns void
language sql as $$
    insert into _erased_sources
    select collections || array_remove(array[
        case when entities_went then '(entities)' end,
        case when exists (select from _declared_graphs where collection || nodes && collections) then '(graphs)' end], null);
$$;

create or replace function _refresh_erased_sources() returns trigger
language plpgsql security definer set search_path from current as $$
declare
    erased text[];
begin
    with taken as (delete from _erased_sources returning sources)
    select array_agg(distinct source) into erased from taken, unnest(sources) as source;
    if erased is not null then
        perform _refresh_materialized(erased);
    end if;
    return null;
end $$;

-- CREATE OR REPLACE takes no constraint trigger.
drop trigger if exists refresh_at_commit on _erased_sources;
create constraint trigger refresh_at_commit after insert on _erased_sources deferrable initially deferred
for each row execute function _refresh_erased_sources();

-- The materialized views of other people that read this workspace, and so may still hold what was erased. Every step
-- probes an index, since the system catalogs grow with each workspace in the database.
create or replace function _users_materialized_views() returns text[]
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
declare
    own constant oid := quote_ident(current_schema())::regnamespace;
begin
    return array(
        with recursive reading (catalog, id) as (
            select classid, objid from pg_depend where (refclassid, refobjid) = ('pg_namespace'::regclass, own)
            union
            select 'pg_class'::regclass::oid, (select w.ev_class from pg_rewrite w where w.oid = rule.objid)
            from reading, lateral (
                select objid from pg_depend d
                where (d.refclassid, d.refobjid) = (reading.catalog, reading.id) and d.classid = 'pg_rewrite'::regclass offset 0) as rule
        )
        select format('%I.%I', (select nspname from pg_namespace n where n.oid = c.relnamespace), c.relname)
        from reading, lateral (select * from pg_class where reading.catalog = 'pg_class'::regclass and oid = reading.id offset 0) as c
        where c.relkind = 'm' and not (c.relnamespace = own and c.relname in (select name from _materialized))
        order by 1);
end $$;

create or replace view view_freshness as
select m.name, m.refreshed_at, changes.since is not null or m.error is not null as stale, changes.since as stale_since,
    m.took as refresh_took, m.error
from _materialized m, (select min(changed_at) from _unreported_changes) changes (since)
where exists (table _unheld);
comment on view view_freshness is 'How fresh each materialized view is.';
comment on column view_freshness.name is 'The materialized view.';
comment on column view_freshness.refreshed_at is 'It shows everything that was committed by this time.';
comment on column view_freshness.stale is 'Whether records have changed since, or its last refresh failed.';
comment on column view_freshness.stale_since is 'When the first change that it does not show was made.';
comment on column view_freshness.refresh_took is 'How long its last refresh took.';
comment on column view_freshness.error is 'Why its last refresh failed.';
