-- Graph and orphan views as JSON: their part of the response to POST /views/{name}/query.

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
