-- How long a worker can leave a workspace alone, unless it is written to.

-- The first time after now that the expression fires, or `horizon` if that is sooner.
create or replace function _next_firing(expression text, horizon timestamptz) returns timestamptz
language plpgsql stable as $$
declare
    not_yet timestamptz := now();
    middle timestamptz;
    latest timestamptz;
    firing timestamptz := horizon;
begin
    while firing - not_yet > interval '1 minute' loop
        middle := not_yet + (firing - not_yet) / 2;
        latest := memseek.cron_previous(expression, middle);
        if latest > now() then
            firing := latest;
        else
            not_yet := middle;
        end if;
    end loop;
    latest := memseek.cron_previous(expression, firing - interval '1 microsecond');
    return case when latest > now() then latest else firing end;
end $$;

-- Ticks, and returns the seconds until that is needed again. A step that changed something may have more to do, so only
-- those that wait for a time are named here. What is merely kept too long is deleted within a day.
create or replace function _rest_after_tick() returns float8
language plpgsql set search_path from current as $$
declare
    horizon constant timestamptz := now() + interval '1 day';
begin
    if not _run_tick_steps() or pg_current_xact_id_if_assigned() is not null
        or exists (select from _unreported_changes) or exists (select from _tick_failures)
        or exists (select from _run_states) or exists (select from _followed_tables)
    then
        return 0;
    end if;
    return extract(epoch from least(
        horizon,
        (select min(due_at) from _jobs where state in ('waiting', 'running')),
        (select min(deadline) from _questions),
        (select min(_next_firing(spec ->> 'expr', horizon)) from _conditions where kind = 'cron'),
        (select min(_next_firing(spec ->> 'cron', horizon)) from _definitions where kind = 'retention')
    )) - extract(epoch from clock_timestamp());
end $$;
