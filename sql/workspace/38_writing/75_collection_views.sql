-- Writing through a collection's view. Views have no transition tables, so each row is staged, and the statement's
-- rows are ingested together when it ends.

create or replace function _stage(record jsonb) returns void
language plpgsql as $$
begin
    insert into _staged (record) values (record);
end $$;

-- The stored record that this one would only repeat: the one with its dedupe key, or its slot's current version.
create or replace function _repeated_record(given jsonb) returns _records
language plpgsql as $$
declare
    stored _records;
    place text;
begin
    if given ->> 'dedupe_key' is not null then
        return _record_with_dedupe_key(given ->> 'entity', given ->> 'dedupe_key');
    end if;
    select * into stored from _records
    where entity = given ->> 'entity' and collection = given ->> 'collection' and key = given ->> 'key' and is_current;
    if not found then
        return null;
    end if;
    place := 'the row with key ' || memseek.shown(given ->> 'key');
    return case when _repeats(stored, _admit(given, _admit_collection(given, place), place, null, null)) then stored end;
end $$;

-- The record that an UPDATE makes of `r`. `fields` and `properties` hold what it set, and `cleared` what it set to null.
create or replace function _updated_record(r _records, fields jsonb, properties jsonb, cleared text[]) returns jsonb
language plpgsql as $$
declare
    content jsonb := _own_content(r);
    moves constant boolean := fields ?| '{entity, key}';
begin
    if fields ? 'content' then
        select coalesce(jsonb_object_agg(key, value), '{}') into content from jsonb_each(fields -> 'content')
        where content ? key or value is distinct from memseek.with_text(r.content, r.text) -> key;
    end if;
    content := content - cleared - case when fields ? 'text' then 'text' else '' end || properties;
    if moves then
        perform _stage(_retraction_of(r));
    end if;
    return _correction_of(r, content) - case when moves then '{expected_id, supersedes}' else '{}' end::text[]
        || fields - '{id, content}'::text[];
end $$;

-- The view's row for a record, as RETURNING shows it.
create or replace function _returned_row(written anyelement, layout jsonb, record jsonb) returns anyelement
language plpgsql stable as $$
declare
    -- Null, of the row's type. PostgreSQL 16 has no %type for a row.
    blank alias for $0;
begin
    return jsonb_populate_record(blank, (record -> 'content') || (
        select jsonb_object_agg(name, record -> field) from jsonb_each_text(layout -> 'fields') as f (name, field)));
exception when data_exception then
    -- A value of the wrong type, which validation is about to refuse in better words.
    return written;
end $$;

-- The trigger's argument is the view's layout: {collection, version, default_type, id_column, fields: {column: field}}.
-- Every other column is a property of the content.
create or replace function _stage_row() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    layout constant jsonb := tg_argv[0];
    old_row constant jsonb := coalesce(to_jsonb(old), '{}');
    before _records;
    stored _records;
    fields jsonb;
    properties jsonb;
    cleared text[];
    given jsonb;
    own_time timestamptz;
begin
    if tg_op <> 'INSERT' then
        before := _record((old_row ->> (layout ->> 'id_column'))::uuid);
    end if;
    if tg_op = 'DELETE' then
        perform _mark_file(before), _stage(_retraction_of(before));
        return old;
    end if;

    select coalesce(jsonb_object_agg(field, value) filter (where field <> 'created_at'), '{}'),
        coalesce(jsonb_object_agg(name, value) filter (where field is null and value <> 'null'), '{}'),
        coalesce(array_agg(name) filter (where field is null and value = 'null'), '{}')
    into fields, properties, cleared
    from jsonb_each(to_jsonb(new)) as c (name, value), jsonb_extract_path_text(layout, 'fields', name) as field
    where value <> coalesce(old_row -> name, 'null');
    if fields ? 'occurred_at' then
        fields := jsonb_set(fields, '{occurred_at}', memseek.without_offset(fields -> 'occurred_at'));
    end if;
    if tg_op = 'INSERT' then
        given := fields || jsonb_build_object(
            'collection', layout -> 'collection', 'content', _admit_object(fields, 'content', tg_table_name) || properties);
    elsif fields = '{}' and properties = '{}' and cleared = '{}' then
        return new;
    else
        given := _updated_record(before, fields, properties, cleared);
        perform _mark_file(before);
    end if;

    -- Before anything stored is consulted: RETURNING's rows are sent even if the statement then fails.
    if given ->> 'entity' is null or given ?| '{key, dedupe_key}' then
        given := case when _held_to() is null then given else _admit_held(given, '{}') end;
    end if;
    -- RETURNING is answered now, before the row is stored. So its id and its time are settled here.
    if coalesce(given ->> 'dedupe_key', given ->> 'key') is not null then
        stored := _repeated_record(given);
    end if;
    if stored.seq is not null then
        perform _stage(given);
        return _returned_row(new, layout, (select to_jsonb(v) from _listed_records v where v.seq = stored.seq));
    end if;
    given := given || jsonb_build_object(
        'id', coalesce(given -> 'id', to_jsonb(_new_id(given ->> 'entity', given ->> 'dedupe_key'))), 'created_at', clock_timestamp());
    perform _stage(given);
    properties := _shape_content(layout ->> 'collection', (layout ->> 'version')::integer, given ->> 'key',
        (given -> 'content') || jsonb_strip_nulls(jsonb_build_object('text', given -> 'text')));
    if properties ? 'body' and _is_page(_find_definition('collection', layout ->> 'collection'), given ->> 'key', properties) then
        own_time := (_read_time(_time_of_page(given ->> 'key', properties), given ->> 'entity')).moment;
    end if;
    return _returned_row(new, layout,
        jsonb_build_object(
            'type', layout -> 'default_type', 'occurred_at', coalesce(to_jsonb(own_time), given -> 'created_at'), 'derived_from', '{}'::uuid[])
        || jsonb_strip_nulls(given - 'content') || jsonb_build_object('content', properties, 'text', properties -> 'text'));
end $$;

create or replace function _ingest_staged() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    staged jsonb;
    batch jsonb[] := '{}';
    batch_bytes bigint := 0;
    done bigint := 0;
begin
    -- For all of a long statement's batches at once.
    if exists (select from _staged where transaction_id = pg_current_xact_id() offset 100) then
        perform _lock_entities_of(jsonb_agg(jsonb_build_object('entity', entity, 'key', key)))
        from (
            select record -> 'entity' as entity, max(coalesce(record ->> 'key', record ->> 'supersedes', record ->> 'derived_from')) as key
            from _staged where transaction_id = pg_current_xact_id() group by 1
        ) as written;
    end if;
    -- Retractions go first, so that rows can take over each other's keys. A null closes the last batch.
    for staged in
        with taken as (delete from _staged where transaction_id = pg_current_xact_id() returning position, record)
        select record from (table taken union all select null, null) as in_order
        order by not record ? 'tombstone', position
    loop
        if staged is not null then
            batch := array_append(batch, staged);
            batch_bytes := batch_bytes + coalesce(octet_length(staged ->> 'text'), 0)
                + coalesce(octet_length(staged ->> 'content'), 0);
        end if;
        if staged is null or cardinality(batch) = 2000 or batch_bytes > 16 * 2 ^ 20 then
            perform _ingest(to_jsonb(batch), first_index => done, staged => true);
            done := done + cardinality(batch);
            batch := '{}';
            batch_bytes := 0;
        end if;
    end loop;
    return null;
end $$;
