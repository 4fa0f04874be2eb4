-- The search spec: checking it and finding its hits.

-- Each source of a spec, with the spec's own scope beneath its own. A spec without `sources` is its one source.
create or replace function _spec_sources(spec jsonb) returns setof jsonb
language sql immutable rows 1 as $$
    select source || jsonb_build_object('scope', coalesce(spec -> 'scope', '{}') || coalesce(source -> 'scope', '{}'))
    from jsonb_array_elements(coalesce(spec -> 'sources', jsonb_build_array(spec))) as source
$$;

-- The collections that a spec reads; null for all.
create or replace function _spec_collections(spec jsonb) returns text[]
language plpgsql stable as $$
begin
    return (
        select case when bool_and(name is not null) then array_agg(distinct name) end
        from _spec_sources(spec) as source
        left join jsonb_array_elements_text(source #> '{scope,collections}') as name on true);
end $$;

-- The spec without its nulls, which stand for keys left out.
create or replace function _checked_spec(given jsonb) returns jsonb
language plpgsql stable as $$
declare
    spec constant jsonb := jsonb_strip_nulls(coalesce(given, '{}'));
    violation text := _search_spec_violation(spec);
    collections text[];
begin
    if violation is not null then
        perform memseek.fail(422, 'search_spec', violation);
    elsif given @? 'strict $.** ? (exists (@."where".**{1 to last} ? (@ == null)))' then
        violation := 'where: null is no operand; `exists` tests for a missing value';
    elsif spec #>> '{rerank,backend}' = 'llm_judge' then
        violation := 'rerank.backend: llm_judge is not supported, as a search calls no model';
    elsif spec ? 'sources' and (spec ?| '{mode,rank}' or spec -> 'where' <> '{}' or spec -> 'order_by' <> '[]') then
        violation := 'with `sources`, each source has its own mode, where, order_by and rank';
    elsif spec ? 'fuse' and not spec ? 'sources' then
        violation := '`fuse` needs `sources`';
    elsif spec ? 'sources' then
        violation := (
            select format('sources: two are named %s', source -> 'name')
            from jsonb_array_elements(spec -> 'sources') as source group by source -> 'name' having count(*) > 1 limit 1);
    end if;
    if violation is not null then
        perform memseek.fail(422, 'search_spec', violation);
    end if;
    collections := _listed(
        jsonb_path_query_array(spec, '$.scope.collections[*]') || jsonb_path_query_array(spec, '$.sources.scope.collections[*]'));
    if collections is not null then
        perform _require_collections(collections);
    end if;
    return spec;
end $$;

-- The hits of a checked spec, best first. Every query beneath has one good plan, so none is planned twice.
create or replace function _spec_hits(spec jsonb, with_withheld boolean)
returns table (seq bigint, rank integer, score float8, passage text, signals jsonb, source_ranks jsonb, truncated boolean)
language plpgsql stable rows 20
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    k constant integer := coalesce((spec -> 'k')::integer, 20);
    anchor constant jsonb := spec -> 'graph_boost';
    embedding constant halfvec := spec ->> 'embedding';
    explained constant boolean := coalesce(spec -> 'include' ?| '{passage,signals}', false);
    bonus jsonb;
begin
    if anchor is not null then
        bonus := _anchor_boost(
            array(select distinct unnest(_scope_entities(source -> 'scope')) from _spec_sources(spec) as source),
            anchor ->> 'anchor', anchor ->> 'graph', coalesce((anchor -> 'depth')::integer, 2),
            coalesce((anchor -> 'weight')::float8, 0.05), coalesce((anchor -> 'limit')::integer, 100));
    end if;
    if not spec ?| '{sources,boost}' then
        return query
        select hit.seq, hit.ordinality::integer, hit.score, hit.passage, hit.signals, null::jsonb, hit.truncated
        from _source_hits(spec, spec ->> 'q', embedding, bonus, explained, with_withheld) with ordinality as hit;
        return;
    end if;
    return query
    with fused as (
        select hit.seq, min(hit.passage) as passage, bool_or(hit.truncated) as truncated,
            (array_agg(hit.signals order by hit.ordinality))[1] as signals,
            sum(case when spec ? 'sources' or hit.score is null
                then coalesce((source -> 'weight')::float8, 1) / (coalesce((spec #> '{fuse,rank_constant}')::float8, 60) + hit.ordinality)
                else hit.score end) as score,
            jsonb_object_agg(source ->> 'name', hit.ordinality) filter (where spec ? 'sources') as source_ranks,
            row_number() over (order by hit.seq) as place
        from _spec_sources(spec) as source, _source_hits(source, spec ->> 'q', embedding, null, explained, with_withheld) with ordinality as hit
        group by hit.seq
    ), boosts as materialized (
        select case when spec ? 'boost' then _rank_values(spec -> 'boost', array_agg(f.seq order by f.place), '{}') end as factors,
            bool_or(f.truncated) or count(*) > k and spec -> 'q' is null as truncated
        from fused f
    ), scored as (
        select f.seq, f.passage, f.signals, f.source_ranks, b.truncated, r.occurred_at,
            f.score * greatest(coalesce(b.factors[f.place], 1), 0) + _bonus_of(r.key, r.entity, bonus) as score
        from fused f
        cross join boosts b
        cross join lateral (select * from _records r where r.seq = f.seq offset 0) as r
    )
    select s.seq, row_number() over (order by s.score desc, s.occurred_at desc, s.seq desc)::integer,
        s.score, s.passage, s.signals, s.source_ranks, s.truncated
    from scored s
    order by 2
    limit k;
end $$;
