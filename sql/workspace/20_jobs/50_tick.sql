-- Scheduled work.

create or replace function tick() returns void
language plpgsql security definer set search_path from current set lock_timeout = '500ms' as $$
declare
    step regproc;
begin
    if not pg_try_advisory_xact_lock('_job_requests'::regclass::oid::bigint) then
        return;
    end if;
    for step in select _hooks('_tick_') loop
        begin
            execute format('select %s()', step);
        exception
            -- Giving way before the deadlock timeout means that no writer is ever chosen as the victim.
            when lock_not_available then null;
            when others then raise warning '% failed with SQLSTATE %', step, sqlstate;
        end;
    end loop;
end $$;

comment on function tick is
    'Run whatever scheduled work is due. The worker calls this every few seconds; pg_cron can instead.';

-- With no worker to take them, requests would pile up, one for each write.
create or replace function _tick_job_requests() returns void
language sql as $$
    select _gather_jobs() where exists (select from _job_requests where requested_at < now() - interval '1 minute');
$$;

-- Finished jobs are kept for a week, and at most the last 10,000. Dead ones stay until they are retried.
create or replace function _tick_jobs() returns void
language sql as $$
    delete from _jobs
    where state = 'done' and ended_at <= greatest(
        now() - interval '7 days',
        (select ended_at from _jobs where state = 'done' order by ended_at desc offset 10000 limit 1)
    );
$$;
