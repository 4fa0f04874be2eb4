alter table _records
    -- The turn behind a claim that a person removed. It is still current, but no prompt shows it. Also a past version
    -- that holds removed words.
    add withheld boolean not null default false,
    -- `person`, or `evidence` for a record that was withdrawn with what it rested on. Null where a run ended it.
    add ended_by text,
    -- An erasure whose snapshot hides some of an entity's records cannot remove the entity, and so cannot pass for whole.
    add foreign key (entity) references _entities (entity) not valid;
create index _records_withheld on _records (entity_id) where withheld;
create index _records_ended_by_person on _records (entity, collection) where ended_by = 'person';

alter type _admitted add attribute captured_at timestamptz;

-- One row. Hashes made with it can be looked up only by someone who has this workspace's tables.
create table _salt (salt uuid not null);
insert into _salt values (gen_random_uuid());
alter table _salt alter salt set statistics 0;

-- Salted hashes of what people removed, by which it is known if it comes again. `owner` is the hash of its entity.
create table _marks (
    owner uuid not null,
    mark uuid not null,
    marked_at timestamptz not null default clock_timestamp(),
    primary key (owner, mark)
);
alter table _marks alter owner set statistics 0, alter mark set statistics 0;

-- The evidence of a claim that a person removed. No derivation that writes to that collection reads it again.
create table _struck (
    record_seq bigint not null references _records on delete cascade,
    collection text collate "C" not null,
    primary key (record_seq, collection)
);

-- Withdrawn records that a derivation's next run is shown, so that it can write its own again without them.
create table _to_revise (
    record_seq bigint not null references _records on delete cascade,
    name text collate "C" not null,
    entity text collate "C" not null,
    -- The removed records whose words it may hold.
    causes bigint[] not null,
    primary key (name, entity, record_seq)
);
create index _to_revise_by_record on _to_revise (record_seq);
alter table _to_revise alter entity set statistics 0;
create index _pending_revisions on _pending (entity, name) where 'revision' = any (fired_by);

-- A backdated version that named its slot's head went behind it, and the two superseded each other. It becomes what
-- it was meant to be: the version after that head.
update _records r
set effective_at = head.effective_at, (valid_until, superseded_by) = (
    select later.effective_at, later.id from _records later
    where (later.entity, later.collection, later.key, later.status) = (r.entity, r.collection, r.key, r.status)
        and (later.effective_at, later.seq) > (head.effective_at, r.seq) and later.seq <> r.seq
    order by later.effective_at, later.seq limit 1)
from _records head
where head.superseded_by = r.id and (head.entity, head.collection, head.key) = (r.entity, r.collection, r.key)
    and head.effective_at > r.effective_at;

-- A snapshot holds the words of what it cites, and follows that out as a model's record does.
update _records set derived_by = 'snapshot'
where derived_by is null and key is not null and exists (select from _citations where record_seq = seq)
    and (collection, type) in (
        select spec #>> '{snapshot,collection}', spec #>> '{snapshot,type}' from _definitions where kind = 'artifact');

insert into _upgrade_steps values ('_settle_earlier_decisions') on conflict do nothing;
