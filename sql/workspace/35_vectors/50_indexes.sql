-- The `vector_index` job. An index is built concurrently so that writers never wait for it, and that cannot
-- be done inside a function: the worker runs the statements that this hands it.

create or replace function _vector_index_statements() returns setof text
language sql set search_path from current as $$
    select statement from _stale_vector_indexes() union all select statement from _stale_wide_indexes()
    union all
    -- ANALYZE would copy samples of an index's expression into pg_stats, where erasure cannot reach.
    select unnest(array[statement, format('alter index %I.%I alter column 1 set statistics 0', current_schema(), name)])
    from (select * from _missing_vector_indexes() union all select * from _missing_wide_indexes()) as missing;
$$;

create or replace function _tick_vector_indexes() returns void
language sql as $$
    select _enqueue('vector_index', reason => 'size')
    where not exists (select from _jobs where kind = 'vector_index' and state in ('waiting', 'running'))
      and not exists (select from _jobs where kind = 'vector_index' and state = 'dead')
      and exists (select from _vector_index_statements());
$$;
