-- What erasure must know of runs, and what becomes of the work that it undoes.

-- A model can repeat anything it was shown, cited or not.
create or replace function _written_after_reading(seqs bigint[]) returns setof bigint language sql stable as $$
    select r.seq from _records r
    where r.run_id in (
        select reading.run_id from unnest(seqs) as wanted(seq), lateral (
            select run_id from _readings where read_seqs @> array[wanted.seq] offset 0) as reading)
$$;

-- Called just before `seqs` are deleted, with those of them that the caller `named`. It ends the runs in flight
-- that read any, and queues the surviving evidence of what is only lost along the way. A run that wrote a named
-- record is not repeated, for it would write that record again. Returns the records for _restore_rewritten.
create or replace function _forget_readings(seqs bigint[], named bigint[]) returns bigint[]
language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
    touched constant uuid[] := array(
        select distinct id from _runs, unnest(read_seqs || input_seqs) as read(seq) where read.seq = any (seqs));
    undone _readings[];
    again record;
    rewritten bigint[];
begin
    perform _abandon_runs(array(select id from _runs where id = any (touched) and completed_at is null), 'erased', null);
    update _runs set result = null, error = null where id = any (touched);

    with forgotten as (
        delete from _readings
        where run_id in (
            select reading.run_id from unnest(seqs) as wanted(seq), lateral (
                select run_id from _readings where read_seqs @> array[wanted.seq] offset 0) as reading)
        returning _readings as reading
    )
    select array_agg(reading) into undone from forgotten
    where not exists (select from _records r where r.run_id = (reading).run_id and r.seq = any (named));

    -- A json annotation may quote another record of its batch.
    for again in
        select p.spec, array_agg(input.seq) as inputs
        from unnest(undone) as u join _definitions p on p.kind = 'processor' and p.name = u.name, unnest(u.input_seqs) as input(seq)
        where u.operation = 'annotate' and input.seq <> all (seqs) group by p.spec
    loop
        update _records
        set annotations = annotations - (again.spec ->> 'name'), scores = scores - array(select jsonb_object_keys(again.spec -> 'score_fields'))
        where seq = any (again.inputs);
        perform _process(again.spec, again.inputs, 'erasure');
    end loop;

    -- Erasing a record does not revive what it replaced, so the evidence behind that is read again too.
    for again in
        with recursive lineage as (
            select u.name, r.seq, r.id from unnest(undone) as u join _records r using (run_id) where r.valid_until is null
            union
            select lineage.name, r.seq, r.id from lineage join _records r on r.superseded_by = lineage.id
            where r.seq <> all (named)
        ), evidence as (
            select name, unnest(input_seqs) as seq from unnest(undone)
            union select name, cited_seq from lineage join _citations on record_seq = lineage.seq
        )
        select d.name, d.driver ->> 'kind' as kind, array_agg(r.seq) as inputs
        from _worker_derivations d cross join _source_scope(d.driver) as scope
        join evidence using (name) join _records r using (seq)
        where r.seq <> all (seqs) and r.is_current and _in_scope(r, scope)
        group by 1, 2
    loop
        update _pending set chars_read = 0 where name = again.name and record_seq = any (again.inputs) and chars_read > 0;
        perform _queue_inputs('derive', again.name, again.inputs, 'erasure');
    end loop;

    with recursive versions as (
        select r.seq, r.id from unnest(undone) as u join _records r using (run_id) join _worker_derivations d using (name)
        where r.is_current and d.spec #> '{emit,driver_key}' = 'true'
        union
        select r.seq, r.id from versions v join _records r on r.superseded_by = v.id
        where v.seq = any (seqs) and (r.seq <> all (seqs) or r.derived_by is not null and r.seq <> all (named))
    )
    select coalesce(array_agg(seq), '{}') into rewritten from versions where seq <> all (seqs);
    return rewritten;
end $$;

-- A rewrite in place was erased only because its run had read something else. What its author wrote
-- becomes the head again, as a new version.
create or replace function _restore_rewritten(seqs bigint[]) returns void language plpgsql as $$
begin
    perform _ingest(jsonb_agg(jsonb_build_object(
        'collection', collection, 'collection_version', collection_version, 'entity', entity, 'type', type, 'key', key,
        'text', text, 'content', content, 'occurred_at', memseek.iso(occurred_at), 'derived_from', array[id],
        'expected_id', (_slot_head(entity, collection, key)).id)))
    from _records where seq = any (seqs) and not tombstone having count(*) > 0;
end $$;

-- An entity that has no records left has no runs either.
create or replace function _erase_runs(entities text[], ids uuid[]) returns void language plpgsql as $$
begin
    perform _prune_runs(array(
        select seq from _runs where entity in (
            select name from unnest(entities) as name where not exists (select from _records where entity = name))));
end $$;
