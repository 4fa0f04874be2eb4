-- The vector side of a search. Stored vectors have length 1, so the inner product is the cosine.

-- pgvector has no product of a vector and a number.
create or replace function _scaled(direction vector, factor double precision, dimensions integer) returns vector
language sql immutable as $$ select $1 * array_fill(coalesce($2, 0)::real, array[$3])::vector $$;

-- How much of a vector's length is not shared with all of its model's vectors: 0.9 for all-MiniLM, and 0.4 for e5,
-- whose cosines lie that much closer together.
create or replace function _spread(word_mean vector) returns double precision
language sql immutable as $$ select sqrt(greatest(1 - coalesce(vector_norm($1), 0) ^ 2, 0.01)) $$;

-- A vector without its part along what all of the model's vectors share.
create or replace function _distinctive(direction vector, space _spaces) returns vector
language plpgsql immutable as $$
declare
    shared constant double precision := vector_norm(space.word_mean) ^ 2;
begin
    return case when shared > 0.0001
        then direction + _scaled(space.word_mean, (direction <#> space.word_mean) / shared, space.dimensions) else direction end;
end $$;

-- A query's direction, such that its product with an unrelated text is near 0, and with a fitting one near 0.5,
-- whatever the model.
create or replace function _calibrated(direction vector, space _spaces, factor double precision default 1) returns halfvec
language sql immutable as $$
    select _scaled(l2_normalize(_distinctive($1, $2)), $3 / _spread($2.word_mean), $2.dimensions)::halfvec
$$;

-- A query's vector, with no model: its words' vectors, the rarer counting more, drawn towards the records that
-- the words match best. Single words miss what a phrase means; those records supply it. That also draws it near
-- records that have nothing to do with the query, so `subject` is calibrated from the words alone, and is shorter
-- where some have no vector.
create or replace function _query_vector(
    words _query_word[], entity_ids integer[], space _spaces, matches bigint[], match_scores double precision[],
    vocabulary_stemmer regdictionary, out drawn halfvec, out subject halfvec
)
language plpgsql stable as $$
declare
    word _query_word;
    telling _query_word[] := '{}';
    asked double precision := 0;
    known double precision;
    from_words vector;
    from_matches vector;
    weight double precision;
begin
    foreach word in array words loop
        continue when memseek.is_plain_word(word.word);
        telling := telling || word;
        asked := asked + word.weight;
    end loop;
    select sum(_scaled(found.embedding::vector, sqrt(w.weight), space.dimensions)), sum(sqrt(w.weight)), sum(w.weight)
    into from_words, weight, known
    from unnest(case when asked = 0 then words else telling end) as w, lateral (
        -- The word itself, or else another form of it.
        select v.embedding from _word_vectors v
        where v.entity_id = any (entity_ids || 0) and v.space_id = space.space_id
            and v.term in (w.term, memseek.term(w.word, vocabulary_stemmer))
        order by v.word <> memseek.word_hash(w.word), v.word limit 1
    ) as found;
    if from_words is null then
        return;
    end if;
    subject := _calibrated(from_words, space, sqrt(known / greatest(asked, known)));
    from_words := l2_normalize(coalesce(from_words - _scaled(space.word_mean, weight, space.dimensions), from_words));

    -- A document keeps to its subject, and so is a better guide than a turn of a conversation.
    select sum(_scaled(chunk.embedding::vector, m.score ^ 2 * i.pull, space.dimensions)), sum(m.score ^ 2) into from_matches, weight
    from unnest(matches[:8], match_scores[:8]) as m (seq, score),
        lateral (select case when thread is null then 1.4 else 0.6 end::float8 as pull from _indexed where seq = m.seq offset 0) as i,
        lateral (select v.embedding from _vectors v where v.seq = m.seq and v.space_id = space.space_id order by v.start limit 1) as chunk;
    from_matches := _scaled(_distinctive(from_matches, space), 1 / weight / _spread(space.word_mean), space.dimensions);
    drawn := l2_normalize(coalesce(from_words + from_matches, from_words));
end $$;

-- The records in scope whose best chunk is nearest, from an exact scan. Keeping only the nearest few chunks takes
-- half the time of ordering them all, which is needed only when too few of those are in scope.
create or replace function _scan_vectors(scope _scope, entity_ids integer[], space integer, query halfvec, wanted integer)
returns bigint[]
language plpgsql stable as $$
declare
    chunks integer;
    seqs bigint[];
begin
    foreach chunks in array array[3 * wanted, null] loop
        seqs := array(
            select seq from (
                select v.seq, v.embedding <#> query as distance from _vectors v
                where v.entity_id = any (entity_ids) and v.space_id = space order by 2, 1 desc limit chunks
            ) as near
            group by seq order by min(distance), seq desc);
        seqs := (_first_in_scope(scope, wanted, seqs)).seqs;
        exit when cardinality(seqs) = wanted;
    end loop;
    return seqs;
end $$;

-- The same for one entity, through its index. Null if a filter leaves too few of what the index offers.
-- `likely` are the best matches of the words that the vector was made from. Measuring them finds more of what
-- the index misses than a wider probe does, in less time.
create or replace function _probe_vectors(
    scope _scope, entity_id integer, space _spaces, query halfvec, wanted integer, likely bigint[]
) returns bigint[]
language plpgsql stable as $$
declare
    form constant record := _vector_index_form(space.dimensions);
    -- Not SET clauses: only a superuser may create those in a session that has not loaded pgvector yet.
    callers_breadth constant text := current_setting('hnsw.ef_search');
    callers_scan constant text := current_setting('hnsw.iterative_scan');
    chunks tid[];
    offered bigint[];
    seqs bigint[];
    reach integer;
begin
    foreach reach in array array[case when likely is null then 4 else 2 end * wanted, 20 * wanted, 150 * wanted] loop
        perform set_config('hnsw.ef_search', least(reach, 1000)::text, true), set_config('hnsw.iterative_scan', 'relaxed_order', true);
        -- The numbers are written into the statement, or the planner could not tell that a partial index applies.
        execute format(
            'select array(select ctid from _vectors where space_id = %s and entity_id = %s order by %s %s %s limit %s)',
            space.space_id, entity_id, format(form.key, 'embedding'), form.operator, format(form.key, '$1'), reach)
        into chunks using query;
        offered := array(
            select seq from (
                select v.seq, v.embedding <#> query as distance from _vectors v where v.ctid = any (chunks)
                union all (
                    select v.* from unnest(likely[:4 * wanted]) as given (seq), lateral (
                        select v.seq, v.embedding <#> query from _vectors v where v.seq = given.seq and v.space_id = space.space_id offset 0
                    ) as v
                    -- Long records have many chunks each.
                    limit 8 * wanted)
            ) as near
            group by seq order by min(distance), seq desc);
        seqs := (_first_in_scope(scope, wanted, offered)).seqs;
        -- The order is trustworthy only well inside what was offered.
        exit when array_position(offered, seqs[wanted]) <= reach * 2 / 3;
        seqs := null;
    end loop;
    perform set_config('hnsw.ef_search', callers_breadth, true), set_config('hnsw.iterative_scan', callers_scan, true);
    return seqs;
end $$;

-- At least the `wanted` nearest records in scope.
create or replace function _best_by_vector(
    scope _scope, space _spaces, query halfvec, wanted integer, exhaustive boolean, likely bigint[]
) returns bigint[]
language plpgsql stable as $$
declare
    entity_id integer;
    probed bigint[];
    seqs bigint[] := '{}';
    to_scan integer[] := '{}';
begin
    if scope.minority is not null then
        return (_first_in_scope(scope, wanted, array(
            select v.seq from _vectors v where v.seq = any (scope.minority) and v.space_id = space.space_id
            group by v.seq order by min(v.embedding <#> query), v.seq desc))).seqs;
    end if;
    foreach entity_id in array scope.entity_ids loop
        probed := null;
        if not exhaustive and to_regclass(_vector_index_name(space.space_id, entity_id)) is not null then
            if _is_built(_vector_index_name(space.space_id, entity_id)) then
                probed := _probe_vectors(scope, entity_id, space, query, wanted, likely);
            end if;
        end if;
        if probed is null then
            to_scan := to_scan || entity_id;
        end if;
        seqs := seqs || probed;
    end loop;
    return seqs || case when to_scan <> '{}' then _scan_vectors(scope, to_scan, space.space_id, query, wanted) end;
end $$;
