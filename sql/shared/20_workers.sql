create or replace function memseek._workspace_names() returns setof text
language sql stable as $$
    select name from memseek.workspaces join pg_namespace on nspname = name order by name;
$$;

-- A worker's heartbeat.
create or replace function memseek._report_worker(worker text, workspace text, routing jsonb default null) returns void
language sql as $$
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
