-- Storing admitted records.

-- A write that depends on what is stored holds its entity. So does its evidence's, which could otherwise be erased
-- under a claim that is being written. Plain appends hold nothing.
create or replace function _lock_for_storing(batch _admitted[]) returns void
language plpgsql as $$
declare
    incoming _admitted;
    names text[] := '{}';
    cited uuid[] := '{}';
begin
    foreach incoming in array batch loop
        if (incoming.record).key is not null or coalesce(incoming.supersedes, incoming.derived_from) is not null then
            names := array_append(names, (incoming.record).entity);
            cited := cited || incoming.derived_from;
        end if;
    end loop;
    if names <> '{}' then
        perform _lock_entities(names || array(select entity from _records where id = any(cited)));
    end if;
end $$;

-- The records that `r` cites, and how far it then stands from the evidence. Restating a record adds no distance.
-- A derived record takes its evidence's offset. For another moment the entity's zone knows better, if there is one.
create or replace function _cited_by(r _records, incoming _admitted, out seqs bigint[], out depth integer, out utc_offset interval)
language plpgsql stable as $$
declare
    missing uuid[];
begin
    select array_agg(cited.seq), max(cited.depth + (cited.superseded_by is distinct from r.id)::integer),
        array_agg(wanted) filter (where cited.seq is null),
        coalesce(max(cited.utc_offset) filter (where cited.occurred_at = r.occurred_at),
            case when max(cited.utc_offset) is not null and _zone_of(r.entity) is null then max(cited.utc_offset) end)
    into seqs, depth, missing, utc_offset
    from unnest(incoming.derived_from) as wanted left join _record_with(wanted) as cited
        on cited.entity = r.entity or _may_read(cited.entity);
    if missing is not null then
        perform _refuse(incoming.place, 'derived_from', 'there is no record ' || missing[1], 'parent_not_found');
    end if;
end $$;

-- One INSERT, so that statement triggers see the records together, citations included. Returns the ids of those that
-- went in: plain appends hold no lock, so another writer may have got in first with the same dedupe key.
create or replace function _insert_records(added _records[], embeddings halfvec[], citing_seqs bigint[], cited_seqs bigint[])
returns uuid[] language plpgsql as $$
declare
    inserted uuid[];
begin
    with stored as (
        insert into _records (
            seq, occurred_at, created_at, effective_at, valid_until, id, superseded_by, run_id, entity_id,
            collection_version, revision, depth, tombstone, entity, collection, type, key, status, derived_by,
            dedupe_key, text, content, scores, annotations, utc_offset)
        select
            seq, occurred_at, created_at, effective_at, valid_until, id, superseded_by, run_id, entity_id,
            collection_version, revision, depth, tombstone, entity, collection, type, key, status, derived_by,
            dedupe_key, text, content, scores, annotations, utc_offset
        from unnest(added)
        -- Two writers of the same keys then wait for each other in one order.
        order by dedupe_key, entity, seq
        on conflict do nothing
        returning seq, id
    ), citations as (
        insert into _citations (record_seq, cited_seq)
        select * from unnest(citing_seqs, cited_seqs) as c (record_seq, cited_seq)
        where record_seq in (select seq from stored)
    )
    select coalesce(array_agg(id), '{}') into inserted from stored;

    if cardinality(inserted) < cardinality(added) then
        select array_agg(added[i] order by i), array_agg(embeddings[i] order by i) into added, embeddings
        from generate_subscripts(added, 1) as i where added[i].id = any(inserted);
    end if;
    if added is not null then
        perform _index_words(added);
        perform _accept_vectors(added, embeddings);
    end if;
    return inserted;
end $$;

-- The id of the record that another writer stored first.
create or replace function _lost_race_to(incoming _admitted) returns uuid
language plpgsql as $$
declare
    winner constant uuid := _duplicate_of(incoming.record, incoming.place);
begin
    if winner is null then
        raise serialization_failure using message = 'a conflicting record was erased meanwhile';
    end if;
    return winner;
end $$;

-- What is stored already, for each record of a batch in order. One statement costs a fraction of several for each.
create or replace function _surroundings(batch _admitted[])
returns table (incoming _admitted, entity_id integer, may_be_replay boolean, head _records, last_revision integer)
language sql stable as $$
    select incoming, case when (incoming).followed then (select e.entity_id from _entities e where e.entity = given.entity) end,
        -- Versions retire others before the INSERT, so their replays by id have to be caught too.
        case when (incoming).followed or coalesce(given.dedupe_key, given.key) is null and (incoming).supersedes is null then false
            else coalesce(
                (select true from _records r where r.entity = given.entity and r.dedupe_key = given.dedupe_key),
                (select true from _records r where r.id = given.id)) end,
        case when given.key is not null then (
            select h::_records from _head_of(given.entity, given.collection, given.key, given.status) as h) end,
        case when given.key is not null then (
            select r.revision from _records r where r.entity = given.entity and r.collection = given.collection and r.key = given.key
            order by r.revision desc limit 1) end
    from (select incoming, (incoming).record.* from (select unnest($1) as incoming) as listed) as given
