-- A run: steps in SQL, with a model call between each two. The worker calls _start_run, then _continue_run with
-- each reply, until one returns null. Each is one transaction, behind the job's fence.
--
-- An operation X is a function _step_X(run_id, state, output), where `output` is the model's last reply, or null
-- at first. It returns {request, read, state} to call the model or {result} to end, and refuses a bad output
-- with memseek.fail, which undoes its writes and earns the model one correction.

-- For operations that someone is waiting for. They fail at once where derivations would wait.
create or replace function _submit_run(operation text, name text, entity text, state jsonb) returns uuid
language plpgsql as $$
declare
    run_id constant uuid := gen_random_uuid();
begin
    insert into _runs (id, operation, name, entity, status) values (run_id, $1, $2, $3, 'queued');
    insert into _run_states (run_id, state) values (run_id, $4);
    perform _enqueue('request', run_id::text, coalesce($3, ''), $1);
    return run_id;
end $$;

create or replace function _succeed_run(run _runs, job _jobs, step jsonb) returns void language plpgsql as $$
begin
    delete from _run_states where run_id = run.id;
    run.read_seqs := _note_reading(run, memseek.as_texts(step -> 'read')::bigint[]);
    update _runs
    set status = 'ok', completed_at = clock_timestamp(), result = step -> 'result',
        output_ids = array(select id from (select id, seq from _records where run_id = run.id offset 0) as written order by seq)
    where seq = run.seq
    returning * into run;
    if run.output_ids <> '{}' or step -> 'wrote_text' = 'true' then
        insert into _readings values (run.id, run.operation, run.name, run.input_seqs, run.read_seqs);
    end if;
    if job.kind = 'request' then
        perform _finish_job(job.id, job.token);
    else
        perform _inputs_done(run, job);
    end if;
end $$;

create or replace function _fail_run(run _runs, job _jobs, kind text, message text) returns void language plpgsql as $$
begin
    delete from _run_states where run_id = run.id;
    update _runs set status = 'failed', completed_at = clock_timestamp(), error_kind = kind, error = left(message, 1000)
    where seq = run.seq;
    if job.kind = 'request' then
        perform _finish_job(job.id, job.token);
    else
        perform _inputs_failed(run, job, kind, message);
    end if;
end $$;

-- The model gets one more try at each request.
create or replace function _refuse_output(run _runs, job _jobs, carried _run_states, problem text, tokens integer)
returns jsonb language plpgsql as $$
declare
    code text;
    refusal text;
    seconds float8;
begin
    if not carried.correcting then
        begin
            seconds := _allow_call(run, carried.limits, tokens);
            update _run_states set correcting = true where run_id = run.id;
            return jsonb_build_object('call', run.calls, 'timeout', seconds, 'correction', format(
                'That reply was refused: %s. Send the whole JSON object again, corrected, and nothing else.',
                (memseek.shorten_ids(problem, carried.handles, carried.handles)).words));
        exception when sqlstate 'MS000' then
            get stacked diagnostics code = constraint_name, refusal = message_text;
        end;
    end if;
    if code = 'budget' then
        perform _fail_run(run, job, 'budget', refusal);
    else
        perform _fail_run(run, job, 'invalid_output', problem);
    end if;
    return null;
end $$;

create or replace function _take_step(run _runs, carried _run_states, output jsonb) returns jsonb language plpgsql as $$
declare
    step jsonb;
begin
    execute format('select %I($1, $2, $3)', '_step_' || run.operation) into step
    using run.id, carried.state, memseek.restore_ids(output, carried.handles, carried.citable, carried.id_properties);
    return step;
end $$;

-- No other reply could mend these.
create or replace function _is_the_models_fault(code text) returns boolean language sql immutable as $$
    select code <> all ('{limit, source_overflow, budget, stale, erased, template, search_spec}')
$$;

-- The step, for a last reply, with only the drafts that can stand. Each is tried beside those before it and undone, so
-- whatever would refuse it is met. Its result says why the others were dropped. A reply in which nothing was even well
-- formed never counts as "nothing found".
create or replace function _salvage(run _runs, carried _run_states, output jsonb) returns jsonb language plpgsql as $$
declare
    path constant text[] := array[carried.state ->> 'drafts_in'];
    kept jsonb := '[]';
    dropped text[] := '{}';
    draft jsonb;
    code text;
    step jsonb;
