-- Materialized views for BI tools. Each reads an internal view, which a later release can replace.

create or replace view _graph_edges as
select r.id as edge_id, r.entity, g.collection as graph, e.subject, e.predicate, e.object, e.weight, r.occurred_at
from _edges e join _main_graphs g using (graph_id) join _records r using (seq);

create or replace view _graph_nodes as
with degrees as (
    select g.collection as graph, entity_id, node, sum(inward)::integer as in_degree, sum(1 - inward)::integer as out_degree
    from _edges e join _main_graphs g using (graph_id), lateral (values (e.subject, 0), (e.object, 1)) ends (node, inward)
    group by 1, 2, 3
), described as (
    select distinct on (1, 2, 3) held.graph collate "C" as graph, r.entity_id, coalesce(r.key, r.id::text) as node, r.id,
        r.content ->> 'title' as title, coalesce(r.content ->> 'type', r.type) as type
    from (select distinct collection as graph, unnest(nodes) as collection from _declared_graphs) held
    join _records r on r.collection = held.collection and r.is_current
    order by 1, 2, 3, r.seq desc
)
select e.entity, graph, node, described.id as record_id, described.title, described.type,
    coalesce(in_degree, 0) as in_degree, coalesce(out_degree, 0) as out_degree, coalesce(in_degree + out_degree, 0) as degree
from degrees full join described using (graph, entity_id, node) join _entities e using (entity_id);

create or replace view _daily_activity as
select (occurred_at at time zone 'UTC')::date as day, entity, collection,
    count(*) filter (where not tombstone and derived_by is null) as written,
    count(*) filter (where not tombstone and derived_by is not null) as derived,
    count(*) filter (where tombstone) as retracted,
    count(*) filter (where is_current) as still_current
from _records group by 1, 2, 3;

create materialized view if not exists graph_edges as select * from _graph_edges;
create unique index if not exists _graph_edges_key on graph_edges (edge_id);
comment on materialized view graph_edges is 'The current edges of every graph.';
comment on column graph_edges.edge_id is 'The edge''s record. explain(edge_id) shows its evidence.';
comment on column graph_edges.entity is 'Whose graph it is.';
comment on column graph_edges.graph is 'The collection that holds the edge.';
comment on column graph_edges.subject is 'The node that the edge leaves.';
comment on column graph_edges.predicate is 'The kind of relation.';
comment on column graph_edges.object is 'The node that the edge reaches.';
comment on column graph_edges.weight is 'The edge''s weight, or 1 where the graph has none.';
comment on column graph_edges.occurred_at is 'When the edge was made.';

create materialized view if not exists graph_nodes as select * from _graph_nodes;
create unique index if not exists _graph_nodes_key on graph_nodes (entity, graph, node);
comment on materialized view graph_nodes is 'The nodes of every graph with their degrees, orphans included.';
comment on column graph_nodes.entity is 'Whose graph it is.';
comment on column graph_nodes.graph is 'The collection that holds the graph''s edges.';
comment on column graph_nodes.node is 'The node''s key, as in graph_edges.subject and graph_edges.object.';
comment on column graph_nodes.record_id is 'The node''s current record; null for a node that only edges name.';
comment on column graph_nodes.title is 'The record''s title property.';
comment on column graph_nodes.type is 'The record''s type property, or else its record type.';
comment on column graph_nodes.in_degree is 'How many edges reach the node.';
comment on column graph_nodes.out_degree is 'How many edges leave the node.';
comment on column graph_nodes.degree is 'in_degree plus out_degree; 0 for an orphan.';

create materialized view if not exists daily_activity as select * from _daily_activity;
create unique index if not exists _daily_activity_key on daily_activity (day, entity, collection);
comment on materialized view daily_activity is 'How many records each entity and collection got on each day.';
comment on column daily_activity.day is 'The day of the records'' occurred_at, in UTC.';
comment on column daily_activity.entity is 'Whose records they are.';
comment on column daily_activity.collection is 'The collection that holds them.';
comment on column daily_activity.written is 'Records that users wrote, counting each version.';
comment on column daily_activity.derived is 'Records that derivations made.';
comment on column daily_activity.retracted is 'Retractions.';
comment on column daily_activity.still_current is 'How many of that day''s records are current now.';

select _keep_fresh('graph_edges', '{(graphs)}'), _keep_fresh('graph_nodes', '{(graphs)}'), _keep_fresh('daily_activity', '{(entities)}');
