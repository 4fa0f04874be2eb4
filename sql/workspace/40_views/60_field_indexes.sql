-- The indexes that the catalog's compiled _field_indexes asks for. Each is named _field_*, after its definition.

-- ANALYZE copies an index expression's values into pg_stats, where erasure cannot reach, so each has its statistics
-- turned off once it is built. One that was analysed in between is `sampled`, and goes with its samples.
create or replace view _built_field_indexes as
select c.oid, c.relname::text as name, i.indisvalid as is_valid,
    exists (select from pg_stats s where s.schemaname = current_schema() and s.tablename = c.relname offset 0) as sampled,
    exists (
        select from pg_attribute a where a.attrelid = c.oid and i.indkey[a.attnum - 1] = 0 and a.attstattarget is distinct from 0 offset 0
    ) as keeps_statistics
from pg_index i join pg_class c on c.oid = i.indexrelid
where i.indrelid = '_records'::regclass and starts_with(c.relname, '_field_');

-- What is left to do, in order. Names are qualified, as a concurrent build runs outside any function.
create or replace function _field_index_statements(without_blocking boolean default true) returns setof text
language plpgsql set search_path from current set plan_cache_mode = force_generic_plan as $$
declare
    manner constant text := case when without_blocking then 'concurrently' end;
    kept text[];
    finished text[];
    unwanted text[];
    wanted record;
begin
    if not exists (select from _catalog) then
        return;
    end if;
    select coalesce(array_agg(name) filter (where is_kept), '{}'), coalesce(array_agg(name) filter (where is_kept and not keeps_statistics), '{}'),
        array_agg(name) filter (where not is_kept)
    into kept, finished, unwanted
    from (
        select name, keeps_statistics, is_valid and not sampled and name in (select name from _field_indexes()) as is_kept
        from _built_field_indexes offset 0
    ) as built;
    if unwanted is not null then
        -- An index that is still being built looks like one whose build failed.
        if exists (select from pg_stat_progress_create_index where relid = '_records'::regclass and datname = current_database()) then
            return;
        end if;
        return query select format('drop index %s if exists %I.%I', manner, current_schema(), name) from unnest(unwanted) as name;
    end if;
    for wanted in select * from _field_indexes() where name <> all (finished) loop
        if wanted.name <> all (kept) then
            return next format('create index %s %I on %I._records %s', manner, wanted.name, current_schema(), wanted.definition);
        end if;
        return query
        select format('alter index %I.%I alter %s set statistics 0', current_schema(), wanted.name, place) from unnest(wanted.expressions) as place;
    end loop;
end $$;

create or replace function _index_build_is_waiting() returns boolean
language sql set search_path from current as $$
    select exists (
        select from pg_locks building join pg_locks waiting using (pid)
        where building.relation = '_records'::regclass and building.mode = 'ShareUpdateExclusiveLock' and not waiting.granted)
$$;

-- On a small table they take no longer than the rest of a publish. On a larger one they are built after it.
create or replace function _published_field_indexes() returns void
language plpgsql as $$
declare
    statement text;
begin
    if pg_relation_size('_records') <= 1024 * 1024 then
        foreach statement in array array(select _field_index_statements(without_blocking => false)) loop
            execute statement;
        end loop;
    end if;
end $$;

-- The worker finishes what a publish could not.
create or replace function _tick_field_indexes() returns void
language sql as $$
    select _enqueue('field_index', reason => 'catalog')
    where not exists (select from _jobs where kind = 'field_index' and state in ('waiting', 'running'))
      and not exists (select from _jobs where kind = 'field_index' and state = 'dead')
      and exists (select from _field_index_statements());
$$;

create or replace function _erase_field_statistics(entities text[], ids uuid[]) returns void
language plpgsql as $$
declare
    leaking regclass;
begin
    for leaking in select oid from _built_field_indexes where sampled loop
        execute format('drop index %s', leaking);
    end loop;
end $$;
