-- Asking for work. Requests for one (kind, name, entity) become one job.

create or replace function _wake_workers(kind text) returns void
language sql as $$
    select nextval('_activity');
    select pg_notify('memseek_jobs', current_schema() || ' ' || $1) where current_setting('memseek.silent', true) is distinct from 'on';
$$;

-- For triggers and other writers: one INSERT, which waits for nobody. The job is due at the earliest
-- `run_after` or the latest `quiet_until` of its requests, whichever comes first; with neither, at once.
create or replace function _enqueue(
    kind text, name text default '', entity text default '', reason text default 'write',
    run_after timestamptz default null, quiet_until timestamptz default null
) returns void
language plpgsql as $$
begin
    insert into _job_requests (kind, name, entity, reason, run_after, quiet_until)
    values ($1, $2, $3, $4, coalesce($5, case when $6 is null then clock_timestamp() end), $6);
    perform _wake_workers($1);
end $$;

-- Join the job that is waiting for this subject, or else add one. A job that is running may have read its
-- inputs already, and one that is locked may be about to, so neither is joined: no wake-up is lost.
create or replace function _join_job(
    new_id uuid, kind text, name text, entity text, reasons text[], run_after timestamptz, quiet_until timestamptz
) returns uuid
language plpgsql as $$
declare
    joined uuid;
begin
    update _jobs j
    set reasons = array(select distinct unnest(j.reasons || $5) order by 1),
        run_after = least(j.run_after, $6),
        quiet_until = greatest(j.quiet_until, $7)
    where j.id = (
        select w.id from _jobs w
        where (w.entity, w.kind, w.name) = ($4, $2, $3) and w.state = 'waiting'
        order by w.seq desc limit 1 for update skip locked
    )
    returning j.id into joined;
    if not found then
        insert into _jobs (id, kind, name, entity, reasons, run_after, quiet_until) values ($1, $2, $3, $4, $5, $6, $7);
    end if;
    return coalesce(joined, new_id);
end $$;

-- For callers that must answer with the job's id.
create or replace function _submit_job(
    kind text, name text default '', entity text default '', reason text default 'manual',
    run_after timestamptz default null, out job_id uuid, out coalesced boolean, out due_at timestamptz
)
language plpgsql as $$
declare
    new_id uuid := gen_random_uuid();
begin
    job_id := _join_job(new_id, $1, $2, $3, array[$4], coalesce($5, clock_timestamp()), null);
    coalesced := job_id <> new_id;
    due_at := (select j.due_at from _jobs j where j.id = job_id);
    perform _wake_workers($1);
end $$;

-- Requests as the jobs that they will become.
create or replace view _requested_jobs as
select (array_agg(id order by requested_at))[1] as id, kind, name, entity, array_agg(distinct reason) as reasons,
       min(run_after) as run_after, max(quiet_until) as quiet_until, min(requested_at) as created_at
from _job_requests
group by kind, name, entity;

-- Turn requests into jobs. Workers take turns from here to their commit, so two never start one subject.
create or replace function _gather_jobs() returns void
-- A plan made while the queue was empty would scan it once for each request.
language plpgsql set enable_seqscan = off set jit = off as $$
declare
    wanted record;
begin
    perform pg_advisory_xact_lock('_jobs'::regclass::oid::bigint);
    for wanted in
        with taken as (
            delete from _job_requests
            where ctid = any (array(select ctid from _job_requests for update skip locked))
            returning *
        )
        select (array_agg(id order by requested_at))[1] as id, kind, name, entity, array_agg(distinct reason) as reasons,
               min(run_after) as run_after, max(quiet_until) as quiet_until
        from taken
        group by kind, name, entity
        order by min(requested_at)
    loop
        perform _join_job(
            wanted.id, wanted.kind, wanted.name, wanted.entity, wanted.reasons, wanted.run_after, wanted.quiet_until
        );
    end loop;
end $$;

-- An entity that erasure has emptied leaves the queue. A worker that holds one of its jobs finds its lease gone.
create or replace function _erase_jobs(entities text[], ids uuid[]) returns void
language plpgsql as $$
declare
    emptied constant text[] := _emptied(entities);
begin
    -- Requests first: one that is being gathered is a job by the time of the second statement.
    delete from _job_requests where entity = any (emptied);
    delete from _jobs where entity = any (emptied);
end $$;
