-- The database logins that are held to some entities.
create table _held_logins (
    login name primary key,
    entities text[] not null,
    expires_at timestamptz,
    -- Its role says the same, but no dump holds that.
    read_only boolean not null,
    -- Known only to the engine, which sets it aside with this for work on the whole workspace.
    release_token text not null default gen_random_uuid()
);
alter table _held_logins alter entities set statistics 0, alter release_token set statistics 0;

create index _entities_by_read on _entities using gin (reads) where reads is not null;
