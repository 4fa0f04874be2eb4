-- When a version that carries a date of its own begins to hold. It becomes the head, whatever that date is.
alter type _admitted add attribute holds_from timestamptz;

-- The schema under which each collection's pages were last read.
create table _pages_read_with (
    name text collate "C" not null,
    version integer not null,
    schema jsonb not null,
    primary key (name, version)
);

insert into _upgrade_steps values ('_catch_up_pages') on conflict do nothing;