begin
    for draft in select jsonb_array_elements(output #> path) loop
        begin
            perform _take_step(run, carried, jsonb_set(output, path, kept || jsonb_build_array(draft)));
            raise no_data_found;
        exception when no_data_found then
            kept := kept || jsonb_build_array(draft);
        when sqlstate 'MS000' or data_exception or program_limit_exceeded then
            get stacked diagnostics code = constraint_name;
            if not _is_the_models_fault(code) then
                raise;
            end if;
            dropped := dropped || case when code in ('untrusted', 'ungrounded') then code else 'invalid' end;
        end;
    end loop;
    step := _take_step(run, carried, case when kept = '[]' and dropped <@ '{invalid}' then output else jsonb_set(output, path, kept) end);
    if step ? 'request' then
        return jsonb_set(step, '{state,dropped}', coalesce(step #> '{state,dropped}', '[]') || to_jsonb(dropped));
    end if;
    return jsonb_set(step, '{result}', coalesce(nullif(step -> 'result', 'null'), '{}')
        || jsonb_build_object('dropped', coalesce(step #> '{result,dropped}', '[]') || to_jsonb(dropped)));
end $$;

create or replace function _advance_run(run _runs, job _jobs, carried _run_states, output jsonb, tokens integer, salvaging boolean default false)
returns jsonb language plpgsql as $$
declare
    step jsonb;
    code text;
begin
    step := case when salvaging then _salvage(run, carried, output) else _take_step(run, carried, output) end;
    if step ? 'request' then
        return _prepare_call(run, carried, step);
    end if;
    perform _succeed_run(run, job, step);
    return null;
exception when sqlstate 'MS000' or data_exception or program_limit_exceeded then
    get stacked diagnostics code = constraint_name;
    if output is null or not _is_the_models_fault(code) then
        perform _fail_run(run, job, coalesce(nullif(code, ''), 'invalid_input'), sqlerrm);
        return null;
    elsif not salvaging and (carried.correcting or run.calls >= (carried.limits -> 'max_llm_calls')::integer)
        and jsonb_typeof(output -> (carried.state ->> 'drafts_in')) = 'array' and output #> array[carried.state ->> 'drafts_in', '200'] is null
    then
        return _advance_run(run, job, carried, output, tokens, salvaging => true);
    end if;
    return _refuse_output(run, job, carried, sqlerrm, tokens);
end $$;

-- Locks in the order that writers and erasure take them: the catalog, entities, then the job.
create or replace function _hold_run_job(job_id uuid, token uuid, read_seqs bigint[]) returns _jobs language plpgsql as $$
declare
    job _jobs;
begin
    lock table _catalog in row share mode;
    select * into job from _jobs where id = job_id;
    perform _lock_entities(array(
        select entity from _records where seq = any (read_seqs) union select job.entity where job.kind <> 'request'));
    perform _hold_job(job_id, token);
    return job;
end $$;

-- A run's queries all go by index, so each is planned once, whatever size the tables had then.
create or replace function _start_run(job_id uuid, token uuid) returns jsonb
language plpgsql set search_path from current set lock_timeout = '2s'
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    job constant _jobs := _hold_run_job(job_id, token, '{}');
    run _runs;
    carried _run_states;
begin
    -- If a crash undoes this, the job is simply started again. A later commit that relies on it flushes it too.
    perform set_config('synchronous_commit', 'off', true);
    if job.kind = 'request' then
        update _runs set status = 'running', job_id = job.id where id = job.name::uuid and completed_at is null
        returning * into run;
    else
        perform _abandon_runs(array(select r.id from _runs r where r.job_id = job.id and r.completed_at is null),
            'interrupted', 'the worker stopped before the run ended');
        run := _open_run(job);
    end if;
    if run.id is null then
        perform _finish_job(job.id, job.token);
        return null;
    end if;
    select * into carried from _run_states where run_id = run.id;
    return _advance_run(run, job, carried, null, null);
end $$;

create or replace function _abandon_runs(ids uuid[], kind text, message text) returns void language plpgsql as $$
begin
    if ids <> '{}' then
        update _runs set status = 'failed', completed_at = clock_timestamp(), error_kind = kind, error = message
        where id = any (ids);
        delete from _run_states where run_id = any (ids);
    end if;
end $$;

-- `reply` has the call's usage, and one of `output`, `unreadable` (why not) and `fault` (with `detail`, and `retry_after`).
-- `calls` is how many the worker has had answered before, so that repeating this function changes nothing twice.
create or replace function _continue_run(job_id uuid, token uuid, run_id uuid, calls integer, reply jsonb) returns jsonb
language plpgsql set search_path from current set lock_timeout = '2s'
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    job constant _jobs := _hold_run_job(job_id, token, (select read_seqs from _runs where id = $3));
    used constant integer := coalesce((reply -> 'prompt_tokens')::integer + (reply -> 'completion_tokens')::integer, 0);
    run _runs;
    carried _run_states;
    answer jsonb;
begin
    update _runs r
    set calls = r.calls + (not reply ? 'fault')::integer, model = coalesce(reply ->> 'model', r.model),
        prompt_tokens = r.prompt_tokens + coalesce((reply -> 'prompt_tokens')::integer, 0),
        completion_tokens = r.completion_tokens + coalesce((reply -> 'completion_tokens')::integer, 0),
        cost = r.cost + coalesce((reply -> 'cost')::numeric, 0), estimated = r.estimated or reply @> '{"estimated": true}'
    where r.id = $3 and r.calls = $4
    returning * into run;
    select * into carried from _run_states s where s.run_id = $3;
    if run.id is null or carried.run_id is null then
        -- An erasure ended the run, or this call is a repeat. Whatever is still pending is taken afresh.
        perform _defer_job(job.id, job.token, null, null, interval '0');
    elsif reply ? 'fault' then
        perform _fail_run(run, job, reply ->> 'fault', reply ->> 'detail');
        update _jobs set not_before = greatest(not_before, clock_timestamp() + least((reply ->> 'retry_after')::integer, 3600) * interval '1 s')
        where id = job.id and reply ->> 'retry_after' ~ '^[0-9]{1,9}$';
    elsif reply ? 'unreadable' then
        answer := _refuse_output(run, job, carried, reply ->> 'unreadable', used);
    else
        answer := _advance_run(run, job, carried, reply -> 'output', used);
    end if;
    -- Last, because every run of the workspace waits for this row.
    perform _charge_budget(run.entity, used - run.reserved_tokens) where run.id is not null;
    return answer;
end $$;
