-- True for one caller each time the expression fires. Firings missed while nothing ticked count as one,
-- and those from before the catalog was published do not count.
create or replace function _cron_is_due(schedule text, expression text) returns boolean language plpgsql as $$
declare
    latest timestamptz := memseek.cron_previous(expression, now());
begin
    if latest is null or latest <= coalesce(
        (select fired_at from _cron_firings where name = schedule), (select published_at from _catalog)
    ) then
        return false;
    end if;
    insert into _cron_firings as firing values (schedule, latest)
    on conflict (name) do update set fired_at = latest where firing.fired_at < latest;
    return found;
end $$;
