-- Tasks, and the ledger of what happened in them.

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
    select r.content || _scope_json(r) || jsonb_build_object('event_id', r.id, 'content', r.text)
$$;

-- A task's id is that of its first version.
create or replace function _task(task_run_id uuid, agent_id text, user_id text) returns _records
language sql stable as $$
    select _latest_successor(_scoped_record($1, 'tasks', 'task', $2, $3))
$$;

create or replace function _is_finished(task _records) returns boolean
language sql immutable as $$
    select task.content ->> 'status' not in ('active', 'paused')
$$;

-- Locked, so that it cannot end between this check and the caller's write.
create or replace function _open_task(task_run_id uuid, agent_id text, user_id text) returns _records
language plpgsql as $$
declare
    task _records := _task(task_run_id, agent_id, user_id);
begin
    perform _lock_entities(array[task.entity]);
    task := _task(task_run_id, agent_id, user_id);
    if _is_finished(task) then
        perform memseek.fail(409, 'task_finished', format('task %s is %s, which is final', task_run_id, task.content ->> 'status'));
    end if;
    return task;
end $$;

create or replace function task_get(task_run_id uuid, agent_id text default null, user_id text default null) returns jsonb
language sql stable security definer set search_path from current as $$
    select task.content || (_scope_json(task) - 'created_at') || jsonb_build_object(
        'task_run_id', task.key, 'goal', task.text, 'started_at', (_record(task.key::uuid)).occurred_at,
        'updated_at', task.occurred_at, 'ended_at', case when _is_finished(task) then task.occurred_at end)
    from _task($1, $2, $3) as task
$$;
comment on function task_get is 'A task''s goal, status and times.';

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

