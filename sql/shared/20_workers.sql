create or replace function memseek._workspace_names() returns setof text
language sql stable as $$
    select name from memseek.workspaces order by name;
$$;

-- A worker's heartbeat.
create or replace function memseek._report_worker(worker text) returns void
language sql as $$
    delete from memseek.workers where seen_at < now() - interval '1 day';
    insert into memseek.workers values ($1, now()) on conflict (worker) do update set seen_at = now();
$$;

create or replace function memseek._retire_worker(worker text) returns void
language sql as $$
    delete from memseek.workers w where w.worker = $1;
$$;
