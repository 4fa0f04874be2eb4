-- A held caller's record, with the entity that it left out.
create or replace function _admit_held(given jsonb, own text[]) returns jsonb
language plpgsql stable as $$
begin
    if given ->> 'entity' is null or not memseek.among(given ->> 'entity', own) then
        given := given || jsonb_build_object('entity', _require_own(given ->> 'entity'));
    end if;
    return given;
end $$;

-- Every way in ends here. Records are stored in runs: a run ends where a record depends on one that is not stored
-- yet, so each behaves as if it had been written alone, in order. A `staged` record may bring the
-- `created_at` that RETURNING showed.
create or replace function _ingest(
    records jsonb, embeddings halfvec[] default null, derived_by text default null, run_id uuid default null,
    first_index bigint default 0, staged boolean default false
) returns table (id uuid, duplicate boolean)
-- Plans outlive the table sizes that they were made for, those of triggers and foreign keys included.
language plpgsql set enable_seqscan = off set jit = off as $$
declare
    given jsonb;
    place text;
    named text;
    collection _definitions;
    incoming _admitted;
    claims text[];
    run _admitted[] := '{}';
    run_claims text[] := '{}';
    run_ids uuid[] := '{}';
    width integer;
    own constant text[] := memseek.patterns(_held_to());
begin
    -- Waits out a publish, so that nothing is validated under one catalog and stored under another.
    lock table _catalog in row share mode;
    if jsonb_typeof(records) = 'object' then
        records := jsonb_build_array(records);
    elsif jsonb_typeof(records) is distinct from 'array' then
        perform _refuse('records', null, 'must be a list of records');
    end if;
    if cardinality(embeddings) <> jsonb_array_length(records) then
        perform _refuse('embeddings', null, 'must have one entry for each record');
    end if;
    if jsonb_array_length(records) > 1 then
        perform _lock_entities_of(records);
    end if;

    for i in 0 .. jsonb_array_length(records) - 1 loop
        given := records -> i;
        place := format('records[%s]', first_index + i);
        if jsonb_typeof(given) <> 'object' then
            perform _refuse(place, null, 'must be an object, not ' || jsonb_typeof(given));
        end if;
        if named is distinct from concat(given -> 'collection', '@', given -> 'collection_version') then
            named := concat(given -> 'collection', '@', given -> 'collection_version');
            collection := _admit_collection(given, place);
        end if;
        if own is not null then
            given := _admit_held(given, own);
        end if;
        incoming := _admit(case when staged then given - 'created_at' else given end, collection, place, derived_by, run_id);
        if staged then
            incoming.record.created_at := given ->> 'created_at';
        end if;
        incoming.embedding := coalesce(embeddings[i + 1], incoming.embedding);
        if incoming.embedding is not null then
            width := coalesce(width, (select dimensions from _target_space));
            if vector_dims(incoming.embedding) <> width then
                perform _refuse(place, 'embedding', format(
                    'has %s dimensions, and the catalog''s model has %s', vector_dims(incoming.embedding), width
                ), 'embedding_dimensions');
            end if;
        end if;

        -- A chance match between two different claims only ends a run early.
        claims := array_remove(array[
            (incoming.record).key || ' ' || collection.name || ' ' || (incoming.record).entity,
            (incoming.record).dedupe_key || ' ' || (incoming.record).entity], null);
        if cardinality(run) = 500 or claims && run_claims
            or (incoming.derived_from || incoming.supersedes || (incoming.record).id) && run_ids
        then
            return query select * from _store(run);
            run := '{}';
            run_claims := '{}';
            run_ids := '{}';
        end if;
        run := array_append(run, incoming);
        run_claims := run_claims || claims;
        run_ids := array_append(run_ids, (incoming.record).id);
    end loop;
    return query select * from _store(run);
end $$;

create or replace function ingest(records jsonb, embeddings halfvec[] default null)
returns table (id uuid, duplicate boolean)
language plpgsql security definer set search_path from current as $$
begin
    return query select * from _ingest(records, embeddings);
end $$;
comment on function ingest is 'Stores a list of records, all or none. One row comes back for each, in order.';

create or replace function api_ingest(records jsonb) returns jsonb
language plpgsql security definer set search_path from current
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    ids uuid[];
    duplicates boolean[];
    gated constant boolean := exists (select from _definitions where kind = 'processor' and spec ->> 'kind' <> 'embedding');
begin
    select array_agg(id), array_agg(duplicate) into ids, duplicates from _ingest(records);
    return (
        select jsonb_build_object(
            'inserted', coalesce(jsonb_agg(entry) filter (where not duplicate), '[]'),
            'duplicates', coalesce(jsonb_agg(entry) filter (where duplicate), '[]'))
        from unnest(ids, duplicates) with ordinality as written (id, duplicate, position),
            jsonb_build_object('index', position - 1, 'id', written.id,
                'ready', not gated or _is_ready((select r.seq from _records r where r.id = written.id))) as written_as,
            lateral (select written_as || case
                when duplicate and (select true from _records r where r.id = written.id) is null then '{"erased": true}' else '{}' end::jsonb
            ) as shown (entry)
    );
end $$;
