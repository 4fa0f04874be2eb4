-- The digest of the SQL and migrations that this schema was last brought up to.
create table _installed (digest text not null);

-- The published catalog: no row, or one.
create table _catalog (
    only_row boolean primary key default true check (only_row),
    package_name text not null,
    package_version text not null,
    catalog_hash text not null,
    files jsonb not null,
    -- Sent by a client, so its files never choose a provider's address or key, whoever reads them again.
    uploaded boolean not null,
    published_at timestamptz not null default now()
);

-- Each part of the catalog with its defaults filled in, for the SQL that reads it at run time.
-- Prompts live here and not in functions, whose source every role can read.
create table _definitions (
    kind text not null,
    name text collate "C" not null,
    version integer not null,
    active boolean not null,
    spec jsonb not null,
    primary key (kind, name, version)
);

-- What the compiler installed, so that the next publish touches only what differs.
create table _compiled (
    kind text not null,
    name text not null,
    position integer not null,
    digest text not null,
    primary key (kind, name)
);
