-- Search's tables. They hold hashes of words (memseek.term) and never the words, and can all be
-- rebuilt from _records.

-- One row per searchable record. The erasure trigger removes it, because it needs `terms` to find the postings.
create table _indexed (
    seq bigint primary key,
    occurred_at timestamptz not null,
    -- The record's conversation and its place there, for collections that declare a `context`.
    thread bigint,
    turn double precision,
    entity_id integer not null,
    length integer not null,
    asks boolean not null,
    -- The terms of the author's name, and 1 if the author is the person that "I" means in a query.
    author bigint[],
    -- Sorted. Each is a term with its count in the low byte.
    terms bigint[] not null
);
alter table _indexed alter terms set storage external,
    alter terms set statistics 0, alter author set statistics 0, alter thread set statistics 0;
create index _indexed_by_turn on _indexed (thread, turn, seq) where thread is not null;
-- The condition always holds; _records_by_entity says why it is there.
create index _indexed_by_time on _indexed (entity_id, occurred_at, seq) where entity_id is not null;

-- The parts of the catalog that _indexed was built with: one row.
create table _indexed_with (settings jsonb not null);

-- A record's words pass through three tables, each cheaper to search and dearer to write than the one before.
-- First _unposted, one row per write. Search reads these records' terms from _indexed.
create table _unposted (
    entity_id integer not null,
    total_length integer not null,
    seqs bigint[] not null
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
create index _unposted_by_entity on _unposted (entity_id);

-- BM25's statistics for the records that have left _unposted. Whoever changes an entity's postings holds its row here.
create table _posted (
    entity_id integer primary key references _entities (entity_id) on delete cascade,
    records bigint not null default 0,
    total_length bigint not null default 0,
    -- How much waits in _recent_postings, and how many times blocks were added to _postings.
    backlog integer not null default 0,
    rounds bigint not null default 0
) with (fillfactor = 50);

-- Then the hits of a few hundred records, in 64 buckets, sorted by term. Most terms occur only once or twice among
-- so few records, so a row for each would take three times the room and the time.
create table _recent_postings (
    entity_id integer not null,
    bucket integer not null,
    terms bigint[] not null,
    hits bigint[] not null
) with (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 500);
alter table _recent_postings alter terms set storage external, alter hits set storage external,
    alter terms set statistics 0, alter hits set statistics 0;
create index _recent_postings_by_bucket on _recent_postings (entity_id, bucket);

-- Last, blocks of the records that hold a term. _hit says what each hit packs.
create table _postings (
    term bigint not null,
    entity_id integer not null,
    size integer not null,
    hits bigint[] not null
) with (toast_tuple_target = 8160);
alter table _postings alter hits set storage external, alter hits set statistics 0, alter term set statistics 0;
create index _postings_by_term on _postings (entity_id, term);

-- Vectors are comparable only inside one space. Search reads the active one while another is being filled.
create table _spaces (
    space_id integer generated always as identity primary key,
    dimensions integer not null,
    active boolean not null default false,
    name text not null unique,
    -- What all word vectors have in common, and so says nothing about a query.
    word_mean vector
);
create unique index _spaces_one_active on _spaces (active) where active;

-- One row per chunk: substr(text, start + 1, length) of its record.
create table _vectors (
    seq bigint not null references _records on delete cascade,
    entity_id integer not null,
    space_id integer not null,
    start integer not null,
    length integer not null,
    embedding halfvec not null,
    primary key (seq, space_id, start)
) with (toast_tuple_target = 8160);  -- An exact scan is several times slower over vectors stored out of line.
alter table _vectors alter embedding set statistics 0;
create index _vectors_by_entity on _vectors (entity_id, space_id) where entity_id is not null;

-- The vectors of single words, from which a query's vector is made. Entity 0 holds the general vocabulary;
-- other terms belong to the entity that wrote them, and leave with its last record that has them.
create table _word_vectors (
    word bigint not null,
    term bigint not null,
    entity_id integer not null,
    space_id integer not null,
    embedding halfvec not null,
    primary key (entity_id, space_id, term, word)
) with (toast_tuple_target = 8160);
alter table _word_vectors
    alter word set statistics 0, alter term set statistics 0, alter embedding set statistics 0;

-- Which records one search may return.
create type _search_scope as (
    entity_ids integer[],
    collections text[],
    types text[],
    status text,
    versions text,
    as_of timestamptz,
    occurred_after timestamptz,
    occurred_before timestamptz,
    filter jsonpath,
    -- A list that holds every record in scope, where those are few among the entities' records; else null.
    minority bigint[],
    -- Every indexed record of the entities is in scope, so none needs looking up.
    whole boolean
);

-- A word of a query, with what the searched entities hold of it.
create type _query_word as (
    word text,
    term bigint,
    records integer,
    weight double precision,
    -- Those that are not in _postings yet.
    recent_hits bigint[]
);
