-- Making good what was lost only for its evidence: what it had replaced comes back, and the rest of its evidence is
-- read again. Each takes the `lost` records that still held, and all that was `reached` with them.

-- The records that the lost ones had replaced. A slot gets back only what a person wrote: a model's earlier version
-- may say what has since been put right.
create or replace function _replaced_by_lost(lost bigint[], reached bigint[], removed bigint[]) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        with recursive earlier (seq, id, returns) as (
            select r.seq, r.id, false from unnest(lost) as given (seq), _record_at(given.seq) as r
            union
            select r.seq, r.id, r.seq not in (select unnest(reached)) and (r.key is null or r.derived_by is null)
            from earlier, lateral (select * from _records where superseded_by = earlier.id offset 0) as r
            where not earlier.returns and r.ended_by is null and r.status = 'active' and r.seq not in (select unnest(removed))
                and (not r.tombstone or r.seq in (select unnest(reached)))
        )
        select seq from earlier where returns);
end $$;

create or replace function _revive(seqs bigint[]) returns void
language plpgsql as $$
begin
    seqs := array(
        select distinct on (r.entity, r.collection, coalesce(r.key, r.id::text)) r.seq
        from unnest(seqs) as given (seq), _record_at(given.seq) as r
        where r.key is null or (_slot_head(r.entity, r.collection, r.key)).valid_until is not null
        order by r.entity, r.collection, coalesce(r.key, r.id::text), r.seq desc);
    if seqs <> '{}' then
        update _records set valid_until = null, superseded_by = null where seq = any (seqs);
        -- To the derivations that read them, they are as new.
        perform _note_inputs(d.name, array(
            select seq from _records where seq = any (seqs) and d.driver -> 'collections' ? collection))
        from _claiming_derivations d;
    end if;
end $$;

-- The inputs from which a derivation can write its lost records again, best first. A summary may rest on thousands,
-- so those whose words it used come first.
create or replace function _surviving_inputs(derivation _claiming_derivations, lost bigint[], reached bigint[], revived bigint[])
returns bigint[] language plpgsql stable as $$
declare
    scope constant _scope := _source_scope(derivation.driver);
begin
    return array(
        select seq from (
            select input.seq, row_number() over (
                partition by claim.seq
                order by cardinality(_shared(terms, claim_terms)) / greatest(cardinality(terms), 1)::float8 desc, input.seq desc) as place
            from unnest(lost) as given (seq), _record_at(given.seq) as claim,
                _stemmer(claim.entity) as stemmer, _record_terms(claim.seq, stemmer) as claim_terms,
                unnest(_without(_evidence_behind(claim, revived), reached)) as behind (seq), _record_at(behind.seq) as cited,
                _present_version(cited) as input, _record_terms(input.seq, stemmer) as terms
            where _in_scope(input, scope) and not input.withheld and not _is_struck(input.seq, derivation.collection)
                and input.entity = claim.entity and input.seq not in (select unnest(reached))
        ) as ranked
        group by seq order by min(place), seq desc);
end $$;

-- The last version before each lost one that nothing has touched.
create or replace function _last_sound_versions(lost bigint[], reached bigint[]) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        with recursive earlier (seq, id, key, is_sound) as (
            select r.seq, r.id, r.key, false from unnest(lost) as given (seq), _record_at(given.seq) as r
            union
            select r.seq, r.id, r.key, not r.withheld and r.seq not in (select unnest(reached))
            from earlier, lateral (select * from _records where superseded_by = earlier.id offset 0) as r
            where not earlier.is_sound and r.key = earlier.key and r.ended_by is null and r.derived_by is not null and not r.tombstone
        )
        select seq from earlier where is_sound);
end $$;

-- `removed` are the records that began it all.
create or replace function _queue_revisions(lost bigint[], removed bigint[], reached bigint[], revived bigint[], erasing boolean)
returns void language plpgsql as $$
declare
    work record;
    inputs bigint[];
    gone_inputs bigint[];
    batches integer;
begin
    -- A record that waits to be revised, for an earlier removal, has now lost more.
    lost := lost || array(select record_seq from _to_revise where record_seq = any (reached) except select unnest(lost));
    update _to_revise set causes = causes || removed where record_seq = any (reached) and not erasing;
    for work in
        select d as derivation, r.entity, array_agg(r.seq) as lost, bool_or(r.key is not null) as keyed
        from unnest(lost) as given (seq), _record_at(given.seq) as r join _claiming_derivations d on d.name = r.derived_by
        group by d, r.entity
    loop
        inputs := _surviving_inputs(work.derivation, work.lost, reached, revived);
        gone_inputs := array(
            select r.seq from unnest(_without(removed || lost, '{}')) as given (seq), _record_at(given.seq) as r
            where r.entity = work.entity and (work.derivation).driver -> 'collections' ? r.collection and not r.tombstone);
        if work.keyed then
            -- One call's worth for each input that went, so that one erasure never costs a whole history.
            batches := least(greatest(cardinality(gone_inputs), 1), 1000);
            inputs := (_whole_rows(inputs[:batches * ((work.derivation).driver -> 'max_records')::integer],
                least(batches * ((work.derivation).driver -> 'max_tokens')::bigint, 1e8)::integer, null)).seqs || inputs[:1];
        end if;
        -- One that is pending already is read when its trigger says.
        insert into _pending as p (name, entity, record_seq, released, fired_by)
        select distinct (work.derivation).name, work.entity, unnest(inputs), true, '{revision}'::text[]
        on conflict (name, entity, record_seq) do update set chars_read = 0 where p.chars_read > 0;
        if work.keyed and exists (
            select from _pending p
            where p.name = (work.derivation).name and p.entity = work.entity and p.record_seq not in (select unnest(reached)))
        then
            insert into _to_revise (name, entity, record_seq, causes)
            select (work.derivation).name, work.entity, r.seq, case when erasing then '{}' else removed end
            from unnest(case when erasing then _last_sound_versions(work.lost, reached) else gone_inputs || work.lost end) as given (seq),
                _record_at(given.seq) as r
            where not r.tombstone
            on conflict do nothing;
        end if;
    end loop;
    perform _wake_revisions(entity)
    from (select distinct r.entity from unnest(lost) as given (seq), _record_at(given.seq) as r) as owners;
end $$;

-- Those of `seqs` that hold now, retractions and drafts included.
create or replace function _unended_among(seqs bigint[]) returns bigint[]
language sql stable as $$ select _without(seqs, _ended_among(seqs)) $$;
