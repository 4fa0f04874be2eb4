-- From what a caller names to a graph, an entity and a node.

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

-- The graph that a view reads; with no view named, one for each edge collection.
create or replace function _graphs_to_search(view_reference text) returns _graphs[]
language plpgsql stable as $$
begin
    if view_reference is null then
        return array(select g from _graphs g join _main_graphs using (graph_id));
    end if;
    return array[_graph_of_view(view_reference)];
end $$;

-- Null for an entity that has no records at all.
create or replace function _graph_entity(named text, in_collection text) returns _entities
language plpgsql stable as $$
begin
    named := coalesce(named, _only_entity(array[in_collection]));
    return (select e from _entities e where entity = named and _may_read(named));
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

-- The graph that a derivation of links writes.
create or replace function _linked_graph(derivation _inline_derivations) returns integer
language plpgsql stable as $$
begin
    return graph_id from _graphs
    where collection = derivation.plan ->> 'collection'
        and fields = '{"subject": "subject", "object": "object", "predicate": "predicate"}';
end $$;
