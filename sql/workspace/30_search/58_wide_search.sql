-- Searching every entity under a prefix. _rank's time grows with the entities that it is given, so where those are many,
-- the indexes over all of them choose the few that hold the best matches.

create or replace function _all_under(scope _scope, prefix text) returns _scope
language plpgsql stable as $$
begin
    scope.entities := _entities_under(prefix);
    return scope;
end $$;

create or replace function _stemmers_in_use() returns regdictionary[]
language plpgsql stable as $$
begin
    return _stemmer() || array(
        with recursive spoken (language) as (
            select min(language) from _entities
            union all
            select (select min(e.language) from _entities e where e.language > spoken.language) from spoken where language is not null
        )
        select _stemmer_named(language) from spoken where language is not null);
end $$;

-- The test that a candidate has to pass before any cut.
create or replace function _within(r _records, scope _scope, prefix text, readable text[]) returns boolean
language sql stable as $$
    select starts_with(r.entity, prefix) and memseek.among(r.entity, readable) and _in_scope(r, scope)
$$;

-- Some of the records that hold all of `terms`: the first, in the order of the table.
create or replace function _wide_holders(scope _scope, prefix text, readable text[], terms bigint[], most integer) returns bigint[]
language plpgsql stable set enable_bitmapscan = on as $$
begin
    return array(
        select seq from (select i.seq from _indexed i where _bare_terms(i.terms) @> $4 offset 0) as holder
        where (select _within(r, scope, prefix, readable) from _records r where r.seq = holder.seq) limit most);
end $$;

-- The query's words, rarest first, and the records that match them best. Every holder of a rare word is scored. Of a
-- common word only a sample is, from which its weight is guessed, and then the records that hold several common words.
create or replace function _wide_by_words(
    scope _scope, prefix text, readable text[], query text, wanted integer,
    out words _query_word[], out seqs bigint[], out scores double precision[]
)
language plpgsql stable as $$
declare
    stemmers constant regdictionary[] := _stemmers_in_use();
    first_seq constant bigint := (select min(seq) from _indexed);
    records constant bigint := (select max(seq) - first_seq + 1 from _indexed);
    sample integer;
    common bigint[];
    held _query_word[];
    pool bigint[];
    damping double precision;
begin
    words := array(
        select (min(word), term, 0, 0, null)::_query_word
        from (select word, memseek.term(word, stemmer) as term from unnest(memseek.words(query)) as word, unnest(stemmers) as stemmer) as stemmed
        where term is not null group by term order by max(length(word)) desc, term limit 64);
    sample := greatest(wanted, least(400, 4000 / greatest(cardinality(words), 1)));
    with sampled as materialized (
        select w.word, w.term, _wide_holders(scope, prefix, readable, array[w.term], sample) as holders from unnest(words) as w
    ), counted as (
        select word, term, holders, case when cardinality(holders) < sample then cardinality(holders)
            else least(records, sample * records / (select max(seq) - first_seq + 1 from unnest(holders) as seq)) end as holding
        from sampled
    )
    select array_agg((word, term, holding, _rarity(records, holding), null)::_query_word
            order by holding, term),
        array_agg(term order by holding, term) filter (where cardinality(holders) = sample), array(select unnest(holders) from sampled)
    into words, common, pool from counted;

    for one in 1 .. least(coalesce(cardinality(common), 0), 4) - 1 loop
        for other in one + 1 .. least(cardinality(common), 4) loop
            pool := pool || _wide_holders(scope, prefix, readable, array[common[one], common[other]], sample / 2);
        end loop;
        if one > 1 then
            pool := pool || _wide_holders(scope, prefix, readable, common[:one + 1], sample / 2);
        end if;
    end loop;

    held := array(select w from unnest(words) as w where w.records > 0);
    damping := (select _damping(avg(i.length)) from (select length from _indexed order by seq desc limit 200) as i);
    select array_agg(seq), array_agg(score) into seqs, scores from (
        select i.seq, bm25.score from _indexed i, _bm25(i.terms, i.length, held, damping) as bm25
        where i.seq = any (pool) order by 2 desc, 1 desc limit wanted
    ) as best;
end $$;

