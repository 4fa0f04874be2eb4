-- Updating, revising and forgetting.

create or replace function _locked_memory(memory_id uuid, agent_id text, user_id text) returns _records
language plpgsql as $$
begin
    perform _lock_entities(array[_require_own((_scoped_record(memory_id, 'memories', 'memory', agent_id, user_id)).entity)]);
    return (_memory_records(memory_id, agent_id, user_id))[1];
end $$;

-- Writes the record that follows `r`, with `changes` laid over its content and the metadata merged. A model's words
-- stay its own, and so go with their evidence, unless the caller has `said` them too.
create or replace function _follow_memory(
    r _records, changes jsonb, in_place boolean, place text default 'memory', said boolean default false
) returns memory_item language plpgsql as $$
declare
    item constant memory_item := _memory_item(r);
    content jsonb := memseek.with_text(r.content, r.text);
begin
    if not r.is_current then
        perform memseek.fail(409, 'revision_conflict', format(
            'memory %s is superseded; change the current revision of its lineage, if it has one', item.memory_id));
    end if;
    perform _require_text('content', coalesce(changes ->> 'text', r.text));
    if jsonb_typeof(changes -> 'metadata') = 'object' then
        changes := jsonb_set(changes, '{metadata}', coalesce(nullif(item.metadata || (changes -> 'metadata'), '{}'), 'null'));
    end if;
    if content || _given(changes - 'reason') = content then
        return item;
    end if;
    content := content - case when in_place then '{}' else '{memory_id, reason}' end::text[] || _given(changes)
        || _given(jsonb_build_object('lineage_id', item.lineage_id, 'revision', item.revision + (not in_place)::integer,
            'memory_id', case when in_place then item.memory_id end));
    -- A correction, except that a revision has a time of its own.
    r := _write(_correction_of(r, content) || jsonb_build_object(
        'occurred_at', case when in_place then memseek.as_written(r.occurred_at, r.utc_offset) end), place,
        case when not said and content ->> 'text' = r.text and _cited_ids(r.seq) <> '{}' then r.derived_by end);
    return _memory_item(r);
end $$;

create or replace function memory_update(
    memory_id uuid, content text default null, importance double precision default null, metadata jsonb default null,
    agent_id text default null, user_id text default null
) returns memory_item language plpgsql security definer set search_path from current as $$
declare
    named constant _records := _locked_memory(memory_id, agent_id, user_id);
begin
    perform memseek.fail(409, 'duplicate_memory', format('content: memory %s already says this', _memory_id(r)))
    from _memories_saying(named.entity, $2) as r where r.is_current and named.text <> $2;
    return _follow_memory(named, jsonb_build_object('text', content, 'importance', importance, 'metadata', metadata), true);
end $$;
comment on function memory_update is 'Change a memory and keep its id. What it was stays in `records`.';

create or replace function memory_revise(
    memory_id uuid, content text default null, importance double precision default null, metadata jsonb default null,
    reason text default null, agent_id text default null, user_id text default null
) returns memory_item language plpgsql security definer set search_path from current as $$
declare
    named constant _records := _locked_memory(memory_id, agent_id, user_id);
begin
    return _follow_memory(_latest_successor(named),
        jsonb_build_object('text', content, 'importance', importance, 'metadata', metadata, 'reason', reason), false);
end $$;
comment on function memory_revise is 'Add a revision to a memory''s lineage, superseding the current one.';

create or replace function memory_reinforce(
    memory_id uuid, importance_boost double precision default 0.1, agent_id text default null, user_id text default null
) returns memory_item language plpgsql security definer set search_path from current as $$
declare
    r constant _records := _latest_successor(_locked_memory(memory_id, agent_id, user_id));
begin
    perform _require_range('importance_boost', importance_boost, 0, 2147483647);
    return _follow_memory(r, jsonb_build_object('importance', least((r.content -> 'importance')::numeric + importance_boost::numeric, 1)), true);
end $$;
comment on function memory_reinforce is 'Raise the importance of a memory''s current revision, up to 1.';

create or replace function _lock_for_erasure(entities text[]) returns void
language plpgsql as $$
begin
    perform _require_own(entity) from _entities where entity = any(entities);
    perform _lock_out_writers(entities);
end $$;

create or replace function memory_forget(memory_id uuid, agent_id text default null, user_id text default null)
returns boolean language plpgsql security definer set search_path from current as $$
declare
    last _records;
    ids uuid[];
    seqs bigint[];
begin
    perform _lock_for_erasure(array(select entity from _record_in_scope(memory_id, 'memories', agent_id, user_id)));
    if not exists (select from _record_in_scope(memory_id, 'memories', agent_id, user_id)) then
        return false;
    end if;
    last := (_memory_records(memory_id, null, null))[1];
    select array_agg(id), array_agg(seq) into ids, seqs from unnest(_memory_records(memory_id, null, null));
    -- The revisions on either side stay one lineage.
    update _records set superseded_by = last.superseded_by where superseded_by = any(ids) and id <> all(ids);
    -- The next revision cites this one only for having replaced it. Erasure still takes it if it kept these words.
    delete from _citations where cited_seq = any(seqs) and record_seq = (select seq from _records where id = last.superseded_by);
    perform _run_erasure('{}', seqs);
    return true;
end $$;
comment on function memory_forget is
    'Erase one revision and its relations, and keep its turn out of prompts. No earlier revision comes back. False if there is none.';

create or replace function memory_purge(agent_id text, user_id text default null) returns bigint
language plpgsql security definer set search_path from current as $$
declare
    entities constant text[] := _memory_entities(agent_id, user_id, all_users => true);
    purged bigint;
    known text[];
begin
    perform _lock_for_erasure(entities);
    known := array(select entity from _entities where entity = any(entities));
    select count(distinct _memory_id(r)) into purged from _records r where r.entity = any(entities) and r.collection = 'memories';
    if known <> '{}' then
        perform _run_erasure(known, _records_of(known));
    end if;
    return purged;
end $$;
comment on function memory_purge is
    'Erase all that an agent holds of one user, or with no user of everyone: events and tasks too. Counts the memories.';
