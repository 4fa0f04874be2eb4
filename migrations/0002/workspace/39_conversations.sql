-- What add_messages has been sent, as salted fingerprints of masked text. They outlast the records, as marks do, so that
-- the next turn's copy of the history does not bring an erased message back.
create table _conversations (
    conversation uuid primary key,
    -- The hash of its entity.
    owner uuid not null,
    named boolean not null,
    next_ordinal integer not null default 0,
    -- The last messages, in the order that the caller has them.
    line bigint[] not null default '{}',
    -- The last call repeated nothing, so its caller seems to send only what is new.
    in_pieces boolean not null default false
) with (fillfactor = 50);
create index _conversations_by_owner on _conversations (owner);
alter table _conversations
    alter conversation set statistics 0, alter owner set statistics 0, alter line set statistics 0, alter line set storage external;

create table _heard (
    conversation uuid not null references _conversations on delete cascade,
    fingerprint bigint not null,
    times integer not null,
    primary key (conversation, fingerprint)
);
alter table _heard alter conversation set statistics 0, alter fingerprint set statistics 0;
