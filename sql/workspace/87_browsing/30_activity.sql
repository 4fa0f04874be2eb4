-- What was written and spent on each of the last days.

create or replace function api_activity(entity text default null, days integer default 30) returns jsonb
language plpgsql stable security definer set search_path from current set jit = off set plan_cache_mode = force_custom_plan as $$
declare
    today constant date := now() at time zone 'UTC';
    own constant text[] := (select patterns from _own);
    start timestamptz;
begin
    if coalesce(days, 0) not between 1 and 366 then
        perform _refuse('days', null, 'must be 1 to 366');
    end if;
    start := (today - days + 1)::timestamp at time zone 'UTC';
    return jsonb_build_object('days', array(
        select jsonb_build_object('day', day, 'written', coalesce(written, 0), 'derived', coalesce(derived, 0),
            'runs', coalesce(runs, 0), 'failed_runs', coalesce(failed_runs, 0), 'prompt_tokens', coalesce(prompt_tokens, 0),
            'completion_tokens', coalesce(completion_tokens, 0), 'cost', coalesce(cost, 0))
        from (select today - back from generate_series(0, days - 1) as back) as calendar (day)
        left join (
            select (midnight at time zone 'UTC')::date, stored - derived, derived from (
                select date_bin('1 day', r.created_at, start), count(*), count(r.derived_by) from _records r
                where r.created_at >= start and ($1 is null or r.entity = $1) and memseek.among(r.entity, own) group by 1
            ) as binned (midnight, stored, derived)
        ) as writes (day, written, derived) using (day)
        left join (
            select c.day, sum(c.runs), sum(c.failed_runs), sum(c.prompt_tokens), sum(c.completion_tokens), sum(c.cost) from _run_costs c
            where ($1 is null or c.entity = $1) and memseek.among(c.entity, own) group by 1
        ) as spent (day, runs, failed_runs, prompt_tokens, completion_tokens, cost) using (day)
        order by day));
end $$;
comment on function api_activity is 'For each of the last UTC days, the records that were stored, and the runs with their tokens and cost.';
