-- What writers leave for the worker. It has no unique index and is never updated, so a write can neither
-- wait nor deadlock here, and a request becomes visible together with the rows that it is about.
create table _job_requests (
    requested_at timestamptz not null default clock_timestamp(),
    run_after timestamptz,
    quiet_until timestamptz,
    id uuid not null default gen_random_uuid(),
    kind text collate "C" not null,
    name text collate "C" not null,
    entity text collate "C" not null,
    reason text not null
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);

-- A job says only "look at this (kind, name, entity)". Its inputs are rows in the tables of its kind.
create table _jobs (
    id uuid primary key,
    seq bigint generated always as identity,
    kind text collate "C" not null,
    name text collate "C" not null,
    entity text collate "C" not null,
    reasons text[] not null,
    state text not null default 'waiting' check (state in ('waiting', 'running', 'done', 'dead')),
    created_at timestamptz not null default clock_timestamp(),
    -- The earliest time that any request named, and the end of the latest debounce.
    run_after timestamptz,
    quiet_until timestamptz,
    -- Back-off, which no new request shortens.
    not_before timestamptz,
    lease_until timestamptz,
    -- A running job falls due again when its lease ends.
    due_at timestamptz not null generated always as (
        coalesce(lease_until, greatest(not_before, least(run_after, quiet_until)))
    ) stored,
    ended_at timestamptz,
    -- The fencing token: new at every claim, and demanded by every write that the claimant makes.
    token uuid,
    worker text,
    attempts integer not null default 0,
    failures integer not null default 0,
    deferrals integer not null default 0,
    waiting_for text,
    error_kind text,
    detail text
);

alter table _job_requests alter entity set statistics 0;
alter table _jobs alter entity set statistics 0, alter detail set statistics 0;

create index _jobs_by_due_time on _jobs (kind, due_at) where state in ('waiting', 'running');
create index _jobs_by_subject on _jobs (entity, kind, name, seq) where state in ('waiting', 'running');
create index _jobs_finished on _jobs (ended_at) where state = 'done';
create index _jobs_dead on _jobs (kind) where state = 'dead';
