-- Reading a graph: paths, distances, orphans and backlinks. A walk stays within one entity, and its cost follows
-- the size of its result, not of the graph.

-- The graph that a view reads; with no view named, the catalog's only one.
create or replace function _graph_of_view(view_reference text) returns _graphs
language plpgsql stable as $$
declare
    view _definitions;
    graph _graphs;
begin
    if view_reference is null then
        if (select count(*) from _main_graphs) <> 1 then
            perform memseek.fail(422, 'graph_ambiguous', coalesce(
                'the catalog has several graphs; name one of these views: ' || (
                    select string_agg(distinct view_name, ', ') from _declared_graphs),
                'the catalog has no graph view'));
        end if;
        select * into graph from _graphs order by graph_id limit 1;
        return graph;
    end if;
    view := _definition('view', view_reference);
    select * into graph from _graphs
    where collection = view.spec #>> '{graph, edges}' and fields = _graph_fields(view.spec);
    if not found then
        perform memseek.fail(422, 'view_parameter', format('%s is not a graph view', view.name));
    end if;
    return graph;
end $$;

-- `entity` may be left out while only one has records in the collection. Null for an entity that has none at all.
create or replace function _graph_entity(named text, in_collection text) returns _entities
language plpgsql stable as $$
declare
    holders _entities[];
begin
    if named is not null then
        return (select e from _entities e where entity = named);
    end if;
    holders := array(
        select e from _entities e, lateral (
            select from _records r where r.entity = e.entity and r.collection = in_collection limit 1) held
        limit 2);
    if cardinality(holders) > 1 then
        perform memseek.fail(422, 'view_parameter', format('entity is required, because several have %s', in_collection));
    end if;
    return holders[1];
end $$;

-- A node's own name, or the key of the page that a wikilink of that name would lead to.
create or replace function _graph_node(graph _graphs, in_entity integer, given text) returns text
language plpgsql stable as $$
declare
    -- The empty name is the root folder's.
    wanted constant text := nullif(memseek.fold_name(given), '');
begin
    if exists (select from _edges where subject = given and entity_id = in_entity and graph_id = graph.graph_id)
        or exists (select from _edges where object = given and entity_id = in_entity and graph_id = graph.graph_id)
    then
        return given;
    end if;
    return coalesce((
        select found.object
        from _inline_derivations d, _resolve_link(d.derivation_id, in_entity, given, null, 0, wanted, 7) found
        where d.plan ->> 'use' = 'extract_relations' and d.plan ->> 'collection' = graph.collection and found.object is not null
        limit 1), given);
end $$;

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

-- `arguments` are a graph view's, already checked.
create or replace function _graph_paths(view_reference text, arguments jsonb)
returns table (
    nodes text[], depth integer, predicates text[], edge_ids uuid[], citations uuid[], weight double precision, truncated boolean
) language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    graph constant _graphs := _graph_of_view(view_reference);
    in_entity constant integer := (_graph_entity(arguments ->> 'entity', graph.collection)).entity_id;
    max_paths constant integer := (arguments -> 'limit')::integer;
    paths constant _graph_path[] := _walk(
        graph.graph_id, in_entity, _graph_node(graph, in_entity, arguments ->> 'seed'), arguments ->> 'direction',
        (arguments -> 'depth')::integer, max_paths + 1,
        nullif(array(select jsonb_array_elements_text(nullif(arguments -> 'predicates', 'null'))), '{}'),
        (arguments ->> 'min_weight')::double precision);
begin
    return query
    select p.nodes, cardinality(p.seqs), p.predicates, p.edge_ids,
        array(select r.id from unnest(p.cited_seqs) cited, lateral (select id from _records where seq = cited offset 0) r),
        p.weight, cardinality(paths) > max_paths
    from unnest(paths[: max_paths]) p;
end $$;

