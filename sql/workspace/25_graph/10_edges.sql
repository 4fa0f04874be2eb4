-- Adjacency for any collection of edges. The compiler puts _mirror_edges on _records for those that a catalog has.

create or replace function _graph_fields(view_spec jsonb) returns jsonb
language sql immutable as $$
    select jsonb_strip_nulls((view_spec -> 'graph') - 'edges' - 'nodes')
$$;

-- Each graph that the catalog speaks of, with the collections that hold its nodes.
create or replace view _declared_graphs as
select d.name as view_name, d.version, d.active, d.spec #>> '{graph, edges}' as collection,
    _graph_fields(d.spec) as fields,
    array_remove(array[d.spec #>> '{graph, nodes}'], null) as nodes
from _definitions d where d.kind = 'view' and d.spec ->> 'kind' in ('graph', 'graph_orphans')
union all
select null, null, true, d.spec #>> '{emit, collection}',
    '{"subject": "subject", "object": "object", "predicate": "predicate"}',
    array(select jsonb_array_elements_text(d.spec #> '{inline_plan, collections}'))
from _definitions d where d.kind = 'derivation' and d.spec #>> '{inline_plan, use}' = 'extract_relations';

-- Reports and backlinks show a collection once, however many views read it through other fields.
create or replace view _main_graphs as
select min(graph_id) as graph_id, collection from _graphs group by collection;

create or replace function _edge_of(g _graphs, seq bigint, entity_id integer, content jsonb, id uuid) returns setof _edges
language sql stable as $$
    select $2,
        case when jsonb_typeof(content -> (g.fields ->> 'weight')) = 'number'
            then (content -> (g.fields ->> 'weight'))::double precision else 1 end,
        g.graph_id, $3, subject, object, coalesce(content ->> (g.fields ->> 'predicate'), ''),
        id, array(select cited_seq from _citations where record_seq = $2 order by cited_seq)
    from (select content ->> (g.fields ->> 'subject'), content ->> (g.fields ->> 'object')) ends (subject, object)
    where case when octet_length(subject) > 1024 or octet_length(object) > 1024
        then memseek.fail(422, 'content_schema', format('%s: an edge''s ends are limited to 1,024 bytes each', g.collection))
        else subject is not null and object is not null end
$$;

create or replace function _mirror_edges() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    ended bigint[];
begin
    if tg_op = 'INSERT' then
        if exists (select from new_rows where collection = any(tg_argv)) then
            insert into _edges
            select edge.* from new_rows r join _graphs g using (collection), _edge_of(g, r.seq, r.entity_id, r.content, r.id) edge
            where r.is_current;
        end if;
        return null;
    elsif tg_op = 'UPDATE' then
        ended := array(select seq from new_rows where collection = any(tg_argv) and not is_current);
        if exists (select from new_rows where collection = any(tg_argv) and is_current) then
            insert into _edges
            select edge.* from new_rows r join _graphs g using (collection), _edge_of(g, r.seq, r.entity_id, r.content, r.id) edge
            where r.is_current on conflict do nothing;
        end if;
    else
        ended := array(select seq from old_rows where collection = any(tg_argv) and is_current);
    end if;
    if ended <> '{}' then
        delete from _edges where seq = any(ended);
    end if;
    return null;
end $$;

create or replace function _mirror_graph(wanted_id integer) returns void
language sql as $$
    delete from _edges where graph_id = wanted_id;
    insert into _edges
    select edge.* from _graphs g join _records r using (collection), _edge_of(g, r.seq, r.entity_id, r.content, r.id) edge
    where g.graph_id = wanted_id and r.is_current;
$$;

create or replace function _register_graphs() returns void
language plpgsql as $$
declare
    declared record;
    added_id integer;
begin
    with dropped as (
        delete from _graphs where (collection, fields) not in (select collection, fields from _declared_graphs)
        returning graph_id
    )
    delete from _edges where graph_id in (select graph_id from dropped);
    for declared in
        select collection, fields from _declared_graphs except select collection, fields from _graphs order by 1, 2
    loop
        lock table _records in share row exclusive mode;
        insert into _graphs select coalesce(max(graph_id), 0) + 1, declared.collection, declared.fields from _graphs
        returning graph_id into added_id;
        perform _mirror_graph(added_id);
    end loop;
end $$;
