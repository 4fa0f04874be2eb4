-- Writing through a collection's view. Views have no transition tables, so each row is staged, and the statement's
-- rows are ingested together when it ends.

create or replace function _stage(record jsonb) returns void
language plpgsql as $$
begin
    insert into _staged (record) values (record);
end $$;

-- Content without the values that templates gave it, so that a new version has them worked out afresh.
create or replace function _without_defaults(layout jsonb, key text, content jsonb) returns jsonb
language sql stable as $$
    select content - array(
        select name from jsonb_array_elements_text(layout -> 'templated') as name
        where content -> name
            = _shape_content(layout ->> 'collection', (layout ->> 'version')::integer, key, content - name) -> name)
$$;

-- The id of the slot's current record, if this one would only repeat it.
create or replace function _repeated_head(given jsonb) returns uuid
language plpgsql as $$
declare
    head _records;
    place constant text := 'the row with key ' || memseek.shown(given ->> 'key');
begin
    select * into head from _records
    where entity = given ->> 'entity' and collection = given ->> 'collection' and key = given ->> 'key' and is_current;
    if not found then
        return null;
    end if;
    return case when _repeats(head, _admit(given, _admit_collection(given, place), place, null, null)) then head.id end;
end $$;

-- The trigger's argument is the view's layout: {collection, version, id_column, templated, fields: {column: field}}.
-- Every other column is a property of the content.
create or replace function _stage_row() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    layout constant jsonb := tg_argv[0];
    target constant jsonb := jsonb_build_object('collection', layout -> 'collection');
    old_row constant jsonb := coalesce(to_jsonb(old), '{}');
    before jsonb;
    fields jsonb;
    properties jsonb;
    cleared text[];
    content jsonb;
    id uuid;
begin
    if tg_op <> 'INSERT' then
        select jsonb_object_agg(field, old_row -> name) into before
        from jsonb_each_text(layout -> 'fields') as f (name, field);
        if before ->> 'key' is null then
            perform memseek.fail(409, 'immutable', format(
                '%s holds events, which never change; ingest a record that supersedes %s, or erase it',
                layout ->> 'collection', before ->> 'id'));
        end if;
    end if;

    select coalesce(jsonb_object_agg(field, value) filter (where field is not null), '{}'),
        coalesce(jsonb_object_agg(name, value) filter (where field is null and value <> 'null'), '{}'),
        coalesce(array_agg(name) filter (where field is null and value = 'null'), '{}')
    into fields, properties, cleared
    from jsonb_each(to_jsonb(new)) as c (name, value), jsonb_extract_path_text(layout, 'fields', name) as field
    where value <> coalesce(old_row -> name, 'null');
    fields := fields - 'created_at';

    if tg_op = 'DELETE' or tg_op = 'UPDATE' and fields ?| '{entity, key}' then
        perform _stage(target || jsonb_build_object('entity', before -> 'entity', 'key', before -> 'key',
            'type', before -> 'type', 'expected_id', before -> 'id', 'tombstone', true));
    end if;
    if tg_op = 'DELETE' then
        return old;
    elsif tg_op = 'UPDATE' then
        if fields = '{}' and properties = '{}' and cleared = '{}' then
            return new;
        end if;
        content := _without_defaults(
            layout, before ->> 'key', coalesce(_content_before_additions((before ->> 'id')::uuid), before -> 'content'));
        if fields ? 'content' then
            select coalesce(jsonb_object_agg(key, value), '{}') into content from jsonb_each(fields -> 'content')
            where content ? key or value is distinct from before -> 'content' -> key;
        end if;
        fields := jsonb_build_object('entity', before -> 'entity', 'key', before -> 'key', 'type', before -> 'type',
            'expected_id', case when not fields ?| '{entity, key}' then before -> 'id' end) || fields - 'id';
        content := content - cleared - case when fields ? 'text' then 'text' else '' end;
    else
        content := _admit_object(fields, 'content', tg_table_name);
    end if;

    -- RETURNING is answered now, before the row is stored, so a replay's id is looked up here.
    if fields ? 'dedupe_key' then
        id := (_record_with_dedupe_key(fields ->> 'entity', fields ->> 'dedupe_key')).id;
    end if;
    fields := target || fields || jsonb_build_object(
        'content', content || properties, 'id', coalesce(fields -> 'id', to_jsonb(gen_random_uuid())));
    if fields ? 'key' and id is null and tg_op = 'INSERT' then
        id := _repeated_head(fields);
    end if;
    perform _stage(fields);
    return jsonb_populate_record(new, jsonb_build_object(layout ->> 'id_column', coalesce(to_jsonb(id), fields -> 'id')));
end $$;

create or replace function _ingest_staged() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    staged jsonb;
    batch jsonb[] := '{}';
    batch_bytes bigint := 0;
    done bigint := 0;
begin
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
            perform _ingest(to_jsonb(batch), first_index => done);
            done := done + cardinality(batch);
            batch := '{}';
            batch_bytes := 0;
        end if;
    end loop;
    return null;
end $$;
