-- The limit of every entity that has none of its own. Until it is set, each gets a share of the workspace's.
alter table _budget
    add column entity_limit_is_set boolean not null default false,
    add column entity_tokens bigint check (entity_tokens >= 0);

-- The entities that have spent lately, or have a limit of their own. Erasure takes the name and leaves the row under
-- its salted hash, so that erasing oneself neither renews a budget nor lifts a limit.
create table _entity_budgets (
    owner uuid primary key,
    spent_tokens bigint not null default 0,
    daily_tokens bigint check (daily_tokens >= 0),
    day date not null default '-infinity',
    limit_is_set boolean not null default false,
    entity text collate "C"
) with (fillfactor = 50);
alter table _entity_budgets alter entity set statistics 0;

-- Empty for runs of no one entity. Null once the entity is erased: nulls do not conflict, so an erasure touches
-- no row that is another's too.
alter table _pruned_costs drop constraint _pruned_costs_pkey, add column entity text collate "C" default '';
alter table _pruned_costs add unique (entity, day, operation, name, model), alter entity set statistics 0;
