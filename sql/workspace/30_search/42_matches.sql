-- The records that hold a query's words, by BM25.

-- One record's BM25, from its own terms.
create or replace function _bm25(terms bigint[], length integer, words _query_word[], damping double precision)
returns table (score double precision)
language sql immutable as $$
    select sum(_hit_score(_hit(0, _find_term($1, w.term), $2), w.weight, $4))
    from unnest($3) as w where _find_term($1, w.term) & ~255::bigint = w.term
$$;

create or replace function _weighted_hits(entity_ids integer[], words _query_word[]) returns table (weight double precision, hit bigint)
language sql stable as $$
    select w.weight, unnest(block.hits)
    from unnest(words) as w, lateral (
        select p.hits from _postings p where p.entity_id = any (entity_ids) and p.term = w.term
        union all select w.recent_hits offset 0
    ) as block
$$;

-- Every record that holds one of the words, with its BM25 over them, best first.
create or replace function _sum_postings(entity_ids integer[], words _query_word[], damping double precision)
returns table (seq bigint, score double precision)
language sql stable as $$
    select _hit_seq(hit), sum(_hit_score(hit, weight, damping))
    from _weighted_hits(entity_ids, words)
    group by 1 order by 2 desc, 1 desc
$$;

-- The same for the scope's minority: from its records' own terms, or from the hits if those are less to read.
create or replace function _sum_minority(scope _scope, words _query_word[], damping double precision)
returns table (seq bigint, score double precision)
language sql stable as $$
    with cost as (select cardinality(scope.minority) * 8 < avg(w.records) as few from unnest(words) as w)
    select i.seq, whole.score from _indexed i, _bm25(i.terms, i.length, words, damping) as whole
    where (select few from cost) and i.seq = any (scope.minority) and whole.score is not null
    union all
    select _hit_seq(hit), sum(_hit_score(hit, weight, damping))
    from _weighted_hits(scope.entity_ids, words)
    where not (select few from cost) and (_hit_seq(hit) in (select unnest(scope.minority))) is true
    group by 1 order by 2 desc, 1 desc
$$;

-- The words' hits, each with its score in place of its length, in millionths of `top_weight`.
create or replace function _scored_hits(entity_ids integer[], words _query_word[], damping double precision, top_weight double precision)
returns setof bigint
language sql stable as $$
    select (hit & -1048576) | (scale / (base + (hit & 1048575)))
    from (
        select w.scale, w.base, unnest(block.hits) as hit
        from (
            select *, (1e6 * weight / top_weight * round(1 / damping))::bigint as scale, round(1 / damping)::bigint as base
            from unnest(words) offset 0
        ) as w, lateral (
            select p.hits from _postings p where p.entity_id = any (entity_ids) and p.term = w.term
            union all select w.recent_hits offset 0
        ) as block
    ) as hits
    offset 0
$$;

