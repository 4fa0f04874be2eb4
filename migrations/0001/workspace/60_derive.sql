-- Records that a derivation or a processor has yet to read. These are rows, because a cursor over `seq`
-- would skip a record whose transaction commits late.
create table _pending (
    record_seq bigint not null references _records on delete cascade,
    noted_at timestamptz not null default clock_timestamp(),
    -- When the model's server last broke on this input alone. Such an input goes after all the others.
    stalled_at timestamptz,
    -- The input is set aside until this dead job is retried.
    failed_job uuid,
    -- Halved each time a batch holding this input fails, until the input at fault stands alone.
    batch_limit integer,
    stalls integer not null default 0,
    -- For an input that is read in parts, how far the runs have got.
    chars_read integer not null default 0,
    -- A trigger has already fired for it, so it waits for no debounce, cooldown or threshold.
    released boolean not null default false,
    name text collate "C" not null,
    entity text collate "C" not null,
    -- The write, changed, quiet and retraction conditions that it met, as trigger:condition.
    fired_by text[] not null default '{}',
    error_kind text,
    primary key (name, entity, record_seq)
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 500);
create index _pending_by_record on _pending (record_seq);
create index _pending_failed on _pending (name, entity) where failed_job is not null;
alter table _pending alter entity set statistics 0;

-- When each derivation last succeeded for each entity.
create table _progress (
    entity text collate "C" not null references _entities (entity) on delete cascade,
    name text collate "C" not null,
    last_run_at timestamptz not null,
    high_seq bigint,
    primary key (entity, name)
);
alter table _progress alter entity set statistics 0;

create table _runs (
    seq bigint generated always as identity primary key,
    id uuid not null unique default gen_random_uuid(),
    job_id uuid,
    created_at timestamptz not null default clock_timestamp(),
    completed_at timestamptz,
    calls integer not null default 0,
    prompt_tokens integer not null default 0,
    completion_tokens integer not null default 0,
    -- Charged to the day's budget for the call in flight, until its real usage is known.
    reserved_tokens integer not null default 0,
    -- Where it stopped reading its one input, if more of that is left for the next run.
    stopped_at_char integer,
    -- Some call reported no usage, so its tokens were counted from its text.
    estimated boolean not null default false,
    cost numeric not null default 0,
    operation text not null,
    name text collate "C" not null,
    entity text collate "C",
    status text not null check (status in ('queued', 'running', 'ok', 'noop', 'failed')),
    reasons text[] not null default '{}',
    source_kind text,
    model text,
    error_kind text,
    error text,
    -- The pending inputs it took, and every record it read, those included.
    input_seqs bigint[] not null default '{}',
    read_seqs bigint[] not null default '{}',
    output_ids uuid[] not null default '{}',
    result jsonb
);
create index _runs_by_entity on _runs (entity, seq);
create index _runs_by_job on _runs (job_id);
alter table _runs alter entity set statistics 0, alter error set statistics 0, alter result set statistics 0;

-- What an unfinished run carries from one model call to the next. It goes when the run ends.
create table _run_states (
    run_id uuid primary key references _runs (id) on delete cascade,
    -- The record behind each handle: r1 is the first.
    handles uuid[] not null default '{}',
    -- The call in flight: the ids in its prompt, the properties that hold ids, and whether it is a correction.
    citable uuid[] not null default '{}',
    id_properties text[] not null default '{}',
    correcting boolean not null default false,
    limits jsonb not null default '{}',
    state jsonb not null
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
alter table _run_states alter state set statistics 0;

-- What the runs that wrote something had read. It outlives run history, because erasure must still
-- find the records that an erased text could have reached.
create table _readings (
    run_id uuid primary key,
    operation text not null,
    name text collate "C" not null,
    input_seqs bigint[] not null,
    read_seqs bigint[] not null
);
create index _readings_by_record on _readings using gin (read_seqs) with (fastupdate = off);

-- Totals of the runs that have left the history, so that run_costs stays whole.
create table _pruned_costs (
    day date not null,
    operation text not null,
    name text collate "C" not null,
    model text not null,
    runs bigint not null,
    failed_runs bigint not null,
    calls bigint not null,
    prompt_tokens bigint not null,
    completion_tokens bigint not null,
    cost numeric not null,
    primary key (day, operation, name, model)
);

-- One row. A null `daily_tokens` means no limit.
create table _budget (
    only_row boolean primary key default true check (only_row),
    daily_tokens bigint check (daily_tokens >= 0),
    day date not null,
    spent_tokens bigint not null
) with (fillfactor = 10);
insert into _budget (daily_tokens, day, spent_tokens) values (2000000, '-infinity', 0);

-- A derivation has been told of every record of the collection after `since_seq`. Earlier ones need a backfill.
create table _coverage (
    name text collate "C" not null,
    collection text collate "C" not null,
    since_seq bigint not null,
    primary key (name, collection)
);

create table _backfills (
    id uuid primary key default gen_random_uuid(),
    created_at timestamptz not null default now(),
    cancelled_at timestamptz,
    processor text collate "C" not null,
    collection text collate "C",
    collection_version integer,
    max_rows integer,
    queued bigint not null default 0
);

create table _backfilled (
    record_seq bigint not null references _records on delete cascade,
    backfill_id uuid,
    name text collate "C" not null,
    primary key (record_seq, name)
);
create index _backfilled_by_backfill on _backfilled (backfill_id);

create table _cron_firings (name text collate "C" primary key, fired_at timestamptz not null);
