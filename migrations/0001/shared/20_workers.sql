-- Each running worker reports here, so that `status` and /health can tell whether there is one.
create table workers (
    worker text primary key,
    seen_at timestamptz not null
);
