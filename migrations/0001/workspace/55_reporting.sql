-- One row for each statement that changed what materialized views read, until the next refresh takes it.
-- Writers only insert, so they never wait for each other, and one that commits late is not missed.
create table _unreported_changes (changed_at timestamptz not null default clock_timestamp());

-- The materialized views that Memseek keeps fresh. Each may read those with a lower position.
create table _materialized (
    name text primary key,
    position integer not null,
    refreshed_at timestamptz not null,
    took interval not null,
    error text
);
alter table _materialized alter error set statistics 0;
