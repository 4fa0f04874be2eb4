-- The `embed_words` job: vectors of single words, from which search makes a query's vector.

-- The terms of the next few records that have no vector yet: a word for each, and a record that holds it.
create or replace function _words_to_embed() returns table (batches bigint[], seqs bigint[], words text[])
language plpgsql set search_path from current set enable_seqscan = off set jit = off as $$
declare
    -- A page of serial numbers must not cost a vector for each.
    most_words_of_a_record constant integer := 2000;
    space constant integer := (select space_id from _target_space);
    unread record;
    sources bigint[] := '{}';
begin
    for unread in select * from _unread_words order by batch limit 200 loop
        batches := batches || unread.batch;
        sources := sources || unread.seqs;
        exit when cardinality(sources) >= 200;
    end loop;
    select coalesce(array_agg(candidate.seq), '{}'), coalesce(array_agg(candidate.word), '{}') into seqs, words
    from (
        select distinct on (entity_id, term) * from (
            select r.entity_id, used.word, memseek.term(used.word, r.stemmer) as term, min(r.seq) as seq
            from (select *, _stemmer(entity) as stemmer from _records where seq = any (sources) offset 0) as r
            cross join lateral (
                select word from (
                    select unnest(memseek.words(unnest(memseek.pieces(left(r.text, 1000000))), take_names_apart => false)) as word
                ) as written
                where length(word) between 2 and 30 and word !~ '[0-9]'
                group by word order by count(*) desc, length(word) limit most_words_of_a_record
            ) as used
            group by r.entity_id, r.stemmer, used.word
        ) as spelt
        order by entity_id, term, length(word), word
    ) as candidate
    where candidate.term is not null and not exists (
        select from _word_vectors known
        where known.entity_id in (0, candidate.entity_id) and known.space_id = space and known.term = candidate.term
        offset 0
    );
    return next;
end $$;

-- Stores words' vectors and marks `batches` as read. False if one of their records is being erased, since another
-- may hold the same word, or if an entity's language is being changed: the batches must then be read again.
create or replace function _store_word_vectors(
    job_id uuid, token uuid, space_id integer, batches bigint[], seqs bigint[], words text[], embeddings halfvec[]
) returns boolean
language plpgsql set search_path from current as $$
declare
begin
    if not _lock_space(job_id, token, $3) then
        return true;
    end if;
    if not _lock_records(seqs) @> seqs or exists (
        select from (select distinct entity_id from _records where seq = any (seqs)) as r
        where (select true from _entities e where e.entity_id = r.entity_id for key share skip locked) is null
    ) then
        return false;
    end if;
    insert into _word_vectors (word, term, entity_id, space_id, embedding)
    select memseek.word_hash(given.word), term, r.entity_id, $3, given.embedding
    from unnest(seqs, words, embeddings) as given (seq, word, embedding)
    join (select seq, entity_id, _stemmer(entity) as stemmer from _records where seq = any (seqs) offset 0) as r using (seq),
        memseek.term(given.word, r.stemmer) as term
    where l2_norm(given.embedding) > 0 and term is not null
    on conflict do nothing;
    delete from _unread_words where batch = any (batches);
    return true;
end $$;

-- Stores the next words of the general vocabulary, which then has `size` words.
create or replace function _store_vocabulary(
    job_id uuid, token uuid, space_id integer, size integer, is_end boolean, words text[], embeddings halfvec[]
) returns void
language plpgsql set search_path from current as $$
declare
    stemmer constant regdictionary := _stemmer();
begin
    if not _lock_space(job_id, token, $3) then
        return;
    end if;
    update _space_progress p set vocabulary_size = size
    where p.space_id = $3 and p.vocabulary_size = size - cardinality(words);
    if not found then
        return;
    end if;
    insert into _word_vectors (word, term, entity_id, space_id, embedding)
    select memseek.word_hash(given.word), term, 0, $3, given.embedding
    from unnest(words, embeddings) as given (word, embedding), memseek.term(given.word, stemmer) as term
    where term is not null and l2_norm(given.embedding) > 0
    on conflict do nothing;
    if is_end then
        update _spaces s
        set word_mean = (select avg(embedding::vector) from _word_vectors w where w.entity_id = 0 and w.space_id = $3)
        where s.space_id = $3;
    end if;
end $$;

-- After a change of stems. Erasure finds a word's vector by its term, and would leave those whose term no record has.
create or replace function _drop_stray_word_vectors(owner_id integer) returns void
language plpgsql as $$
begin
    delete from _word_vectors where entity_id = owner_id and term = any (array(
        select term from _word_vectors where entity_id = owner_id
        except select unnest(terms) & ~255::bigint from _indexed where entity_id = owner_id));
end $$;

-- The caller holds the entity against writers, erasure and the worker.
create or replace function _stem_entity_again(e _entities) returns void
language plpgsql as $$
begin
    perform _index_entity_again(e);
    delete from _word_vectors where entity_id = e.entity_id;
    if (select makes_vectors from _embedding_model) then
        perform _queue_words(array(select distinct seq from _vectors where entity_id = e.entity_id));
    end if;
end $$;
