-- Each running worker reports here, so that `status` and /health can tell whether there is one.
create table workers (
    worker text primary key,
    -- Null for a worker that serves them all.
    workspace text,
    seen_at timestamptz not null
);
