-- The `vector_index` job. An index is built concurrently so that writers never wait for it, and that cannot
-- be done inside a function: the worker runs the statements that this hands it.

-- With qualified names, as it is run outside any function.
create or replace function _hnsw_definition(space _spaces, options text, condition text) returns text
language sql stable as $$
    select format('%I._vectors using hnsw ((%s) %s.%s) with (%s) where space_id = %s and %s', current_schema(),
        replace(replace(format(form.key, 'embedding'), 'binary_', home || '.binary_'), '::halfvec', '::' || home || '.halfvec'),
        home, form.operators, options, space.space_id, condition)
    from _vector_index_form(space.dimensions) as form,
        (select extnamespace::regnamespace::text as home from pg_extension where extname = 'vector') as extension
$$;

-- `seq > 0` always holds: it keeps one entity's search off the shared index, in which its records could be too few to be found.
create or replace function _wide_indexes() returns table (name text, definition text)
language sql stable as $$
    select '_wide_terms', format(
        '%1$I._indexed using gin (%1$I._bare_terms(terms)) with (gin_pending_list_limit = 256)', current_schema())
    union all
    select _wide_vector_index(space_id), _hnsw_definition(s, 'm = 12, ef_construction = 64', 'seq > 0') from _spaces s where active
$$;

create or replace function _missing_indexes() returns table (name text, definition text)
language sql stable as $$
    -- Up to 10,000 chunks an exact scan takes a few milliseconds and keeps writes cheap. Past that an entity gets an
    -- index of its own: a shared one with a filter would lose small entities' results. Half the usual links, chosen with
    -- more care, find as much among one-bit codes and read fewer pages.
    select wanted, _hnsw_definition(s, 'm = 8, ef_construction = 100', 'entity_id = ' || p.entity_id)
    from _spaces s, _posted p, _vector_index_name(s.space_id, p.entity_id) as wanted
    where case when (p.records > 5000 or p.total_length > 200000) and to_regclass(wanted) is null then (
        select true from _vectors v where v.entity_id = p.entity_id and v.space_id = s.space_id offset 10000 limit 1
    ) end
    union all
    -- Every writer pays for these.
    select * from _wide_indexes()
    where to_regclass(name) is null and exists (select from _entities offset 500) and exists (select from _indexed offset 10000)
$$;

-- Those of an erased entity or a replaced space, what an interrupted build left, and any of which ANALYZE could take samples.
create or replace function _stale_indexes() returns setof name
language sql stable as $$
    select c.relname from pg_index i join pg_class c on c.oid = i.indexrelid
    where i.indrelid in ('_vectors'::regclass, '_indexed'::regclass) and c.relname ~ '^_(vectors_near|wide)_' and (
        not i.indisvalid
        or c.relname::text not in (
            select name from _wide_indexes() union all select _vector_index_name(s.space_id, p.entity_id) from _spaces s, _posted p)
        or exists (select from pg_attribute where attrelid = c.oid and attstattarget is distinct from 0)
        or exists (select from pg_stats where schemaname = current_schema() and tablename = c.relname))
$$;

create or replace function _vector_index_statements() returns setof text
language sql set search_path from current as $$
    select format('drop index concurrently if exists %I.%I', current_schema(), name) from _stale_indexes() as name
    union all
    select unnest(array[
        format('create index concurrently %I on %s', name, definition),
        -- ANALYZE would copy samples of an index's expression into pg_stats, where erasure cannot reach.
        format('alter index %I.%I alter column 1 set statistics 0', current_schema(), name)])
    from _missing_indexes();
$$;

create or replace function _tick_vector_indexes() returns void
language sql as $$
    select _enqueue('vector_index', reason => 'size')
    where not exists (select from _jobs where kind = 'vector_index' and state in ('waiting', 'running'))
      and not exists (select from _jobs where kind = 'vector_index' and state = 'dead')
      and exists (select from _vector_index_statements());
$$;
