-- Blocks of text for a prompt.

create or replace function memory_context_block(
    query text, agent_id text, user_id text default null, session_id text default null, "limit" integer default 10,
    min_score double precision default null, max_tokens integer default null, header text default '## Relevant memories',
    memory_types text[] default null, group_by_type boolean default false, memory_ids uuid[] default null
) returns jsonb language sql stable security definer set search_path from current as $$
    with hit as (
        select item, row_number() over () as place from memory_search($1, $2, $3, $5, $6, null, $9) as item where memory_ids is null
        union all
        select memory_get(id, $2, $3), place from unnest(memory_ids) with ordinality as picked (id, place)
    ), grouped as (
        select case when group_by_type then (item).memory_type end as kind, min(place) as place,
            array_agg(_memory_bullet(item) order by place) as entries, count(*) / sum(count(*)) over () as share
        from hit group by 1
    )
    select _assemble(
        _section('summary', '## Conversation summary', 0.3, array(
            select _bullet(r.id, null, r.text) from _records r
            where r.entity = _read_entity(memory_entity($2, $3)) and r.collection = 'summaries' and r.key = $4 and r.is_current))
        || array(
            select _section(concat_ws(' ', kind, 'memories'),
                concat_ws(E'\n', case when place = min(place) over () then nullif(header, '') end, '### ' || initcap(memseek.one_line(replace(kind, '_', ' ')))),
                0.7 * share, entries)
            from grouped order by place),
        coalesce(max_tokens, 100000000))
$$;
comment on function memory_context_block is
    'The session''s summary and the best memories, as text. `memory_ids` stands in for the search, after a rerank.';

