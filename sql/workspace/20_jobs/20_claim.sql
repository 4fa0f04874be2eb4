-- Taking work. Functions that the worker calls pin their search path, as it serves many workspaces
-- through one pool.

-- The jobs of one subject run one at a time, oldest first.
create or replace view _startable_jobs as
select j.* from _jobs j
where j.state in ('waiting', 'running') and (j.state = 'running' or not exists (
    select from _jobs other
    where (other.entity, other.kind, other.name) = (j.entity, j.kind, j.name)
      and other.state in ('waiting', 'running') and (other.seq < j.seq or other.state = 'running')
    -- Keeps this a probe for each job: a queue's statistics are always stale, and a join would read all of it.
    offset 0
));

-- Seconds until a job of this kind can start; null when there is none.
create or replace function _seconds_until_due(kind text) returns float8
language plpgsql as $$
begin
    return (
        select extract(epoch from j.due_at) - extract(epoch from clock_timestamp())
        from _startable_jobs j where j.kind = $1 order by j.due_at limit 1
    );
end $$;

create or replace function _job_schedule(kinds text[]) returns table (kind text, due_in float8)
language plpgsql set search_path from current set lock_timeout = '1s' as $$
begin
    perform _gather_jobs();
    return query select k, _seconds_until_due(k) from unnest(kinds) k;
end $$;

create or replace function _claim_jobs(kind text, wanted integer, worker text, lease interval) returns jsonb
language plpgsql set search_path from current set lock_timeout = '1s'
-- Whatever the statistics say, the way to the next job is the index in order.
set enable_bitmapscan = off set enable_seqscan = off set jit = off as $$
declare
    -- A job that takes its worker down with it must not do so for ever.
    most_attempts constant integer := 10;
    job record;
    claimed jsonb := '[]';
begin
    perform memseek._require_same_release(worker);
    -- A claim that a crash undoes is harmless, since its token goes with it.
    perform set_config('synchronous_commit', 'off', true);
    perform _gather_jobs();
    for job in
        select j.id, j.attempts, j.state from _startable_jobs j
        where j.kind = $1 and j.due_at <= (select clock_timestamp())
        order by j.due_at limit wanted for update skip locked
    loop
        if job.state = 'running' and job.attempts >= most_attempts then
            update _jobs j
            set state = 'dead', ended_at = clock_timestamp(), lease_until = null, token = null,
                error_kind = 'lease_expired', detail = 'Every worker that took this job stopped answering.'
            where j.id = job.id;
        else
            update _jobs j
            set state = 'running', token = gen_random_uuid(), worker = $3, lease_until = clock_timestamp() + lease,
                attempts = j.attempts + 1, waiting_for = null
            where j.id = job.id
            returning claimed || jsonb_build_object(
                'id', j.id, 'token', j.token, 'kind', j.kind, 'name', j.name, 'entity', j.entity,
                'reasons', j.reasons, 'attempts', j.attempts
            ) into claimed;
        end if;
    end loop;
    return jsonb_build_object('jobs', claimed, 'due_in', _seconds_until_due($1));
end $$;

-- Returns the tokens that still hold their jobs. A job that is locked is being committed, and is left alone.
create or replace function _renew_jobs(ids uuid[], tokens uuid[], lease interval) returns setof uuid
language sql set search_path from current as $$
    update _jobs set lease_until = clock_timestamp() + $3
    where id in (select id from _jobs where id = any ($1) and token = any ($2) for update skip locked)
      and state = 'running';
    select token from _jobs where id = any ($1) and token = any ($2);
$$;

-- Whether a worker that is draining the queue should stay. It waits for jobs that others hold and through a
-- few short back-offs, but not for a long outage, a model to be set or tomorrow's budget.
create or replace function _drain_continues(kinds text[]) returns boolean
language plpgsql set search_path from current as $$
begin
    perform _gather_jobs();
    if exists (select from _startable_jobs where kind = any (kinds) and deferrals <= 5
               and (state = 'running' or due_at <= clock_timestamp())) then
        return true;
    end if;
    -- All else is done, so there is no later write to debounce for.
    update _jobs set quiet_until = clock_timestamp()
    where id in (
        select id from _jobs where state = 'waiting' and kind = any (kinds) and quiet_until > clock_timestamp()
        for update skip locked
    );
    return exists (
        select from _startable_jobs
        where kind = any (kinds) and deferrals <= 5 and due_at <= clock_timestamp() + interval '10 seconds'
    );
end $$;

-- What deferred jobs wait for may have come: a worker has started with other settings, or the catalog changed.
create or replace function _resume_jobs() returns void
language sql set search_path from current as $$
    with resumed as (
        update _jobs set not_before = null, deferrals = 0
        where id in (select id from _jobs where state = 'waiting' and waiting_for is not null for update skip locked)
        returning kind
    )
    select from (select _wake_workers(kind) from resumed group by kind) woken;
$$;

create or replace function _published_jobs() returns void
language sql as $$
    select nextval('_activity');
    select _resume_jobs();
$$;
