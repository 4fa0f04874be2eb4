-- Snapshots: a rendering kept as a record that cites what went into it.

-- The entity, collection, type and key under which an artifact's snapshot goes.
create or replace function _snapshot_slot(manifest jsonb) returns jsonb language plpgsql stable as $$
declare
    artifact constant _definitions := _rendered_artifact(manifest);
begin
    if artifact.spec ->> 'snapshot' is null then
        perform memseek.fail(422, 'artifact_snapshot', format('artifact %s declares no `snapshot`', artifact.name));
    end if;
    return (
        select jsonb_object_agg(key, memseek.render_text(value, manifest -> 'parameters'))
        from jsonb_each_text(artifact.spec -> 'snapshot'));
end $$;

create or replace function _rendered_artifact(manifest jsonb) returns _definitions language sql stable as $$
    select _definition('artifact', (manifest #>> '{artifact,name}') || '@' || (manifest #>> '{artifact,version}'))
$$;

create or replace function _current_snapshot(slot jsonb) returns _records language sql stable as $$
    select * from _records
    where entity = _read_entity(slot ->> 'entity') and collection = slot ->> 'collection' and key = slot ->> 'key' and is_current
$$;

-- A rendering that equals the current snapshot is not stored again.
create or replace function _store_snapshot(rendered text, manifest jsonb) returns _records language plpgsql as $$
declare
    slot constant jsonb := _snapshot_slot(manifest);
    snapshot _records := _current_snapshot(slot);
    stored uuid;
begin
    perform _require_own(slot ->> 'entity');
    if snapshot.text is distinct from rendered then
        select id into stored from _ingest(jsonb_build_array(
            slot || jsonb_build_object('text', rendered, 'derived_from', manifest -> 'input_record_ids')),
            derived_by => case when manifest -> 'input_record_ids' <> '[]' then 'snapshot' end);
        snapshot := _record(stored);
    end if;
    return snapshot;
end $$;

create or replace function api_snapshot_artifact(name text, parameters jsonb default '{}') returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    rendering constant record := _render_artifact(name, parameters);
    snapshot constant _records := _store_snapshot(rendering.rendered, rendering.manifest);
begin
    return jsonb_build_object(
        'record_id', snapshot.id, 'run_id', snapshot.run_id, 'seq', snapshot.seq, 'entity', snapshot.entity,
        'collection', snapshot.collection, 'key', snapshot.key, 'status', snapshot.status,
        'ready', _is_ready(snapshot.seq), 'manifest', rendering.manifest);
end $$;

-- A query string has only text. What does not read as its parameter's type is left for the check to refuse.
create or replace function _typed_from_text(arguments jsonb, declared jsonb) returns jsonb language sql stable as $$
    select coalesce(jsonb_object_agg(key, case
        when jsonb_typeof(value) <> 'string' then value
        when type = 'string_array' then to_jsonb(string_to_array(text, ','))
        when type in ('integer', 'number', 'boolean') and pg_input_is_valid(lower(text), 'jsonb') then lower(text)::jsonb
        else value end), '{}')
    from jsonb_each(arguments), lateral (values (value #>> '{}', declared #>> array[key, 'type'])) as given (text, type)
$$;

-- The current snapshot, and whether rendering now would give something else.
create or replace function api_artifact(name text, parameters jsonb default '{}') returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    rendering constant record := _render_artifact(
        name, _typed_from_text(parameters, (_definition('artifact', name)).spec -> 'parameters'));
    slot constant jsonb := _snapshot_slot(rendering.manifest);
    snapshot constant _records := _current_snapshot(slot);
    cited constant jsonb := to_jsonb(_cited_ids(snapshot.seq));
    inputs constant jsonb := rendering.manifest -> 'input_record_ids';
    reason constant text := case
        when (_slot_head(_read_entity(slot ->> 'entity'), slot ->> 'collection', slot ->> 'key')).ended_by = 'evidence' then 'inputs_changed'
        when snapshot.id is null then 'no_snapshot'
        when not (cited @> inputs and inputs @> cited) then 'inputs_changed'
        when snapshot.text <> rendering.rendered then 'rendering_changed' end;
begin
    return jsonb_build_object(
        'artifact', rendering.manifest -> 'artifact', 'entity', slot -> 'entity',
        'snapshot', case when snapshot.id is not null then jsonb_build_object(
            'id', snapshot.id, 'seq', snapshot.seq, 'collection', snapshot.collection, 'key', snapshot.key,
            'text', snapshot.text, 'citations', cited, 'created_at', memseek.iso(snapshot.created_at)) end,
        'stale', reason is not null, 'stale_reasons', array_remove(array[reason], null));
end $$;
