create table workspaces (
    name text primary key,
    reader_role text not null,
    writer_role text not null,
    created_at timestamptz not null default now()
);

-- The digest of the SQL and migrations that this schema was last brought up to.
create table _installed (digest text not null);
