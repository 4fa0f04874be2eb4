-- What becomes of a run's inputs, and of its job, when the run fails.

-- Ends the job as dead. Its detail points at the run, because the run's error may quote a record.
create or replace function _give_up(job _jobs, kind text, what text) returns void language plpgsql as $$
begin
    perform _fail_job(job.id, job.token, kind,
        format('%s See `memseek runs --failed`, then `memseek retry-job %s`.', what, job.id), final => true);
end $$;

create or replace function _set_aside(run _runs, job _jobs, kind text) returns void language plpgsql as $$
begin
    if job.kind = 'annotate' and _annotate_by_default(run) then
        perform _inputs_done(run, job);
        return;
    end if;
    update _pending set failed_job = job.id, error_kind = kind
    where name = run.name and entity = run.entity and record_seq = any (run.input_seqs);
    perform _queue_the_rest(job);
    perform _give_up(job, kind, 'One input was set aside.');
end $$;

-- A server that breaks may be down, or may be breaking on this input. It is the input only if that keeps
-- happening while other calls succeed.
create or replace function _stall(run _runs) returns boolean language plpgsql as $$
declare
    input _pending;
begin
    select * into input from _pending where name = run.name and entity = run.entity and record_seq = run.input_seqs[1];
    update _pending set stalled_at = clock_timestamp(), stalls = stalls + 1, error_kind = 'model_error'
    where name = run.name and entity = run.entity and record_seq = input.record_seq;
    return input.stalls < 4 or not exists (
        select from _runs where name = run.name and status = 'ok' and calls > 0 and created_at > input.stalled_at);
end $$;

create or replace function _inputs_failed(run _runs, job _jobs, kind text, message text) returns void language plpgsql as $$
declare
    size constant integer := case when run.source_kind = 'snapshot' then 0 else cardinality(run.input_seqs) end;
begin
    if kind in ('no_model', 'no_api_key', 'budget') then
        -- Waiting is normal, and leaves no run behind unless something was paid for.
        delete from _runs where seq = run.seq and calls = 0;
        perform _defer_job(job.id, job.token, kind, message,
            case kind when 'budget' then (select resets_at from _workspace_budget) - clock_timestamp() else interval '1 hour' end);
    elsif kind = 'model_unavailable' then
        perform _defer_job(job.id, job.token, kind, message);
    elsif kind in ('stale', 'erased') then
        perform _defer_job(job.id, job.token, 'fresh_run', 'What the run read changed before it could commit.');
    elsif kind = 'source_overflow' or size = 0 and kind <> 'model_error' then
        -- No one input is at fault, so all stay pending. Each write tries again; one dead job says enough.
        delete from _jobs j
        where j.state = 'dead' and (j.kind, j.name, j.entity) = (job.kind, job.name, job.entity)
            and not exists (select from _pending p where (p.name, p.entity, p.failed_job) = (j.name, j.entity, j.id));
        perform _give_up(job, kind, 'The run failed.');
    else
        update _pending set batch_limit = (size + 1) / 2
        where name = run.name and entity = run.entity and record_seq = any (run.input_seqs) and size > 1;
        if kind = 'model_error' and (case when size = 1 then _stall(run) else true end) then
            perform _defer_job(job.id, job.token, 'model_unavailable', message);
        elsif size > 1 then
            perform _defer_job(job.id, job.token, null, null, interval '0');
            -- Narrowing a batch down is progress, not a wait that should lengthen the next one.
            update _jobs set deferrals = 0 where id = job.id;
        else
            perform _set_aside(run, job, kind);
        end if;
    end if;
end $$;
