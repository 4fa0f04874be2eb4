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
    violation text := memseek.violation(memseek.search_spec_schema(), spec, '', '{}');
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

create or replace function _source_mode(source jsonb, spec jsonb) returns text
language sql immutable as $$
    select coalesce(source ->> 'mode', case when spec ?| '{q,embedding}' then 'hybrid' else 'structured' end)
$$;

create or replace function _source_entities(source jsonb) returns text[]
language plpgsql stable as $$
begin
    if source -> 'scope' ? 'entity_prefix' then
        return _entities_under(source #>> '{scope,entity_prefix}');
    end if;
    return _listed_entities(_listed(source #> '{scope,entities}'));
end $$;

-- The hits of a checked spec that has no `sources`, or of one source.
create or replace function _source_hits(source jsonb, spec jsonb, bonus jsonb, with_withheld boolean) returns _hits
language plpgsql stable as $$
declare
    scope _scope := _read_scope(source -> 'scope', source -> 'where', null, with_withheld);
    prefix constant text := source #>> '{scope,entity_prefix}';
    mode constant text := _source_mode(source, spec);
    k constant integer := coalesce((source -> 'k')::integer, 20);
begin
    if prefix is not null and _listed(source #> '{scope,entities}') is not null then
        perform memseek.fail(422, 'search_spec', 'scope: give `entities` or `entity_prefix`, not both');
    elsif prefix is null or spec ? 'graph_boost' then
        scope.entities := _source_entities(source);
    else
        scope := _likely_under(
            scope, prefix, spec ->> 'q', greatest(k, (source #> '{params,candidates}')::integer), mode, (spec ->> 'embedding')::halfvec);
    end if;
    if mode <> 'structured' then
        return _ranked(
            scope, mode, k, spec ->> 'q', (spec ->> 'embedding')::halfvec, source -> 'rank', (source #> '{params,candidates}')::integer,
            bonus, source -> 'order_by', explained => coalesce(spec -> 'include' ? 'signals', false),
            min_relevance => (spec -> 'min_relevance')::float8);
    elsif source ? 'rank' then
        perform memseek.fail(422, 'search_spec', 'a structured search has `order_by`, not `rank`');
    end if;
    return _structured(scope, k, source -> 'order_by');
end $$;

-- The hits of a checked spec. The compiler writes the same calls for a view. Every query beneath has one good plan,
-- so none is planned twice.
create or replace function _spec_hits(spec jsonb, with_withheld boolean) returns _hits
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    anchor constant jsonb := spec -> 'graph_boost';
    bonus jsonb;
    hits _hits;
begin
    if anchor is not null then
        bonus := _near(
            array(select unnest(_source_entities(source)) from _spec_sources(spec) as source),
            anchor ->> 'anchor', anchor ->> 'graph', (anchor -> 'depth')::integer, (anchor -> 'weight')::float8,
            (anchor -> 'limit')::integer);
    end if;
    if spec ? 'sources' then
        hits := (select _fused(
            array_agg(_source_hits(source, spec, null, with_withheld)), array_agg(source ->> 'name'),
            array_agg(coalesce((source -> 'weight')::float8, 1)), coalesce((spec #> '{fuse,rank_constant}')::float8, 60))
            from _spec_sources(spec) as source);
    elsif spec ? 'boost' then
        hits := _source_hits(spec, spec, null, with_withheld);
    else
        return _source_hits(spec, spec, bonus, with_withheld);
    end if;
    return _best(hits, coalesce((spec -> 'k')::integer, 20), spec ->> 'q', spec -> 'boost', bonus);
end $$;
