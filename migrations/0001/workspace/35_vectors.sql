-- Records that still lack vectors from the catalog's model. Long text is embedded a slice at a time.
create table _unembedded (
    seq bigint primary key references _records on delete cascade,
    done_chars integer not null default 0,
    -- The model refused a chunk. Once the rest is done, the record is set aside for a job of its own.
    refused boolean not null default false,
    set_aside boolean not null default false
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
-- New records before old ones and before the rest of a long one, so that no backlog delays a fresh write.
create index _unembedded_in_turn on _unembedded (done_chars, seq desc) where not set_aside;

-- Records whose words may still lack vectors, one row per write.
create table _unread_words (
    batch bigint generated always as identity primary key,
    seqs bigint[] not null
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);

-- What is known about each space while it is being filled.
create table _space_progress (
    space_id integer primary key references _spaces on delete cascade,
    -- The space replaces the active one when every record up to this one is embedded.
    last_seq bigint not null,
    -- How much of the general vocabulary it has, and the stemmer that made its words' terms.
    vocabulary_size integer not null default 0,
    stemmer text not null
);
