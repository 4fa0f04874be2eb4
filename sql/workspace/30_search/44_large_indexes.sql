-- The indexes that only size calls for: a large entity's own, and those over all entities for searches of a prefix.

create or replace function _vector_index_name(space_id integer, entity_id integer) returns text
language sql immutable as $$ select '_vectors_near_' || $1::text || '_' || $2::text $$;

-- What a large entity's index holds. One bit per dimension makes it a quarter of the size, quick to build and
-- possible at any width; narrow vectors would lose too much that way.
create or replace function _vector_index_form(dimensions integer, out key text, out operator text, out operators text)
language sql stable as $$
    select format('binary_quantize(%%s)::bit(%s)', $1), '<~>', 'bit_hamming_ops' where $1 >= 256
    union all
    select format('%%s::halfvec(%s)', $1), '<#>', 'halfvec_ip_ops' where $1 < 256
$$;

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
