-- Writing and redacting events, and the sessions that group them.

-- Each of `events` is {type, role, event_type, text, payload}; the rest they share. A record needs a text, so an event
-- with no words of its own gets its payload's.
create or replace function _record_events(events jsonb, entity text, shared jsonb) returns setof jsonb
language plpgsql as $$
declare
    ids constant uuid[] := _write_all((
        select jsonb_agg(jsonb_build_object(
            'collection', 'events', 'entity', entity, 'type', event -> 'type', 'content', _given((event - 'type') || shared || case
                when _is_blank(event ->> 'text') then jsonb_build_object(
                    'text', coalesce(nullif(event ->> 'payload', '{}'), event ->> 'event_type'), 'wordless', true) else '{}' end)))
        from jsonb_array_elements(events) as event), 'event');
begin
    return query select _event_json(r) from unnest(ids) as written, _record(written) as r;
end $$;

create or replace function _record_task_events(
    events jsonb, task_run_id uuid, agent_id text, user_id text, session_id text, metadata jsonb
) returns setof jsonb language plpgsql as $$
declare
    task constant _records := _locked_task(task_run_id, agent_id, user_id);
begin
    return query select _record_events(events, task.entity, jsonb_build_object(
        'task_run_id', task.key, 'session_id', coalesce(session_id, task.content ->> 'session_id'), 'metadata', metadata));
end $$;

create or replace function task_record_event(
    role text, event_type text, content text default '', agent_id text default null, task_run_id uuid default null,
    session_id text default null, user_id text default null, payload jsonb default null, metadata jsonb default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    events constant jsonb := jsonb_build_array(jsonb_build_object(
        'role', role, 'event_type', event_type, 'text', content, 'payload', payload));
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
            'role', 'assistant', 'event_type', 'assistant_message', 'type', case when not _is_blank($2) then $4 end, 'text', $2))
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

-- A long input's `source_event_id` is its document.
create or replace function task_redact_event(event_id uuid, agent_id text default null, user_id text default null) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    r constant _records := _scoped_record(event_id,
        coalesce((select collection from _records where id = event_id and collection = 'documents'), 'events'), 'event', agent_id, user_id);
begin
    perform _lock_for_erasure(array[r.entity]);
    perform _run_erasure('{}', array[r.seq]);
    return '{"role": "user", "event_type": "user_message"}' || (_event_json(r) - '{payload, title}'::text[]) || jsonb_build_object(
        'content', '[REDACTED]', 'redacted_at', now(), 'metadata', coalesce(r.content -> 'metadata', '{}') || '{"redacted": true}');
end $$;
comment on function task_redact_event is 'Erase an event or a long input, with what models made of it.';

create or replace function _session_json(r _records) returns jsonb
language sql stable as $$
    select r.content || (_scope_json(r) - 'created_at') || jsonb_build_object(
        'session_id', r.key, 'started_at', (_record(r.key::uuid)).occurred_at, 'summary', summary.text, 'summary_updated_at', summary.occurred_at)
    from (select) as always left join _head_of(r.entity, 'summaries', r.key, 'active') as summary on summary.is_current
$$;

-- As with a task, a session's id is that of its first version.
create or replace function memory_start_session(agent_id text, user_id text default null, metadata jsonb default null)
returns jsonb language plpgsql security definer set search_path from current as $$
declare
    id constant uuid := gen_random_uuid();
    r constant _records := _write(jsonb_build_object(
        'id', id, 'key', id, 'collection', 'sessions', 'entity', memory_entity(agent_id, user_id), 'text', 'session',
        'content', _given(jsonb_build_object('metadata', metadata))), 'session');
begin
    return _session_json(r);
end $$;
comment on function memory_start_session is 'Begin a session. Any other text can be a session_id too; this one keeps times and metadata.';

create or replace function memory_end_session(session_id uuid, agent_id text default null, user_id text default null)
returns jsonb language sql security definer set search_path from current as $$
    select _session_json(ended) from _latest_successor(_scoped_record($1, 'sessions', 'session', $2, $3)) as r, _write(jsonb_build_object(
        'collection', 'sessions', 'entity', r.entity, 'key', r.key, 'text', r.text,
        'content', jsonb_build_object('ended_at', memseek.iso(now())) || r.content), 'session') as ended
$$;
comment on function memory_end_session is 'Note when a session ended.';
