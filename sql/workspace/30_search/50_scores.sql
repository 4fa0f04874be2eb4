-- Scoring the records that words and vectors offered. docs/reference/search.md gives the reason for each signal.

-- Some records, each with its BM25 and the cosine of its nearest chunk.
create or replace function _measured(
    seqs bigint[], words _query_word[], damping double precision, space integer, query halfvec
) returns table (
    seq bigint, occurred_at timestamptz, wall_time timestamptz, thread bigint, turn double precision, length integer, asks boolean,
    author bigint[], text_match double precision, similarity double precision
)
language sql stable as $$
    select i.seq, i.occurred_at, memseek.wall_time(i.occurred_at, i.utc_offset),
        i.thread, i.turn, i.length, i.asks, i.author, bm25.score, -chunk.distance
    from _indexed i, _bm25(i.terms, i.length, words, damping) as bm25, lateral (
        select min(v.embedding <#> query) as distance from _vectors v where v.seq = i.seq and v.space_id = space
    ) as chunk
    where i.seq = any (seqs)
$$;

-- A record's own match, from 0 to 1, against the best of each kind. Squaring the cosine keeps the many loosely
-- related records down, and one that has no vector yet is judged by its words alone. Cosines count from that of chance.
create or replace function _own_match(
    text_match double precision, best_text_match double precision, similarity double precision, best_similarity double precision
) returns double precision
language sql immutable as $$
    select least(1, case
        when $3 is null then coalesce($1 / $2, 0)
        else 0.5 * coalesce($1 / $2, 0) + 0.5 * (greatest($3, 0) / $4) ^ 2 end)
$$;

-- Days or longer periods that the query names, within the years that the entities' records span, as wall times.
create or replace function _query_periods(query text, scope _scope) returns tstzrange[]
language plpgsql stable as $$
declare
    moment constant timestamptz := coalesce(scope.as_of, now());
begin
    if query !~* '[0-9]|\m(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|yesterday|last)' then
        return '{}';
    end if;
    return (
        select memseek.named_periods(
            query, date_part('year', min(span.first) - interval '2 days')::integer, date_part('year', max(span.last) + interval '2 days')::integer,
            (memseek.wall_time(moment, case when query ~* 'yesterday|last' then _present_offset(scope.entities, moment) end) at time zone 'UTC')::date)
        from unnest(scope.entity_ids) as e (entity_id), lateral (
            select min(occurred_at) as first, max(occurred_at) as last from _indexed i
            where i.entity_id = e.entity_id and isfinite(occurred_at)
        ) as span);
end $$;

-- What `boost` adds to a record's score: the amount for its key, or else that for its entity.
create or replace function _bonus_of(key text, entity text, boost jsonb) returns double precision
language sql immutable as $$
    select coalesce((boost ->> key)::float8, (boost ->> entity)::float8, 0)
$$;

-- The same by seq. Not inlined, so that a search with no boost does not pay for its plan.
create or replace function _nearness(record_seq bigint, boost jsonb) returns double precision
language plpgsql stable as $$
begin
    return (select _bonus_of(key, entity, boost) from _records where seq = record_seq);
end $$;

-- The newest k. A `phrase` of stop words or signs alone ("The Who", "->") is looked for as it is written.
create or replace function _top_by_time(scope _scope, phrase text, k integer, firsts jsonb, min_relevance double precision)
returns table (
    seq bigint, score double precision, similarity double precision, text_match double precision,
    signals jsonb, spots jsonb
)
language plpgsql stable as $$
declare
    relevance constant integer := (not memseek.asks_nothing(phrase))::integer;
begin
    return query
    select key::bigint, 1 + (value -> 'strength')::float8, null::float8, null::float8, (value - 'strength') || '{"relevance": 1}', null::jsonb
    from (select * from jsonb_each(firsts) order by value -> 'strength' desc) as named
    union all
    select n.seq, 1 / (1 + greatest(date_part('epoch', coalesce(scope.as_of, now()) - n.occurred_at), 0) / 86400),
        null, null, jsonb_strip_nulls(jsonb_build_object('relevance', relevance)), null
    from _newest(scope, k, null, '(?<!\w)' || regexp_replace(left(btrim(phrase), 200), '([!-/:-@[-`{-~])', '\\\1', 'g') || '(?!\w)') as n
    where (relevance < min_relevance or firsts ? n.seq::text) is not true
    limit k;
end $$;

-- The best k of `seeds` by cosine alone.
create or replace function _top_by_cosine(
    seeds bigint[], space integer, embedding halfvec, boost jsonb, k integer, spots_beyond integer,
    fit double precision, min_relevance double precision
) returns table (
    seq bigint, score double precision, similarity double precision, text_match double precision,
    signals jsonb, spots jsonb
)
language sql stable as $$
    select m.seq, m.similarity + m.nearness, m.similarity, null::float8,
        jsonb_build_object('relevance', m.relevance::real, 'similarity', m.similarity::real, 'anchor', m.nearness::real),
        case when spots_beyond is not null then _spots(m.seq, space, embedding, '{}', spots_beyond) end
    from (
        select *, case when boost is null then 0 else _nearness(seq, boost) end as nearness,
            fit * (greatest(similarity, 0) / greatest(max(similarity) over (), 0.01)) ^ 2 as relevance
        from _measured(seeds, '{}', 0, space, embedding) where similarity is not null
    ) as m
    where m.relevance >= min_relevance
    order by 2 desc, m.occurred_at desc, 1 desc limit k
$$;

-- The best k of `seeds`, of the turns around them, and of the records of a date that the query names.
-- `words` are the query's, `held` those of them that some record has, and `firsts` the pages that it asks for outright.
create or replace function _top_by_all_signals(
    seeds bigint[], scope _scope, query text, words _query_word[], held _query_word[], damping double precision,
    space _spaces, embedding halfvec, boost jsonb, k integer, explained boolean, spots_beyond integer,
    firsts jsonb, fit double precision, min_relevance double precision
) returns table (
    seq bigint, score double precision, similarity double precision, text_match double precision,
    signals jsonb, spots jsonb
)
language plpgsql stable as $$
#variable_conflict use_column
declare
    periods constant tstzrange[] := _query_periods(query, scope);
    speaks_of_self constant boolean := _speaks_of_self(query);
    space_number constant integer := space.space_id;
    chance constant double precision := coalesce(inner_product(embedding::vector, space.word_mean), 0);
    least_best constant double precision := 0.3 * _spread(space.word_mean);
    named tstzmultirange;
    named_days tstzmultirange;
    soon_after tstzmultirange;
    dated bigint[];
    names bigint[] := '{}';
    word _query_word;
    hit record;
    first jsonb;
    best_match double precision;
    relevance double precision;
begin
    if periods <> '{}' then
        -- People tell of a day in the days after it.
        select range_agg(period), range_agg(period) filter (where upper(period) - lower(period) < '8 days'),
            range_agg(tstzrange(upper(period), upper(period) + interval '168 hours'))
        into named, named_days, soon_after from unnest(periods) as period;
        dated := _best_in_periods(scope, named, held, damping, k) || array(
            select n.seq
            from unnest(case when seeds is null then named else named_days end) as period,
                _newest(scope, greatest(k, 30), period, null) as n
            limit greatest(k, 30));
        seeds := seeds || dated;
        -- A day or a month that has records says what is wanted. A year is in any question of history.
        if dated <> '{}' and upper(periods[1]) - lower(periods[1]) < '32 days' then
            fit := greatest(fit, 0.5);
        end if;
    end if;
    if firsts is not null then
        seeds := seeds || array(select jsonb_object_keys(firsts)::bigint);
    elsif fit < min_relevance then
        return;
    end if;
    foreach word in array words loop
        names := names || word.term;
    end loop;

    for hit in
    with offered as materialized (
        select * from _measured(seeds, held, damping, space_number, embedding)
    ), best as materialized (
        select max(text_match) as text_match, greatest(max(similarity) - chance, least_best) as similarity from offered
    ), lenders as (
        select o.seq, o.thread, o.turn, o.asks, own
        from offered o, best, lateral (select _own_match(o.text_match, best.text_match, o.similarity - chance, best.similarity) as own) as match
        where o.thread is not null
        order by own * case when (named + soon_after) @> o.wall_time then 2 else 1 end desc, o.seq desc limit 16
    ), lent as materialized (
        -- A matching turn lends to its answer if it asks, to its author's next turn, and to the turn it answers.
        select neighbour.seq, sum(l.own * neighbour.share) as context
        from lenders l, lateral (
            select unnest(array(
                select i.seq from _indexed i where i.thread = l.thread and (i.turn, i.seq) > (l.turn, l.seq)
                order by i.turn, i.seq limit 2)) as seq, unnest(array[l.asks::integer, 0.5::float8]) as share
            union all
            (select i.seq, 0.7::float8 from _indexed i where i.thread = l.thread and (i.turn, i.seq) < (l.turn, l.seq)
                order by i.turn desc, i.seq desc limit 1)
        ) as neighbour
        where neighbour.seq is not null and neighbour.share > 0
        group by 1
    ), pool as (
        select m.*, _own_match(m.text_match, best.text_match, m.similarity - chance, best.similarity) as own,
            -- The shorter a turn, the more of its meaning lies around it. A named day says what to find by itself.
            least(1, greatest(lent.context * 15 / (15 + m.length), case when named_days @> m.wall_time then 0.45 else 0 end)) as context,
            case when m.author && names then 2 when speaks_of_self and 1 = any (m.author) then 1 when m.author is not null then 0 end as authorship,
            case when named @> m.wall_time then 1 when soon_after @> m.wall_time then 0.85 else 0.5 end::float8 as timeliness
        from (
            select * from offered
            union all
            select m.* from (
                select (_first_in_scope(scope, count(*)::integer, array_agg(seq))).seqs from lent where seq <> all (seeds)
            ) as neighbours, _measured(neighbours.seqs, held, damping, space_number, embedding) as m
        ) as m
        left join lent using (seq), best
        where m.text_match is not null or m.similarity is not null or named @> m.wall_time or firsts ? m.seq::text
    ), weighed as (
        select *,
            case when thread is null then own else max(own) over (partition by thread) end as thread_match,
            case when authorship < max(authorship) over () then 0.6::float8 else 1 end as author_factor,
            -- "Wow, great!" is near every subject, and tells nothing of any.
            case when thread is null then 1 else 1 - 1.2::float8 / (4 + length) end as substance,
            timeliness / max(timeliness) over () as date_factor,
            case when boost is null then 0 else _nearness(seq, boost) end as nearness
        from pool
    )
    select seq, length, similarity, text_match, own, context, thread_match, author_factor, date_factor, substance, nearness,
        (own + (1 - own) * context + 0.4 * thread_match) / 1.4 * author_factor * date_factor * substance + nearness as matched
    from weighed order by firsts -> seq::text -> 'strength' desc nulls last, matched desc, occurred_at desc, seq desc limit k
    loop
        first := firsts -> hit.seq::text;
        best_match := greatest(best_match, hit.matched, 0.01);
        relevance := case when first is null then fit * hit.matched / best_match else 1 end;
        exit when relevance < min_relevance;
        seq := hit.seq;
        score := hit.matched;
        similarity := hit.similarity;
        text_match := hit.text_match;
        signals := jsonb_build_object('relevance', relevance::real);
        if explained then
            signals := signals || jsonb_build_object(
                'text_match', hit.text_match::real, 'similarity', hit.similarity::real, 'own', hit.own::real, 'context', hit.context::real,
                'thread', hit.thread_match::real, 'author', hit.author_factor::real, 'date', hit.date_factor::real,
                'substance', hit.substance::real, 'anchor', hit.nearness::real);
        end if;
        spots := null;
        -- So few words make no long text, which spares a look at it.
        if hit.length > spots_beyond / 25 then
            spots := _spots(hit.seq, space_number, embedding, held, spots_beyond);
        end if;
        if first is not null then
            score := 1 + (first -> 'strength')::float8 + hit.matched / 1000;
            signals := signals || jsonb_build_object('reason', first -> 'reason');
            if first ? 'spot' then
                spots := jsonb_build_array(first -> 'spot') || coalesce(spots, '[]');
            end if;
        end if;
        return next;
    end loop;
end $$;
