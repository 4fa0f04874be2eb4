-- Memories and their lineages. A revision is a record that supersedes the one before. An update in place is one
-- too, but it keeps the revision's memory_id, and only the last record with that id is shown.

-- The scores are set by a search.
create type memory_item as (
    memory_id uuid, content text, memory_type text, importance double precision, status text, revision integer,
    lineage_id uuid, agent_id text, user_id text, session_id text, main_content text, metadata jsonb, reason text,
    created_at timestamptz, valid_from timestamptz, valid_to timestamptz, superseded_by_memory_id uuid, source_ids uuid[],
    score double precision, semantic_score double precision, keyword_score double precision
);

create index _memories_by_text on _records (entity, hashtext(text)) where collection = 'memories' and is_current;

create index _memories_by_type on _records (entity, (content ->> 'memory_type'), seq)
where collection = 'memories' and is_current;

create or replace function _memory_id(r _records) returns uuid
language sql stable as $$
    select coalesce((r.content ->> 'memory_id')::uuid, r.id)
$$;

create or replace function _memory_item(
    r _records, score double precision default null, similarity double precision default null,
    text_match double precision default null
) returns memory_item language plpgsql stable as $$
declare
    item memory_item := (
        _memory_id(r), r.text, r.content ->> 'memory_type', r.content ->> 'importance',
        case when r.is_current then 'active' else 'superseded' end, r.content ->> 'revision', r.content ->> 'lineage_id',
        _scope_part(r.entity, 1), _scope_part(r.entity, 2), r.content ->> 'session_id', r.content ->> 'main_content',
        coalesce(r.content -> 'metadata', '{}'), r.content ->> 'reason', r.occurred_at, r.effective_at, r.valid_until,
        r.superseded_by, '{}', score, similarity, text_match);
    earlier _records;
begin
    if r.depth > 0 then
        item.source_ids := _cited_ids(r.seq);
    end if;
    -- What a model or a plain INSERT wrote does not say where in a lineage it stands.
    if item.lineage_id is null then
        select * into earlier from _records where superseded_by = r.id order by seq limit 1;
        if found then
            select lineage_id, revision + 1 into item.lineage_id, item.revision from _memory_item(earlier);
        else
            item.lineage_id := r.id;
            item.revision := 1;
        end if;
    end if;
    return item;
end $$;

-- The records of one revision, last first. Any of their ids names it.
create or replace function _memory_records(memory_id uuid, agent_id text, user_id text) returns _records[]
language plpgsql stable as $$
declare
    r _records := _scoped_record(memory_id, 'memories', 'memory', agent_id, user_id);
    own_id constant uuid := _memory_id(r);
    records _records[] := '{}';
begin
    select * into r from _records where id = own_id;
    while _memory_id(r) = own_id loop
        records := array_prepend(r, records);
        select * into r from _records where id = r.superseded_by;
    end loop;
    return records;
end $$;

-- Whether a later record restates this one under the same memory_id.
create or replace function _is_restated(r _records) returns boolean
language sql stable as $$
    select r.superseded_by is not null
        and exists (select from _records later where later.id = r.superseded_by and _memory_id(later) = _memory_id(r))
$$;

create or replace function _locked_memory(memory_id uuid, agent_id text, user_id text) returns _records
language plpgsql as $$
begin
    perform _lock_entities(array[(_scoped_record(memory_id, 'memories', 'memory', agent_id, user_id)).entity]);
    return (_memory_records(memory_id, agent_id, user_id))[1];
end $$;

-- Writes the record that follows `r`, with `changes` laid over its content and the metadata merged.
create or replace function _follow_memory(r _records, changes jsonb, in_place boolean) returns memory_item
language plpgsql as $$
declare
    item constant memory_item := _memory_item(r);
    content jsonb := memseek.with_text(r.content, r.text);
