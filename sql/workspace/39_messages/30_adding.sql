-- Storing what is new in a conversation.

-- The one that is named, or else the catalog's only collection with a `context.thread` and a `role`.
create or replace function _conversation_collection(wanted text) returns _definitions
language plpgsql stable as $$
declare
    fitting constant _definitions[] := array(
        select d from _definitions d
        where kind = 'collection' and active and name = coalesce(wanted, name)
            and spec #>> '{context,thread}' is not null and spec #> '{schema,properties}' ? 'role');
begin
    if cardinality(fitting) <> 1 then
        perform _require_catalog();
        perform memseek.fail(422, 'collection', case when cardinality(fitting) > 1 then 'collection: is required, since several hold conversations'
            else format('%s has a `role` property and a `context.thread`, which messages need; the agent_memory catalog has one',
                'no collection' || coalesce(' named ' || memseek.shown(wanted), '')) end);
    end if;
    return fitting[1];
end $$;

-- The conversation's row, locked, so that calls take turns. Messages that came in another way, as by an import, count
-- as sent.
create or replace function _held_conversation(entity text, collection _definitions, session_id text) returns _conversations
language plpgsql as $$
declare
    context constant jsonb := collection.spec -> 'context';
    -- Before the row, which is the order in which an erasure takes them.
    its_thread constant bigint := _thread_key(_entity_id(entity), collection.name, session_id);
    its_id constant uuid := _salted(entity, 'conversation', collection.name, session_id);
    c _conversations;
    is_first boolean;
    last_ordinal jsonb;
begin
    insert into _conversations (conversation, owner, named) values (its_id, _salted(entity), session_id is not null) on conflict do nothing;
    is_first := found;
    select * into c from _conversations where conversation = its_id for no key update;
    select r.content -> (context ->> 'order') into last_ordinal
    from (select seq from _indexed where thread = its_thread order by turn desc, seq desc limit 1) as latest, _record_at(latest.seq) as r;
    if found and is_first then
        c.line := array(
            select _fingerprint(its_id, r.content ->> 'role',
                case when r.content ->> 'role' <> 'tool' then r.content ->> (context ->> 'author') end, btrim(r.text, E' \t\r\n'))
            from _indexed i, _record_at(i.seq) as r
            where i.thread = its_thread and r.content ->> 'role' in ('user', 'assistant', 'tool')
                -- The caller's copy is of what was said, and not of its correction.
                and (select true from _records earlier where earlier.superseded_by = r.id limit 1) is null
            order by i.turn, i.seq);
        perform _note_heard(its_id, c.line);
    end if;
    if last_ordinal::text ~ '^\d{1,9}$' then
        c.next_ordinal := greatest(c.next_ordinal, last_ordinal::integer + 1);
    end if;
    return c;
end $$;

-- Whether the conversation still has these words or, with none given, any.
create or replace function _stands_in(entity text, collection text, session_id text, words text) returns boolean
language plpgsql stable as $$
begin
    return exists (
        select from _entities e, _indexed i, _record_at(i.seq) as r
        where e.entity = $1 and i.thread = _thread_key(e.entity_id, $2, $3) and r.is_current and (words is null or btrim(r.text, E' \t\r\n') = words));
end $$;

-- A tool's output can be a whole web page or log. It is cut after masking, since half a secret is not recognised.
create or replace function _as_kept(role text, words text) returns text
language sql immutable as $$
    select case role when 'tool' then memseek.cut_middle(words, 8000) else words end
$$;

create or replace function add_messages(
    messages jsonb, entity text default null, session_id text default null, all_new boolean default false, collection text default null
) returns table (id uuid, index integer, role text, text text)
language plpgsql security definer set search_path from current
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    -- Enough to find the place of a caller who sends less than this.
    shortest_line constant integer := 200;
    owner constant text := _admit_name(jsonb_build_object('entity', _require_own(entity)), 'entity', 255, 'add_messages');
    target _definitions;
    context jsonb;
    masks boolean;
    c _conversations;
    sent record;
    retold integer := 0;
    continues boolean := true;
    fresh integer[];
    records jsonb;
begin
    lock table _catalog in row share mode;
    target := _conversation_collection(collection);
    context := target.spec -> 'context';
    masks := target.spec -> 'mask_secrets' = 'true';
    if messages is null or jsonb_typeof(messages) not in ('array', 'object') then
        perform _refuse('messages', null, 'must be a list of messages');
    elsif jsonb_typeof(messages) = 'object' then
        messages := jsonb_build_array(messages);
    end if;
    perform _admit_time(message, 'occurred_at', format('messages[%s]', place - 1))
    from jsonb_array_elements(messages) with ordinality as listed (message, place) where message ->> 'occurred_at' is not null;
    c := _held_conversation(owner, target, session_id);

    with read as (
        select s.*, _fingerprint(c.conversation, s.role, s.speaker, _as_kept(s.role, s.words)) as unmasked
        from _messages_said(messages) with ordinality as s (index, role, speaker, words, tool, place)
    ), masked as materialized (
        -- Only masked text is fingerprinted. So one that is known as it stands has no secret, and most of a history is spared the search.
        select read.*, heard, case when heard is null and masks then _as_kept(read.role, _mask_text(words))
            else _as_kept(read.role, words) end as kept
        from read, lateral (select (select times from _heard where conversation = c.conversation and fingerprint = unmasked) offset 0) as h (heard)
    ), counted as (
        select masked.*, its_fingerprint, row_number() over (partition by its_fingerprint order by place) <= coalesce(
            heard, (select times from _heard where conversation = c.conversation and fingerprint = its_fingerprint), 0) as known
        from masked, lateral (select case when heard is null then _fingerprint(c.conversation, masked.role, speaker, kept) else unmasked end
        ) as f (its_fingerprint)
    )
    select array_agg(its_fingerprint) as fingerprints, array_agg(known) as known, array_agg(m.index) as indexes, array_agg(m.role) as roles,
        array_agg(coalesce(speaker, tool)) as speakers, array_agg(kept) as texts
    into sent from (select * from counted order by place) as m;

    if all_new is not true and sent.fingerprints is not null then
        select * into retold, continues from _retold(c, sent.fingerprints, sent.roles, sent.known);
    end if;
    select array_agg(place order by place), jsonb_agg(jsonb_build_object(
            'collection', target.name, 'entity', owner, 'text', words, 'occurred_at', messages -> at -> 'occurred_at',
            'content', jsonb_strip_nulls(jsonb_build_object('role', its_role, context ->> 'thread', session_id,
                coalesce(context ->> 'order', ''), c.next_ordinal + number - 1, coalesce(context ->> 'author', ''), speaker)) - '') order by place)
    into fresh, records
    from (
        select *, row_number() over (order by place) as number
        from unnest(sent.known, sent.indexes, sent.roles, sent.speakers, sent.texts) with ordinality as m (known, at, its_role, speaker, words, place)
        -- A call that goes on from nothing may be a turn said again, or generated again. What was removed stays out either way.
        where not known or place > retold
            and (all_new or retold > 0 or session_id is null or _stands_in(owner, target.name, session_id, words))
    ) as unheard;
    if fresh is null then
        update _conversations set line = c.line where conversation = c.conversation and line <> c.line;
        perform _drop_entities_made_in_vain(array[owner]);
        return;
    end if;

    c.line := case when continues then c.line || sent.fingerprints[retold + 1:] else sent.fingerprints end;
    update _conversations
    set line = c.line[cardinality(c.line) - greatest(cardinality(sent.fingerprints), shortest_line) + 1:],
        next_ordinal = c.next_ordinal + cardinality(fresh), in_pieces = retold = 0 and c.next_ordinal > 0
    where conversation = c.conversation;
    perform _note_heard(c.conversation, array(select sent.fingerprints[place] from unnest(fresh) as place));
    return query
    select stored.id, sent.indexes[fresh[number]], sent.roles[fresh[number]], records -> (number::integer - 1) ->> 'text'
    from _ingest(records) with ordinality as stored (id, duplicate, number);
end $$;
comment on function add_messages is
    'Store what is new in a conversation, given as OpenAI, Anthropic or LangChain messages. One row comes back for each new record.';

create or replace function api_add_messages(
    messages jsonb, entity text default null, session_id text default null, all_new boolean default false, collection text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    reply constant jsonb := jsonb_build_object('added', array(select to_jsonb(added) from add_messages($1, $2, $3, $4, $5) as added));
begin
    -- Whoever runs a script twice, with an erasure at its end, would otherwise find an empty memory and no reason.
    if reply -> 'added' = '[]' and session_id is not null
        and not _stands_in(_require_own(entity), (_conversation_collection(collection)).name, session_id, null)
        and exists (select from _messages_said(case jsonb_typeof(messages) when 'array' then messages else jsonb_build_array(messages) end))
    then
        return reply || jsonb_build_object('note', 'Nothing was stored: these messages were erased or forgotten, so they stay out of this '
            'conversation. Use another session_id, or call allow_reimport for the entity.');
    end if;
    return reply;
end $$;
