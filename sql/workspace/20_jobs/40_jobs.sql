-- The queue as users see it.

create or replace view _all_jobs as
select id, kind, nullif(name, '') as name, nullif(entity, '') as entity,
       case when state <> 'waiting' then state when due_at > clock_timestamp() then 'queued' else 'enqueued' end
           as state,
       reasons, waiting_for, error_kind as last_error_kind, detail, attempts, worker, created_at,
       greatest(not_before, least(run_after, quiet_until)) as run_after, lease_until,
       case when state = 'done' then ended_at end as done_at,
       case when state = 'dead' then ended_at end as dead_at
from _jobs
union all
select id, kind, nullif(name, ''), nullif(entity, ''),
       case when least(run_after, quiet_until) > clock_timestamp() then 'queued' else 'enqueued' end,
       reasons, null, null, null, 0, null, created_at, least(run_after, quiet_until), null, null, null
from _requested_jobs r
where not exists (
    select from _jobs j where (j.entity, j.kind, j.name) = (r.entity, r.kind, r.name) and j.state = 'waiting'
);

create or replace view jobs as select * from _all_jobs where memseek.among(entity, (select patterns from _own));

comment on view jobs is
    'Background work. state is queued (not yet due), enqueued (due), running, done or dead; waiting_for and detail say why it waits.';

create or replace function api_job(job_id uuid) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    job jobs;
begin
    select * into job from jobs j where j.id = job_id;
    if not found then
        perform memseek.fail(404, 'job_not_found', format('there is no job %s', job_id));
    end if;
    return to_jsonb(job) || jsonb_build_object(
        'derivation', case when job.kind = 'derive' then job.name end,
        'created_at', memseek.iso(job.created_at), 'run_after', memseek.iso(job.run_after),
        'lease_until', memseek.iso(job.lease_until), 'done_at', memseek.iso(job.done_at),
        'dead_at', memseek.iso(job.dead_at),
        -- Requests for the same three coalesce into one job.
        'dedupe_key', concat_ws(':', job.kind, job.name, job.entity),
        'attempt_run_ids', array(select r.id from _runs r where r.job_id = job.id order by r.seq),
        -- A job finds nothing to do if a run that was under way when it was asked for had taken its inputs.
        'successful_run_id', (
            select coalesce((
                select other.id from _runs other
                where r.status = 'noop' and other.entity = r.entity and other.seq < r.seq and other.name = r.name
                    and other.status = 'ok' and other.completed_at > job.created_at
                order by other.seq desc limit 1), r.id)
            from _runs r where r.job_id = job.id and r.status in ('ok', 'noop')
            order by r.status = 'ok' desc, r.seq desc limit 1)
    );
end $$;

create or replace function retry_job(job_id uuid) returns void
language plpgsql security definer set search_path from current as $$
declare
    retried_kind text;
begin
    update _jobs j
    set state = 'waiting', ended_at = null, run_after = clock_timestamp(), not_before = null,
        attempts = 0, failures = 0, deferrals = 0, reasons = array(select distinct unnest(j.reasons || '{retry}') order by 1)
    where j.id = job_id and j.state = 'dead' and _may_write(j.entity)
    returning j.kind into retried_kind;
    if not found then
        perform memseek.fail(409, 'job_retry_conflict', format(
            'job %s is %s, and only a dead job can be retried', job_id, api_job(job_id) ->> 'state'
        ));
    end if;
    perform _wake_workers(retried_kind);
end $$;

comment on function retry_job is 'Give a dead job a fresh set of attempts.';

create or replace function api_retry_job(job_id uuid) returns jsonb
language sql security definer set search_path from current as $$
    select retry_job($1);
    select api_job($1);
$$;

create or replace function api_retry_dead_jobs() returns jsonb
language sql security definer set search_path from current as $$
    select jsonb_build_object('retried', count(retry_job(id))) from _jobs where state = 'dead' and _may_write(entity);
$$;
