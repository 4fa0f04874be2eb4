-- Runs as users see them, what they cost, and how long they are kept.

create or replace view runs as
select id, seq, entity, name as processor, operation, status, source_kind, reasons as trigger_reasons, job_id,
    cardinality(input_seqs) as input_count, cardinality(output_ids) as output_count,
    array(select r.id from _records r where r.seq = any (input_seqs) order by r.seq) as input_ids,
    array(select r.id from _records r where r.seq = any (read_seqs) order by r.seq) as read_ids,
    output_ids, model, calls, prompt_tokens, completion_tokens, estimated, cost, error_kind, error, created_at, completed_at,
    round(extract(epoch from completed_at - created_at) * 1000)::bigint as ms,
    coalesce(memseek.as_texts(result -> 'dropped'), '{}') as dropped
from _runs
-- The runs of an erased entity wait under no name for their costs to be added up.
where entity is distinct from '' and memseek.among(entity, (select patterns from _own));

comment on view runs is 'The recent runs of derivations, processors and answers: inputs, outputs, tokens and cost in US dollars.';

create or replace view pending_inputs as
select p.name as processor, p.entity, r.id as record_id, p.noted_at,
    case when p.failed_job is not null then 'set_aside' when p.stalled_at is not null then 'stalled' else 'waiting' end as state,
    p.error_kind, p.failed_job as job_id
from _pending p join _records r on r.seq = p.record_seq
where memseek.among(p.entity, (select patterns from _own));

comment on view pending_inputs is
    'Records that a derivation or processor has yet to read. One that is set_aside waits for retry_job(job_id).';

create or replace view _costs_of_runs as
select seq, (created_at at time zone 'UTC')::date as day, operation, name, coalesce(model, '') as model, 1::bigint as runs,
    (status = 'failed')::integer::bigint as failed_runs, calls, prompt_tokens, completion_tokens, cost,
    coalesce(entity, '') as entity
from _runs;

create or replace view _run_costs as
select day, operation, name as processor, model, sum(runs)::bigint as runs, sum(failed_runs)::bigint as failed_runs,
    sum(calls)::bigint as calls, sum(prompt_tokens)::bigint as prompt_tokens,
    sum(completion_tokens)::bigint as completion_tokens, sum(cost) as cost, nullif(entity, '') as entity
from (
    select day, operation, name, model, runs, failed_runs, calls, prompt_tokens, completion_tokens, cost, entity from _costs_of_runs
    union all table _pruned_costs) as costs
group by day, operation, name, model, nullif(entity, '');

create materialized view if not exists run_costs as table _run_costs;
create unique index if not exists _run_costs_key on run_costs (day, operation, processor, model, entity);
comment on materialized view run_costs is 'Runs, tokens and cost by day and entity, including runs that have left the history.';
comment on column run_costs.day is 'The day on which the runs began, in UTC.';
comment on column run_costs.operation is 'derive, annotate, answer, promote, or one of Memory''s, such as memory_rerank.';
comment on column run_costs.processor is 'The derivation or processor.';
comment on column run_costs.model is 'The model that answered; empty for runs that called none.';
comment on column run_costs.runs is 'How many runs there were.';
comment on column run_costs.failed_runs is 'How many of them failed.';
comment on column run_costs.calls is 'Model calls that were answered, corrections included.';
comment on column run_costs.prompt_tokens is 'Tokens sent.';
comment on column run_costs.completion_tokens is 'Tokens received.';
comment on column run_costs.cost is 'US dollars at litellm''s list prices; 0 for a model that it has no price for.';
comment on column run_costs.entity is 'Whose runs they were; null if that entity has been erased, or they read several.';
select _keep_fresh('run_costs', '{(entities)}');

-- A run's state goes when the run ends.
create or replace trigger note_ended_run after delete on _run_states
referencing old table as changed for each statement execute function _note_change();

create or replace function _prune_runs(seqs bigint[]) returns void language plpgsql as $$
begin
    if seqs = '{}' then
        return;
    end if;
    -- The entity as the delete finds it, since an erasure may have taken its name after this statement began.
    with pruned as (delete from _runs where seq = any (seqs) returning seq, coalesce(entity, '') as owner)
    insert into _pruned_costs as total
    select day, operation, name, model, sum(runs), sum(failed_runs), sum(calls), sum(prompt_tokens), sum(completion_tokens), sum(cost), owner
    from _costs_of_runs join pruned using (seq) group by day, operation, name, model, owner
    on conflict (entity, day, operation, name, model) do update
    set runs = total.runs + excluded.runs, failed_runs = total.failed_runs + excluded.failed_runs, calls = total.calls + excluded.calls,
        prompt_tokens = total.prompt_tokens + excluded.prompt_tokens,
        completion_tokens = total.completion_tokens + excluded.completion_tokens, cost = total.cost + excluded.cost;
end $$;

-- Runs are kept for 30 days, and at most the last 10,000.
create or replace function _tick_runs() returns void language plpgsql as $$
declare
    too_old constant timestamptz := now() - interval '30 days';
    too_many constant bigint := (select max(seq) - 10000 from _runs);
begin
    -- Such as one whose job died with its workers.
    perform _abandon_runs(array(
        select r.id from _run_states s join _runs r on r.id = s.run_id
        where r.status = 'running' and not exists (select from _jobs j where j.id = r.job_id and j.state in ('waiting', 'running'))
        for update of r skip locked), 'interrupted', 'the job ended before the run did');
    perform _prune_runs(array(select seq from _runs where entity = ''));
    if (select seq <= too_many or created_at < too_old from _runs order by seq limit 1) then
        perform _prune_runs(array(
            select seq from _runs where (seq <= too_many or created_at < too_old) and completed_at is not null));
    end if;
    delete from _backfills b
    where created_at < too_old and not exists (select from _backfilled f join _pending using (record_seq, name) where f.backfill_id = b.id);
end $$;
