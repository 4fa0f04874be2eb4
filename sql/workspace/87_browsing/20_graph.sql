-- Parts of a graph that are small enough to draw or list.

-- The graph in that collection of edges; with none named, the first.
create or replace function _graph_in(edges text) returns _graphs
language plpgsql stable as $$
declare
    graph _graphs;
begin
    select g.* into graph from _graphs g join _main_graphs using (graph_id) where g.collection = coalesce(edges, g.collection) order by graph_id limit 1;
    if not found then
        perform memseek.fail(404, 'graph_not_found', coalesce(
            'graph: name one of these collections of edges: ' || (select string_agg(collection, ', ') from _main_graphs), 'the catalog has no graph'));
    end if;
    return graph;
end $$;

create or replace function _node_collections(graph _graphs) returns text[]
language sql stable as $$
    select array(select distinct unnest(nodes) from _declared_graphs where collection = graph.collection order by 1)
$$;

create or replace function _node_record(owner text, collections text[], node text) returns setof _records
language sql stable as $$
    select r.* from unnest(collections) as held (name), _head_of(owner, held.name, node, 'active') as r where r.is_current
    union all select * from _record_with(memseek.as_uuid(node)) as r where r.entity = owner
    limit 1
$$;

-- The nodes, each with its record, and the edges among them.
create or replace function _subgraph(graph _graphs, owner _entities, nodes text[], predicates text[]) returns jsonb
language plpgsql stable as $$
declare
    most_counted constant integer := 1000;
    collections constant text[] := _node_collections(graph);
begin
    return jsonb_build_object(
        'nodes', array(
            select jsonb_build_object('key', node, 'id', r.id, 'collection', r.collection, 'title', _page_title(r),
                'type', coalesce(r.content ->> 'type', r.type), 'degree', (
                    select count(*) from (
                        select from _edges where subject = node and entity_id = owner.entity_id and graph_id = graph.graph_id
                        union all select from _edges where object = node and entity_id = owner.entity_id and graph_id = graph.graph_id
                        limit most_counted) as touching))
            from unnest(nodes) with ordinality as listed (node, place) left join _node_record(owner.entity, collections, node) as r on true
            order by place),
        'edges', array(
            select jsonb_build_object('id', e.edge_id, 'subject', e.subject, 'predicate', e.predicate, 'object', e.object)
            from unnest(nodes) as node, lateral (
                select * from _edges where subject = node and entity_id = owner.entity_id and graph_id = graph.graph_id and object = any (nodes)
                    and coalesce(predicate = any (predicates), true) order by object limit 200) as e
            order by e.subject, e.object, e.predicate));
end $$;

-- Without a node, the best linked among the latest edges, so that the cost does not follow the graph's size.
create or replace function api_neighbours(
    entity text default null, node text default null, graph text default null, predicates text[] default null,
    direction text default 'both', "limit" integer default 25, "offset" integer default 0
) returns jsonb language plpgsql stable security definer set search_path from current
set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    latest constant integer := 3000;
    chosen constant _graphs := _graph_in(graph);
    owner constant _entities := _graph_entity(entity, chosen.collection);
    centre constant text := _graph_node(chosen, owner.entity_id, node);
    wanted constant text[] := nullif(predicates, '{}');
    size constant integer := _page_size("limit");
    counts jsonb;
    nodes text[];
    links jsonb;
