-- Reading events back.

-- A task's id, or a session's, says whose records are meant. Otherwise the agent and the user do. A session that was
-- imported from Engram keeps its prefix.
create or replace function _meant_entities(task_run_id uuid, session_id text, agent_id text, user_id text, all_users boolean)
returns text[] language plpgsql stable as $$
begin
    if task_run_id is not null then
        return array[(_task(task_run_id, agent_id, user_id, include_deleted => true)).entity];
    end if;
    return coalesce((
        select array[r.entity] from _record_in_scope(memseek.as_uuid(regexp_replace(session_id, '^sess_', '')), 'sessions', agent_id, user_id) as r
        where all_users is not true
    ), _listed_entities(_memory_entities(agent_id, user_id, all_users)));
end $$;

-- When the event's task was deleted, if it was.
create or replace function _deleted_at(event _records) returns text
language sql stable as $$
    select task.content ->> 'deleted_at' from _head_of(event.entity, 'tasks', event.content ->> 'task_run_id', 'active') as task
$$;

create or replace function _newest_events(owner text, session text, include_deleted boolean, most integer) returns setof _records
language plpgsql stable set enable_sort = off as $$
begin
    return query
    select * from _records r
    where r.entity = owner and r.collection between 'events' and 'events' and r.is_current
        and (session is null or r.content ->> 'session_id' = session) and (include_deleted or _deleted_at(r) is null)
    order by r.collection desc, r.seq desc limit most;
end $$;

create or replace function task_list_events(
    agent_id text default null, user_id text default null, task_run_id uuid default null, session_id text default null,
    "limit" integer default 100, include_deleted boolean default false, all_users boolean default false
) returns setof jsonb language plpgsql stable security definer set search_path from current as $$
declare
    owners constant text[] := _meant_entities(task_run_id, session_id, agent_id, user_id, all_users);
    task constant _records := case when task_run_id is not null then _task(task_run_id, null, null, include_deleted => true) end;
begin
    perform _require_range('limit', "limit", 1, 100000);
    return query
    select _event_json(r) || jsonb_build_object('deleted_at', _deleted_at(r)) from (
        select r from (
            select r from unnest(owners) as owner, _newest_events(owner, session_id, include_deleted, "limit") as r where task_run_id is null
            union all
            select r from _newest_of_task(task, 'events', case when session_id is null then "limit" end) as r
            where task_run_id is not null and (include_deleted or not task.content ? 'deleted_at')
                and (session_id is null or r.content ->> 'session_id' = session_id)
        ) as found order by (r).seq desc limit "limit"
    ) as newest order by (r).seq;
end $$;
comment on function task_list_events is 'The newest events of a task, a session or a user, oldest first.';

create or replace function task_search_events(
    query text, agent_id text default null, user_id text default null, task_run_id uuid default null, session_id text default null,
    event_types text[] default null, roles text[] default null, since timestamptz default null, until timestamptz default null,
    "limit" integer default 50, include_deleted boolean default false, mode text default 'hybrid', all_users boolean default false
) returns setof jsonb language plpgsql stable security definer set search_path from current as $$
declare
    instant constant interval := '1 microsecond';
    scope constant _scope := _scope_of(_meant_entities(task_run_id, session_id, agent_id, user_id, all_users), '{events}',
        occurred_after => since - instant, occurred_before => until + instant, filter => nullif(concat_ws(' && ',
            _one_of('task_run_id', array[task_run_id::text]), _one_of('session_id', array[session_id]),
            _one_of('event_type', event_types), _one_of('role', roles)), '')::jsonpath);
    asked integer := "limit";
    ranked integer;
    events jsonb[];
begin
    perform _require_text('query', query), _require_range('limit', "limit", 1, 1000);
    -- No filter can tell the events of deleted tasks, so more are asked for until enough are left.
    loop
        select count(*), array_agg(_event_json(r) || jsonb_build_object('deleted_at', deleted_at) order by hit.ordinality)
            filter (where include_deleted or deleted_at is null)
        into ranked, events
        from _rank(scope, query, asked, _ranking(mode)) with ordinality as hit, _record_at(hit.seq) as r, _deleted_at(r) as deleted_at;
        exit when ranked < asked or cardinality(events) >= "limit";
        asked := asked * 4;
    end loop;
    return query select unnest(events[:"limit"]);
end $$;
comment on function task_search_events is 'The events that best match a query, best first.';
