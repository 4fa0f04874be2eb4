-- How memories came to be what they are.

-- The revisions that this one replaced, each as it last stood.
create or replace function _replaced_memories(memory_id uuid) returns memory_item[]
language sql stable as $$
    select array(
        select _memory_item(earlier) from unnest(_memory_records($1, null, null)) as own, lateral (
            select earlier from _records earlier where earlier.superseded_by = own.id offset 0) as replaced
        where _memory_id(earlier) <> $1 and (earlier).collection = 'memories' and not (earlier).tombstone
        order by (earlier).seq desc)
$$;

create or replace function memory_explain(memory_id uuid, agent_id text default null, user_id text default null) returns jsonb
language sql stable security definer set search_path from current as $$
    select jsonb_build_object(
        'memory', item, 'supersedes', _replaced_memories(item.memory_id),
        'lineage', array(select m from memory_lineage(item.memory_id) as m))
    from memory_get($1, $2, $3) as item
$$;
comment on function memory_explain is 'A revision, those that it replaced, and its whole lineage.';

create or replace function _memories_of(owner text) returns setof _records
language sql stable as $$
    select * from _records where entity = owner and collection = 'memories' offset 0
$$;

create or replace function memory_history(
    agent_id text, user_id text default null, "limit" integer default 50, include_superseded boolean default true,
    memory_types text[] default null, since timestamptz default null, until timestamptz default null, all_users boolean default false
) returns setof jsonb language plpgsql stable security definer set search_path from current as $$
declare
    entities constant text[] := _listed_entities(_memory_entities(agent_id, user_id, all_users));
begin
    perform _require_range('limit', "limit", 0, 100000);
    return query
    select jsonb_build_object(
        'event_type', case when is_end then 'superseded' when item.revision > 1 then 'revised' else 'added' end,
        'occurred_at', moment, 'memory', item,
        'current_memory_id', (select latest.memory_id from memory_current(item.memory_id) as latest where latest.status = 'active'),
        'previous_memory_id', case when not is_end then ((_replaced_memories(item.memory_id))[1]).memory_id end)
    from (
        select r.seq, change.* from unnest(entities) as name, _memories_of(name) as r,
            lateral (values (false, r.occurred_at), (true, r.valid_until)) as change (is_end, moment)
        where moment between coalesce(since, '-infinity') and coalesce(until, 'infinity')
            and (r.is_current or include_superseded and r.status = 'active' and not r.tombstone and not _is_restated(r))
            and coalesce(r.content ->> 'memory_type' = any(nullif(memory_types, '{}')), true)
        order by moment desc, is_end, r.seq desc limit "limit"
    ) as page, _record_at(page.seq) as r, _memory_item(r) as item;
end $$;
comment on function memory_history is 'When memories were added, revised and superseded, newest first.';
