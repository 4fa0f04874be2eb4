-- Graph, orphan and SQL views as JSON: their part of the response to POST /views/{name}/query.

create or replace function _graph_paths_json(view_reference text, arguments jsonb) returns jsonb
language plpgsql stable as $$
declare
    fields constant jsonb := (_graph_of_view(view_reference)).fields;
    walked jsonb;
    ids uuid[];
    citations jsonb;
begin
    with paths as materialized (
        select * from _graph_paths(view_reference, arguments) with ordinality
    )
    select jsonb_build_object(
            'paths', coalesce(jsonb_agg(to_jsonb(paths) - 'truncated' - 'ordinality' order by ordinality), '[]'),
            'nodes', array(select distinct node collate "C" from paths, unnest(nodes) node order by 1),
            'truncated', coalesce(bool_or(truncated), false)),
        array(select edge_id from paths, unnest(edge_ids) edge_id group by edge_id order by min(ordinality))
    into walked, ids from paths;

    select coalesce(jsonb_agg(jsonb_build_object(
        'id', r.id, 'text', r.text, 'content', memseek.with_text(r.content, r.text),
        'subject', r.content ->> (fields ->> 'subject'), 'object', r.content ->> (fields ->> 'object'),
        'predicate', r.content ->> (fields ->> 'predicate')) order by n), '[]')
    into citations
    from unnest(ids) with ordinality edges (edge_id, n), lateral (select * from _records where id = edge_id offset 0) r;
    return walked || jsonb_build_object('citations', citations, 'hits', citations, 'input_record_ids', ids);
end $$;

create or replace function _graph_orphans_json(view_reference text, arguments jsonb) returns jsonb
language sql stable as $$
    select jsonb_build_object('orphans', orphans, 'hits', orphans, 'input_record_ids', ids, 'truncated', truncated)
    from (
        select coalesce(jsonb_agg(to_jsonb(o) - 'truncated'), '[]'), coalesce(jsonb_agg(o.id), '[]'), coalesce(bool_or(o.truncated), false)
        from _graph_orphans(view_reference, arguments) o
    ) listed (orphans, ids, truncated)
$$;

-- No hold can filter a materialized view, so a held caller is refused one, and any SQL view that names one.
create or replace function _require_unmaterialized(reference text) returns void
language plpgsql stable as $$
begin
    if _held_to() is not null and exists (
        with recursive reading (spec) as (
            select (_definition('view', reference)).spec
            union
            select d.spec from reading join _definitions d on d.kind = 'view' and d.active and strpos(lower(reading.spec ->> 'sql'), d.name) > 0
        )
        select from reading, pg_class c
        where c.relnamespace = quote_ident(current_schema())::regnamespace and c.relkind = 'm'
            and (spec @> '{"materialized": true}' or spec ->> 'sql' ~* ('\m' || regexp_replace(c.relname, '\W', '.', 'g') || '\M')))
    then
        perform _require_unheld(format('the view %s reads a materialized view, which', split_part(reference, '@', 1)));
    end if;
end $$;

create or replace function _sql_view_json(definition _definitions, arguments jsonb) returns jsonb
language plpgsql stable as $$
declare
    max_rows constant integer := 10000;
    result jsonb;
begin
    perform _require_unmaterialized(definition.name || '@' || definition.version);
    execute format('select coalesce(jsonb_agg(to_jsonb(result.*)), ''[]'') from (select * from %s limit $2) result', case
        when definition.active and definition.spec @> '{"materialized": true}' then quote_ident(definition.name)
        else format('%I($1)', definition.spec ->> 'query_function') end)
    into result using arguments, max_rows + 1;
    return jsonb_build_object(
        'rows', result - max_rows, 'hits', '[]'::jsonb, 'input_record_ids', '[]'::jsonb,
        'truncated', jsonb_array_length(result) > max_rows);
end $$;

create or replace function _run_graph_view(definition _definitions, parameters jsonb) returns jsonb
language plpgsql stable as $$
declare
    reference constant text := definition.name || '@' || definition.version;
begin
    return case definition.spec ->> 'kind'
        when 'graph' then _graph_paths_json(reference, parameters)
        when 'graph_orphans' then _graph_orphans_json(reference, parameters)
        else _sql_view_json(definition, parameters)
    end;
end $$;

-- What `memseek graph` draws: the paths from a seed or, without one, each edge as a path. `forward` is false for a
-- step taken against its edge.
create or replace function graph_outline(
    entity text default null, seed text default null, depth integer default 2, direction text default 'both',
    predicates text[] default null, max_paths integer default 200, graph text default null
) returns table (nodes text[], predicate text, forward boolean)
language plpgsql stable security definer set search_path from current as $$
declare
    chosen constant _graphs := _graph_of_view(graph);
    owner constant _entities := _graph_entity(entity, chosen.collection);
begin
    if direction not in ('out', 'in', 'both') then
        perform memseek.fail(422, 'view_parameter', format('direction is out, in or both, not %s', memseek.shown(direction)));
    end if;
    if seed is null then
        return query
        select array[e.subject, e.object] collate "default", e.predicate collate "default", true from _edges e
        where e.entity_id = owner.entity_id and e.graph_id = chosen.graph_id and coalesce(e.predicate = any($5), true)
        order by e.subject, e.object, e.predicate limit max_paths;
    else
        return query
        select p.nodes, e.predicate collate "default", e.object = p.nodes[cardinality(p.nodes)]
        from unnest(_walk(chosen.graph_id, owner.entity_id, _graph_node(chosen, owner.entity_id, seed), direction, depth,
            max_paths, $5)) with ordinality p
        join _edges e on e.seq = p.seqs[cardinality(p.seqs)] and e.graph_id = chosen.graph_id
        order by p.ordinality;
    end if;
end $$;
comment on function graph_outline is 'Paths from a seed, each with its last step; with no seed, every edge.';
