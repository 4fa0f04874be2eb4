-- One source of a search spec: a mode, a scope, a filter and an order.

-- The names in a JSON list, or null, which means all, for an empty or absent one.
create or replace function _listed(names jsonb) returns text[]
language plpgsql immutable as $$
declare
    listed text[];
begin
    for place in 0 .. coalesce(jsonb_array_length(names), 0) - 1 loop
        listed := listed || (names ->> place);
    end loop;
    return listed;
end $$;

-- Not inlinable: the planner would call _named_entities for an estimate, and fail, even where entities are named.
create or replace function _scope_entities(scope jsonb) returns text[]
language plpgsql stable as $$
begin
    if _listed(scope -> 'entities') is null then
        return _named_entities(null);
    end if;
    return _listed(scope -> 'entities');
end $$;

-- `where`, and the keys of the scope that _rank has no argument for.
create or replace function _source_filter(source jsonb, collections text[]) returns jsonpath
language plpgsql stable as $$
declare
    scope constant jsonb := source -> 'scope';
    predicates text[] := array[
        case scope -> 'keyed' when 'true' then '$.key != null' when 'false' then '$.key == null' end,
        '$.depth <= ' || (scope ->> 'depth_lte')];
begin
    if source -> 'where' <> '{}' then
        predicates := predicates || ('(' || _where_filter(source -> 'where', collections)::text || ')');
    end if;
    if scope ? 'collection_versions' then
        predicates := predicates || array(
            select format('($.collection != %s || %s)', to_jsonb(key), (
                select string_agg('$.collection_version == ' || version, ' || ') from jsonb_array_elements_text(value) as version))
            from jsonb_each(scope -> 'collection_versions'));
    end if;
    return nullif(array_to_string(predicates, ' && '), '')::jsonpath;
end $$;

-- An ORDER BY list over `r`, ending in a comma.
create or replace function _sort_keys(order_by jsonb, collections text[]) returns text
language plpgsql stable as $$
declare
    name text;
    direction text;
    field jsonb;
    path text[];
    value text;
    sort_keys text := '';
begin
    for name, direction in select item ->> 'field', item ->> 'direction' from jsonb_array_elements(order_by) as item loop
        field := _field(name, collections);
        path := string_to_array(coalesce(field ->> 'path', name), '.');
        if field is null and name in ('occurred_at', 'created_at', 'key') then
            value := format('r.%I', name);
        elsif field -> 'sort' = 'false' or path[1] not in ('content', 'annotations', 'scores') or path[2] is null then
            perform memseek.fail(422, 'search_spec', format(
                'order_by: %s is not occurred_at, created_at, key or a field that can sort', to_jsonb(left(name, 80))));
        elsif path = '{content,text}' then
            value := 'r.text';
        elsif field ->> 'type' = 'datetime' then
            value := format('memseek.as_time(r.%I #>> %L)', path[1], path[2:]);
        else
            value := format('nullif(r.%I #> %L, ''null'')', path[1], path[2:]);
        end if;
        sort_keys := sort_keys || value || case direction when 'desc' then ' desc nulls last, ' else ', ' end;
    end loop;
    return sort_keys;
end $$;

-- What the content of every match must contain. Testing it first spares most rows the jsonpath.
create or replace function _implied_content(conditions jsonb, collections text[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_object_agg(key, coalesce(value -> 'eq', value)), '{}')
        from jsonb_each(conditions), _field(key, collections) as field
        where jsonb_typeof(coalesce(value -> 'eq', value)) <> 'object' and strpos(key, '.') = 0 and key <> 'text'
            and field ->> 'path' = 'content.' || key and field ->> 'type' in ('string', 'integer', 'number', 'boolean'));
end $$;

create or replace function _structured_seqs(source jsonb, collections text[], wanted integer) returns bigint[]
language plpgsql stable as $$
declare
    scope constant jsonb := source -> 'scope';
    filter constant jsonpath := _source_filter(source, collections);
    seqs bigint[];
begin
    execute format($query$
        select array(
            select r.seq from _records r
            where r.entity = any ($1) and r.content @> $10 and _in_scope(r, $2, $3, $4, $5, $6, $7, $8, $9)
            order by %s r.seq limit $11)
        $query$, _sort_keys(source -> 'order_by', collections))
    into seqs
    using _scope_entities(scope), collections, _listed(scope -> 'types'),
        coalesce(scope ->> 'status', 'active'), coalesce(scope ->> 'versions', 'current'),
        (scope ->> 'as_of')::timestamptz, (scope ->> 'occurred_after')::timestamptz,
        (scope ->> 'occurred_before')::timestamptz, filter, _implied_content(source -> 'where', collections), wanted;
    return seqs;
