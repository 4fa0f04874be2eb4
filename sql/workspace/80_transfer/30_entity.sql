-- No row for an entity that has none.
create or replace function _exported_settings(wanted_entity text)
returns setof jsonb language sql stable set search_path from current as $$
    select jsonb_strip_nulls(_settings_json(e)) from _entities e where e.entity = wanted_entity and _has_settings(e)
$$;

-- Every version of what was written for one entity, in order, each in the form that `ingest` takes. Derived
-- records are left out, and so are references to them: the workspace that takes these derives its own.
create or replace function _open_written_records(wanted_entity text)
returns refcursor language plpgsql stable set search_path from current as $$
declare
    opened refcursor;
begin
    perform _require_entity(wanted_entity);
    open opened no scroll for
        select (
            jsonb_strip_nulls(jsonb_build_object(
                'id', r.id, 'entity', r.entity, 'collection', r.collection, 'collection_version', r.collection_version,
                'type', r.type, 'key', r.key, 'status', nullif(r.status, 'active'),
                'occurred_at', memseek.as_written(r.occurred_at, r.utc_offset),
                'dedupe_key', r.dedupe_key, 'tombstone', nullif(r.tombstone, false), 'text', nullif(r.text, ''),
                'derived_from', cited.ids, 'supersedes', superseded.ids))
            || jsonb_build_object('content', r.content, 'scores', r.scores, 'annotations', r.annotations)
        )::text
        from _records r,
        lateral (
            select jsonb_agg(evidence.id order by evidence.seq) as ids
            from _citations c join _records evidence on evidence.seq = c.cited_seq
            where c.record_seq = r.seq and evidence.entity = r.entity and evidence.derived_by is null
        ) cited,
        lateral (
            -- The versions of one slot replace each other without being told to.
            select jsonb_agg(earlier.id order by earlier.seq) as ids
            from _records earlier
            where earlier.superseded_by = r.id and earlier.seq < r.seq and earlier.derived_by is null
                and ((earlier.collection, earlier.key) = (r.collection, r.key)) is not true
        ) superseded
        where r.entity = wanted_entity and r.derived_by is null
            and not (r.tombstone and r.key is null and superseded.ids is null)
        order by r.seq;
    return opened;
end $$;

-- The first release had no limit on nesting, and what it stored has to come back in.
create or replace function _ingest_at_any_depth(records jsonb) returns jsonb
language sql set search_path from current as $$
    select set_config('memseek.any_depth', 'on', true);
    select api_ingest(records => $1);
$$;