create or replace function memory_trace_recall(
    queries text[], agent_id text, user_id text default null, "limit" integer default 20, min_score double precision default null,
    max_tokens integer default 2000, expected_terms text[] default '{}', memory_types text[] default null,
    policy text default 'default'
) returns jsonb language plpgsql stable security definer set search_path from current as $$
declare
    critical constant memory_item[] := array(select m from memory_critical(agent_id, user_id, 50, memory_types, policy) as m);
    hits constant memory_item[] := array(
        select m from memory_search_many(queries, agent_id, user_id, "limit", min_score, null, memory_types) as m);
    critical_ids constant uuid[] := array(select memory_id from unnest(critical));
    hit_ids constant uuid[] := array(select memory_id from unnest(hits));
    -- The critical memories that match the query come first, so a long list of others cannot crowd them out.
    block constant jsonb := _assemble(array[
        _section('critical', '## Always applies', 0.4, array(
            select _memory_bullet(m) from unnest(critical) as m
            order by array_position(hit_ids, m.memory_id), array_position(critical_ids, m.memory_id))),
        _section('memories', '## Relevant memories', 0.6, array(
            select _memory_bullet(m) from unnest(hits) as m where m.memory_id <> all(critical_ids)))
    ], max_tokens);
    kept constant jsonb := (block #> '{metadata, kept, critical}') || (block #> '{metadata, kept, memories}');
    trimmed constant jsonb := (block #> '{metadata, omitted, critical}') || (block #> '{metadata, omitted, memories}');
begin
    return jsonb_build_object(
        'text', block -> 'text', 'token_estimate', block -> 'token_estimate', 'queries', queries,
        'critical_memory_ids', critical_ids, 'search_memory_ids', hit_ids,
        'ranked_memory_ids', kept || trimmed, 'kept_memory_ids', kept, 'trimmed_memory_ids', trimmed,
        'superseded_memory_ids', array(
            select earlier.memory_id from unnest(hits) as m, memory_lineage(m.memory_id) as earlier where earlier.status <> 'active'),
        'missing_expected_terms', _missing_terms(expected_terms, block ->> 'text'));
end $$;
comment on function memory_trace_recall is 'A block of memories for the queries, with what was found, kept and left out.';

create or replace function _checkpoint_bullet(r _records) returns jsonb
language sql stable as $$
    select _bullet(r.id, memseek.row_time(date_trunc('minute', r.occurred_at), _offset_of(r.utc_offset, r.occurred_at, r.entity)),
        concat_ws(' | ', r.text, (
        select string_agg(label || ': ' || array_to_string(memseek.as_texts(r.content -> name), '; '), ' | ')
        from unnest('{completed_steps, pending_steps, decisions, blockers, artifacts}'::text[],
            '{Done, Pending, Decided, Blocked by, Artifacts}'::text[]) as part (name, label)
        where r.content -> name <> '[]')))
$$;

-- A turn whose fact a person removed is left out with all of its exchange, since the reply tends to repeat it.
-- One exchange's events are written at one instant, the turn first.
create or replace function _recent_events(task _records, most integer) returns setof _records
language sql stable as $$
    select (r).* from (
        select r, bool_or(r.withheld) over (partition by r.created_at) as is_withheld
        from _newest_of_task(task, 'events', most + 50) as r
    ) as newest
    where not is_withheld and not ((r).content ? 'wordless' and (r).text = (r).content ->> 'event_type') order by (r).seq desc limit most
$$;

create or replace function _query_or_goal(query text, task _records) returns text
language sql stable as $$
    select left(case when _is_blank(query) then task.text else query end, 10000)
$$;

create or replace function task_context(
    task_run_id uuid, query text default null, max_tokens integer default 200000, recent_event_limit integer default 40,
    memory_limit integer default 25, checkpoint_limit integer default 3, include_graph boolean default true,
    policy text default 'default', agent_id text default null, user_id text default null
) returns jsonb language plpgsql stable security definer set search_path from current
set plan_cache_mode = force_generic_plan as $$
declare
    task constant _records := _task(task_run_id, agent_id, user_id);
    agent constant text := _scope_part(task.entity, 1);
    owner constant text := _scope_part(task.entity, 2);
    critical constant memory_item[] := array(select m from memory_critical(agent, owner, policy => policy) as m);
    hits constant memory_item[] := array(
        select m from memory_search(_query_or_goal(query, task), agent, owner, greatest(memory_limit, 1)) as m
        where memory_limit > 0);
    critical_ids constant uuid[] := array(select memory_id from unnest(critical));
    hit_ids constant uuid[] := array(select memory_id from unnest(hits));
begin
    perform _require_range('recent_event_limit', recent_event_limit, 0, 100000),
        _require_range('memory_limit', memory_limit, 0, 1000), _require_range('checkpoint_limit', checkpoint_limit, 0, 1000);
    return _assemble(array[
        _section('task', '## Task', 0.1, array[
            _bullet(task_run_id, task.content ->> 'status', concat_ws(' | Outcome: ', task.text, task.content ->> 'outcome'))]),
        _section('critical', '## Always applies', 0.15, array(
            select _memory_bullet(m) from unnest(critical) as m
            order by array_position(hit_ids, m.memory_id), array_position(critical_ids, m.memory_id))),
        _section('checkpoints', '## Checkpoints', 0.15, array(
            select _checkpoint_bullet(r) from _newest_of_task(task, 'checkpoints', checkpoint_limit) as r), backwards => true),
        _section('memories', '## Relevant memories', 0.2, array(
            select _memory_bullet(m) from unnest(hits) as m where m.memory_id <> all(critical_ids))),
        _section('graph', '## Related memories', 0.05, array(
            select _bullet(near.memory_id, near.relation_type, near.content)
            from memory_traverse_many(hit_ids[:5], 1, total_limit => 10) as near
            where include_graph and near.memory_id <> all(hit_ids || critical_ids))),
        _section('recent_events', '## Recent events', 0.35, array(
            select _bullet(r.id, r.content ->> 'role', r.text) from _recent_events(task, recent_event_limit) as r),
            backwards => true)
    ], max_tokens);
end $$;
comment on function task_context is 'What an agent needs to carry on with a task, within a budget. The newest events are kept.';
