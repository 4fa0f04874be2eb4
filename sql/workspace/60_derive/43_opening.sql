-- Whether a derivation's job becomes a run, and with which inputs.

-- An answer has bounds of its own, so a run that repeats one is held only to its time. Reconciling asks about each
-- draft, and may have to ask twice.
create or replace function _run_limits(definition jsonb) returns jsonb language sql immutable as $$
    select (definition -> 'limits') - case when definition @> '{"tasks": [{"use": "repair_synthesis"}]}'
        then '{max_llm_calls,max_total_tokens}'::text[] else '{}' end
        || case when definition #>> '{emit,reconcile}' is null then '{}' else jsonb_build_object('max_llm_calls',
            (definition #>> '{limits,max_llm_calls}')::integer + 2 * (definition #>> '{emit,max_records}')::integer) end
$$;

-- Rewriting a retraction would bring its record back, so only a derivation that asks for retractions may.
create or replace function _stays_retracted(derivation_name text, input bigint) returns boolean language sql stable as $$
    select exists (select from _records where seq = input and tombstone)
        and not exists (select from _conditions where derivation = derivation_name and kind = 'retraction')
$$;

-- A bare "yes" says something if the turn before it asked something.
create or replace function _is_idle_talk(seqs bigint[]) returns boolean language plpgsql stable as $$
begin
    return not exists (
        select from unnest(seqs) as given (seq), _record_at(given.seq) as r
        where not memseek.is_small_talk(r.text) or r.tombstone or r.text !~* '^\W*(thank|thx|bye|hi\M|hello)' and (
            select asked.text ~ '[?？]' and not memseek.is_small_talk(asked.text)
            from (select * from _records e where e.entity = r.entity and e.collection = r.collection and e.seq < r.seq order by e.seq desc limit 1) as asked
        ) is true);
end $$;

-- Whether another derivation is at work on the entity, or about to be, and writes what this one reads beside its inputs.
-- Of two that would wait for each other, neither does.
create or replace function _awaits_context(definition jsonb, entity text) returns boolean language plpgsql stable as $$
begin
    return exists (
        with recursive feeds (writer, reader) as (
            select writer.name, reader.name from _worker_derivations writer, _worker_derivations reader
            where exists (
                select from jsonb_each(reader.spec -> 'sources') as source
                where source.value ->> 'kind' = 'related' and source.value -> 'collections' ? (writer.spec #>> '{emit,collection}'))
        ), downstream (name) as (
            select name from _worker_derivations where name = definition ->> 'name'
            union
            select reader from downstream join feeds on writer = name
        )
        select from feeds join _jobs j on (j.entity, j.kind, j.name) = ($2, 'derive', writer)
        where reader = definition ->> 'name' and writer not in (table downstream) and j.state in ('waiting', 'running')
            and (j.state = 'running' or j.due_at <= clock_timestamp()));
end $$;

create or replace function _open_derivation(job _jobs, definition jsonb) returns _runs language plpgsql as $$
declare
    driver constant jsonb := _driver(definition);
    -- These ask for a run whatever the conditions say.
    reasons text[] := array(select reason from unnest(job.reasons) as reason where reason in ('manual', 'retry') or reason like '%:cron');
    forced constant boolean := reasons <> '{}';
    inputs bigint[];
    fitting integer;
    part int4range;
    released boolean;
    empty boolean;
    run _runs;
begin
    if not forced and 'revision' = any (job.reasons) and _waits_for_revision(definition, job.entity) then
        return null;
    elsif definition #> '{emit,driver_key}' = 'true' and _awaits_context(definition, job.entity) then
        -- A record is rewritten once, so what is not there to be read by then is never used.
        perform _enqueue('derive', job.name, job.entity, reason, clock_timestamp() + interval '1 second') from unnest(job.reasons) as reason;
        return null;
    elsif driver ->> 'kind' = 'stale_citations' then
        insert into _pending (name, entity, record_seq, released)
        select job.name, job.entity, seq, true from _stale_heads(driver, job.entity) where job.reasons <> '{continued}'
        on conflict do nothing;
    end if;
    select p.released into released from _pending p
    where p.name = job.name and p.entity = job.entity and p.failed_job is null order by p.record_seq limit 1;
    -- A write's request may have joined the job that is working off a backlog, and no other will come for it.
    if not released or job.reasons <> '{continued}' and exists (
        select from _pending p where p.name = job.name and p.entity = job.entity and not p.released)
    then
        reasons := reasons || _fired_conditions(job.name, job.entity);
    end if;
    if reasons <> '{}' then
        update _pending p set released = true where p.name = job.name and p.entity = job.entity and not p.released;
    elsif released then
        -- The job that a trigger asked for has ended, if its inputs had to wait for a processor.
        reasons := job.reasons || array(
            select label from unnest((
                select p.fired_by from _pending p
                where p.name = job.name and p.entity = job.entity and p.failed_job is null order by p.record_seq limit 1)) as label
            where label <> all (job.reasons));
    else
        return null;
    end if;

    if driver ->> 'kind' = 'snapshot' then
        inputs := _next_inputs(job, 2147483647, definition);
        if cardinality(inputs) < (
            select count(*) from _pending p where p.name = job.name and p.entity = job.entity and p.failed_job is null)
        then
            return null;
        end if;
        empty := _live_in_scope(job.entity, driver, 1) = '{}';
    else
        inputs := _next_inputs(job, least((driver ->> 'max_records')::integer, (definition #>> '{limits,max_visible_records}')::integer,
            case when definition #> '{emit,driver_key}' = 'true' then 1 end), definition);
        if inputs <> '{}' then
            fitting := cardinality((_whole_rows(inputs, (driver ->> 'max_tokens')::integer, null)).seqs);
            -- One that can be read neither whole nor in parts is taken all the same, to fail where that is seen.
            inputs := inputs[:greatest(fitting, 1)];
        end if;
        -- A record that is to be rewritten must be seen whole.
        if fitting = 0 and driver ->> 'kind' = 'changes' and definition #> '{emit,driver_key}' = 'false' then
            part := _next_part(job, inputs[1], (driver ->> 'max_tokens')::integer);
        end if;
        empty := inputs = '{}' or definition #> '{emit,driver_key}' = 'true' and _stays_retracted(job.name, inputs[1]);
    end if;
    -- Null inputs wait for a processor, which asks for this job again when it is done.
    if inputs is null or inputs = '{}' and not forced then
        return null;
    end if;
    run := _new_run(job, inputs, reasons, driver ->> 'kind', _run_limits(definition), jsonb_build_object(
        'part', part, 'revising', _has_revision(job.name, job.entity)));
    if not upper_inf(part) then
        update _runs set stopped_at_char = upper(part) where seq = run.seq;
    end if;
    if empty and driver -> 'allow_empty' = 'false'
        or not empty and driver ->> 'kind' = 'changes'
            and (_foreground(inputs, driver) = '{}' or driver -> 'skip_small_talk' = 'true' and _is_idle_talk(_foreground(inputs, driver)))
            and not _has_revision(job.name, job.entity)
    then
        perform _succeed_run(run, job, '{}');
        update _runs set status = 'noop' where seq = run.seq;
        return null;
    end if;
    return run;
end $$;
