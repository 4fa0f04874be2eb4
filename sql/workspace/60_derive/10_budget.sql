-- The daily budgets of chat tokens: the workspace's, and each entity's within it. A call is charged before it is made,
-- and put right afterwards, so that calls in flight count and a call whose worker died stays counted.

create or replace view _workspace_budget as
select daily_tokens, spent as spent_today, coalesce(spent >= daily_tokens, false) as paused,
    (today + 1)::timestamp at time zone 'UTC' as resets_at, today, entity_limit_is_set, entity_tokens
from _budget,
    lateral (select (statement_timestamp() at time zone 'UTC')::date) as utc(today),
    lateral (select case when day = today then spent_tokens else 0 end) as spending(spent);

-- A share is half of what the others have left, and not a fixed part, which a few busy entities would add up to the
-- whole. The row without an owner stands for every entity that has none.
create or replace view _entity_standings as
select e.owner, e.entity, allowed as daily_tokens, spent as spent_today, w.paused or coalesce(spent >= allowed, false) as paused,
    limit_from
from (
        select owner, entity, limit_is_set, daily_tokens, day, spent_tokens from _entity_budgets
        union all select null, null, false, null, null, 0
    ) as e, _workspace_budget w,
    lateral (
        select case when e.day = w.today then e.spent_tokens else 0 end,
            case when e.limit_is_set then 'entity' when w.entity_limit_is_set then 'all'
                when exists (select from _entities where not memseek.among(entity, (select patterns from _internal)) offset 1)
                then 'share' else 'workspace' end
    ) as standing(spent, limit_from),
    lateral (
        select case limit_from
            when 'entity' then e.daily_tokens when 'all' then w.entity_tokens when 'workspace' then w.daily_tokens
            else (w.daily_tokens - least(w.spent_today - spent, w.daily_tokens) + 1) / 2 end
    ) as limits(allowed);

create or replace function _standing_of(entity text) returns _entity_standings language plpgsql stable as $$
begin
    return (select s from _entity_standings s where s.owner = _salted($1) or s.owner is null order by s.owner limit 1);
end $$;

create or replace view entity_budgets as
select entity, case when shown then daily_tokens end as daily_tokens, spent_today, paused, case when shown then limit_from end as limit_from
-- A share would tell a held caller what the others have spent.
from _entity_standings, lateral (select limit_from in ('entity', 'all') or exists (table _unheld)) as limits (shown)
where entity is not null and (spent_today > 0 or limit_from = 'entity') and memseek.among(entity, (select patterns from _own));

comment on view entity_budgets is
    'The entities that have used chat tokens today, or have a limit of their own. limit_from is entity or all for a limit '
    'that was set, share for half of what the others have left, and workspace for an entity that is alone.';

create or replace view budget as
select daily_tokens,
    case when exists (table _unheld) then spent_today else (select coalesce(sum(spent_today), 0)::bigint from entity_budgets) end as spent_today,
    paused, resets_at, entity_tokens as entity_daily_tokens,
    (select count(*) from entity_budgets where paused) as paused_entities
from _workspace_budget;

comment on view budget is 'The chat tokens that the workspace may use in a UTC day, and has used today; to a held caller, what its entities have.';

-- The entity's row first: whoever waits for it must not hold the workspace's, which every run needs.
create or replace function _charge_budget(entity text, tokens integer) returns void language plpgsql as $$
declare
    today constant date := (statement_timestamp() at time zone 'UTC')::date;
begin
    insert into _entity_budgets as b (owner, entity, day, spent_tokens)
    select _salted($1), $1, today, greatest(tokens, 0) where $1 <> ''
    on conflict (owner) do update
    set spent_tokens = greatest(case when b.day = today then b.spent_tokens else 0 end + tokens, 0), day = today, entity = $1;
    update _budget set spent_tokens = greatest(case when day = today then spent_tokens else 0 end + tokens, 0), day = today;
end $$;

create or replace function _reserve_tokens(run _runs, tokens integer) returns void language plpgsql as $$
declare
    workspace _workspace_budget;
begin
    -- For its locks.
    perform _charge_budget(run.entity, 0);
    select * into workspace from _workspace_budget;
    if workspace.paused then
        perform memseek.fail(429, 'budget', format(
            'The daily budget of %s tokens is spent. It renews at midnight UTC, or raise it: memseek budget TOKENS',
            workspace.daily_tokens));
    elsif run.entity <> '' and (_standing_of(run.entity)).paused then
        perform memseek.fail(429, 'budget',
            'The entity''s daily budget of tokens is spent. It renews at midnight UTC, or raise it: memseek budget TOKENS --entity NAME');
    end if;
    perform _charge_budget(run.entity, tokens);
    update _runs set reserved_tokens = tokens where id = run.id;
end $$;

create or replace function _check_budget(tokens bigint, entity text default null) returns void language plpgsql as $$
begin
    perform _require_unheld('setting a budget');
    if tokens < 0 then
        perform memseek.fail(422, 'request_schema', format('tokens: must be 0 or more, or null for no limit; not %s', tokens));
    elsif length(entity) not between 1 and 255 then
        perform memseek.fail(422, 'request_schema', 'entity: must have 1 to 255 characters');
    end if;
end $$;

create or replace function set_daily_budget(tokens bigint) returns void
language plpgsql security definer set search_path from current as $$
begin
    perform _check_budget(tokens);
    update _budget set daily_tokens = tokens;
    perform _resume_jobs();
end $$;

comment on function set_daily_budget is 'Set how many chat tokens the workspace may use in a UTC day. Null lifts the limit.';

create or replace function _limit_entity(entity text, is_set boolean, tokens bigint) returns void language plpgsql as $$
begin
    perform _check_budget(tokens, entity);
    if entity is null then
        update _budget set entity_limit_is_set = is_set, entity_tokens = tokens;
    else
        insert into _entity_budgets (owner, entity, limit_is_set, daily_tokens) values (_salted($1), $1, is_set, tokens)
        on conflict (owner) do update set entity = $1, limit_is_set = is_set, daily_tokens = tokens;
    end if;
    perform _resume_jobs();
end $$;

create or replace function set_entity_budget(tokens bigint, entity text default null) returns void
language sql security definer set search_path from current as $$
    select _limit_entity($2, true, $1);
$$;

comment on function set_entity_budget is
    'Set how many chat tokens the entity may use in a UTC day; with none named, each that has no limit of its own. Null lifts the limit.';

create or replace function reset_entity_budget(entity text default null) returns void
language sql security definer set search_path from current as $$
    select _limit_entity($1, false, null);
$$;

comment on function reset_entity_budget is 'Undo set_entity_budget, for the entity or, with none named, for the limit of all.';

create or replace function _tick_budgets() returns void language sql as $$
    delete from _entity_budgets
    where owner in (
        select owner from _entity_budgets where not limit_is_set and day < (select today from _workspace_budget) for update skip locked);
$$;

create or replace function api_budget(entity text default null) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    most_listed constant integer := 20;
    listed constant jsonb[] := case
        when entity is null or _held_to() is not null then array(
            select to_jsonb(e) from entity_budgets e where e.entity = $1 or $1 is null order by e.spent_today desc, e.entity limit most_listed + 1)
        else array[to_jsonb(_standing_of(entity)) - 'owner' || jsonb_build_object('entity', entity)] end;
begin
    return (
        select to_jsonb(budget) || jsonb_build_object(
            'resets_at', memseek.iso(resets_at), 'entities', listed[:most_listed], 'truncated', cardinality(listed) > most_listed)
        from budget);
end $$;
