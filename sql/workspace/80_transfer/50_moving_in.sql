-- Records from another program's database. Each is a record as `ingest` takes it, with an id, and with `created_at` and a
-- member `moved` that say what that program knew of it:
--   derived_by      what wrote it, if not a person
--   needs_evidence  that it means nothing without all that it cites, though a person wrote it
--   replaces        the ids of records that it ends
--   ended_at, successor
--   read_by         the derivations that have read it already

create or replace function _stored_ids(ids jsonb) returns uuid[]
language sql stable as $$
    select array(select r.id from jsonb_array_elements_text(ids) as given, _record_with(given::uuid) as r)
$$;

-- Whether the other program has changed the record since it was brought here.
create or replace function _differs(stored _records, given jsonb) returns boolean
language sql stable as $$
    select not stored.tombstone and memseek.with_text(stored.content, stored.text)
        <> _shape_content(stored.collection, stored.collection_version, stored.key, given -> 'content')
$$;

-- As api_ingest replies. Records that are here already are `duplicates`, and some of those `changed`. Those that rest on
-- something erased or refused are `unfounded`, and stay out.
create or replace function _ingest_moved(records jsonb) returns jsonb
language plpgsql set search_path from current set enable_seqscan = off set jit = off as $$
declare
    given jsonb;
    moved jsonb;
    stored _records;
    -- Stored together: those with one writer, up to one that names another of them.
    run jsonb[] := '{}';
    run_ids text[] := '{}';
    writer text;
    named jsonb;
    cited uuid[];
    outcomes jsonb[] := '{}';
    changed integer[] := '{}';
    unfounded integer[] := '{}';
begin
    for i in 0 .. jsonb_array_length(records) loop
        given := records -> i;
        moved := given -> 'moved';
        named := coalesce(given -> 'derived_from', '[]') || coalesce(moved -> 'replaces', '[]');
        if run <> '{}' and (given is null or moved ->> 'derived_by' is distinct from writer or named ?| run_ids) then
            outcomes := outcomes || array(
                select case when duplicate then '{"erased": true}' else '{"new": true}' end::jsonb || jsonb_build_object('id', id)
                from _ingest(to_jsonb(run), derived_by => writer, staged => true));
            run := '{}';
            run_ids := '{}';
        end if;
        exit when given is null;
        select * into stored from _records where id = (given ->> 'id')::uuid;
        if found then
            outcomes := outcomes || jsonb_build_object('id', stored.id);
            changed := changed || case when _differs(stored, given) then array[i] end;
            continue;
        end if;
        if named <> '[]' then
            cited := _stored_ids(given -> 'derived_from');
            if moved ?| '{derived_by, needs_evidence}' and cardinality(cited) < jsonb_array_length(given -> 'derived_from') then
                unfounded := unfounded || i;
                continue;
            end if;
            given := given || jsonb_build_object('derived_from', nullif(cited, '{}'), 'supersedes', (
                select jsonb_agg(r.id) from jsonb_array_elements_text(moved -> 'replaces') as old, _record_with(memseek.as_uuid(old)) as r
                where r.valid_until is null and r.status = 'active' and r.entity = given ->> 'entity' and r.collection = given ->> 'collection'));
        end if;
        writer := moved ->> 'derived_by';
        run := run || (given - 'moved' || jsonb_build_object('captured_at', given -> 'created_at'));
        run_ids := run_ids || (given ->> 'id');
    end loop;

    perform _end_records(array(
        select (r.seq, (listed #>> '{moved, successor}')::uuid, (listed #>> '{moved, ended_at}')::timestamptz, null)::_ending
        from jsonb_array_elements(records) as listed, _record_with((listed ->> 'id')::uuid) as r
        where listed -> 'moved' ? 'ended_at' and r.valid_until is null));
    -- One lookup for each, whatever the planner knows of these tables.
    for stored.seq, moved in
        select r.seq, listed -> 'moved' from jsonb_array_elements(records) as listed, _record_with((listed ->> 'id')::uuid) as r
        where listed #> '{moved, read_by}' <> '[]'
    loop
        delete from _pending where record_seq = stored.seq and moved -> 'read_by' ? name and noted_at >= now();
    end loop;
    return jsonb_build_object(
        'inserted', array(select outcome from unnest(outcomes) as outcome where outcome ? 'new'),
        'duplicates', array(select outcome from unnest(outcomes) as outcome where not outcome ? 'new'),
        'changed', changed, 'unfounded', unfounded);
end $$;

-- What these derive is made again as their inputs arrive, so it is not brought along.
create or replace function _inline_derivation_names() returns text[]
language sql stable set search_path from current as $$
    select array(select name::text from _inline_derivations)
$$;
