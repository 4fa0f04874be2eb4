-- A rendering that was handed to an agent. Neither its text nor its parameters are kept.
create table _artifact_uses (
    id uuid primary key default gen_random_uuid(),
    created_at timestamptz not null default now(),
    expires_at timestamptz not null default now() + interval '90 days',
    snapshot_id uuid,
    artifact jsonb not null,
    render_sha256 text not null,
    learning_target jsonb,
    -- Whose memory it drew on, and which records.
    entities text[] not null,
    input_ids uuid[] not null
);
create index _artifact_uses_by_expiry on _artifact_uses (expires_at);
alter table _artifact_uses alter learning_target set statistics 0, alter entities set statistics 0;

-- Feedback is filed under another entity and outlives its use, yet it can quote what the use showed.
-- This is how erasure finds it.
create table _feedback (
    record_seq bigint primary key references _records on delete cascade,
    entities text[] not null,
    quotable_ids uuid[] not null
);
create index _feedback_by_quotable on _feedback using gin (quotable_ids);
alter table _feedback alter entities set statistics 0;

-- A question, from its submission until its answer is collected.
create table _questions (
    run_id uuid primary key references _runs (id) on delete cascade,
    asked_at timestamptz not null default clock_timestamp(),
    deadline timestamptz not null,
    request jsonb not null
);
alter table _questions alter request set statistics 0;

-- That an erasure happened, and nothing of what or whose it was.
create table _erasures (
    id uuid primary key default gen_random_uuid(),
    erased_at timestamptz not null default now(),
    deleted_count bigint not null,
    affected_entity_count integer not null,
    retention text
);

-- Entities that an erasure may have emptied, until that has been looked into.
create table _erased_from (entity_id integer not null);