$$;

-- No two records of the batch may share a slot or a dedupe key, or name each other: _ingest sees to that.
create or replace function _store(batch _admitted[]) returns table (id uuid, duplicate boolean)
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    around record;
    incoming _admitted;
    r _records;
    head _records;
    placed record;
    owner text;
    owner_id integer;
    has_marks boolean;
    has_superseded boolean := false;
    written_at timestamptz;
    evidence record;
    endings _ending[] := '{}';
    ids uuid[] := '{}';
    is_new boolean[] := '{}';
    added _records[] := '{}';
    embeddings halfvec[] := '{}';
    citing_seqs bigint[] := '{}';
    cited_seqs bigint[] := '{}';
    inserted uuid[] := '{}';
    refused_entities text[] := '{}';
begin
    -- Rows of a table come in batches of their own, with their entities held.
    if batch[1].followed is null then
        perform _lock_for_storing(batch);
    end if;
    -- Read after the lock, so that within an entity later writes have later times.
    written_at := clock_timestamp();

    for around in select * from _surroundings(batch) loop
        incoming := around.incoming;
        r := incoming.record;
        if r.entity is distinct from owner then
            owner := r.entity;
            owner_id := coalesce(around.entity_id, _entity_id(owner));
            has_marks := case when incoming.followed then false else _has_marks(owner) end;
        end if;
        r.entity_id := owner_id;
        r.created_at := coalesce(r.created_at, written_at);
        r.occurred_at := coalesce(r.occurred_at, r.created_at);
        r.effective_at := least(r.occurred_at, r.created_at, incoming.holds_from);
        r.depth := 0;

        id := case when around.may_be_replay then _duplicate_of(r, incoming.place) end;
        if id is null and has_marks and _was_erased(incoming) then
            id := r.id;
            refused_entities := array_append(refused_entities, owner);
        elsif id is null and r.key is not null then
            head := case when has_superseded then _slot_head(r.entity, r.collection, r.key, r.status) else around.head end;
            r.revision := coalesce(around.last_revision, 0) + 1;
            if incoming.expected_id is not null then
                perform _require_expected(head, incoming);
            end if;
            if head.seq is not null and _repeats(head, incoming) then
                id := head.id;
            elsif head.seq is not null then
                placed := _place_version(r, incoming, head);
                r := placed.r;
                endings := array_append(endings, placed.ending);
            end if;
        end if;
        ids := array_append(ids, coalesce(id, r.id));
        is_new := array_append(is_new, id is null);
        continue when id is not null;

        r.seq := nextval('_record_seq');
        if coalesce(incoming.supersedes, incoming.derived_from) is not null then
            -- Both go by what has ended so far.
            if cardinality(endings) > 0 then
                perform _end_records(endings);
                endings := '{}';
            end if;
            if incoming.supersedes is not null then
                r := _supersede(r, incoming);
                has_superseded := true;
            end if;
            if incoming.derived_from is not null then
                evidence := _cited_by(r, incoming);
                r.depth := evidence.depth;
                r.utc_offset := coalesce(r.utc_offset, case when r.derived_by is not null then evidence.utc_offset end);
                citing_seqs := citing_seqs || array_fill(r.seq, array[cardinality(evidence.seqs)]);
                cited_seqs := cited_seqs || evidence.seqs;
            end if;
        end if;
        r.is_current := r.valid_until is null and not r.tombstone and r.status = 'active';
        added := array_append(added, r);
        embeddings := array_append(embeddings, incoming.embedding);
    end loop;

    if cardinality(endings) > 0 then
        perform _end_records(endings);
    end if;
    if cardinality(added) > 0 then
        inserted := _insert_records(added, embeddings, citing_seqs, cited_seqs);
    end if;
    if refused_entities <> '{}' then
        perform _drop_entities_made_in_vain(refused_entities);
    end if;
    for i in 1 .. cardinality(ids) loop
        id := ids[i];
        duplicate := not is_new[i];
        if is_new[i] and cardinality(inserted) < cardinality(added) and id <> all(inserted) then
            id := _lost_race_to(batch[i]);
            duplicate := true;
        end if;
        return next;
    end loop;
end $$;

create or replace function _refuse_rewriting() returns trigger
language plpgsql as $$
begin
    if current_setting('memseek.rereading', true) is distinct from 'on' then
        perform memseek.fail(409, 'immutable', 'records are immutable; write a new version, or supersede the record');
    end if;
    return null;
end $$;

create or replace trigger records_are_immutable
before update of id, entity, collection, collection_version, type, key, status, text, content, tombstone, occurred_at
on _records for each statement execute function _refuse_rewriting();
