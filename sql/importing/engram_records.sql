-- Engram's tables as task_memory's records, each after those that it names. An id such as mem_0f3... keeps its digits.
with events as not materialized (
    -- One that names its task and no user is the task's user's.
    select e.*, coalesce(e.user_id, case when t.agent_id = e.agent_id then t.user_id end) as owner,
        case when e.task_run_id is null or e.content !~ '\S' then 'events' when e.payload ->> 'kind' = 'long_input_source' then 'documents'
            when e.payload ->> 'kind' = 'long_input_chunk' and e.payload ? 'chunk' then 'chunks' else 'events' end as collection
    from agent_events e left join agent_task_runs t using (task_run_id)
), unread as (
    select distinct on (payload ->> field) payload ->> field as event_id, type
    from memory_jobs, (values ('user_event_id', 'turn'), ('assistant_event_id', 'reply')) as part (field, type) where status <> 'completed'
), memories as not materialized (
    select m.*, m.status = 'superseded' or m.metadata @> '{"status": "superseded"}' as has_ended,
        -- Its policies take any text with "manager" for the manager's slot, so only plain statements keep such a slot.
        case when m.metadata ->> 'conflict_key' <> concat_ws(':', m.agent_id, coalesce(m.user_id, '*'), m.metadata ->> 'critical_slot')
                then m.metadata ->> 'conflict_key'
            when m.metadata ->> 'critical_slot' = 'profile:name' then case when m.fact ~* '^(my|(the )?user''s) name is' then 'name' end
            when m.metadata ->> 'critical_slot' = 'profile:manager' then case when m.fact ~* '^(my|(the )?user''s) manager is' then 'manager' end
            when m.metadata ->> 'critical_slot' = 'profile:current_city' then case when m.fact ~* '^(the )?user (now )?lives in' then 'city' end
            else m.metadata ->> 'critical_slot' end as slot
    from agent_memory m
), listed (stage, place, agent_id, user_id, written_at, content, record) as (
    select 1, session_id, agent_id, user_id, version.at,
        jsonb_build_object('text', 'session', 'metadata', metadata, 'ended_at', case when version.is_later then ended_at end),
        jsonb_build_object('collection', 'sessions', 'key', session_id,
            'id', case when version.is_later then md5(session_id || ended_at) else right(session_id, 32) end::uuid)
    from agent_sessions, lateral (values (false, started_at), (true, greatest(ended_at, started_at + '1 microsecond'))) as version (is_later, at)
    where not version.is_later or ended_at is not null
    union all
    select 1, session_id, agent_id, user_id, coalesce(summary_updated_at, started_at), jsonb_build_object('text', summary),
        jsonb_build_object('collection', 'summaries', 'key', session_id, 'id', md5(concat(session_id, summary_updated_at, summary))::uuid)
    from agent_sessions where summary ~ '\S'
    union all
    select 2, task_run_id, agent_id, user_id, version.at,
        jsonb_build_object('text', goal, 'session_id', session_id, 'metadata', metadata) || version.state,
        jsonb_build_object('collection', 'tasks', 'key', right(task_run_id, 32)::uuid, 'id', version.id::uuid)
    from agent_task_runs, lateral (
        select right(task_run_id, 32), started_at, '{"status": "active"}'::jsonb
        union all
        select md5(task_run_id || updated_at), greatest(updated_at, started_at + '1 microsecond'),
            jsonb_build_object('status', status, 'outcome', outcome, 'ended_at', ended_at, 'deleted_at', deleted_at)
        where status <> 'active' or outcome is not null or deleted_at is not null or updated_at > started_at + '1 second'
    ) as version (id, at, state)
    union all
    select case collection when 'chunks' then 4 else 3 end, event_id, agent_id, owner, created_at,
        jsonb_build_object('text', content, 'task_run_id', right(task_run_id, 32)::uuid, 'session_id', session_id, 'metadata', metadata)
        || case collection
            when 'documents' then jsonb_build_object('title', payload -> 'title')
            when 'chunks' then (payload -> 'chunk') - '{text, kind, chunk_id, metadata, token_estimate, source_event_id}'::text[] || jsonb_build_object(
                'title', metadata -> 'title', 'document_id', right(metadata ->> 'source_event_id', 32)::uuid,
                'quote_hash', encode(sha256(convert_to(content, 'UTF8')), 'hex'))
            else jsonb_build_object('role', role, 'event_type', event_type, 'payload', payload, 'redacted_at', redacted_at) || case
                when content !~ '\S' then jsonb_build_object('text', coalesce(nullif(payload::text, '{}'), event_type), 'wordless', true)
                else '{}' end end,
        jsonb_build_object('collection', collection, 'id', right(event_id, 32)::uuid,
            'type', case when content ~ '\S' and redacted_at is null and deleted_at is null then unread.type end)
        || case collection when 'chunks' then jsonb_build_object(
            'derived_from', array[right(metadata ->> 'source_event_id', 32)::uuid], 'moved', '{"derived_by": "chunking"}'::jsonb) else '{}' end
    from events left join unread using (event_id)
    union all
    select 5, memory_id, m.agent_id, m.user_id, m.created_at,
        jsonb_build_object(
            'text', fact, 'memory_type', memory_type, 'importance', importance, 'main_content', main_content, 'session_id', m.session_id,
            'lineage_id', right(coalesce(lineage_id, memory_id), 32)::uuid, 'revision', revision, 'reason', m.metadata -> 'revision_reason',
            -- Without what it keeps there for itself, and what the type already says.
            'metadata', nullif(m.metadata
                - '{revision, lineage_id, memory_type, superseded_at, superseded_by, previous_memory_id, revision_reason, critical_slot}'::text[]
                - array[case when m.metadata ->> 'status' in ('active', 'superseded') then 'status' end,
                    case when m.metadata -> 'version' = '1' then 'version' end,
                    case when m.metadata ->> 'conflict_key' is distinct from slot then 'conflict_key' end,
                    case when m.metadata -> 'critical' = 'true'
                        and memory_type in ('profile', 'preference', 'constraint', 'project', 'task', 'decision') then 'critical' end], '{}')),
        jsonb_build_object('collection', 'memories', 'id', right(memory_id, 32)::uuid, 'key', slot,
            'derived_from', case when chunk.event_id is not null then array[right(chunk.event_id, 32)::uuid] end,
            'moved', jsonb_build_object('derived_by', case when chunk.event_id is not null then 'chunk_facts' end,
                'ended_at', case when has_ended then coalesce((select later.created_at from agent_memory later
                    where later.memory_id = m.superseded_by_memory_id), valid_to, superseded_at, m.created_at) end,
                'successor', right(superseded_by_memory_id, 32)::uuid))
    -- A later revision copies the metadata, but its words are the reviser's.
    from memories m left join agent_events chunk on chunk.event_id = m.metadata ->> 'chunk_event_id' and not m.metadata ? 'previous_memory_id'
    union all
    select 6, checkpoint_id, agent_id, user_id, created_at,
        jsonb_build_object('text', summary, 'task_run_id', right(task_run_id, 32)::uuid, 'completed_steps', completed_steps,
            'pending_steps', pending_steps, 'decisions', decisions, 'blockers', blockers, 'artifacts', artifacts, 'metadata', metadata),
        jsonb_build_object('collection', 'checkpoints', 'id', right(checkpoint_id, 32)::uuid, 'derived_from', cited.ids,
            -- A job's checkpoint repeats its turn, and so has to go with it.
            'moved', case when metadata ->> 'source' = 'memory_job' and cited.ids is not null then '{"derived_by": "turn_summary"}'::jsonb end)
    from agent_checkpoints c, lateral (
        select array_agg(distinct right(e.event_id, 32)::uuid) as ids
        from jsonb_array_elements_text(c.source_event_ids) as named join agent_events e on e.event_id = named) as cited
    union all
    select 7, 'relation ' || r.id, s.agent_id, s.user_id, r.created_at,
        jsonb_build_object('subject', subject, 'predicate', relation_type, 'object', object, 'weight', weight,
            'source_id', source_id, 'target_id', target_id, 'metadata', r.metadata),
        jsonb_build_object('collection', 'relations', 'id', md5(concat(source_id, relation_type, target_id, weight, r.metadata))::uuid,
            'key', concat_ws(' ', subject, relation_type, object), 'derived_from', array[source_id, target_id],
            'moved', '{"needs_evidence": true}'::jsonb)
    from memory_relations r join agent_memory s on s.memory_id = r.source_memory_id join agent_memory t on t.memory_id = r.target_memory_id,
        lateral (select right(s.memory_id, 32)::uuid, right(t.memory_id, 32)::uuid,
            right(coalesce(s.lineage_id, s.memory_id), 32)::uuid, right(coalesce(t.lineage_id, t.memory_id), 32)::uuid
        ) as ends (source_id, target_id, subject, object)
    where subject <> object and (s.agent_id, s.user_id) is not distinct from (t.agent_id, t.user_id)
)
select place, jsonb_strip_nulls(record) || jsonb_build_object(
    -- As memory_entity has it.
    'entity', concat_ws('/',
        replace(replace(agent_id, '%%', '%%25'), '/', '%%2F'), replace(replace(nullif(user_id, ''), '%%', '%%25'), '/', '%%2F')),
    'occurred_at', written_at, 'created_at', written_at,
    'content', content - array(select key from jsonb_each(content) where value in ('null', '{}')))
from listed order by stage, written_at, place
