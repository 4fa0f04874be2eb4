-- Scheduled work.

-- False if it gave way to someone, and so left something undone.
create or replace function _run_tick_steps() returns boolean
language plpgsql set lock_timeout = '500ms' as $$
declare
    hook regproc;
    whole boolean := true;
begin
    perform _require_unheld('scheduled work');
    if not pg_try_advisory_xact_lock('_job_requests'::regclass::oid::bigint) then
        return false;
    end if;
    for hook in select _hooks('_tick_') loop
        begin
            execute format('select %s()', hook);
            delete from _tick_failures f where f.step = hook::text;
        exception
            -- Giving way before the deadlock timeout means that no writer is ever chosen as the victim.
            when lock_not_available then whole := false;
            when others then
                -- The message can quote a record, so it stays out of the server's log.
                raise warning '% failed with SQLSTATE %', hook, sqlstate;
                insert into _tick_failures as f (step, error) values (hook::text, sqlerrm)
                on conflict (step) do update set error = excluded.error where f.error <> excluded.error;
        end;
    end loop;
    delete from _tick_failures where to_regproc(step) is null;
    return whole;
end $$;

create or replace function tick() returns void
language sql security definer set search_path from current as $$
    select _run_tick_steps();
$$;

comment on function tick is
    'Run whatever scheduled work is due. The worker does so when there is any; pg_cron can instead.';

-- A step that still fails says so again at the next tick.
create or replace function _erase_tick_failures(entities text[], ids uuid[]) returns void
language sql as $$
    delete from _tick_failures;
$$;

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
