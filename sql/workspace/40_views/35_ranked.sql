-- The ranked reads that search views and specs are made of.

-- Candidates scored again by a rank expression.
create or replace function _rescored(hits _hits, expression jsonb, bonus jsonb) returns _hits
language plpgsql stable as $$
declare
    operands jsonb;
begin
    -- BM25 has no upper bound. As a share of the pool's best it can be weighed against a cosine.
    select jsonb_build_object('relevance', hits.scores, 'similarity', array_agg(similarity), 'text_match', array_agg(share))
    into operands
    from (
        select made -> 'similarity' as similarity,
            (made ->> 'text_match')::float8 / nullif(max((made ->> 'text_match')::float8) over (), 0) as share
        from unnest(hits.signals) as made
    ) as measured;
    select array_agg(best.seq), array_agg(best.value), array_agg(best.made)
    into hits.seqs, hits.scores, hits.signals
    from (
        select pool.seq, pool.value + _bonus_of(r.key, r.entity, bonus) as value, pool.made
        from unnest(hits.seqs, _rank_values(expression, hits.seqs, operands), hits.signals)
            as pool (seq, value, made), _record_at(pool.seq) as r
        order by 2 desc, r.occurred_at desc, r.seq desc
    ) as best;
    return hits;
end $$;

-- The best k in scope: by `rank`, else by the catalog's expression for the mode, else by the built-in ranking.
-- `bonus` is that of _near, and `order_by` rearranges the k.
create or replace function _ranked(
    scope _scope, mode text, k bigint, query text default null, embedding halfvec default null, rank jsonb default null,
    candidates integer default null, bonus jsonb default null, order_by jsonb default null, explained boolean default false,
    min_relevance double precision default null
) returns _hits language plpgsql stable as $$
declare
    expression constant jsonb := coalesce(rank, (
        select d.spec -> 'variants' -> mode from _definitions d where d.kind = 'conf' and d.name = 'rank'));
    unsearchable integer := 0;
    wanted constant integer := greatest(
        case mode when 'recent' then k + 1 else k end,
        case when expression is not null then coalesce(candidates, greatest(10 * k, 100)) end);
    hits _hits;
begin
    if scope.collections is not null then
        select count(*) into unsearchable from _definitions d
        where d.kind = 'collection' and d.name = any (scope.collections) and d.active and d.spec -> 'searchable' = 'false';
    end if;
    if mode <> 'recent' and query is null and embedding is null then
        perform memseek.fail(422, 'search_spec', format('a %s search needs `q`', mode));
    elsif mode <> 'recent' and unsearchable = cardinality(scope.collections) then
        perform memseek.fail(422, 'search_spec', format(
            '%s has `searchable: false`: read it with mode structured or recent', scope.collections[1]));
    elsif mode = 'recent' and unsearchable > 0 then
        hits := _structured(scope, wanted, '[{"field": "occurred_at", "direction": "desc"}]');
    else
        select array_agg(hit.seq), array_agg(hit.score), array_agg(hit.signals),
            jsonb_object_agg(hit.seq, hit.spots) filter (where hit.spots is not null)
        into hits.seqs, hits.scores, hits.signals, hits.spots
        from _rank(scope, query, wanted, mode, embedding, boost => case when expression is null then bonus end,
            explained => explained or expression is not null, spots_beyond => 500, min_relevance => min_relevance) as hit;
    end if;
    if expression is not null then
        hits := _rescored(hits, expression, bonus);
    end if;
    hits.truncated := mode = 'recent' and cardinality(hits.seqs) > k;
    hits.seqs := hits.seqs[:k];
    hits.scores := hits.scores[:k];
    hits.signals := hits.signals[:k];
    return case when order_by <> '[]' then _rearranged(hits, order_by, scope.collections) else hits end;
end $$;

-- Reciprocal rank fusion. The hits are in no order until _best.
create or replace function _fused(sources _hits[], names text[], weights float8[], rank_constant float8) returns _hits
language plpgsql stable as $$
declare
    hits _hits;
begin
    hits.spots := (select jsonb_object_agg(key, value) from unnest(sources) as source, jsonb_each(source.spots));
    select array_agg(seq), array_agg(score), array_agg(made), array_agg(ranks), bool_or(truncated)
    into hits.seqs, hits.scores, hits.signals, hits.source_ranks, hits.truncated
    from (
        select hit.seq, sum(weights[source.ordinality] / (rank_constant + hit.place)) as score,
            (array_agg(hit.made order by hit.made -> 'relevance' desc nulls last, hit.place))[1] as made,
            bool_or(source.truncated) as truncated,
            jsonb_object_agg(names[source.ordinality], hit.place) as ranks
        from unnest(sources) with ordinality as source,
            unnest(source.seqs, source.signals) with ordinality as hit (seq, made, place)
        group by hit.seq
    ) as summed;
    return hits;
end $$;

-- The best k once each score is multiplied by the rank expression `boost` and has its `bonus`. A list's hits score by
-- their places. With no query there is no "best", so what is left out is reported.
create or replace function _best(hits _hits, k bigint, query text, boost jsonb default null, bonus jsonb default null) returns _hits
language plpgsql stable as $$
declare
    factors constant float8[] := case when boost is not null then _rank_values(boost, hits.seqs, '{}') end;
begin
    hits.truncated := hits.truncated or cardinality(hits.seqs) > k and query is null;
    select array_agg(seq), array_agg(score), array_agg(made), array_agg(ranks) into hits.seqs, hits.scores, hits.signals, hits.source_ranks
    from (
        select hit.seq, hit.made, hit.ranks,
            coalesce(hit.score, 1 / (60 + hit.place)::float8) * greatest(coalesce(factors[hit.place], 1), 0)
                + _bonus_of(r.key, r.entity, bonus) as score
        from unnest(hits.seqs, hits.scores, hits.signals, hits.source_ranks)
            with ordinality as hit (seq, score, made, ranks, place), _record_at(hit.seq) as r
        order by score desc, r.occurred_at desc, r.seq desc limit k
    ) as best;
    return hits;
end $$;
