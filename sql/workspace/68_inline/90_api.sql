-- Running a derivation by hand, whether it needs a model or not.

create or replace function api_run_processor(name text, entity text default null, run_after timestamptz default null) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    definition _definitions;
    job record;
begin
    if (_find_definition('processor', name)).name is not null then
        perform memseek.fail(422, 'processor_kind', format(
            '%1$s annotates records as they are written; for earlier ones, run `memseek backfill --processor %1$s`', name));
    end if;
    definition := _definition('derivation', name);
    entity := _require_own(entity);
    perform _require_entity(entity);
    if definition.spec ->> 'inline_plan' is not null then
        perform rebuild_derived(definition.name, entity);
    else
        perform _queue_missed(definition.name, null, entity, null, null, null);
    end if;
    job := _submit_job('derive', definition.name, entity, 'manual', run_after);
    return jsonb_build_object('job_id', job.job_id, 'enqueued', true, 'coalesced', job.coalesced, 'run_after', memseek.iso(job.due_at));
end $$;

comment on function api_run_processor is 'Queue a run of a derivation for one entity, whatever its triggers say.';
