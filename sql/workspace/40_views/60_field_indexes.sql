-- The indexes that the catalog's compiled _field_indexes asks for. Each is named _field_*, after its definition.

-- ANALYZE copies an index expression's values into pg_stats, where erasure cannot reach, so each has its statistics
-- turned off once it is built. One that was analysed in between is `sampled`, and goes with its samples.
create or replace view _built_field_indexes as
select c.oid, c.relname::text as name, i.indisvalid as is_valid,
    exists (select from pg_stats s where s.schemaname = current_schema() and s.tablename = c.relname offset 0) as sampled
from pg_index i join pg_class c on c.oid = i.indexrelid
where i.indrelid = '_records'::regclass and starts_with(c.relname, '_field_');

-- What is left to do, in order. Names are qualified, as a concurrent build runs outside any function.
create or replace function _field_index_statements(without_blocking boolean default true) returns setof text
language plpgsql set search_path from current as $$
declare
    manner constant text := case when without_blocking then 'concurrently' end;
    wanted record;
    kept text[];
begin
    -- An index that is still being built looks like one whose build failed.
    if not exists (select from _catalog) or exists (
        select from pg_stat_progress_create_index where relid = '_records'::regclass and datname = current_database())
    then
        return;
    end if;
    kept := array(
        select name from _built_field_indexes where is_valid and not sampled and name in (select name from _field_indexes()));
    return query
    select format('drop index %s if exists %I.%I', manner, current_schema(), name) from _built_field_indexes where name <> all (kept);
    for wanted in select * from _field_indexes() loop
        if wanted.name <> all (kept) then
            return next format('create index %s %I on %I._records %s', manner, wanted.name, current_schema(), wanted.definition);
        end if;
        return query
        select format('alter index %I.%I alter %s set statistics 0', current_schema(), wanted.name, place)
        from unnest(wanted.expressions) as place
        where wanted.name <> all (kept) or not exists (
            select from pg_attribute where attrelid = to_regclass(quote_ident(wanted.name)) and attnum = place and attstattarget = 0);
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
