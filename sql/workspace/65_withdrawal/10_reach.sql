-- How far the words of removed records have got.

-- The derivations whose outputs are claims about their inputs, and not new versions of them.
create or replace view _claiming_derivations as
select name, spec, driver, spec #>> '{emit,collection}' as collection from _worker_derivations
where spec #> '{emit,driver_key}' = 'false';

-- The inputs from which these records were drawn, or would be, each with the collection of its claim. A claim may also
-- cite a shared entity's record, over which its author has no say.
create or replace function _inputs_behind(claims bigint[]) returns table (seq bigint, collection text)
language sql stable as $$
    select input.seq, claim.collection
    from unnest(claims) as given (seq), _record_at(given.seq) as claim,
        lateral (
            select array_agg(read) as collections
            from _claiming_derivations d, jsonb_array_elements_text(d.driver -> 'collections') as read
            where d.collection = claim.collection and read <> claim.collection having count(*) > 0
        ) as drivers,
        unnest(_evidence_behind(claim)) as behind (seq), _record_at(behind.seq) as input
    where input.collection = any (drivers.collections) and input.entity = claim.entity
$$;

-- Those of them that say the claim and little else: turns, and other short events. A page or a long transcript is
-- about much more, and so is a hand-written memory behind a summary.
create or replace function _turns_behind(claims bigint[]) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        select distinct r.seq from _inputs_behind(claims) as input, _record_at(input.seq) as r
        where r.derived_by is null and r.key is null
            and not exists (select from _definitions where kind = 'derivation' and spec #>> '{emit,collection}' = r.collection)
            and (length(r.text) <= 2000 or (_find_definition('collection', r.collection)).spec #>> '{context,thread}' is not null));
end $$;

-- The replies that say most of a claim back, as in "Noted, you live at Elmweg 5". No claim cites them.
create or replace function _echoes_of(claims bigint[]) returns bigint[]
language plpgsql stable as $$
declare
    -- Room for a few calls of tools before the reply.
    nearest constant integer := 8;
begin
    return array(
        select distinct reply.seq
        from unnest(claims) as claim (seq), unnest(_turns_behind(array[claim.seq])) as behind (seq), _record_at(behind.seq) as turn,
            lateral (select _telling_terms(array[claim.seq]) where turn.content ? 'role' offset 0) as telling (terms),
            lateral (
                select * from _records r where r.entity = turn.entity and r.collection = turn.collection and r.seq > turn.seq
                order by r.seq limit nearest) as reply
        where reply.is_current and reply.content -> 'role' <> turn.content -> 'role'
            and 2 * cardinality(_shared(terms, _record_terms(reply.seq, _stemmer(turn.entity)))) > cardinality(terms));
end $$;

-- Whether a record follows its evidence out. Links and facts that are made in the writer's transaction see to their own
-- withdrawal, and keep what is still true.
create or replace function _follows(r _records, erasing boolean) returns boolean
language sql stable as $$
    select r.derived_by is not null and (erasing or r.derived_by not in (select name from _inline_derivations))
$$;

-- `seqs`, and the derived records that rest on them, however many steps away.
create or replace function _with_dependents(seqs bigint[], erasing boolean) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        with recursive resting (seq) as (
            select unnest(seqs)
            union
            select r.seq
            from resting, lateral (select record_seq from _citations where cited_seq = resting.seq offset 0) as c,
                _record_at(c.record_seq) as r
            where _follows(r, erasing)
        )
        select seq from resting);
end $$;

-- The outputs of the runs that were shown any of `seqs`, each with those that it was shown.
create or replace function _written_after_reading(seqs bigint[]) returns table (seq bigint, shown bigint[], is_copy boolean)
language sql stable as $$
    select r.seq, runs.shown, runs.operation = 'promote' and r.text in (select text from unnest(shown) as draft, _record_at(draft))
    from (
        select reading.run_id, reading.operation, array_agg(wanted.seq) as shown
        from unnest(seqs) as wanted (seq),
            lateral (select run_id, operation from _readings where read_seqs @> array[wanted.seq] offset 0) as reading
        group by 1, 2
    ) as runs, lateral (select seq, text from _records where run_id = runs.run_id offset 0) as r
$$;

-- Whether a record took from those that its run was `shown`, without citing them: it holds one of the `telling` terms
-- that they hold and its evidence lacks, or it is nearer in meaning to one of the `originals` than to its evidence.
create or replace function _took_from(r _records, shown bigint[], telling bigint[], originals bigint[], stemmers regdictionary[])
returns boolean language plpgsql stable as $$
declare
    -- Below this, two texts have nothing to do with each other, whichever is nearer.
    least_closeness constant double precision := 0.3;
    cited constant bigint[] := array(select cited_seq from _citations where record_seq = r.seq);
    stemmer regdictionary;
    held bigint[];
    closeness double precision;
begin
    foreach stemmer in array stemmers loop
        held := _shared(_record_terms(r.seq, stemmer) || _terms_of(r.key, stemmer), telling);
        if held <> '{}' and _unsupported(_shared(held, _terms_of_records(shown, stemmer)), cited, r.derived_by, r.entity, stemmer) <> '{}' then
            return true;
        end if;
    end loop;
    closeness := _closeness(r.seq, _shared(originals, shown || array(
        select c.cited_seq from unnest(shown) as given (seq), lateral (select cited_seq from _citations where record_seq = given.seq offset 0) as c)));
    return case when closeness >= least_closeness then closeness > _closeness(r.seq, cited) end is true;
end $$;

-- What removed records are compared with by meaning. Two records by one model are alike in manner, so a claim's turns
-- stand in for it. A text that was only edited is still near everything that it was near before.
create or replace function _originals(removed bigint[], turns bigint[]) returns bigint[]
language sql stable as $$
    select turns || array(
        select r.seq from unnest(removed) as given (seq), _record_at(given.seq) as r
        where r.derived_by is null and (r.ended_by is distinct from 'person' or (_present_version(r)).seq is null))
$$;

-- `removed` and `lost`, and the derived records that go with them, in any entity. Only the words of `removed` are
-- looked for in records that do not cite them. Erasure also takes feedback that quotes them, and links that spell
-- the key of a page that goes.
create or replace function _reached_from(removed bigint[], erasing boolean, lost bigint[] default '{}') returns bigint[]
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    reached bigint[] := '{}';
    going bigint[] := removed || lost;
    fresh bigint[];
    suspects bigint[];
    turns bigint[];
    telling bigint[];
    stemmers regdictionary[];
    originals bigint[];
begin
    while going <> '{}' loop
        fresh := _without(_with_dependents(going, erasing), reached);
        reached := reached || fresh;
        if turns is null then
            turns := _turns_behind(removed);
            fresh := fresh || turns;
        end if;
        suspects := _without(array(select seq from _written_after_reading(fresh)), reached);
        going := case when erasing then _without(_feedback_on(fresh), reached) else '{}' end;
        if suspects <> '{}' or going <> '{}' then
            telling := coalesce(telling, _telling_terms(removed));
            stemmers := coalesce(stemmers, _stemmers_of(removed));
            originals := coalesce(originals, _originals(removed, turns));
            going := array(
                select seq from unnest(going) as seq, unnest(stemmers) as stemmer where _record_terms(seq, stemmer) && telling
                union
                select r.seq from _written_after_reading(fresh) as written, _record_at(written.seq) as r
                where case when written.seq in (select unnest(suspects))
                    then written.is_copy or _took_from(r, written.shown, telling, originals, stemmers) end);
        end if;
        if erasing and going = '{}' then
            going := _without(array(select _edges_naming(reached)), reached);
        end if;
    end loop;
    return reached;
end $$;

create or replace function _feedback_on(seqs bigint[]) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        select f.record_seq from unnest(seqs) as given (seq), _record_at(given.seq) as r,
            lateral (select record_seq from _feedback where quotable_ids @> array[r.id] offset 0) as f
        where exists (select from _feedback));
end $$;
