-- Paths and backlinks. A walk stays within one entity, and its cost follows the size of its result, not of the graph.

-- The first `max_paths` paths from the seed, by depth and then by their nodes. No path visits a node twice.
-- A path's weight is the product of its edges', and `min_weight` applies to each edge.
create or replace function _walk(
    graph integer, in_entity integer, seed text, direction text, max_depth integer, max_paths integer,
    predicates text[] default null, min_weight double precision default null
) returns _graph_path[]
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    paths _graph_path[] := '{}';
    frontier _graph_path[] := array[(array[seed], '{}', '{}', 1, '{}', '{}')::_graph_path];
    path _graph_path;
    here text;
    level_start integer;
    step record;
begin
    for depth in 1 .. max_depth loop
        level_start := cardinality(paths) + 1;
        foreach path in array frontier loop
            here := path.nodes[depth];
            for step in
                select * from (
                    (select object as node, predicate, seq, weight, edge_id, cited_seqs from _edges
                    where direction <> 'in' and subject = here and entity_id = in_entity and graph_id = graph
                        and object <> all(path.nodes) and (predicates is null or predicate = any(predicates))
                        and (min_weight is null or weight >= min_weight)
                    order by object, predicate, seq limit max_paths - cardinality(paths))
                    union all
                    (select subject, predicate, seq, weight, edge_id, cited_seqs from _edges
                    where direction <> 'out' and object = here and entity_id = in_entity and graph_id = graph
                        and subject <> all(path.nodes) and (predicates is null or predicate = any(predicates))
                        and (min_weight is null or weight >= min_weight)
                    order by subject, predicate, seq limit max_paths - cardinality(paths))
                ) steps order by node, predicate, seq
            loop
                paths := array_append(paths, (
                    path.nodes || step.node, path.seqs || step.seq, path.predicates || step.predicate, path.weight * step.weight,
                    path.edge_ids || step.edge_id, path.cited_seqs || step.cited_seqs
                )::_graph_path);
                if cardinality(paths) = max_paths then
                    return paths;
                end if;
            end loop;
        end loop;
        frontier := paths[level_start :];
    end loop;
    return paths;
end $$;

-- Any property can name a predicate, so no list in a view can catch a misspelt one.
create or replace function _require_predicate(edges text, in_entity integer, wanted text[]) returns void
language plpgsql stable as $$
declare
    cued constant jsonb := (select plan -> 'predicates' from _inline_derivations where plan ->> 'collection' = edges and plan ? 'predicates' limit 1);
begin
    if not cued ?| wanted and not exists (
        select from _entities e join _records r on r.entity = e.entity and r.collection = edges and r.is_current
        where e.entity_id = in_entity and r.content ->> 'predicate' = any (wanted))
    then
        perform memseek.fail(422, 'view_parameter', format('predicates: no edge is %s; they are %s, or the name of a property',
            memseek.shown(wanted[1]), array_to_string(memseek.as_texts(cued), ', ')));
    end if;
end $$;

-- `arguments` are a graph view's, already checked.
create or replace function _graph_paths(view_reference text, arguments jsonb)
returns table (
    nodes text[], depth integer, predicates text[], edge_ids uuid[], citations uuid[], weight double precision, truncated boolean
) language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    graph constant _graphs := _graph_of_view(view_reference);
    in_entity constant integer := (_graph_entity(arguments ->> 'entity', graph.collection)).entity_id;
    max_paths constant integer := (arguments -> 'limit')::integer;
    wanted constant text[] := nullif(array(select jsonb_array_elements_text(nullif(arguments -> 'predicates', 'null'))), '{}');
    paths constant _graph_path[] := _walk(
        graph.graph_id, in_entity, _graph_node(graph, in_entity, arguments ->> 'seed'), arguments ->> 'direction',
        (arguments -> 'depth')::integer, max_paths + 1, wanted, (arguments ->> 'min_weight')::double precision);
begin
    if paths = '{}' and wanted is not null then
        perform _require_predicate(graph.collection, in_entity, wanted);
    end if;
    return query
    select p.nodes, cardinality(p.seqs), p.predicates, p.edge_ids,
        array(select r.id from unnest(p.cited_seqs) cited, lateral (select id from _records where seq = cited offset 0) r),
        p.weight, cardinality(paths) > max_paths
    from unnest(paths[: max_paths]) p;
end $$;

create or replace function backlinks(entity text, key text, graph text default null)
returns table (subject text, predicate text, context text, edge_id uuid)
language plpgsql stable security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    chosen constant _graphs := _graph_of_view(graph);
    in_entity constant integer := (_graph_entity(entity, chosen.collection)).entity_id;
    node constant text := _graph_node(chosen, in_entity, key);
begin
    return query
    select e.subject collate "default", e.predicate collate "default", r.content ->> 'context', r.id
    from _edges e join _records r using (seq)
    where e.object = node and e.entity_id = in_entity and e.graph_id = chosen.graph_id
    order by e.subject, e.predicate;
end $$;
comment on function backlinks is 'The edges that lead to a node. `graph` names a view, where the catalog has several graphs.';