-- The nearest nodes to the anchor in either direction, for search's boost.
create or replace function _graph_distances(
    entities text[], anchor text, graph text default null, depth integer default 2, max_nodes integer default 100
) returns table (entity text, node text, distance integer)
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    graphs constant _graphs[] := case when graph is null
        then array(select g from _graphs g join _main_graphs using (graph_id)) else array[_graph_of_view(graph)] end;
    owner _entities;
    reached text[];
    frontier text[];
begin
    for owner in select * from _entities e where e.entity = any(entities) loop
        reached := '{}';
        frontier := array(select distinct _graph_node(g, owner.entity_id, anchor) from unnest(graphs) g);
        for steps in 0 .. depth loop
            return query select owner.entity collate "default", unnest(frontier), steps;
            reached := reached || frontier;
            exit when steps = depth or cardinality(reached) >= max_nodes;
            frontier := array(
                select distinct neighbour from unnest(graphs) g, unnest(frontier) here, lateral (
                    (select object from _edges
                    where subject = here and entity_id = owner.entity_id and graph_id = g.graph_id order by object limit 2 * max_nodes)
                    union all
                    (select subject from _edges
                    where object = here and entity_id = owner.entity_id and graph_id = g.graph_id order by subject limit 2 * max_nodes)
                ) neighbours (neighbour)
                where neighbour <> all(reached)
                order by neighbour limit max_nodes - cardinality(reached));
        end loop;
    end loop;
end $$;

create or replace function _anchor_boost(
    entities text[], anchor text, graph text, depth integer, weight double precision, max_nodes integer
) returns jsonb language sql stable as $$
    select jsonb_object_agg(node, weight / (distance + 1) order by distance desc)
    from _graph_distances(entities, anchor, graph, depth, max_nodes)
$$;

-- Those of `nodes` that no edge touches. `= any` makes one pass through an index, where a probe for each node
-- would descend it every time; the ORDER BY holds the plan to that index.
create or replace function _unlinked(graph integer, owner integer, nodes text[]) returns text[]
language plpgsql stable as $$
begin
    nodes := array(
        select unnest(nodes) collate "C"
        except (select subject from _edges where subject = any (nodes) and entity_id = owner and graph_id = graph order by 1));
    return array(
        select unnest(nodes) collate "C"
        except (select object from _edges where object = any (nodes) and entity_id = owner and graph_id = graph order by 1));
end $$;

create or replace function _graph_orphans(view_reference text, arguments jsonb)
returns table (id uuid, entity text, key text, text text, content jsonb, truncated boolean)
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    graph constant integer := (_graph_of_view(view_reference)).graph_id;
    nodes constant text := (_definition('view', view_reference)).spec #>> '{graph, nodes}';
    owner constant _entities := _graph_entity(arguments ->> 'entity', nodes);
    max_rows constant integer := (arguments -> 'limit')::integer;
    batch text[] := '{""}';
    keys text[] := '{}';
    ids uuid[] := '{}';
begin
    -- In key order, so that it can stop as soon as it has enough.
    while batch <> '{}' and cardinality(keys) <= max_rows loop
        batch := array(
            select r.key from _records r
            where r.entity = owner.entity and r.collection = nodes and r.is_current and r.key > batch[cardinality(batch)]
            order by r.key limit 1000);
        keys := keys || _unlinked(graph, owner.entity_id, batch);
    end loop;
    if cardinality(keys) <= max_rows
        and exists (select from _definitions where kind = 'collection' and name = nodes and spec ->> 'mode' <> 'keyed')
    then
        ids := _unlinked(graph, owner.entity_id, array(
            select r.id::text from _records r
            where r.entity = owner.entity and r.collection = nodes and r.is_current and r.key is null));
    end if;
    return query
    select o.id, o.entity collate "default", o.key collate "default", o.text, memseek.with_text(o.content, o.text),
        cardinality(keys) + cardinality(ids) > max_rows
    from (
        select r.* from unnest(keys) as named (key), lateral (
            select * from _records h
            where h.entity = owner.entity and h.collection = nodes and h.is_current and h.key = named.key collate "C"
            order by h.key limit 1
        ) r
        union all
        select * from _records r where r.id = any (ids)
    ) o order by o.key, o.seq limit max_rows;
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
