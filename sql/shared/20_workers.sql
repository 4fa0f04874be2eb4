create or replace function memseek._workspace_names() returns setof text
language sql stable as $$
    select name from memseek.workspaces join pg_namespace on nspname = name
    -- One that a migration has left behind waits for the next.
    where release = (select release from memseek._installed) order by name;
$$;

-- For each workspace, or the `wanted` one, a mark that changes when it may have new work; null if that cannot be told.
create or replace function memseek._activity_marks(wanted text) returns json
language plpgsql set lock_timeout = '200ms' as $$
begin
    return (
        select coalesce(json_object_agg(name, counter::oid::bigint # (coalesce(pg_sequence_last_value(counter), 0) << 32)), '{}')
        from memseek._workspace_names() as name, to_regclass(quote_ident(name) || '._activity') as counter
        where name = coalesce(wanted, name));
exception when others then
    -- One is being dropped, or is another owner's.
    return (select coalesce(json_object_agg(name, null), '{}') from memseek._workspace_names() as name where name = coalesce(wanted, name));
end $$;

-- A mark changes before its writer commits. Until then, the writer holds a lock on the sequence.
create or replace function memseek._being_written(names text[]) returns setof text
language sql as $$
    select name from unnest(names) as name
    where to_regclass(quote_ident(name) || '._activity') in (
        select relation from pg_locks where database = (select oid from pg_database where datname = current_database()));
$$;

-- A worker that was started before an upgrade would misread the new release's jobs. Its name ends with its release,
-- unless that is the first.
create or replace function memseek._require_same_release(worker text) returns void
language plpgsql stable as $$
declare
    theirs constant text := coalesce(substring(worker from '@([^@:]+)$'), '0.1.0');
    ours constant text := (select release from memseek._installed);
begin
    if theirs <> ours and current_setting('application_name') = 'memseek worker' then
        -- A worker logs the text of a warning, but only the code of an error.
        raise warning 'This worker is of Memseek %, and the database now of %. It gets no work; start one of % instead.',
            theirs, ours, ours;
        perform memseek.fail(409, 'database_newer', format('this worker is of Memseek %s, and the database of %s', theirs, ours));
    end if;
end $$;

-- A worker's heartbeat.
create or replace function memseek._report_worker(worker text, workspace text, routing jsonb default null) returns void
language sql as $$
    select memseek._require_same_release($1);
    delete from memseek.workers where seen_at < now() - interval '1 day';
    insert into memseek.workers values ($1, $2, now(), $3) on conflict (worker) do update set seen_at = now();
$$;

create or replace function memseek._retire_worker(worker text) returns void
language sql as $$
    delete from memseek.workers w where w.worker = $1;
$$;

-- The worker sends vectors in binary, for which it needs the type's ids wherever pgvector is installed.
create or replace function memseek._halfvec_type(out oid oid, out array_oid oid)
language sql stable as $$
    select t.oid, t.typarray
    from pg_type t join pg_extension e on e.extnamespace = t.typnamespace
    where e.extname = 'vector' and t.typname = 'halfvec';
$$;

-- A worker reports every ten seconds.
create or replace view memseek.live_workers as
select * from memseek.workers where seen_at > statement_timestamp() - interval '35 seconds';

create or replace function memseek._worker_routings(workspace text) returns setof jsonb
language sql stable as $$
    select distinct routing from memseek.live_workers w where routing is not null and coalesce(w.workspace, $1) = $1;
$$;