create or replace function task_set_status(
    task_run_id uuid, status text, outcome text default null, agent_id text default null, user_id text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    task constant _records := _open_task(task_run_id, agent_id, user_id);
begin
    perform _write(jsonb_build_object('collection', 'tasks', 'entity', task.entity, 'key', task.key, 'text', task.text,
        'content', task.content || _given(jsonb_build_object('status', status, 'outcome', outcome))), 'task');
    return task_get(task_run_id);
end $$;
comment on function task_set_status is 'Pause, resume or end a task. completed, failed and cancelled are final.';

-- Each of `events` is {type, role, event_type, text, payload}; the rest they share.
create or replace function _record_events(events jsonb, entity text, shared jsonb) returns setof jsonb
language plpgsql as $$
declare
    ids constant uuid[] := _write_all((
        select jsonb_agg(jsonb_build_object(
            'collection', 'events', 'entity', entity, 'type', event -> 'type', 'content', _given((event - 'type') || shared)))
        from jsonb_array_elements(events) as event), 'event');
begin
    return query select _event_json(r) from unnest(ids) as written, _record(written) as r;
end $$;

create or replace function _record_task_events(
    events jsonb, task_run_id uuid, agent_id text, user_id text, session_id text, metadata jsonb
) returns setof jsonb language plpgsql as $$
declare
    task constant _records := _open_task(task_run_id, agent_id, user_id);
begin
    return query select _record_events(events, task.entity, jsonb_build_object(
        'task_run_id', task.key, 'session_id', coalesce(session_id, task.content ->> 'session_id'), 'metadata', metadata));
end $$;

create or replace function task_record_event(
    role text, event_type text, content text, agent_id text default null, task_run_id uuid default null,
    session_id text default null, user_id text default null, payload jsonb default null, metadata jsonb default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    events constant jsonb := jsonb_build_array(jsonb_build_object(
        'role', role, 'event_type', event_type, 'text', _require_text('content', content), 'payload', payload));
begin
    if task_run_id is not null then
        return _record_task_events(events, task_run_id, agent_id, user_id, session_id, metadata);
    end if;
    return _record_events(events, memory_entity(agent_id, user_id), jsonb_build_object('session_id', session_id, 'metadata', metadata));
end $$;
comment on function task_record_event is 'Store one event, in a task or outside any.';

create or replace function _attached_events(name text, items jsonb, role text, event_type text) returns jsonb
language plpgsql stable as $$
begin
    if jsonb_typeof(items) <> 'array' then
        perform _refuse(name, null, 'must be a list');
    end if;
    return (
        select coalesce(jsonb_agg(jsonb_build_object('role', role, 'event_type', event_type, 'text', item #>> '{}',
            'payload', case when jsonb_typeof(item) = 'object' then item end)), '[]')
        from jsonb_array_elements(items) as item);
end $$;

-- Facts are drawn from records of type `turn`; a `reply` is shown to the model only so that it can follow the talk.
create or replace function _exchange(user_message text, assistant_response text, user_type text, assistant_type text)
returns jsonb language sql stable as $$
    select jsonb_build_array(
        jsonb_build_object('role', 'user', 'event_type', 'user_message', 'type', $3, 'text', _require_text('user_message', $1)),
        jsonb_build_object(
            'role', 'assistant', 'event_type', 'assistant_message', 'type', $4, 'text', _require_text('assistant_response', $2)))
$$;

create or replace function task_record_turn(
    task_run_id uuid, user_message text, assistant_response text, agent_id text default null, user_id text default null,
    session_id text default null, tool_calls jsonb default null, artifacts jsonb default null, metadata jsonb default null,
    enqueue_processing boolean default true
) returns setof jsonb language sql security definer set search_path from current as $$
    select _record_task_events(
        _exchange($2, $3, case when $10 then 'turn' end, case when $10 then 'reply' end)
            || _attached_events('tool_calls', $7, 'tool', 'tool_call') || _attached_events('artifacts', $8, 'agent', 'artifact'),
        $1, $4, $5, $6, $9)
$$;
comment on function task_record_turn is 'Store an exchange in a task, and queue it for a model to draw facts from.';

create or replace function memory_add_conversation(
    user_message text, assistant_response text, agent_id text, user_id text default null, session_id text default null,
    conversation_history jsonb default null, conversation_summary text default null, metadata jsonb default null,
    extract_assistant_response boolean default false
) returns setof jsonb language plpgsql security definer set search_path from current as $$
declare
    entity constant text := memory_entity(agent_id, user_id);
    background constant text := (
        select string_agg(left(coalesce(message ->> 'role' || ': ' || (message ->> 'content'), message #>> '{}'), 1000), ' / ')
        from jsonb_path_query(conversation_history, 'lax $[last - 9 to last]') as message);
begin
    if not _is_blank(background) then
        perform _write(jsonb_build_object('collection', 'backgrounds', 'entity', entity, 'text', background), 'conversation_history');
    end if;
    -- Nobody said what a summary says, so no fact is drawn from it. It only starts the session's own.
    if session_id is not null and not _is_blank(conversation_summary) and not exists (
        select from _records r where r.entity = memory_entity($3, $4) and r.collection = 'summaries' and r.key = $5)
    then
        perform _write(jsonb_build_object(
            'collection', 'summaries', 'entity', entity, 'key', session_id, 'text', left(conversation_summary, 4000)), 'conversation_summary');
    end if;
    return query select _record_events(
        _exchange(user_message, assistant_response, 'turn', case when extract_assistant_response then 'turn' else 'reply' end),
        entity, jsonb_build_object('session_id', session_id, 'metadata', metadata));
end $$;
comment on function memory_add_conversation is 'Store an exchange outside any task, and queue it for a model to draw facts from.';

create or replace function task_checkpoint(
    task_run_id uuid, summary text, completed_steps text[] default '{}', pending_steps text[] default '{}',
    decisions text[] default '{}', blockers text[] default '{}', artifacts jsonb default '[]',
    source_event_ids uuid[] default '{}', metadata jsonb default null, agent_id text default null, user_id text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    task constant _records := _open_task(task_run_id, agent_id, user_id);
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
