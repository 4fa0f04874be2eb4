-- Stores admitted records with one INSERT, so that statement triggers see them together, citations included.
-- No two of them may share a slot or a dedupe key, or name each other: _ingest sees to that.
create or replace function _store(batch _admitted[]) returns table (id uuid, duplicate boolean)
language plpgsql as $$
#variable_conflict use_column
declare
    incoming _admitted;
    r _records;
    previous _records;
    cited record;
    written_at timestamptz;
    to_lock text[] := '{}';
    all_cited uuid[] := '{}';
    ids uuid[] := '{}';
    added _records[] := '{}';
    embeddings halfvec[] := '{}';
    citing_seqs bigint[] := '{}';
    cited_seqs bigint[] := '{}';
    inserted uuid[] := '{}';
begin
    foreach incoming in array batch loop
        if (incoming.record).key is not null or coalesce(incoming.supersedes, incoming.derived_from) is not null then
            to_lock := array_append(to_lock, (incoming.record).entity);
            all_cited := all_cited || incoming.derived_from;
        end if;
    end loop;
    if to_lock <> '{}' then
        -- The evidence's entities too, so that it cannot be erased under a claim that is being written.
        perform _lock_entities(to_lock || array(select entity from _records where id = any(all_cited)));
    end if;
    -- Read after the lock, so that within an entity later writes have later times.
    written_at := clock_timestamp();

    foreach incoming in array batch loop
        r := incoming.record;
        if r.dedupe_key is not null then
            id := _duplicate_of(r, incoming.place);
            if id is not null then
                ids := array_append(ids, id);
                continue;
            end if;
        end if;
        r.entity_id := case when r.entity = previous.entity then previous.entity_id else _entity_id(r.entity) end;
        r.created_at := written_at;
        r.occurred_at := coalesce(r.occurred_at, written_at);
        r.effective_at := least(r.occurred_at, written_at);
        r.depth := 0;
        previous := r;

        if r.key is not null or incoming.supersedes is not null then
            -- These retire others before the INSERT, so a replay by id has to be caught first.
            id := _duplicate_of(r, incoming.place);
            if id is null and r.key is not null then
                r := _place_version(r, incoming);
                id := case when r.seq is not null then r.id end;
            end if;
            if id is not null then
                ids := array_append(ids, id);
                continue;
            end if;
            if incoming.supersedes is not null then
                perform _supersede(r, incoming);
            end if;
        end if;

        r.seq := nextval('_record_seq');
        r.is_current := r.valid_until is null and not r.tombstone and r.status = 'active';
        if incoming.derived_from is not null then
            for cited in
                select wanted, evidence.seq, evidence.depth, evidence.superseded_by
                from unnest(incoming.derived_from) as wanted
                left join lateral (select seq, depth, superseded_by from _records where id = wanted limit 1) evidence on true
            loop
                if cited.seq is null then
                    perform _refuse(incoming.place, 'derived_from', 'there is no record ' || cited.wanted, 'parent_not_found');
                end if;
                -- Restating a record adds no distance from the evidence.
                r.depth := greatest(r.depth, cited.depth + (cited.superseded_by is distinct from r.id)::integer);
                citing_seqs := array_append(citing_seqs, r.seq);
                cited_seqs := array_append(cited_seqs, cited.seq);
            end loop;
        end if;
        ids := array_append(ids, r.id);
        added := array_append(added, r);
        embeddings := array_append(embeddings, incoming.embedding);
    end loop;

    if cardinality(added) > 0 then
        with stored as (
            insert into _records (
                seq, occurred_at, created_at, effective_at, valid_until, id, superseded_by, run_id, entity_id,
                collection_version, revision, depth, tombstone, entity, collection, type, key, status, derived_by,
                dedupe_key, text, content, scores, annotations)
            select
                seq, occurred_at, created_at, effective_at, valid_until, id, superseded_by, run_id, entity_id,
                collection_version, revision, depth, tombstone, entity, collection, type, key, status, derived_by,
                dedupe_key, text, content, scores, annotations
            from unnest(added)
            -- Plain appends hold no lock, so another may be writing the same dedupe key.
            on conflict do nothing
            returning seq, id
        ), citations as (
            insert into _citations (record_seq, cited_seq)
            select * from unnest(citing_seqs, cited_seqs) as c (record_seq, cited_seq)
            where record_seq in (select seq from stored)
        )
        select coalesce(array_agg(id), '{}') into inserted from stored;

        if cardinality(inserted) < cardinality(added) then
            for i in 1 .. cardinality(batch) loop
                if ids[i] = (batch[i].record).id and ids[i] <> all(inserted) then
                    ids[i] := _duplicate_of(batch[i].record, batch[i].place);
                    if ids[i] is null then
                        raise serialization_failure using message = 'a conflicting record was erased meanwhile';
                    end if;
                end if;
            end loop;
            select array_agg(added[i] order by i), array_agg(embeddings[i] order by i) into added, embeddings
            from generate_subscripts(added, 1) as i where added[i].id = any(inserted);
        end if;
        if added is not null then
            perform _index_records(added, embeddings);
        end if;
    end if;

    foreach id in array ids loop
        duplicate := id <> all(inserted);
        return next;
    end loop;
end $$;

create or replace function _refuse_rewriting() returns trigger
language plpgsql as $$
begin
    perform memseek.fail(409, 'immutable', 'records are immutable; write a new version, or supersede the record');
    return null;
end $$;

create or replace trigger records_are_immutable
before update of id, entity, collection, collection_version, type, key, status, text, content, tombstone, occurred_at
on _records for each statement execute function _refuse_rewriting();
