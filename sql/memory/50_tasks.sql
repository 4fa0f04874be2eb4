-- Tasks and their checkpoints.

create index _records_by_task on _records ((content ->> 'task_run_id'), collection, seq)
where content ->> 'task_run_id' is not null and collection in ('events', 'checkpoints', 'documents');
alter index _records_by_task alter 1 set statistics 0;

create or replace function _scope_json(r _records) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'agent_id', _scope_part(r.entity, 1), 'user_id', _scope_part(r.entity, 2), 'created_at', r.occurred_at)
$$;

create or replace function _event_json(r _records) returns jsonb
language sql stable as $$
    select r.content || _scope_json(r) || jsonb_build_object('event_id', r.id, 'content', case when r.content ? 'wordless' then '' else r.text end)
$$;

-- A task's id is that of its first version.
create or replace function _task(task_run_id uuid, agent_id text, user_id text, include_deleted boolean default false)
returns _records language plpgsql stable as $$
declare
    task constant _records := _latest_successor(_scoped_record(task_run_id, 'tasks', 'task', agent_id, user_id));
begin
    if task.tombstone or task.content ? 'deleted_at' and include_deleted is not true then
        perform _not_found('task', task_run_id);
    end if;
    return task;
end $$;

create or replace function _is_finished(task _records) returns boolean
language sql immutable as $$
    select task.content ->> 'status' not in ('active', 'paused')
$$;

-- Locked, so that it cannot change between the caller's read and its write.
create or replace function _locked_task(task_run_id uuid, agent_id text, user_id text, include_deleted boolean default false)
returns _records language plpgsql as $$
begin
    perform _lock_entities(array[_require_own((_task(task_run_id, agent_id, user_id, include_deleted)).entity)]);
    return _task(task_run_id, agent_id, user_id, include_deleted);
end $$;

-- A version that is written after a task's end, as by deleting it, says when that was.
create or replace function _task_json(task _records) returns jsonb
language sql stable as $$
    select (_scope_json(task) - 'created_at') || jsonb_build_object(
        'task_run_id', task.key, 'goal', task.text, 'started_at', (_record(task.key::uuid)).occurred_at,
        'updated_at', task.occurred_at, 'ended_at', case when _is_finished(task) then task.occurred_at end) || task.content
$$;

create or replace function task_get(
    task_run_id uuid, agent_id text default null, user_id text default null, include_deleted boolean default false
) returns jsonb language sql stable security definer set search_path from current as $$
    select _task_json(task) from _task($1, $2, $3, $4) as task
$$;
comment on function task_get is 'A task''s goal, status and times.';

create or replace function task_list(
    agent_id text, user_id text default null, status text[] default null, "limit" integer default 100,
    include_deleted boolean default false, all_users boolean default false
) returns setof jsonb language plpgsql stable security definer set search_path from current as $$
declare
    entities constant text[] := _listed_entities(_memory_entities(agent_id, user_id, all_users));
begin
    perform _require_range('limit', "limit", 1, 100000);
    return query
    select _task_json(task) from (
        select r from _records r
        where r.entity = any(entities) and r.collection = 'tasks' and r.key is not null and r.is_current
            and coalesce(r.content ->> 'status' = any(nullif($3, '{}')), true) and (include_deleted or not r.content ? 'deleted_at')
        order by r.occurred_at desc, r.seq desc limit "limit"
    ) as page (task);
end $$;
comment on function task_list is 'Tasks, the last changed first.';

create or replace function task_start(
    goal text, agent_id text, user_id text default null, session_id text default null, metadata jsonb default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    id constant uuid := gen_random_uuid();
begin
    perform _write(jsonb_build_object(
        'id', id, 'key', id, 'collection', 'tasks', 'entity', memory_entity(agent_id, user_id), 'text', _require_text('goal', goal),
        'content', _given(jsonb_build_object('status', 'active', 'session_id', session_id, 'metadata', metadata))), 'task');
    return task_get(id);
end $$;
comment on function task_start is 'Begin a task.';

create or replace function _change_task(task _records, changes jsonb) returns jsonb
language sql as $$
    select _task_json(changed) from _write(jsonb_build_object(
        'collection', 'tasks', 'entity', task.entity, 'key', task.key, 'text', task.text, 'content', task.content || _given(changes)), 'task') as changed
$$;

create or replace function task_set_status(
    task_run_id uuid, status text, outcome text default null, agent_id text default null, user_id text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    task constant _records := _locked_task(task_run_id, agent_id, user_id);
begin
    if _is_finished(task) and status is distinct from task.content ->> 'status' then
        perform memseek.fail(409, 'task_finished', format('task %s is %s, which is final', task_run_id, task.content ->> 'status'));
    end if;
    return _change_task(task, jsonb_build_object('status', status, 'outcome', outcome));
end $$;
comment on function task_set_status is 'Pause, resume or end a task. completed, failed and cancelled are final.';

-- Not a retraction, which would withdraw the facts that were drawn from its turns.
create or replace function task_soft_delete(task_run_id uuid, agent_id text default null, user_id text default null)
returns jsonb language sql security definer set search_path from current as $$
    select _change_task(task, jsonb_build_object(
        'deleted_at', coalesce(task.content ->> 'deleted_at', memseek.iso(now())), 'ended_at', _task_json(task) -> 'ended_at'))
    from _locked_task($1, $2, $3, true) as task
$$;
comment on function task_soft_delete is 'Hide a task and its events from these functions. Nothing is erased.';

create or replace function task_checkpoint(
    task_run_id uuid, summary text, completed_steps text[] default '{}', pending_steps text[] default '{}',
    decisions text[] default '{}', blockers text[] default '{}', artifacts jsonb default '[]',
    source_event_ids uuid[] default '{}', metadata jsonb default null, agent_id text default null, user_id text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    task constant _records := _locked_task(task_run_id, agent_id, user_id);
    r _records;
begin
    perform _not_found('event', wanted) from unnest(source_event_ids) as wanted
    where (select entity from _records where id = wanted) is distinct from task.entity;
    r := _write(jsonb_build_object(
        'collection', 'checkpoints', 'entity', task.entity, 'text', _require_text('summary', summary),
        'derived_from', source_event_ids,
        'content', _given(jsonb_build_object(
            'task_run_id', task.key, 'completed_steps', completed_steps, 'pending_steps', pending_steps,
            'decisions', decisions, 'blockers', blockers, 'artifacts', artifacts, 'metadata', metadata))), 'checkpoint');
    return r.content || _scope_json(r)
        || jsonb_build_object('checkpoint_id', r.id, 'summary', r.text, 'source_event_ids', _cited_ids(r.seq));
end $$;
comment on function task_checkpoint is 'Note where a task stands.';

-- With BETWEEN and no sorting, only the task's index gives this order. It has no statistics, so the planner would
-- as soon read every record of the task, or every newer one of the workspace.
create or replace function _newest_of_task(task _records, in_collection text, most integer) returns setof _records
language plpgsql stable set enable_sort = off as $$
begin
    return query
    select * from _records r
    where r.content ->> 'task_run_id' = task.key collate "default" and r.collection between in_collection and in_collection
        and r.collection in ('events', 'checkpoints', 'documents') and r.is_current and r.entity || '' = task.entity
    order by r.collection desc, r.seq desc limit most;
end $$;
