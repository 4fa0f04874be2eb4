-- Reading about runs.

create or replace function _run_json(run runs) returns jsonb language sql stable as $$
    select to_jsonb(run) || jsonb_build_object(
        'run_id', run.id, 'created_at', memseek.iso(run.created_at), 'completed_at', memseek.iso(run.completed_at))
$$;

create or replace function api_runs(
    entity text default null, processor text default null, operation text default null, source text default null,
    status text default null, "limit" integer default 100, before_seq bigint default null
) returns jsonb language plpgsql stable security definer set search_path from current set plan_cache_mode = force_custom_plan as $$
begin
    if status not in ('queued', 'running', 'ok', 'noop', 'failed', 'all') then
        perform memseek.fail(422, 'request_schema', format('status: %s is not queued, running, ok, noop, failed or all', memseek.shown(status)));
    end if;
    return _page('runs', array(
        select _run_json(r) - '{input_ids,read_ids,output_ids}'::text[] from runs r
        where ($1 is null or r.entity = $1) and ($2 is null or r.processor = $2) and ($3 is null or r.operation = $3)
            and ($4 is null or r.source_kind = $4) and coalesce($5 in (r.status, 'all'), r.completed_at is not null)
            and ($7 is null or r.seq < $7)
        order by r.seq desc limit _page_size("limit")
    ), "limit");
end $$;

create or replace function api_run(id uuid, output_offset integer default 0, output_limit integer default 50) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    run runs;
    page uuid[];
    more boolean;
begin
    select * into run from runs r where r.id = $1;
    if not found then
        perform memseek.fail(404, 'run_not_found', format('there is no run %s; runs are kept for 30 days', id));
    elsif output_offset not between 0 and 1000000 or output_limit not between 1 and 1000 then
        perform memseek.fail(422, 'request_schema', 'output_offset must be 0 to 1,000,000, and output_limit 1 to 1,000');
    end if;
    page := run.output_ids[output_offset + 1 : output_offset + output_limit];
    more := run.output_count > output_offset + output_limit;
    return jsonb_build_object(
        'run', _run_json(run) || jsonb_build_object('derived_from', run.read_ids,
            'depth', (select coalesce(max(r.depth), 0) from _records r where r.id = any (run.read_ids)),
            'content', (
                select case jsonb_typeof(r.result) when 'object' then r.result else jsonb_strip_nulls(jsonb_build_object('result', r.result)) end
                from _runs r where r.id = $1
            ) || _run_json(run) || jsonb_build_object('usage', jsonb_build_object(
                'prompt_tokens', run.prompt_tokens, 'completion_tokens', run.completion_tokens, 'estimated', run.estimated))),
        'outputs', array(select _record_json(r) from _listed_records r where r.id = any (page) order by r.seq),
        'missing_output_ids', array(select unnest(page) except select r.id from _records r where r.id = any (page)),
        'output_count', run.output_count, 'truncated', more,
        'next_output_offset', case when more then output_offset + output_limit end);
end $$;

-- Whether each derivation has caught up with what the entity holds.
create or replace function _freshness(entity text) returns jsonb language plpgsql stable as $$
begin
    return to_jsonb(array(
        select jsonb_build_object(
            'derivation', d.name, 'last_run_at', memseek.iso(progress.last_run_at), 'watermark', progress.high_seq,
            'dirty', next.record_seq is not null, 'pending_unready', coalesce(not _is_ready(next.record_seq), false),
            'job', job.state, 'waiting_for', job.waiting_for, 'error_kind', coalesce(next.error_kind, job.error_kind))
        from _worker_derivations d
        left join _progress progress on progress.entity = $1 and progress.name = d.name
        left join lateral (
            select record_seq, error_kind from _pending p where p.name = d.name and p.entity = $1 order by record_seq limit 1
        ) as next on true
        left join lateral (
            select j.state, j.waiting_for, j.last_error_kind as error_kind from jobs j
            where next.record_seq is not null and j.kind = 'derive' and j.name = d.name and j.entity = $1 and j.state <> 'done'
            order by j.state = 'dead', j.created_at limit 1
        ) as job on true
        order by d.name));
end $$;

create or replace function api_processors() returns jsonb
language sql stable security definer set search_path from current as $$
    select jsonb_build_object('processors', array(
        select jsonb_build_object('kind', 'derivation') || spec - 'inline_plan'
        from _definitions where kind in ('processor', 'derivation') order by name))
$$;

create or replace function api_triggers() returns jsonb
language sql stable security definer set search_path from current as $$
    select jsonb_build_object('triggers', array(select spec from _definitions where kind = 'trigger' order by name))
$$;

create or replace function api_hurry(entity text default null) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    owner constant text := _require_own(entity);
    hurried bigint;
begin
    -- A request like any other, so that it waits for nobody. A cooldown is judged again when the job starts.
    select count(_enqueue('derive', j.name, owner, 'hurried')) into hurried
    from (select distinct name from jobs where jobs.entity = owner and kind = 'derive' and state = 'queued' and waiting_for is null) as j;
    return jsonb_build_object('hurried', hurried);
end $$;

comment on function api_hurry is 'Start an entity''s derivations that only wait for a debounce or their pace, as when its conversation has ended.';
