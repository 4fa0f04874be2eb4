-- Who is signed in to the explorer, and the one-time links that sign someone in.
create table sessions (
    token_hash bytea primary key,
    workspace text not null references workspaces on delete cascade,
    -- The key that signed in, whose limits the session has. Null for a link, which the database's owner makes.
    key_hash bytea references api_keys (key_hash) on delete cascade,
    is_link boolean not null,
    expires_at timestamptz not null
);
