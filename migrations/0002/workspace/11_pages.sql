-- When a version that carries a date of its own begins to hold. It becomes the head, whatever that date is.
alter type _admitted add attribute holds_from timestamptz;

-- The schema under which each collection's pages were last read.
create table _pages_read_with (
    name text collate "C" not null,
    version integer not null,
    schema jsonb not null,
    primary key (name, version)
);

insert into _upgrade_steps values ('_catch_up_pages') on conflict do nothing;

-- The newest pages, by their own dates and by when their versions began. The last condition of each is always true. It
-- keeps the index from queries that do not name it, for which a planner with few statistics might otherwise choose it.
create index _records_latest_dated on _records (entity, collection, occurred_at desc, key)
where key is not null and is_current and occurred_at > '-infinity';
create index _records_latest_begun on _records (entity, collection, effective_at desc, key) include (seq)
where key is not null and is_current and not withheld and effective_at > '-infinity';
