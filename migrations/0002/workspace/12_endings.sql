-- How one record ends, so that many can end in one statement.
create type _ending as (seq bigint, successor_id uuid, ended_at timestamptz, decided_by text);
