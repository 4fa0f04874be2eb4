-- Indexes over all entities, for searches of a prefix. Writers pay for them, so only a large workspace has them.

create or replace function _bare_terms(counted bigint[]) returns bigint[]
language plpgsql immutable strict parallel safe as $$
declare
    term bigint;
    bare bigint[] := '{}';
begin
    foreach term in array counted loop
        bare := bare || (term & ~255::bigint);
    end loop;
    return bare;
end $$;

create or replace function _wide_vector_index(space_id integer) returns text
language sql immutable as $$ select '_wide_vectors_' || $1::text $$;

create or replace function _is_built(index_name text) returns boolean
language sql stable as $$
    select exists (select from pg_index where indexrelid = to_regclass($1) and indisvalid)
$$;

-- Each that the workspace can have. `seq > 0` always holds: it keeps one entity's search off the shared index, in
-- which its records could be too few to be found.
create or replace function _wide_indexes() returns table (name text, definition text)
language sql stable as $$
    select '_wide_terms', format(
        '%1$I._indexed using gin (%1$I._bare_terms(terms)) with (gin_pending_list_limit = 256)', current_schema())
    union all
    select _wide_vector_index(space_id), format(
        '%I._vectors using hnsw ((%s) %s.%s) with (m = 12, ef_construction = 64) where space_id = %s and seq > 0', current_schema(),
        replace(replace(format(form.key, 'embedding'), 'binary_', home || '.binary_'), '::halfvec', '::' || home || '.halfvec'),
        home, form.operators, space_id)
    from _spaces, _vector_index_form(dimensions) as form,
        (select extnamespace::regnamespace::text as home from pg_extension where extname = 'vector') as extension
    where active
$$;

create or replace function _missing_wide_indexes() returns table (name text, statement text)
language sql stable as $$
    select name, format('create index concurrently %I on %s', name, definition) from _wide_indexes()
    where to_regclass(name) is null and exists (select from _entities offset 500) and exists (select from _indexed offset 10000)
$$;

-- That of a replaced space, and what an interrupted build left: also one of which ANALYZE could take samples.
create or replace function _stale_wide_indexes() returns table (name text, statement text)
language sql stable as $$
    select c.relname, format('drop index concurrently if exists %I.%I', current_schema(), c.relname)
    from pg_index i join pg_class c on c.oid = i.indexrelid
    where i.indrelid in ('_vectors'::regclass, '_indexed'::regclass) and starts_with(c.relname, '_wide_')
        and (not i.indisvalid or c.relname not in (select name from _wide_indexes())
            or exists (select from pg_attribute where attrelid = c.oid and attstattarget is distinct from 0)
            or exists (select from pg_stats where schemaname = current_schema() and tablename = c.relname))
$$;