begin
    if not r.is_current then
        perform memseek.fail(409, 'revision_conflict', format(
            'memory %s is superseded; change the current revision of its lineage, if it has one', item.memory_id));
    elsif jsonb_typeof(changes -> 'metadata') = 'object' then
        changes := jsonb_set(changes, '{metadata}', item.metadata || (changes -> 'metadata'));
    end if;
    if content || _given(changes - 'reason') = content then
        return item;
    end if;
    content := content - case when in_place then '{}' else '{memory_id, reason}' end::text[] || _given(changes)
        || _given(jsonb_build_object('lineage_id', item.lineage_id, 'revision', item.revision + (not in_place)::integer,
            'memory_id', case when in_place then item.memory_id end));
    return _memory_item(_write(jsonb_build_object(
        'collection', 'memories', 'entity', r.entity, 'supersedes', r.id, 'content', content,
        'occurred_at', case when in_place then memseek.iso(r.occurred_at) end,
        -- The evidence stands for as long as the words do.
        'derived_from', case when content ->> 'text' = r.text then item.source_ids end)));
end $$;

create or replace function _add_memory(given jsonb, policy jsonb, place text) returns memory_item
language plpgsql as $$
declare
    fields constant text[] := '{content, agent_id, user_id, session_id, main_content, memory_type, importance, metadata, occurred_at}';
    in_entity constant text := memory_entity(given ->> 'agent_id', given ->> 'user_id');
    words constant text := given ->> 'content';
    properties jsonb := _given(given - '{content, agent_id, user_id, occurred_at}'::text[]);
    slot text := given #>> '{metadata, conflict_key}';
    id constant uuid := gen_random_uuid();
    earlier _records;
