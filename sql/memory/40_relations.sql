-- Relations join lineages, so they outlive revisions. The engine's graph does the walking.

create or replace function memory_relate(
    source_id uuid, target_id uuid, relation_type text default 'related_to', weight double precision default 1,
    metadata jsonb default null, agent_id text default null, user_id text default null
) returns void language plpgsql security definer set search_path from current as $$
declare
    source constant _records := _latest_successor(_scoped_record(source_id, 'memories', 'memory', agent_id, user_id));
    target constant _records := _latest_successor(_scoped_record(target_id, 'memories', 'memory', agent_id, user_id));
    subject constant uuid := (_memory_item(source)).lineage_id;
    object constant uuid := (_memory_item(target)).lineage_id;
begin
    if target.entity <> source.entity then
        perform _not_found('memory', target_id);
    elsif subject = object then
        perform _refuse('target_id', null, 'a memory cannot be related to itself');
    end if;
    perform _require_text('relation_type', relation_type), _require_range('weight', weight, 0, 1);
    perform _write(jsonb_build_object(
        'collection', 'relations', 'entity', source.entity, 'key', concat_ws(' ', subject, relation_type, object),
        'derived_from', array[source.id, target.id],
        'content', _given(jsonb_build_object('subject', subject, 'predicate', relation_type, 'object', object,
            'weight', weight, 'source_id', source.id, 'target_id', target.id, 'metadata', metadata))), 'relation');
end $$;
comment on function memory_relate is 'Link two memories of one scope, or change that link''s weight.';

-- One row for each path. `path` holds the current memory ids along it, from the start.
create or replace function memory_traverse(
    start_memory_id uuid, max_depth integer default 3, direction text default 'outbound', relation_types text[] default null,
    min_weight double precision default 0, "limit" integer default 50, agent_id text default null, user_id text default null
) returns table (
    memory_id uuid, content text, depth integer, path uuid[], relation_type text, path_weight double precision,
    score double precision, importance double precision, main_content text, metadata jsonb, created_at timestamptz
) language plpgsql stable security definer set search_path from current as $$
declare
    seed constant _records := _latest_successor(_scoped_record(start_memory_id, 'memories', 'memory', agent_id, user_id));
    way constant text := case when direction in ('outbound', 'out') then 'out' when direction in ('inbound', 'in') then 'in'
        when direction in ('both', 'any') then 'both' end;
    walked _graph_path;
    reached _records;
begin
    if way is null then
        perform _refuse('direction', null, memseek.shown(direction) || ' is not outbound, inbound or both');
    end if;
    perform _require_range('max_depth', max_depth, 1, 10), _require_range('limit', "limit", 1, 1000);
    <<paths>>
    foreach walked in array _walk((_graph_of_view('related_memories')).graph_id, seed.entity_id,
        (_memory_item(seed)).lineage_id::text, way, max_depth, "limit", nullif(relation_types, '{}'), min_weight)
    loop
        path := array[_memory_id(seed)];
        for step in 1 .. cardinality(walked.seqs) loop
            reached := _latest_successor(_record((
                select edge.content ->> case when edge.content ->> 'object' = walked.nodes[step + 1] then 'target_id' else 'source_id' end
                from _records edge where edge.seq = walked.seqs[step])::uuid));
            continue paths when not reached.is_current;
            path := path || _memory_id(reached);
        end loop;
        select item.memory_id, item.content, item.importance, item.main_content, item.metadata, item.created_at
        into memory_id, content, importance, main_content, metadata, created_at from _memory_item(reached) as item;
        depth := cardinality(walked.seqs);
        relation_type := walked.predicates[depth];
        path_weight := walked.weight;
        score := 0.7 * path_weight + 0.3 * importance;
        return next;
    end loop;
end $$;
comment on function memory_traverse is 'The paths from a memory, shallowest first.';

create or replace function memory_traverse_many(
    start_memory_ids uuid[], max_depth integer default 2, direction text default 'both', relation_types text[] default null,
    min_weight double precision default 0, limit_per_seed integer default 25, total_limit integer default 100,
    skip_missing boolean default true, agent_id text default null, user_id text default null
) returns table (
    memory_id uuid, content text, depth integer, path uuid[], relation_type text, path_weight double precision,
    score double precision, importance double precision, main_content text, metadata jsonb, created_at timestamptz
) language sql stable security definer set search_path from current as $$
    select * from (
        select distinct on (reached.memory_id) reached.*
        from (
            select seed from unnest($1) as seed
            where not $8 or exists (select from _record_in_scope(seed, 'memories', $9, $10))
            offset 0
        ) as present, memory_traverse(present.seed, $2, $3, $4, $5, $6, $9, $10) as reached
        order by reached.memory_id, reached.depth, reached.score desc
    ) as best
    order by best.depth, best.score desc, best.created_at limit $7
$$;
comment on function memory_traverse_many is 'Each memory that any of these leads to, by its best path.';
