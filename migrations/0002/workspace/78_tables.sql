-- How far each followed table has been compared with its collection.
create table _followed_tables (
    collection text collate "C" primary key,
    -- What _table_states said when a comparison was last asked for.
    signature jsonb,
    -- A comparison walks the table's keys and then the collection's. Null between comparisons.
    walking text check (walking in ('table', 'collection')),
    last_key text,
    compared bigint not null default 0,
    asked_at timestamptz
);

-- The rows of followed tables that are held or were refused. Whoever takes a row first writes its entry here, which
-- orders the application's triggers and a backfill at every isolation level, with no lock on the row itself.
create table _followed_rows (
    collection text collate "C" not null,
    key text collate "C" not null,
    entity text collate "C",
    refusal text,
    seen_at timestamptz not null default now(),
    primary key (collection, key)
) with (fillfactor = 80);
create index _followed_rows_refused on _followed_rows (collection) where refusal is not null;

-- Rows to take later. It has no unique index that two writers could meet in, so adding to it never waits.
-- A null key asks for the whole table to be compared.
create table _waiting_rows (
    position bigint generated always as identity,
    collection text collate "C" not null,
    key text collate "C",
    reason text,
    since timestamptz not null default clock_timestamp()
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
create index _waiting_rows_in_order on _waiting_rows (collection, position);
create index _waiting_comparisons on _waiting_rows (collection) where key is null;
-- A hash, since no key may be too long to wait.
create index _waiting_rows_by_key on _waiting_rows using hash (key);

-- An erased row is known again under whichever entity it has moved to.
create index _marks_by_mark on _marks (mark);

-- A row of a followed table. The table's own locks order its versions, so it needs none on its entity.
alter type _admitted add attribute followed boolean;

alter table _followed_tables alter last_key set statistics 0;
alter table _followed_rows alter key set statistics 0, alter entity set statistics 0, alter refusal set statistics 0;
alter table _waiting_rows alter key set statistics 0, alter reason set statistics 0;