begin
    if given - fields <> '{}' then
        perform _refuse(place, min(name), 'is not one of ' || array_to_string(fields, ', ')) from jsonb_object_keys(given - fields) as name;
    elsif jsonb_typeof(given -> 'content') is distinct from 'string' or words !~ '\S' then
        perform _refuse(place, 'content', 'is required, as a string that is not blank', 'text_required');
    end if;
    -- Only the very same words are a repeat: a near match is as likely to be a correction.
    select * into earlier from _records r
    where r.entity = in_entity and hashtext(r.text) = hashtext(words) and r.collection = 'memories' and r.is_current
        and r.text = words and r.content ->> 'session_id' is not distinct from given ->> 'session_id'
        and (given ->> 'occurred_at' is null or r.occurred_at = memseek.as_time(given ->> 'occurred_at'))
        and (slot is null or r.content #>> '{metadata, conflict_key}' = slot);
    if found then
        return _follow_memory(earlier, properties, in_place => true);
    end if;

    properties := _given(jsonb_build_object('memory_type', (
        select rule -> 'type' from jsonb_array_elements(policy -> 'types') as rule where words ~* (rule ->> 'pattern') limit 1
    ))) || properties;
    if slot is null and properties ->> 'memory_type' is distinct from 'episodic' then
        select rule ->> 'key' into slot from jsonb_array_elements(policy -> 'slots') as rule where words ~ (rule ->> 'pattern') limit 1;
    end if;
    select * into earlier from _records r
    where r.entity = in_entity and r.collection = 'memories' and r.key = slot order by r.effective_at desc, r.seq desc limit 1;
    earlier := _latest_successor(earlier);
    if earlier.is_current and coalesce(memseek.as_time(given ->> 'occurred_at') >= earlier.effective_at, true) then
        select properties || jsonb_build_object('lineage_id', lineage_id, 'revision', revision + 1) into properties
        from _memory_item(earlier);
    else
        earlier := null;
        properties := properties || jsonb_build_object('lineage_id', id, 'revision', 1);
    end if;
    return _memory_item(_write(jsonb_build_object(
        'id', id, 'collection', 'memories', 'entity', in_entity, 'key', slot, 'text', words, 'content', properties,
        'occurred_at', given -> 'occurred_at', 'supersedes', earlier.id)));
exception when sqlstate 'MS422' then
    get stacked diagnostics slot = constraint_name;
    perform memseek.fail(422, slot, regexp_replace(sqlerrm, '^records\[0\]', place));
end $$;

create or replace function memory_add_batch(memories jsonb, policy text default 'default') returns setof memory_item
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    rules constant jsonb := _memory_policy(policy);
begin
    if jsonb_typeof(memories) is distinct from 'array' or memories @? 'strict $[*] ? (@.type() != "object")' then
        perform _refuse('memories', null, 'must be a list of objects');
    end if;
    perform _lock_entities(array_agg(memory_entity(m ->> 'agent_id', m ->> 'user_id'))) from jsonb_array_elements(memories) as m;
    for i in 0 .. jsonb_array_length(memories) - 1 loop
        return next _add_memory(memories -> i, rules, format('memories[%s]', i));
    end loop;
end $$;
comment on function memory_add_batch is 'Store memories, all or none. One row comes back for each, in order.';

create or replace function memory_add(
    content text, agent_id text, user_id text default null, session_id text default null, main_content text default null,
    memory_type text default null, importance double precision default null, metadata jsonb default null,
    occurred_at timestamptz default null, policy text default 'default'
) returns memory_item language sql security definer set search_path from current as $$
    select memory_add_batch(jsonb_build_array(jsonb_build_object(
        'content', $1, 'agent_id', $2, 'user_id', $3, 'session_id', $4, 'main_content', $5, 'memory_type', $6,
        'importance', $7, 'metadata', $8, 'occurred_at', memseek.iso($9))), $10)
$$;
comment on function memory_add is 'Store one memory.';

create or replace function memory_update(
    memory_id uuid, content text default null, importance double precision default null, metadata jsonb default null,
    agent_id text default null, user_id text default null
) returns memory_item language sql security definer set search_path from current as $$
    select _follow_memory(_locked_memory($1, $5, $6), jsonb_build_object('text', $2, 'importance', $3, 'metadata', $4), true)
$$;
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

create or replace function memory_current(memory_id uuid, agent_id text default null, user_id text default null)
returns memory_item language sql stable security definer set search_path from current as $$
    select _memory_item(_latest_successor(_scoped_record($1, 'memories', 'memory', $2, $3)))
$$;
comment on function memory_current is 'The last revision of a memory''s lineage.';

create or replace function memory_lineage(memory_id uuid, agent_id text default null, user_id text default null)
returns setof memory_item language sql stable security definer set search_path from current as $$
    select _memory_item(r)
    from lineage((_scoped_record($1, 'memories', 'memory', $2, $3)).id) with ordinality as l
    join _records r using (seq)
    where r.collection = 'memories' and not r.tombstone and not _is_restated(r) order by l.ordinality
$$;
comment on function memory_lineage is 'Every revision of a memory, newest first.';

create or replace function memory_forget(memory_id uuid, agent_id text default null, user_id text default null)
returns boolean language plpgsql security definer set search_path from current as $$
declare
    last constant _records := _locked_memory(memory_id, agent_id, user_id);
    ids constant uuid[] := array(select id from unnest(_memory_records(memory_id, null, null)));
begin
    -- The revisions on either side stay one lineage.
    update _records set superseded_by = last.superseded_by where superseded_by = any(ids);
    perform erase(ids => ids);
    return true;
end $$;
comment on function memory_forget is 'Erase one revision and its relations. No earlier revision comes back.';

create or replace function memory_purge(agent_id text, user_id text default null) returns bigint
language plpgsql security definer set search_path from current as $$
declare
    entities constant text[] := _scope_entities(agent_id, user_id, all_users => true);
    purged bigint;
    name text;
begin
    perform _lock_entities(entities);
    select count(distinct _memory_id(r)) into purged from _records r where r.entity = any(entities) and r.collection = 'memories';
    foreach name in array entities loop
        perform erase(entity => name) from _entities where entity = name;
    end loop;
    return purged;
end $$;
comment on function memory_purge is
    'Erase all that an agent holds of one user, or with no user of everyone: events and tasks too. Counts the memories.';
