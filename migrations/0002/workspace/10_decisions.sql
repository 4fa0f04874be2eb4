-- The turn behind a claim that a person removed. It is still current, but no prompt shows it.
alter table _records add withheld boolean not null default false;
create index _records_withheld on _records (entity_id) where withheld;
