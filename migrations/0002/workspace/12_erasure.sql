-- An entity now goes in the erasure that empties it.
delete from _entities e
where entity_id in (select entity_id from _erased_from) and not exists (select from _records r where r.entity = e.entity);
drop table _erased_from;

-- The runs that may hold text, and that _readings does not lead to.
create index _runs_with_text on _runs (seq)
where completed_at is null or error is not null or output_ids = '{}' and result <> 'null';
create index _artifact_uses_by_entity on _artifact_uses using gin (entities);

-- What each materialized view reads, or null if that could be anything.
alter table _materialized add sources text[];

-- The sources that a transaction has erased from, until it commits.
create unlogged table _erased_sources (sources text[] not null);