end $$;

-- `bonus` maps a key or an entity to what is added to its score.
create or replace function _bonus_of(key text, entity text, bonus jsonb) returns float8
language sql immutable as $$
    select coalesce(greatest((bonus -> key)::float8, (bonus -> entity)::float8), 0)
$$;

-- Best first. `truncated` says that a list (structured or recent) goes on past k.
create or replace function _source_hits(source jsonb, query text, bonus jsonb)
returns table (seq bigint, score float8, passage text, truncated boolean)
language plpgsql stable rows 20 as $$
declare
    scope constant jsonb := source -> 'scope';
    collections constant text[] := _listed(scope -> 'collections');
    mode constant text := coalesce(source ->> 'mode', case when query is not null then 'hybrid' else 'structured' end);
    k constant integer := coalesce((source -> 'k')::integer, 20);
    wanted integer := case when mode in ('structured', 'recent') then k + 1 else k end;
    expression jsonb := source -> 'rank';
    seqs bigint[];
    scores float8[];
    passages text[];
    signals jsonb;
begin
    if mode = 'structured' then
        if expression is not null then
            perform memseek.fail(422, 'search_spec', 'a structured search has `order_by`, not `rank`');
        end if;
        seqs := _structured_seqs(source, collections, wanted);
        return query select unnest(seqs[:k]), null::float8, null::text, cardinality(seqs) > k;
        return;
    elsif query is null and mode <> 'recent' then
        perform memseek.fail(422, 'search_spec', format('a %s search needs `q`', mode));
    end if;
    expression := coalesce(expression, (
        select d.spec -> 'variants' -> mode from _definitions d where d.kind = 'conf' and d.name = 'rank'));
    if expression is not null then
        wanted := greatest(wanted, coalesce((source #> '{params,candidates}')::integer, greatest(10 * k, 100)));
    end if;
    select array_agg(hit.seq), array_agg(hit.score), array_agg(hit.passage), jsonb_build_object(
            'relevance', array_agg(hit.score), 'similarity', array_agg(hit.similarity) filter (where expression is not null),
            'text_match', array_agg(hit.text_match) filter (where expression is not null))
    into seqs, scores, passages, signals
    from _rank(
        _scope_entities(scope), query, wanted, mode, collections, _listed(scope -> 'types'),
        status => coalesce(scope ->> 'status', 'active'), versions => coalesce(scope ->> 'versions', 'current'),
        as_of => (scope ->> 'as_of')::timestamptz, occurred_after => (scope ->> 'occurred_after')::timestamptz,
        occurred_before => (scope ->> 'occurred_before')::timestamptz, filter => _source_filter(source, collections),
        boost => case when expression is null then bonus end) as hit;
    truncated := mode = 'recent' and cardinality(seqs) > k;
    if expression is not null then
        -- BM25 has no upper bound. As a share of the pool's best it can be weighed against a cosine.
        signals := jsonb_set(signals, '{text_match}', to_jsonb(array(
            select value::float8 / nullif(max(value::float8) over (), 0)
            from jsonb_array_elements_text(nullif(signals -> 'text_match', 'null')))));
        select array_agg(best.seq), array_agg(best.value), array_agg(best.passage) into seqs, scores, passages
        from (
            select pool.seq, pool.value + _bonus_of(r.key, r.entity, bonus) as value, pool.passage
            from unnest(seqs, _rank_values(expression, seqs, signals), passages) as pool(seq, value, passage)
            cross join lateral (select * from _records r where r.seq = pool.seq offset 0) as r
            order by 2 desc, r.occurred_at desc, r.seq desc
        ) as best;
    end if;
    if source -> 'order_by' <> '[]' then
        return query execute format(
            'select seq, score, passage, $4 from unnest($1, $2, $3) with ordinality as hit(seq, score, passage)'
            ' join _records r using (seq) order by %s hit.ordinality', _sort_keys(source -> 'order_by', collections))
        using seqs[:k], scores[:k], passages[:k], truncated;
    else
        return query select hit.*, truncated from unnest(seqs[:k], scores[:k], passages[:k]) as hit;
    end if;
end $$;
