-- What erasure does to runs.

-- What a run read, and what the `erased` among those were written from. An erased record may have passed on words that
-- it had copied, and a later removal of their source could no longer follow them through it.
create or replace function _read_through(read bigint[], erased bigint[]) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        with recursive behind (seq) as (
            select unnest(read)
            union
            select unnest(reading.read_seqs)
            from behind, _record_at(behind.seq) as r, lateral (select read_seqs from _readings where run_id = r.run_id offset 0) as reading
            where behind.seq = any (erased)
        )
        select seq from behind);
end $$;

-- Called just before `seqs` are deleted. It ends the runs in flight that read any, and takes the text from those that did.
create or replace function _forget_readings(seqs bigint[]) returns void
language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
    finished constant uuid[] := array(
        select distinct reading.run_id from unnest(seqs) as wanted(seq), lateral (
            select run_id from _readings where read_seqs @> array[wanted.seq] offset 0) as reading);
    touched constant uuid[] := finished || array(
        select id from _runs, unnest(read_seqs || input_seqs) as read(seq)
        where (completed_at is null or error is not null or output_ids = '{}' and result <> 'null') and read.seq = any (seqs));
    surviving uuid[];
    again record;
begin
    perform _abandon_runs(array(select id from _runs where id = any (touched) and completed_at is null), 'erased', null);
    update _runs set result = null, error = null where id = any (touched);

    -- A json annotation may quote another record of its batch.
    for again in
        with undone as (delete from _readings where run_id = any (finished) and operation = 'annotate' returning name, input_seqs)
        select p.spec, array_agg(input.seq) as inputs
        from undone u join _definitions p on p.kind = 'processor' and p.name = u.name, unnest(u.input_seqs) as input(seq)
        where input.seq <> all (seqs) group by p.spec
    loop
        update _records
        set annotations = annotations - (again.spec ->> 'name'), scores = scores - array(select jsonb_object_keys(again.spec -> 'score_fields'))
        where seq = any (again.inputs);
        perform _process(again.spec, again.inputs, 'erasure');
    end loop;
    surviving := array(
        select run from unnest(finished) as run where exists (select from _records r where r.run_id = run and r.seq <> all (seqs)));
    update _readings set read_seqs = _read_through(read_seqs, seqs) where run_id = any (surviving);
    delete from _readings where run_id in (select unnest(finished) except select unnest(surviving));
end $$;

-- An entity that has no records left has no runs either. The next tick adds their costs to the totals: those are rows
-- that all entities share, and an open erasure would hold up the others on them.
create or replace function _erase_runs(entities text[], ids uuid[]) returns void language plpgsql as $$
declare
    emptied constant text[] := _emptied(entities);
begin
    update _runs set entity = '', result = null, error = null, completed_at = coalesce(completed_at, clock_timestamp())
    where entity = any (emptied);
    update _pruned_costs set entity = null where entity = any (emptied);
    update _entity_budgets set entity = null where owner = any (array(select _salted(name) from unnest(emptied) as name));
end $$;
