create table api_keys (
    -- The key's first characters: enough to tell keys apart, too few to guess the rest.
    id text primary key,
    -- A key is long and random, so a plain SHA-256 protects it as well as a slow hash would.
    key_hash bytea not null unique,
    workspace text not null references workspaces on delete cascade,
    read_only boolean not null,
    name text not null,
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);
