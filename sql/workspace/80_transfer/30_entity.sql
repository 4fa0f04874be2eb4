-- No row for an entity that has none.
create or replace function _exported_settings(wanted_entity text)
returns setof jsonb language sql stable set search_path from current as $$
    select jsonb_strip_nulls(_settings_json(e)) from _entities e where e.entity = wanted_entity and _has_settings(e)
$$;

-- The derived records that an entity cannot move without: those that a person removed, which would be drawn again, and
-- the others from the same evidence, which would not.
create or replace function _claims_to_export(wanted_entity text) returns bigint[]
language sql stable as $$
    select array(
        select r.seq from _records r
        where r.entity = wanted_entity and r.derived_by in (select name from _claiming_derivations) and not r.tombstone
            and (r.ended_by = 'person' or r.is_current and r.key is null and exists (
                select from unnest(_evidence_behind(r)) as behind (seq) where _is_struck(behind.seq, r.collection))))
$$;

-- Every version of what was written for one entity, in order, each in the form that `_ingest_exported` takes. Other derived
-- records are left out, and so are references to them: the workspace that takes these derives its own.
create or replace function _open_written_records(wanted_entity text)
returns refcursor language plpgsql stable set search_path from current as $$
declare
    claims constant bigint[] := _claims_to_export(wanted_entity);
    opened refcursor;
begin
    perform _require_entity(wanted_entity);
    open opened no scroll for
        select (
            jsonb_strip_nulls(jsonb_build_object(
                'id', r.id, 'entity', r.entity, 'collection', r.collection, 'collection_version', r.collection_version,
                'type', r.type, 'key', r.key, 'status', nullif(r.status, 'active'),
                'occurred_at', memseek.as_written(r.occurred_at, r.utc_offset),
                -- Its place among its slot's versions, where its date does not give that.
                'modified_at', case when r.key is not null and r.effective_at <> r.occurred_at then memseek.iso(r.effective_at) end,
                'dedupe_key', r.dedupe_key, 'tombstone', nullif(r.tombstone, false), 'text', nullif(r.text, ''),
                'derived_from', cited.ids, 'supersedes', superseded.ids,
                'memseek_state', nullif(jsonb_strip_nulls(jsonb_build_object(
                    'derived_by', r.derived_by, 'withheld', nullif(r.withheld, false),
                    'struck_for', (select jsonb_agg(s.collection) from _struck s where s.record_seq = r.seq))), '{}')))
            || jsonb_build_object('content', r.content, 'scores', r.scores, 'annotations', r.annotations)
        )::text
        from _records r,
        lateral (
            select jsonb_agg(evidence.id order by evidence.seq) as ids
            from (
                select cited_seq from _citations where record_seq = r.seq
                union select seq from _roots_of(array[r.seq]) where r.derived_by is not null
            ) as c join _records evidence on evidence.seq = c.cited_seq
            where evidence.entity = r.entity and evidence.derived_by is null
        ) cited,
        lateral (
            -- The versions of one slot replace each other without being told to.
            select jsonb_agg(earlier.id order by earlier.seq) as ids
            from _records earlier
            where earlier.superseded_by = r.id and earlier.seq < r.seq and r.derived_by is null
                and (earlier.derived_by is null or earlier.seq in (select unnest(claims)))
                and ((earlier.collection, earlier.key) = (r.collection, r.key)) is not true
        ) superseded
        where r.entity = wanted_entity and (r.derived_by is null or r.seq in (select unnest(claims)))
            and not (r.tombstone and r.key is null and superseded.ids is null)
        order by r.seq;
    return opened;
end $$;

-- As api_ingest, with each record's `memseek_state` in place before any worker can read it.
create or replace function _ingest_exported(records jsonb) returns jsonb
language plpgsql set search_path from current as $$
declare
    result jsonb;
begin
    -- The first release had no limit on nesting, and what it stored has to come back in.
    perform set_config('memseek.any_depth', 'on', true);
    result := api_ingest((
        select jsonb_agg(record - 'memseek_state' order by place) from jsonb_array_elements(records) with ordinality as given (record, place)));
    with stated as (
        select r.seq, state, entry.is_new
        from (
            select true, value from jsonb_array_elements(result -> 'inserted')
            union all select false, value from jsonb_array_elements(result -> 'duplicates')
        ) as entry (is_new, value), _record_with((entry.value ->> 'id')::uuid) as r,
            lateral (select records -> (entry.value -> 'index')::integer -> 'memseek_state') as given (state)
        where state is not null and r.seq is not null
    ), struck as (
        insert into _struck select seq, jsonb_array_elements_text(state -> 'struck_for') from stated on conflict do nothing
    )
    update _records r
    set withheld = r.withheld or state ? 'withheld', derived_by = case when is_new then state ->> 'derived_by' else r.derived_by end
    from stated where r.seq = stated.seq;
    return result;
end $$;