-- The first records of _sum_postings, give or take rounding. Most records hold only one of the words, and sorting
-- bare numbers sets those aside in less time than making a group for each. One counts only if it scores as much
-- as the `wanted` best hits of a single word.
create or replace function _leading_records(entity_ids integer[], words _query_word[], damping double precision, wanted integer)
returns setof bigint
language sql stable as $$
    select _hit_seq(hit)
    from (
        select unnest(hits) as hit, unnest(hits[2:]) as next
        from (select array(select * from _scored_hits(entity_ids, words, damping, words[1].weight) order by 1) as hits offset 0) as sorted
    ) as neighbours
    where hit # next < 1048576 or hit & 1048575 >= (select coalesce((
        select hit & 1048575
        from (select array(select w from unnest(words) as w where w.records >= wanted limit 1) as one offset 0) as rarest,
            _scored_hits(entity_ids, one, damping, words[1].weight) as hit
        order by 1 desc offset wanted - 1 limit 1), 0))
    group by 1
    -- A record's last hit is its best, and is counted as the `next` of the one before.
    order by sum(case when hit # next < 1048576 then (hit & 1048575)::integer else 0 end)
        + max(case when hit # next < 1048576 then next else hit end & 1048575) desc, 1 desc
    limit wanted
$$;

-- Common words cost the most and say the least. These are the rarest, up to a budget of hits.
create or replace function _rare_words(words _query_word[], budget integer) returns _query_word[]
language plpgsql immutable as $$
declare
    hits bigint := 0;
begin
    for i in 1 .. cardinality(words) loop
        hits := hits + words[i].records;
        if hits > budget and i > 1 then
            return words[:i - 1];
        end if;
    end loop;
    return words;
end $$;

-- The records in scope with the highest BM25, best first. Where hits are many, only the rare words bring in
-- candidates, and the common ones are counted from those records' own terms, unless that leaves too few in scope.
-- `leaders` are those candidates, in scope or not.
create or replace function _best_by_words(
    scope _scope, words _query_word[], damping double precision, wanted integer, exhaustive boolean,
    out seqs bigint[], out scores double precision[], out leaders bigint[]
)
language plpgsql stable as $$
declare
    -- Scoring a candidate again costs as much as adding up dozens of hits.
    few constant integer := least(greatest(75 * wanted, 1500), 12000);
    rare _query_word[];
    candidates integer;
    best record;
begin
    if scope.minority is not null then
        select array_agg(seq), array_agg(score) into seqs, scores from _sum_minority(scope, words, damping);
    else
        if not exhaustive and (cardinality(_rare_words(words, few)) < cardinality(words) or words[1].records > few) then
            rare := _rare_words(words, 12000);
            candidates := wanted + case when cardinality(rare) < cardinality(words) then 120 else 10 end;
            leaders := array(select * from _leading_records(scope.entity_ids, rare, damping, wanted + 120));
            select array_agg(seq), array_agg(score) into seqs, scores from (
                select top.seq, full_match.score
                from unnest(leaders[:candidates]) as top (seq),
                    lateral (select i.terms, i.length from _indexed i where i.seq = top.seq offset 0) as i,
                    _bm25(i.terms, i.length, words, damping) as full_match
                order by 2 desc, 1 desc
            ) as ranked;
            best := _first_in_scope(scope, wanted, seqs, scores);
            if cardinality(best.seqs) = wanted then
                seqs := best.seqs;
                scores := best.scores;
                return;
            end if;
        end if;
        select array_agg(seq), array_agg(score) into seqs, scores from (
            select * from _sum_postings(scope.entity_ids, words, damping) limit case when scope.whole then wanted end
        ) as ranked;
    end if;
    best := _first_in_scope(scope, wanted, seqs, scores);
    seqs := best.seqs;
    scores := best.scores;
end $$;

-- The records in scope that occurred in `periods` and best match the rare words. Where those hold few records, a list
-- of them is quicker than looking each match up.
create or replace function _best_in_periods(
    scope _scope, periods tstzmultirange, words _query_word[], damping double precision, wanted integer
) returns bigint[]
language plpgsql stable as $$
declare
    most_listed constant integer := 3000;
    listed constant bigint[] := _seqs_during(scope.entity_ids, (
        select range_agg(tstzrange(lower(period) - memseek.widest_offset(), upper(period) + memseek.widest_offset()))
        from unnest(periods) as period), most_listed);
    rare constant _query_word[] := _rare_words(words, 2000);
begin
    if listed = '{}' then
        return null;
    end if;
    return array(
        select seq from (select seq from _sum_postings(scope.entity_ids, rare, damping) offset 0) as ranked
        where case when cardinality(listed) = most_listed or seq in (select unnest(listed)) then (
            select (select _in_scope(r, scope) from _records r where r.seq = i.seq) from _indexed i
            where i.seq = ranked.seq and periods @> memseek.wall_time(i.occurred_at, i.utc_offset)) end
        limit wanted);
end $$;
