-- Reviewed drafts become current only when someone promotes them.

create or replace function api_promote(entity text default null, source_run_id uuid default null, artifact text default null) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    promotion constant uuid := gen_random_uuid();
    drafts _records[];
    draft _records;
    head _records;
    copies jsonb := '[]';
    copy_ids uuid[];
begin
    entity := _require_own(entity);
    lock table _catalog in row share mode;
    perform _lock_entities(array(select e.entity from _entities e where e.entity = $1));
    drafts := array(select r from _records r where r.run_id = source_run_id and r.entity = $1 and r.status = 'draft' order by seq);
    if drafts = '{}' then
        perform memseek.fail(404, 'run_not_found', format('run %s left no drafts for %s', source_run_id, memseek.shown(entity)));
    elsif artifact is not null then
        if (_definition('artifact', artifact)).spec ->> 'candidate_processor' is distinct from (drafts[1]).derived_by then
            perform memseek.fail(422, 'promotion_source', format(
                'run %s is of %s, which is not the candidate_processor of %s', source_run_id, (drafts[1]).derived_by, artifact));
        end if;
    end if;

    copy_ids := array(
        select r.id from unnest(drafts) as d join _records r on r.entity = d.entity and r.dedupe_key = 'promoted:' || d.id order by r.seq);
    if copy_ids <> '{}' then
        return jsonb_build_object('promotion_run_id', (select run_id from _records where id = copy_ids[1]),
            'promoted', 0, 'skipped', cardinality(drafts), 'output_ids', copy_ids);
    end if;
    foreach draft in array drafts loop
        head := _slot_head(draft.entity, draft.collection, draft.key);
        if draft.ended_by is not null then
            perform memseek.fail(409, 'promotion_stale', format(
                'the draft of %s rests on a record that has been withdrawn; run %s again', memseek.shown(draft.key), draft.derived_by));
        elsif head.seq > draft.seq then
            perform memseek.fail(409, 'promotion_stale', format(
                '%s has changed since run %s drafted it; run %s again', memseek.shown(draft.key), source_run_id, draft.derived_by));
        end if;
        copies := copies || jsonb_build_object(
            'collection', draft.collection, 'collection_version', draft.collection_version, 'entity', draft.entity,
            'type', draft.type, 'key', draft.key, 'tombstone', draft.tombstone, 'text', draft.text, 'content', draft.content,
            'derived_from', _cited_ids(draft.seq), 'dedupe_key', 'promoted:' || draft.id, 'expected_id', head.id);
    end loop;
    copy_ids := array(select id from _ingest(copies, null, draft.derived_by, promotion));

    insert into _runs (id, operation, name, entity, status, completed_at, reasons, read_seqs, output_ids, result)
    values (promotion, 'promote', draft.derived_by, draft.entity, 'ok', clock_timestamp(), '{manual}',
        array(select seq from unnest(drafts)), copy_ids, jsonb_build_object('source_run_id', source_run_id));
    -- A copy holds whatever its draft held, so erasure must reach it from there.
    insert into _readings values (promotion, 'promote', draft.derived_by, '{}', array(select seq from unnest(drafts)));
    return jsonb_build_object('promotion_run_id', promotion, 'promoted', cardinality(copy_ids), 'skipped', 0, 'output_ids', copy_ids);
end $$;

comment on function api_promote is 'Make the drafts of a reviewed run current, all or none.';
