-- The daily budget of chat tokens. A call is charged before it is made, and put right afterwards,
-- so that calls in flight count and a call whose worker died stays counted.

create or replace view budget as
select daily_tokens, spent as spent_today, coalesce(spent >= daily_tokens, false) as paused,
    (today + 1)::timestamp at time zone 'UTC' as resets_at
from _budget,
    lateral (select (statement_timestamp() at time zone 'UTC')::date) as utc(today),
    lateral (select case when day = today then spent_tokens else 0 end) as spending(spent);

comment on view budget is 'The chat tokens that the workspace may use in a UTC day, and has used today.';

create or replace function _charge_budget(tokens integer) returns void language plpgsql as $$
begin
    update _budget
    set spent_tokens = greatest(case when day = today then spent_tokens else 0 end + tokens, 0), day = today
    from (select (statement_timestamp() at time zone 'UTC')::date) as utc(today);
end $$;

create or replace function _budget_message() returns text language sql stable as $$
    select format('The daily budget of %s tokens is spent. It renews at midnight UTC, or raise it: memseek budget TOKENS',
        daily_tokens)
    from _budget
$$;

create or replace function _reserve_tokens(run_id uuid, tokens integer) returns void language plpgsql as $$
begin
    perform from _budget for no key update;
    if (select paused from budget) then
        perform memseek.fail(429, 'budget', _budget_message());
    end if;
    perform _charge_budget(tokens);
    update _runs set reserved_tokens = tokens where id = run_id;
end $$;

create or replace function set_daily_budget(tokens bigint) returns void
language plpgsql security definer set search_path from current as $$
begin
    if tokens < 0 then
        perform memseek.fail(422, 'request_schema', format('tokens: must be 0 or more, or null for no limit; not %s', tokens));
    end if;
    update _budget set daily_tokens = tokens;
    perform _resume_jobs();
end $$;

comment on function set_daily_budget is 'Set how many chat tokens the workspace may use in a UTC day. Null lifts the limit.';

create or replace function api_budget() returns jsonb
language sql stable security definer set search_path from current as $$
    select to_jsonb(budget) || jsonb_build_object('resets_at', memseek.iso(resets_at)) from budget
$$;
