-- How far each consumer of the feed has read.
create table _cursors (
    position bigint not null,
    updated_at timestamptz not null,
    consumer text collate "C" not null,
    -- Or * for all.
    entity text collate "C" not null,
    -- Callers with different holds have different cursors. This is a digest of held_to, which may be too long for a key.
    holder text collate "C" not null,
    held_to text[],
    scope_hash text not null,
    primary key (consumer, entity, holder)
);
alter table _cursors alter consumer set statistics 0, alter entity set statistics 0, alter held_to set statistics 0;
