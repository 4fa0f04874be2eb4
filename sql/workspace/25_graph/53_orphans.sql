-- The nodes that no edge touches.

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

-- The first `most` in a collection of nodes: those with a key beyond `after`, and then those with none.
create or replace function _orphans(graph integer, owner _entities, nodes text, most integer, after text default '') returns setof _records
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    batch text[] := array[after];
    keys text[] := '{}';
    ids uuid[] := '{}';
begin
    -- In key order, so that it can stop as soon as it has enough.
    while batch <> '{}' and cardinality(keys) < most loop
        batch := array(
            select r.key from _records r
            where r.entity = owner.entity and r.collection = nodes and r.is_current and r.key > batch[cardinality(batch)]
            order by r.key limit 1000);
        keys := keys || _unlinked(graph, owner.entity_id, batch);
    end loop;
    if cardinality(keys) < most
        and exists (select from _definitions where kind = 'collection' and name = nodes and spec ->> 'mode' <> 'keyed')
    then
        ids := _unlinked(graph, owner.entity_id, array(
            select r.id::text from _records r
            where r.entity = owner.entity and r.collection = nodes and r.is_current and r.key is null));
    end if;
    return query
    select * from (
        select r.* from unnest(keys) as named (key), lateral (
            select * from _records h
            where h.entity = owner.entity and h.collection = nodes and h.is_current and h.key = named.key collate "C"
            order by h.key limit 1
        ) r
        union all
        select * from _records r where r.id = any (ids)
    ) o order by o.key, o.seq limit most;
end $$;

create or replace function _graph_orphans(view_reference text, arguments jsonb)
returns table (id uuid, entity text, key text, text text, content jsonb, truncated boolean)
language plpgsql stable as $$
declare
    nodes constant text := (_definition('view', view_reference)).spec #>> '{graph, nodes}';
    max_rows constant integer := (arguments -> 'limit')::integer;
begin
    return query
    select o.id, o.entity collate "default", o.key collate "default", o.text, memseek.with_text(o.content, o.text), count(*) over () > max_rows
    from _orphans((_graph_of_view(view_reference)).graph_id, _graph_entity(arguments ->> 'entity', nodes), nodes, max_rows + 1) as o
    limit max_rows;
end $$;
