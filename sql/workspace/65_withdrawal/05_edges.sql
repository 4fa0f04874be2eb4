-- Edges that depend on a page without citing it.

-- The edges that an erasure must take along: those, current or not, that spell the key of a page that is going for good.
create or replace function _edges_naming(seqs bigint[]) returns setof bigint
language sql stable as $$
    with going as materialized (
        select d.name, d.plan ->> 'collection' as collection, r.entity_id, array_agg(distinct r.key) as keys
        from _inline_derivations d
        join _records r on r.seq = any(seqs) and d.plan -> 'collections' ? r.collection and r.key is not null
        where d.plan ->> 'use' = 'extract_relations' and not exists (
            select from _records other
            where (other.entity, other.collection, other.key) = (r.entity, r.collection, r.key)
                and other.seq not in (select unnest(seqs)))
        group by 1, 2, 3
    )
    select edge.seq from going, lateral (
        select r.seq from (
            select seq from _edges where subject = any (going.keys) and entity_id = going.entity_id
            union select seq from _edges where object = any (going.keys) and entity_id = going.entity_id
            union select seq from _records where entity_id = going.entity_id and not is_current and collection = going.collection
        ) as candidate, _record_at(candidate.seq) as r
        where r.collection = going.collection and r.derived_by = going.name
            and (r.content ->> 'object' in (select unnest(going.keys)) or r.content ->> 'subject' in (select unnest(going.keys)))
        offset 0
    ) edge
$$;
