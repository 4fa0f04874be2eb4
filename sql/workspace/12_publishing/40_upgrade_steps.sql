-- Runs the first of the steps that are waiting, or the one named, and says whether there was one.
create or replace function _run_upgrade_step(wanted text default null) returns boolean
language plpgsql as $$
declare
    next_step constant text := (select step from _upgrade_steps where step = coalesce(wanted, step) order by position limit 1);
begin
    if next_step is null then
        return false;
    end if;
    perform _hold_writers();
    delete from _upgrade_steps where step = next_step;
    if found then
        execute format('select %I()', next_step);
    end if;
    return true;
end $$;
