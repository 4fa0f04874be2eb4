-- The part of embedding that runs in the writer's transaction.

create or replace function _queue_text(seqs bigint[]) returns void
language plpgsql as $$
begin
    if cardinality(seqs) > 0 then
        insert into _unembedded (seq) select unnest(seqs);
        perform _enqueue('embed');
    end if;
end $$;

create or replace function _queue_words(seqs bigint[]) returns void
language plpgsql as $$
begin
    if cardinality(seqs) > 0 then
        insert into _unread_words (seqs)
        select $1[first : first + 199] from generate_series(1, cardinality($1), 200) as first;
        perform _enqueue('embed_words');
    end if;
end $$;

-- Stores the vectors that came with new records, and queues the other records for the worker.
create or replace function _accept_vectors(added _records[], embeddings halfvec[]) returns void
language plpgsql as $$
declare
    space integer;
    supplied bigint[] := '{}';
begin
    if cardinality(array_positions(embeddings, null)) < cardinality(embeddings) then
        space := (select space_id from _target_space);
        with stored as (
            insert into _vectors (seq, entity_id, space_id, start, length, embedding)
            select (given.r).seq, (given.r).entity_id, space, 0, length((given.r).text),
                   l2_normalize(given.embedding)
            from (select unnest(added) as r, unnest(embeddings) as embedding) as given
            where l2_norm(given.embedding) > 0
              and (select true from _indexed i where i.seq = (given.r).seq)
            returning seq
        )
        select coalesce(array_agg(seq), '{}') into supplied from stored;
    end if;
    if (select makes_vectors from _embedding_model) then
        if supplied <> '{}' then
            perform _queue_words(supplied);
        end if;
        insert into _unembedded (seq, may_reuse)
        select r.seq, r.key is not null and (r.revision > 1 or (select true from _records e where e.superseded_by = r.id limit 1) is true)
        from unnest(added) as r where r.seq <> all (supplied) and (select true from _indexed i where i.seq = r.seq);
        if found then
            perform _enqueue('embed');
        end if;
    end if;
end $$;
