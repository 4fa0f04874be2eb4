create table workspaces (
    name text primary key,
    -- Null where the owner may not create roles.
    reader_role text,
    writer_role text,
    created_at timestamptz not null default now()
);

-- The digest of the SQL and migrations that this schema was last brought up to.
create table _installed (digest text not null);
