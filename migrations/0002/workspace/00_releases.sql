-- The release that last brought this schema up to date, and the names of the functions and views that it made.
alter table _installed add release text not null default '0.1.0', add objects jsonb;

-- The bundled catalog that this one is an unedited copy of, and whose later versions it follows.
alter table _catalog add bundled text;
update _catalog set bundled = package_name
where encode(sha256(convert_to(replace(files::text, '\r\n', '\n'), 'UTF8')), 'hex') in (
    'f56b587f07cd8ef7cc94e3d0a2b3b2be229998d0da6e935807c5b7ca4e04d9b9',
    '36a810caf16e7e831940e2ac1941a5929e3099f704d6b344f8c7a445b8f056c2',
    '5fe62fa46a3bab1302095cee6cf2770383f89442c8765b712b713d299e15a6ba');

-- Functions that have to run once, in order, when this release's are in place. A migration asks for one here.
create table _upgrade_steps (
    step text primary key,
    position integer generated always as identity
);

-- The major version of the PostgreSQL whose stemmer made the terms.
alter table _indexed_with add server integer;

-- The steps of tick() that failed when they last ran.
create table _tick_failures (
    step text primary key,
    since timestamptz not null default now(),
    error text not null
);
alter table _tick_failures alter error set statistics 0;
