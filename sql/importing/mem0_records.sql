-- One table of mem0's. A memory is its user's; an agent or a run with no user gets an entity that no user's name can clash with.
select 'memory ' || id, jsonb_strip_nulls(jsonb_build_object(
        'id', id, 'collection', 'memories',
        'entity', coalesce(payload ->> 'user_id', 'agent:' || (payload ->> 'agent_id'), 'run:' || (payload ->> 'run_id')),
        'occurred_at', written_at, 'created_at', written_at,
        'moved', jsonb_build_object('ended_at', case when expires_at <= now() then expires_at end)))
    || jsonb_build_object('content', jsonb_strip_nulls(jsonb_build_object(
            'text', payload -> 'data', 'agent_id', payload -> 'agent_id', 'run_id', payload -> 'run_id'))
        || case when metadata <> '{{}}' then jsonb_build_object('metadata', metadata) else '{{}}' end)
from {part}, lateral (
    select coalesce(payload ->> 'updated_at', payload ->> 'created_at')::timestamptz, ((payload ->> 'expiration_date')::date + 1)::timestamptz,
        payload - '{{data, hash, text_lemmatized, user_id, agent_id, run_id, created_at, updated_at}}'::text[]
) as read (written_at, expires_at, metadata)
order by written_at, id
