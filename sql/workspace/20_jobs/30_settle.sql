-- How a claimed job ends. Each of these does nothing for a token that no longer holds the job.

-- The fence. A function that writes a job's results calls this first (after _lock_entities, if it needs that),
-- and the job is then its own until it commits.
create or replace function _hold_job(job_id uuid, token uuid) returns void
language plpgsql as $$
begin
    perform from _jobs j where j.id = $1 and j.token = $2 and j.state = 'running' for update;
    if not found then
        perform memseek.fail(409, 'lease_lost', format('job %s was taken over by another worker, or erased', $1));
    end if;
end $$;

create or replace function _finish_job(job_id uuid, token uuid) returns void
language plpgsql set search_path from current as $$
begin
    update _jobs j set state = 'done', ended_at = clock_timestamp(), lease_until = null, detail = null
    where j.id = $1 and j.token = $2 and j.state = 'running';
end $$;

create or replace function _back_off(tries integer) returns interval
language sql as $$
    -- The jitter spreads out jobs that met the same outage.
    select make_interval(secs => least(0.25 * 2 ^ least($1, 10), 60) * (0.75 + random() / 4));
$$;

-- The third failure is final, as is one that the worker knows would only repeat.
create or replace function _fail_job(job_id uuid, token uuid, error_kind text, detail text, final boolean default false)
returns void
language sql set search_path from current as $$
    update _jobs j
    set state = case when $5 or j.failures >= 2 then 'dead' else 'waiting' end,
        ended_at = case when $5 or j.failures >= 2 then clock_timestamp() end,
        failures = j.failures + 1, not_before = clock_timestamp() + _back_off(j.failures),
        lease_until = null, error_kind = $3, detail = $4
    where j.id = $1 and j.token = $2 and j.state = 'running';
$$;

-- Wait for something that is not the job's fault, without using an attempt. With no delay, back off.
create or replace function _defer_job(job_id uuid, token uuid, waiting_for text, detail text, delay interval default null)
returns void
language sql set search_path from current as $$
    -- The worker may be handing it back as it stops.
    select nextval('_activity');
    update _jobs j
    set state = 'waiting', attempts = j.attempts - 1, deferrals = j.deferrals + 1,
        not_before = clock_timestamp() + coalesce($5, _back_off(j.deferrals)),
        lease_until = null, waiting_for = $3, detail = $4
    where j.id = $1 and j.token = $2 and j.state = 'running';
$$;