-- Records that hold a word one edit from a long word that none holds. _rank decides whether that was a typo.
create or replace function _wide_by_respelling(scope _scope, prefix text, readable text[], words _query_word[]) returns bigint[]
language plpgsql stable set enable_bitmapscan = on as $$
declare
    spelt constant bigint[] := array(
        select distinct memseek.term(spelling, stemmer)
        from (
            select word from unnest(words) group by word
            having max(records) = 0 and _may_be_typo(word) limit 3
        ) as unknown, _respellings(word) as spelling, unnest(_stemmers_in_use()) as stemmer);
begin
    return array(
        select seq from (select i.seq from _indexed i where spelt <> '{}' and _bare_terms(i.terms) && array_remove(spelt, null) offset 0) as holder
        where (select _within(r, scope, prefix, readable) from _records r where r.seq = holder.seq) limit 30);
end $$;

-- The nearest records, or null if the index does not reach `wanted` that are in scope.
create or replace function _wide_by_vector(scope _scope, prefix text, readable text[], space _spaces, query halfvec, wanted integer)
returns bigint[]
language plpgsql stable as $$
declare
    form constant record := _vector_index_form(space.dimensions);
    callers_breadth constant text := current_setting('hnsw.ef_search');
    callers_scan constant text := current_setting('hnsw.iterative_scan');
    reach constant integer := 8 * wanted;
    seqs bigint[];
begin
    perform set_config('hnsw.ef_search', least(reach, 1000)::text, true), set_config('hnsw.iterative_scan', 'relaxed_order', true);
    execute format(
        'select array(select seq from (
            select v.seq, v.embedding <#> $1 as distance
            from (select seq, embedding from _vectors where space_id = %s and seq > 0 order by %s %s %s offset 0) as v
            where (select _within(r, $2, $3, $4) from _records r where r.seq = v.seq) limit %s
        ) as near group by seq order by min(distance), seq desc limit %s)',
        space.space_id, format(form.key, 'embedding'), form.operator, format(form.key, '$1'), reach, wanted)
    into seqs using query, scope, prefix, readable;
    perform set_config('hnsw.ef_search', callers_breadth, true), set_config('hnsw.iterative_scan', callers_scan, true);
    return case when cardinality(seqs) = wanted then seqs end;
end $$;

create or replace function _owners_of(seqs bigint[]) returns setof _entities
language sql stable as $$
    select * from _entities where entity_id = any (array(select i.entity_id from _indexed i where i.seq = any (seqs)))
$$;

-- `scope`, which names no entities, with those to rank for the best k records under `prefix`. Where the indexes cannot
-- promise k records, that is all of them.
create or replace function _likely_under(scope _scope, prefix text, query text, k integer, mode text, embedding halfvec)
returns _scope
language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
set max_parallel_workers_per_gather = 0 as $$
declare
    -- Ranking takes time for each entity that is under the prefix, and the indexes for each that is not.
    few constant integer := greatest(100, 5 * sqrt((select max(entity_id) from _entities)));
    some_entities constant text[] := _entities_under(prefix, few + 1);
    readable constant text[] := (select patterns from _seen);
    wanted constant integer := k + 20;
    space _spaces;
    by_words record;
    seqs bigint[];
    nearest bigint[];
    weights jsonb;
begin
    if cardinality(some_entities) <= few or length(query) > 100000 then
        scope.entities := some_entities;
        return scope;
    elsif mode not in ('hybrid', 'vector', 'text') or not _is_built('_wide_terms') then
        return _all_under(scope, prefix);
    end if;
    select * into space from _spaces where active;
    embedding := case when mode <> 'text' and embedding is not null then _comparable(embedding, space) end;
    if mode <> 'vector' or embedding is null then
        by_words := _wide_by_words(scope, prefix, readable, query, wanted);
        if by_words.words is null and embedding is null then
            return _all_under(scope, prefix);
        end if;
        weights := (select jsonb_object_agg(term, weight) from unnest(by_words.words));
        seqs := by_words.seqs || _wide_by_respelling(scope, prefix, readable, by_words.words);
        if mode <> 'text' and embedding is null then
            embedding := (_query_vector(
                by_words.words, array(select entity_id from _owners_of(seqs)), space, by_words.seqs, by_words.scores, _stemmer())).drawn;
        end if;
    end if;
    if embedding is not null then
        if _is_built(_wide_vector_index(space.space_id)) then
            nearest := _wide_by_vector(scope, prefix, readable, space, embedding, wanted);
        end if;
        if nearest is null then
            return _all_under(scope, prefix);
        end if;
    end if;
    scope.entities := array(select entity from _owners_of(seqs || nearest));
    scope.weights := weights;
    return scope;
end $$;
