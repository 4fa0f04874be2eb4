-- The `embed_words` job: vectors of single words, from which search makes a query's vector.

-- The terms of the next few records that have no vector yet: a word for each, and a record that holds it.
create or replace function _words_to_embed() returns table (batches bigint[], seqs bigint[], words text[])
language plpgsql set search_path from current set enable_seqscan = off set jit = off as $$
declare
    -- A page of serial numbers must not cost a vector for each.
    most_words_of_a_record constant integer := 2000;
    stemmer constant regdictionary := _stemmer();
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
            select r.entity_id, used.word, memseek.term(used.word, stemmer) as term, min(r.seq) as seq
            from _records r
            cross join lateral (
                select word from (
                    select unnest(memseek.words(unnest(memseek.pieces(left(r.text, 1000000))), take_names_apart => false)) as word
                ) as written
                where length(word) between 2 and 30 and word !~ '[0-9]'
                group by word order by count(*) desc, length(word) limit most_words_of_a_record
            ) as used
            where r.seq = any (sources)
            group by r.entity_id, used.word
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

-- Stores words' vectors and marks `batches` as read. False if one of their records is being erased: another
-- record may hold the same word, so the batches must be read again.
create or replace function _store_word_vectors(
    job_id uuid, token uuid, space_id integer, batches bigint[], seqs bigint[], words text[], embeddings halfvec[]
) returns boolean
language plpgsql set search_path from current as $$
declare
    stemmer constant regdictionary := _stemmer();
begin
    if not _hold_space(job_id, token, $3) then
        return true;
    end if;
    if not _hold_records(seqs) @> seqs then
        return false;
    end if;
    insert into _word_vectors (word, term, entity_id, space_id, embedding)
    select memseek.word_hash(given.word), memseek.term(given.word, stemmer),
           (select r.entity_id from _records r where r.seq = given.seq), $3, given.embedding
    from unnest(seqs, words, embeddings) as given (seq, word, embedding)
    where l2_norm(given.embedding) > 0 and memseek.term(given.word, stemmer) is not null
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
    if not _hold_space(job_id, token, $3) then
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
