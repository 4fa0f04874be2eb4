-- Ranking. Words and vectors each offer their best few records, which are then scored in full.

-- A caller's vector for the query, if it can be compared with those of `space`.
create or replace function _comparable(embedding halfvec, space _spaces) returns halfvec
language plpgsql stable as $$
begin
    -- While another model's space is being filled, a caller's vector is that model's.
    if exists (select from _spaces where not active) then
        return null;
    elsif vector_dims(embedding) <> space.dimensions then
        perform memseek.fail(422, 'embedding_dimensions', format(
            'the query''s embedding has %s dimensions, and this workspace''s vectors have %s', vector_dims(embedding), space.dimensions));
    end if;
    return case when l2_norm(embedding) > 0 then l2_normalize(embedding) end;
end $$;

-- The one ranking function: the best k records in `scope`, which names its entities. `boost` maps keys or entities
-- to an amount added to their records' scores. `exhaustive` turns off the vector index and the pruning of common
-- words. Unless `explained`, `signals` may hold only the `relevance`. Texts longer than `spots_beyond` get their `spots`.
create or replace function _rank(
    scope _scope, query text, k integer, mode text default 'hybrid', embedding halfvec default null,
    boost jsonb default null, exhaustive boolean default false, explained boolean default false,
    spots_beyond integer default null, min_relevance double precision default null
) returns table (
    seq bigint, score double precision, similarity double precision, text_match double precision,
    signals jsonb, spots jsonb
)
language plpgsql stable
-- Planning would take longer than running, and a plan made while the tables were empty must still be right.
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
set max_parallel_workers_per_gather = 0 as $$
#variable_conflict use_column
declare
    usual_stemmer constant regdictionary := _stemmer();
    stemmers regdictionary[];
    -- Byte for byte, because a jsonpath has no equality.
    narrowed constant boolean := record_image_ne(scope, _scope_of(scope.entities, with_withheld => scope.with_withheld));
    space _spaces;
    record_count bigint;
    length_sum double precision;
    damping double precision;
    unposted bigint[];
    words _query_word[] := '{}';
    held _query_word[] := '{}';
    word _query_word;
    by_words record;
    likely bigint[];
    seeds bigint[];
    subject halfvec;
    made record;
    has_pages boolean;
    firsts jsonb;
    fit double precision;
begin
    select * into space from _spaces where active;
    if embedding is not null then
        embedding := _comparable(embedding, space);
    end if;
    if length(query) > 100000 then
        perform memseek.fail(422, 'search_spec', 'the query is longer than 100,000 characters');
    end if;
    min_relevance := coalesce(min_relevance, 0);

    with searched as (
        select e.entity_id, e.language, p.records, p.total_length
        from _entities e, lateral (select * from _posted p where p.entity_id = e.entity_id offset 0) as p
        where e.entity = any (scope.entities)
    ), waiting as (
        select u.* from searched s, lateral (select * from _unposted u where u.entity_id = s.entity_id offset 0) as u
    )
    select array_agg(entity_id), array(select unnest(seqs) from waiting), sum(records),
        sum(total_length) + (select coalesce(sum(total_length), 0) from waiting),
        not narrowed and not bool_or(
            exists (select from _records r where r.entity_id = searched.entity_id and not r.is_current offset 0)
            or not scope.with_withheld and exists (select from _records r where r.entity_id = searched.entity_id and r.withheld offset 0)),
        array_agg(distinct coalesce(_stemmer_named(language), usual_stemmer)), exists (select page_seq from _page_names)
    into scope.entity_ids, unposted, record_count, length_sum, scope.whole, stemmers, has_pages from searched;
    record_count := record_count + cardinality(unposted);
    if coalesce(record_count, 0) = 0 then
        return;
    end if;
    damping := _damping(length_sum / record_count);
    if record_count > 500 and not exhaustive and not scope.whole then
        scope.minority := coalesce(
            case when narrowed and record_count > 1500 then _minority(scope, least(record_count / 3, 3000)) end,
            _survivors(scope, least(record_count / 3, 1000)));
    end if;

    embedding := case when mode in ('hybrid', 'vector') then embedding end;
    if mode <> 'recent' and (mode <> 'vector' or embedding is null) then
        words := _query_words(memseek.words(query), scope.entity_ids, unposted, record_count, stemmers, space.space_id);
        if scope.weights is not null then
            words := array(
                select (w.word, w.term, w.records, coalesce((scope.weights -> w.term::text)::float8, w.weight), w.recent_hits)::_query_word
                from unnest(words) as w);
        end if;
    end if;
    if has_pages and mode in ('hybrid', 'text') and length(query) <= 500 then
        firsts := _firsts(scope, query);
    end if;
    if mode = 'recent' or words = '{}' and embedding is null and query ~ '\S' then
        return query select * from _top_by_time(scope, case when mode <> 'recent' then query end, k, firsts, min_relevance);
        return;
    end if;
    foreach word in array words loop
        exit when word.records = 0;
        held := held || word;
    end loop;

    -- Its conversation and its author can lift a record from well below the k best matches.
    by_words := _best_by_words(scope, held, damping, greatest(k + 10, 40), exhaustive);
    if embedding is not null then
        -- A model's vector of the whole query lies nearer to any text than a sum of words does.
        subject := _calibrated(embedding::vector, space, 0.7);
    elsif mode <> 'text' then
        likely := by_words.leaders;
        made := _query_vector(words, scope.entity_ids, space, by_words.seqs, by_words.scores, usual_stemmer);
        embedding := made.drawn;
        subject := made.subject;
    end if;
    if embedding is not null then
        -- With no words to make up for what an index misses, vectors must offer more.
        seeds := _best_by_vector(scope, space, embedding, k + case mode when 'vector' then 70 else 10 end, exhaustive, likely);
    end if;
    fit := _fit(query, words, scope.entities, by_words.seqs[:5] || seeds[:5], damping, space.space_id, subject, length_sum);
    if boost is not null then
        seeds := seeds || array(
            select r.seq
            from jsonb_object_keys(boost) as near (key), (select distinct name from _definitions where kind = 'collection') as c,
                lateral (
                    select r.seq from _records r
                    where r.entity = any (scope.entities) and r.collection = c.name and r.key = near.key and _in_scope(r, scope)
                        and r.is_current
                    union all
                    select r.seq from _records r
                    where r.entity = any (scope.entities) and r.collection = c.name and r.key = near.key and _in_scope(r, scope)
                        and not _is_present(scope)
                    offset 0
                ) as r);
    end if;

    if mode = 'vector' and embedding is not null then
        return query select * from _top_by_cosine(seeds, space.space_id, embedding, boost, k, spots_beyond, fit, min_relevance);
    else
        return query select * from _top_by_all_signals(
            seeds || by_words.seqs, scope, query, words, held, damping, space, embedding, boost, k, explained, spots_beyond,
            firsts, fit, min_relevance);
    end if;
end $$;