begin
    if direction not in ('out', 'in', 'both') or coalesce("offset", -1) < 0 then
        perform _refuse('direction', null, 'must be out, in or both, and offset 0 or more');
    end if;
    if node is null then
        with recent as materialized (
            select e.* from (
                select r.seq from _records r where r.entity = owner.entity and r.collection = chosen.collection and r.is_current
                order by r.seq desc limit latest
            ) as r, lateral (select seq, subject, predicate, object from _edges where seq = r.seq and graph_id = chosen.graph_id offset 0) as e
        ), ends as (
            select seq, touched, count(*) over (partition by touched) as degree
            from recent, unnest(array[subject, object]) as touched where coalesce(predicate = any (wanted), true)
        )
        -- An edge ranks by its lesser end, and a node by its best edge, so that those shown are linked to each other.
        select (select jsonb_object_agg(predicate, edges) from (select predicate, count(*) from recent group by 1) as counted (predicate, edges)),
            array(select touched from (select touched, array[min(degree) over (partition by seq), seq] as rank from ends) as ranked
                group by 1 order by max(rank) desc, 1 limit size offset "offset")
        into counts, nodes;
    else
        with touching as materialized (
            select object as other, predicate, seq, true as outward from _edges
            where direction <> 'in' and subject = centre and entity_id = owner.entity_id and graph_id = chosen.graph_id
            union all
            select subject, predicate, seq, false from _edges
            where direction <> 'out' and object = centre and entity_id = owner.entity_id and graph_id = chosen.graph_id
                and (direction = 'in' or subject <> centre)
        ), counted as (
            select predicate, count(*) as edges from touching group by 1
        ), listed as (
            -- The rarer predicates first, or a hub's few telling edges would be lost among its mentions.
            select *, row_number() over () as place from (
                select touching.* from touching join counted using (predicate) where coalesce(predicate = any (wanted), true)
                order by edges, predicate, other, seq limit size offset "offset") as page
        )
        select (select jsonb_object_agg(predicate, edges) from counted), array_agg(other order by place),
            jsonb_agg(jsonb_build_object('id', r.id, 'node', other, 'predicate', predicate, 'outward', outward,
                'context', left(r.content ->> 'context', 300)) order by place) filter (where place < size)
        into counts, nodes, links
        from listed, _record_at(listed.seq) as r;
    end if;
    return _subgraph(chosen, owner, array(
            select listed from unnest(centre || nodes[:"limit"]) with ordinality as given (listed, place)
            where listed is not null group by 1 order by min(place)), wanted)
        || jsonb_build_object('node', centre, 'graph', chosen.collection, 'graphs', array(select collection from _main_graphs order by graph_id),
            'predicates', coalesce(counts, '{}'), 'links', coalesce(links, '[]'), 'truncated', coalesce(cardinality(nodes), 0) = size);
end $$;
comment on function api_neighbours is 'A node''s edges, with the nodes at their ends and the edges among those. With no node, the best linked ones.';

create or replace function api_loose_ends(
    entity text default null, graph text default null, "limit" integer default 50, after text default '', "offset" integer default 0
) returns jsonb language plpgsql stable security definer set search_path from current set jit = off as $$
declare
    chosen constant _graphs := _graph_in(graph);
    owner constant _entities := _graph_entity(entity, chosen.collection);
    size constant integer := _page_size("limit");
    orphans constant jsonb[] := _cards(array(
        select r.seq from unnest(_node_collections(chosen)) as held (name), _orphans(chosen.graph_id, owner, held.name, size, after) as r
        order by r.key, r.seq limit size));
    unresolved constant jsonb[] := array(
        select to_jsonb(l) - 'entity' from unresolved_links l where l.entity = owner.entity
        order by l.subject, l.target limit size offset greatest("offset", 0));
begin
    return jsonb_build_object('orphans', orphans[:"limit"], 'more_orphans', cardinality(orphans) = size,
        'unresolved', unresolved[:"limit"], 'more_unresolved', cardinality(unresolved) = size);
end $$;
comment on function api_loose_ends is 'The nodes that no edge touches, from the key `after`, and the links that lead to no page, from `offset`.';

-- `wikilinks` are what stands between [[ and ]], and `destinations` those of markdown links. One that the page's
-- current version lacks is left out.
create or replace function api_page_links(
    key text, entity text default null, wikilinks text[] default '{}', destinations text[] default '{}'
) returns jsonb language plpgsql stable security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    owner constant text := _read_entity(entity);
    written constant text[] := coalesce(wikilinks, '{}') || destinations;
    targets constant text[] := array(select btrim(split_part(split_part(link, '|', 1), '#', 1)) from unnest(wikilinks) as link)
        || array(select memseek.link_destination(link) from unnest(destinations) as link);
begin
    return jsonb_build_object('links', array(
        select distinct on (asked.place) jsonb_build_object(
            'syntax', l.syntax, 'written', asked.link, 'key', l.object, 'candidates', coalesce(l.candidates, '{}'))
        from unnest(written, targets) with ordinality as asked (link, target, place) join (
            select syntax, target, object, candidates from _links
            where subject = $1 and entity_id = (select entity_id from _entities e where e.entity = owner)
                and target in (select unnest(targets)) offset 0
        ) as l on l.target = asked.target and l.syntax = case when asked.place <= cardinality(wikilinks) then 'wikilink' else 'markdown' end
        order by asked.place));
end $$;
comment on function api_page_links is 'The pages that some of a page''s links lead to, for whoever displays it.';
