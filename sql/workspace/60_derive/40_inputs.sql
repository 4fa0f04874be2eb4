-- Pending inputs: which of them a run takes, and what becomes of them when it succeeds.

-- Whether a pending input has nothing left to give: it has been replaced, or a person removed what was drawn from it.
create or replace function _is_spent(record_seq bigint, derivation jsonb) returns boolean language plpgsql stable as $$
begin
    return (
        select r.valid_until is not null and not (_awaits_repair(r) and _driver(derivation) ->> 'kind' = 'stale_citations' is true)
            or _is_struck(r.seq, derivation #>> '{emit,collection}')
        from _records r where r.seq = record_seq);
end $$;

-- The next batch, in order. It stops before a record whose required processors have not finished, and it is
-- no larger than the failures of its members allow. Spent inputs are dropped.
create or replace function _next_inputs(job _jobs, most integer, derivation jsonb default null) returns bigint[] language plpgsql as $$
declare
    waits_for_processors constant boolean := job.kind = 'derive' and exists (
        select from _definitions where kind = 'collection' and spec -> 'required_processors' <> '[]');
    input record;
    batch bigint[] := '{}';
    outdated bigint[] := '{}';
    blocked boolean := false;
begin
    for input in
        select p.record_seq as seq, p.batch_limit from _pending p
        where p.name = job.name and p.entity = job.entity and p.failed_job is null and p.stalled_at is null
        order by p.record_seq
    loop
        if _is_spent(input.seq, derivation) then
            outdated := outdated || input.seq;
            continue;
        end if;
        most := least(most, input.batch_limit);
        exit when cardinality(batch) >= most;
        blocked := waits_for_processors and not _is_ready(input.seq);
        exit when blocked;
        batch := batch || input.seq;
    end loop;
    if outdated <> '{}' then
        delete from _pending where name = job.name and entity = job.entity and record_seq = any (outdated);
    end if;
    if batch = '{}' and not blocked then
        delete from _pending p
        where p.name = job.name and p.entity = job.entity and _is_spent(p.record_seq, derivation);
        batch := array(
            select record_seq from _pending where name = job.name and entity = job.entity and failed_job is null
            order by stalled_at limit 1);
    end if;
    return case when batch <> '{}' or not blocked then batch end;
end $$;

create or replace function _new_run(job _jobs, inputs bigint[], reasons text[], source_kind text, limits jsonb, state jsonb)
returns _runs language plpgsql as $$
declare
    run _runs;
begin
    insert into _runs (job_id, operation, name, entity, status, reasons, source_kind, input_seqs)
    values (job.id, job.kind, job.name, job.entity, 'running', $3, $4, inputs)
    returning * into run;
    insert into _run_states (run_id, limits, state) values (run.id, $5, $6 || jsonb_build_object(
        'name', job.name, 'entity', job.entity, 'inputs', inputs, 'catalog_hash', (select catalog_hash from _catalog)));
    return run;
end $$;

-- The definition that a run began with, which must still be the published one.
create or replace function _run_definition(kind text, state jsonb) returns jsonb language plpgsql stable as $$
begin
    if state ->> 'catalog_hash' <> (select catalog_hash from _catalog) then
        perform memseek.fail(409, 'stale', 'another catalog was published during the run');
    end if;
    return (_definition(kind, state ->> 'name')).spec;
end $$;

-- The run for a derive or annotate job, if there is anything to do.
create or replace function _open_run(job _jobs) returns _runs language plpgsql as $$
declare
    definition constant jsonb := (_find_definition(case job.kind when 'derive' then 'derivation' else 'processor' end, job.name)).spec;
    run _runs;
begin
    if 'retry' = any (job.reasons) then
        update _pending set failed_job = null, stalled_at = null, stalls = 0, error_kind = null
        where name = job.name and entity = job.entity and failed_job = job.id;
    end if;
    if job.kind = 'derive' and definition -> 'inline_plan' = 'null' then
        run := _open_derivation(job, definition);
    elsif job.kind = 'annotate' and definition ->> 'source' = 'llm' then
        run := _open_annotation(job);
    end if;
    return run;
end $$;

create or replace function _queue_the_rest(job _jobs) returns void language plpgsql as $$
begin
    if exists (select from _pending where name = job.name and entity = job.entity and released and failed_job is null) then
        perform _enqueue(job.kind, job.name, job.entity, 'continued');
    elsif job.reasons && '{revision,continued,retry}' then
        perform _wake_revisions(job.entity);
    end if;
end $$;

create or replace function _inputs_done(run _runs, job _jobs) returns void language plpgsql as $$
declare
    is_revision constant boolean := _has_revision(run.name, run.entity);
begin
    if run.stopped_at_char is null then
        delete from _pending where name = run.name and entity = run.entity and record_seq = any (run.input_seqs);
    else
        update _pending set chars_read = run.stopped_at_char
        where name = run.name and entity = run.entity and record_seq = run.input_seqs[1];
    end if;
    insert into _progress as p values (run.entity, run.name, clock_timestamp(), (select max(seq) from unnest(run.input_seqs) as seq))
    on conflict (entity, name) do update set last_run_at = excluded.last_run_at, high_seq = greatest(p.high_seq, excluded.high_seq);
    -- A revision's outputs are taken as they are, or a model that cannot do better would be asked for ever.
    if not is_revision then
        perform _run_hooks('_after_reading_', run.entity, run.input_seqs);
    end if;
    perform _queue_the_rest(job);
    perform _finish_job(job.id, job.token);
end $$;
