-- The other programs whose tables are on the search path, and for mem0 each table.
with visible as (
    select c.relname::text as name, array_agg(a.attname::text) as columns
    from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    where c.relkind in ('r', 'p') and not c.relispartition and pg_table_is_visible(c.oid)
        and c.relnamespace <> 'pg_catalog'::regnamespace
    group by 1
)
select 'original', null from visible where name = 'record' and columns @> '{workspace, collection_hash, derived_from}'
union all
select 'engram', null from visible where name = 'agent_memory' and columns @> '{memory_id, agent_id, importance}'
union all
select 'mem0', name from visible
where columns @> '{id, vector, payload}' and cardinality(columns) = 3 and name <> 'mem0migrations'
    and name not in (select other.name || '_entities' from visible other)
order by 1, 2
