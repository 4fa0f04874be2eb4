-- What lies near an anchor, for searches and answers.

-- The nearest nodes to the anchor in either direction, for search's boost.
create or replace function _graph_distances(entities text[], anchor text, graph text, depth integer, max_nodes integer)
returns table (node text, distance integer)
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    graphs constant _graphs[] := _graphs_to_search(graph);
    owner _entities;
    reached text[];
    frontier text[];
begin
    for owner in select * from _entities e where e.entity = any(entities) loop
        reached := '{}';
        frontier := array(select distinct _graph_node(g, owner.entity_id, anchor) from unnest(graphs) g);
        for steps in 0 .. depth loop
            return query select unnest(frontier), steps;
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

-- A spec's `graph_boost`: what records gain by lying near `anchor`, if there is one.
create or replace function _near(
    entities text[], anchor text, graph text default null, depth integer default null, weight float8 default null,
    "limit" integer default null
) returns jsonb language plpgsql stable as $$
begin
    if anchor is null then
        return null;
    end if;
    return (
        select jsonb_object_agg(node, coalesce(weight, 0.05) / (distance + 1) order by distance desc)
        from _graph_distances(entities, anchor, graph, coalesce(depth, 2), coalesce("limit", 100)));
end $$;

-- The edges within two steps of the anchor, nearest first.
create or replace function _anchor_links(entities text[], anchor text, graph text, max_links integer) returns setof bigint
language plpgsql stable as $$
declare
    graphs constant _graphs[] := _graphs_to_search(graph);
begin
    return query
    select link.seq
    from _entities e, unnest(graphs) as g,
        unnest(_walk(g.graph_id, e.entity_id, _graph_node(g, e.entity_id, anchor), 'both', 2, max_links, null, null)) as path,
        unnest(path.seqs) with ordinality as link(seq, step)
    where e.entity = any (entities)
    group by link.seq
    order by min(link.step), link.seq
    limit max_links;
end $$;
