-- The hits of one source of a search spec.

-- Best first. `truncated` says that a list (structured or recent) goes on past k.
create or replace function _source_hits(source jsonb, query text, embedding halfvec, bonus jsonb, explained boolean, with_withheld boolean)
returns table (seq bigint, score float8, passage text, signals jsonb, truncated boolean)
language plpgsql stable rows 20 as $$
declare
    scope constant _scope := _read_scope(coalesce(source -> 'scope', '{}'), source -> 'where', _scope_entities(source -> 'scope'), with_withheld);
    collections constant text[] := scope.collections;
    mode constant text := coalesce(source ->> 'mode', case when query is not null or embedding is not null then 'hybrid' else 'structured' end);
    k constant integer := coalesce((source -> 'k')::integer, 20);
    wanted integer := case when mode in ('structured', 'recent') then k + 1 else k end;
    expression jsonb := source -> 'rank';
    seqs bigint[];
    scores float8[];
    passages text[];
    explanations jsonb[];
    operands jsonb;
    unsearchable integer := 0;
begin
    if mode = 'structured' then
        if expression is not null then
            perform memseek.fail(422, 'search_spec', 'a structured search has `order_by`, not `rank`');
        end if;
        seqs := _structured_seqs(source, scope, wanted);
        return query select unnest(seqs[:k]), null::float8, null::text, null::jsonb, cardinality(seqs) > k;
        return;
    elsif query is null and embedding is null and mode <> 'recent' then
        perform memseek.fail(422, 'search_spec', format('a %s search needs `q`', mode));
    end if;
    if collections is not null then
        select count(*) into unsearchable from _definitions d
        where d.kind = 'collection' and d.name = any (collections) and d.active and d.spec -> 'searchable' = 'false';
    end if;
    if mode <> 'recent' and unsearchable = cardinality(collections) then
        perform memseek.fail(422, 'search_spec', format(
            '%s has `searchable: false`: read it with mode structured or recent', collections[1]));
    end if;
    expression := coalesce(expression, (
        select d.spec -> 'variants' -> mode from _definitions d where d.kind = 'conf' and d.name = 'rank'));
    if expression is not null then
        wanted := greatest(wanted, coalesce((source #> '{params,candidates}')::integer, greatest(10 * k, 100)));
    end if;
    if mode = 'recent' and unsearchable > 0 then
        seqs := _structured_seqs(
            source || '{"order_by": [{"field": "occurred_at", "direction": "desc"}]}', scope, wanted);
    else
        select array_agg(hit.seq), array_agg(hit.score), array_agg(hit.passage), array_agg(hit.signals)
        into seqs, scores, passages, explanations
        from _rank(
            scope, query, wanted, mode, embedding, boost => case when expression is null then bonus end,
            explained => explained or expression is not null) as hit;
    end if;
    truncated := mode = 'recent' and cardinality(seqs) > k;
    if expression is not null then
        -- BM25 has no upper bound. As a share of the pool's best it can be weighed against a cosine.
        select jsonb_build_object('relevance', scores, 'similarity', array_agg(similarity), 'text_match', array_agg(share))
        into operands
        from (
            select made -> 'similarity' as similarity,
                (made ->> 'text_match')::float8 / nullif(max((made ->> 'text_match')::float8) over (), 0) as share
            from unnest(explanations) as made
        ) as measured;
        select array_agg(best.seq), array_agg(best.value), array_agg(best.passage), array_agg(best.made)
        into seqs, scores, passages, explanations
        from (
            select pool.seq, pool.value + _bonus_of(r.key, r.entity, bonus) as value, pool.passage, pool.made
            from unnest(seqs, _rank_values(expression, seqs, operands), passages, explanations) as pool(seq, value, passage, made)
            cross join lateral (select * from _records r where r.seq = pool.seq offset 0) as r
            order by 2 desc, r.occurred_at desc, r.seq desc
        ) as best;
    end if;
    if source -> 'order_by' <> '[]' then
        return query execute format(
            'select hit.seq, score, passage, made, $5 from unnest($1, $2, $3, $4) with ordinality as hit(seq, score, passage, made)'
            ', lateral (select * from _records where seq = hit.seq offset 0) as r order by %s hit.ordinality', _sort_keys(source -> 'order_by', collections))
        using seqs[:k], scores[:k], passages[:k], explanations[:k], truncated;
    else
        return query select unnest(seqs[:k]), unnest(scores[:k]), unnest(passages[:k]), unnest(explanations[:k]), truncated;
    end if;
end $$;
