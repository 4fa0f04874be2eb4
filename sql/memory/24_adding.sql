-- Adding memories: telling a repeat or a correction from something new.

create or replace function _named_slot(given jsonb) returns text
language sql immutable as $$
    select coalesce(given #>> '{metadata, conflict_key}', given #>> '{metadata, critical_slot}')
$$;

-- The record for one of the caller's objects, with the type and the slot that the policy gives it.
create or replace function _memory_record(given jsonb, policy jsonb, place text) returns jsonb
language plpgsql as $$
declare
    fields constant text[] := '{content, agent_id, user_id, session_id, main_content, memory_type, importance, metadata, occurred_at}';
    words constant text := given ->> 'content';
    id constant uuid := gen_random_uuid();
    kind jsonb := given -> 'memory_type';
    slot text := _named_slot(given);
begin
    if given - fields <> '{}' then
        perform _refuse(place, min(name), 'is not one of ' || array_to_string(fields, ', ')) from jsonb_object_keys(given - fields) as name;
    elsif jsonb_typeof(given -> 'content') is distinct from 'string' or _is_blank(words) then
        perform _refuse(place, 'content', 'is required, as a string that is not blank', 'text_required');
    end if;
    if kind is null then
        select rule -> 'type' into kind from jsonb_array_elements(policy -> 'types') as rule
        where words ~* (rule ->> 'pattern') or rule -> 'categories' ? lower(given #>> '{metadata, category}') limit 1;
    end if;
    if slot is null and kind is distinct from '"episodic"' then
        select rule ->> 'key' into slot from jsonb_array_elements(policy -> 'slots') as rule
        where words ~ (rule ->> 'pattern') and coalesce(nullif(rule -> 'types', '[]') @> coalesce(kind, '"semantic"'), true) limit 1;
    end if;
    return jsonb_build_object(
        'id', id, 'collection', 'memories', 'entity', memory_entity(given ->> 'agent_id', given ->> 'user_id'), 'key', slot,
        'text', words, 'occurred_at', given -> 'occurred_at',
        'content', given - '{content, agent_id, user_id, occurred_at}'::text[]
            || jsonb_strip_nulls(jsonb_build_object('memory_type', kind, 'lineage_id', id, 'revision', 1)));
end $$;

-- The stored memory that this record says again, current if there is one. Only the very same words count, since a
-- near match is as likely to be a correction. With another date or with metadata that disagrees it is another
-- memory, and so is an episode from another session.
create or replace function _said_before(record jsonb) returns _records
language plpgsql stable as $$
declare
    words constant text := record ->> 'text';
    given constant jsonb := record -> 'content';
    metadata constant jsonb := coalesce(given -> 'metadata', '{}');
    r _records;
begin
    for r in select * from _memories_saying(record ->> 'entity', words) order by is_current desc, seq desc loop
        continue when coalesce(r.content -> 'metadata', '{}') || metadata <> metadata || coalesce(r.content -> 'metadata', '{}')
            or record ->> 'occurred_at' is not null and r.occurred_at is distinct from (_read_time(record ->> 'occurred_at', r.entity)).moment
            or given ->> 'memory_type' is distinct from r.content ->> 'memory_type'
                and 'episodic' in (given ->> 'memory_type', r.content ->> 'memory_type')
            or given ->> 'memory_type' = 'episodic' and given -> 'session_id' is distinct from r.content -> 'session_id'
            or r.is_current and record ->> 'key' is not null and _named_slot(given) is not null and r.key is null
            or _is_restated(r);
        return r;
    end loop;
    return null;
end $$;

-- Stores a record that has a slot, or that was said before. `given` is the caller's object.
create or replace function _add_to_lineage(record jsonb, given jsonb, place text) returns uuid
language plpgsql as $$
declare
    earlier _records := _said_before(record);
    occurred constant timestamptz := (_read_time(record ->> 'occurred_at', record ->> 'entity')).moment;
    head memory_item;
begin
    if earlier.is_current then
        return (_follow_memory(earlier, given - '{content, agent_id, user_id, session_id, occurred_at}'::text[], true, place, said => true)).memory_id;
    elsif earlier.occurred_at = occurred then
        return _memory_id(earlier);
    elsif record ->> 'key' is not null then
        select * into earlier from _records r
        where r.entity = record ->> 'entity' and r.collection = 'memories' and r.key = record ->> 'key'
        order by r.effective_at desc, r.seq desc limit 1;
    end if;
    earlier := _latest_successor(earlier);
    if earlier.is_current then
        head := _memory_item(earlier);
        record := jsonb_set(record, '{content, lineage_id}', to_jsonb(head.lineage_id));
        -- Backfilled history takes its place in the slot, and leaves the present alone.
        if coalesce(occurred >= earlier.effective_at, true) then
            record := jsonb_set(record, '{content, revision}', to_jsonb(head.revision + 1)) || jsonb_build_object('supersedes', earlier.id);
        end if;
    end if;
    return (_write(record, place)).id;
end $$;

create or replace function memory_add_batch(memories jsonb, policy text default 'default') returns setof memory_item
language plpgsql security definer set search_path from current
set plan_cache_mode = force_generic_plan as $$
declare
    rules constant jsonb := _memory_policy(policy);
    place text;
    given jsonb;
    record jsonb;
    depends boolean;
    -- New memories are stored many at a time, up to one that depends on what is stored.
    held jsonb[] := '{}';
    held_hashes integer[] := '{}';
    ids uuid[] := '{}';
begin
    if jsonb_typeof(memories) is distinct from 'array' or memories @? 'strict $[*] ? (@.type() != "object")' then
        perform _refuse('memories', null, 'must be a list of objects');
    end if;
    place := case jsonb_array_length(memories) when 1 then 'memory' else 'memories[%s]' end;
    perform _lock_entities(array_agg(_require_own(entity)))
    from (select distinct memory_entity(m ->> 'agent_id', m ->> 'user_id') from jsonb_array_elements(memories) as m) as named (entity);
    for i in 0 .. jsonb_array_length(memories) - 1 loop
        given := _given(memories -> i);
        record := _memory_record(given, rules, format(place, i));
        depends := record ->> 'key' is not null or hashtext(record ->> 'text') = any(held_hashes) or (_said_before(record)).id is not null;
        if held <> '{}' and (depends or cardinality(held) = 500) then
            ids := ids || _write_all(to_jsonb(held), place, cardinality(ids));
            held := '{}';
            held_hashes := '{}';
        end if;
        if depends then
            ids := ids || _add_to_lineage(record, given, format(place, i));
        else
            held := array_append(held, record);
            held_hashes := held_hashes || hashtext(record ->> 'text');
        end if;
    end loop;
    if held <> '{}' then
        ids := ids || _write_all(to_jsonb(held), place, cardinality(ids));
    end if;
    return query select item.* from unnest(ids) as id, _memory_item((_memory_records(id, null, null))[1]) as item;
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
