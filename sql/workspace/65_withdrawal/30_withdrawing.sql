-- What follows when a record ends: what was derived from it is withdrawn in the same transaction.

-- For the report of a decision, if one is being made. Its consequences come about in triggers, which return nothing.
create or replace function _note_gone(seqs bigint[]) returns void
language sql as $$
    select set_config('memseek.gone', (noted::bigint[] || seqs)::text, true)
    from current_setting('memseek.gone', true) as noted where noted <> ''
$$;

-- Keeps derivations from drawing these claims again, and prompts from showing their turns. Returns the answers,
-- summaries and snapshots that quote those turns; other claims drawn from them stand.
create or replace function _strike(claims bigint[]) returns bigint[]
language plpgsql as $$
declare
    turns bigint[];
begin
    insert into _struck select distinct * from _inputs_behind(claims) on conflict do nothing;
    -- A claim whose words were kept, with other properties, is still what its turn says.
    claims := array(
        select r.seq from unnest(claims) as given (seq), _record_at(given.seq) as r
        where r.is_current or r.text is distinct from (_present_version(r)).text);
    perform _leave_mark(r.entity, variadic _claim_mark(r.collection, r.text))
    from unnest(claims) as given (seq), _record_at(given.seq) as r where r.derived_by is not null and not r.tombstone;
    turns := _turns_behind(claims);
    if turns = '{}' then
        return '{}';
    end if;
    turns := turns || _echoes_of(claims);
    update _records set withheld = true where seq = any (turns) and not withheld;
    perform _note_gone(turns);
    return array(
        select r.seq from _citations c, _record_at(c.record_seq) as r
        where c.cited_seq = any (turns) and _follows(r, false) and r.collection not in (select collection from _claiming_derivations));
end $$;

-- `removed` have been ended by a person, or say what is no longer so. `lost` must go for resting on such a record.
create or replace function _withdraw(removed bigint[], lost bigint[] default '{}') returns void
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    -- What rests on an earlier form of a record rests on it.
    causes constant bigint[] := _with_replaced(removed);
    reached constant bigint[] := _reached_from(removed, false, lost || causes);
    first constant bigint[] := removed || lost;
    revived bigint[];
begin
    lost := _unended_among(_without(reached, causes));
    if cardinality(reached) = cardinality(causes) then
        return;
    end if;
    perform _lock_entities(array(select distinct entity from _records where seq = any (reached)));
    revived := _replaced_by_lost(lost, reached, causes);
    -- So that no later revision starts from one of them.
    update _records set withheld = true
    where seq = any (reached) and key is not null and derived_by is not null and valid_until is not null and not withheld;
    perform _retire(lost, null, clock_timestamp(), 'evidence');
    perform _note_gone(lost);
    perform _queue_revisions(lost, first, reached, revived, erasing => false);
    perform _revive(revived);
end $$;

-- For outputs that a derivation in the writer's transaction has ended. Those that it wrote again, in the same words,
-- take nothing with them.
create or replace function _withdraw_outputs(ended bigint[]) returns void
language plpgsql as $$
begin
    ended := array(
        select r.seq from (select distinct cited_seq from _citations where cited_seq = any (ended)) as c, _record_at(c.cited_seq) as r
        where not exists (
            select from _records again
            where again.entity = r.entity and again.collection = r.collection and again.seq > r.seq and again.is_current
                and again.text = r.text));
    if ended <> '{}' then
        perform _withdraw('{}', ended);
    end if;
end $$;

-- A row if anything could come of ending this record. For most edits nothing can, and this is all that they pay.
-- As a set it becomes part of the caller's plan.
create or replace function _consequences(r _records) returns setof boolean
language sql stable as $$
    select true where r.derived_by is not null
        or exists (select from _citations c, _record_at(c.record_seq) as citing where c.cited_seq = r.seq and _follows(citing, false))
        or exists (select from _readings where read_seqs @> array[r.seq])
        or exists (select from _citations where record_seq = r.seq)
        or exists (select from _records where superseded_by = r.id and ended_by is null)
$$;

-- The events that runs made of these inputs. Their successors are read in turn, and get events of their own.
create or replace function _events_made_of(inputs bigint[]) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        select r.seq from _citations c, _record_at(c.record_seq) as r, _record_at(c.cited_seq) as input
        where c.cited_seq = any (inputs) and r.is_current and r.key is null and r.collection <> input.collection
            and exists (select from _readings where run_id = r.run_id and input.seq = any (input_seqs)));
end $$;

create or replace function _withdraw_replaced() returns trigger
language plpgsql security definer set search_path from current
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    by_person bigint[];
    shrunk bigint[];
    revised bigint[];
begin
    -- A turn whose properties are edited still says what was removed.
    if exists (select from _struck) then
        with edited as (
            select r.seq, turn.seq as earlier, turn.withheld
            from added r, lateral (select seq, text, withheld from _records where superseded_by = r.id offset 0) as turn
            where r.key is null and r.derived_by is null and r.text = turn.text
        ), struck as (
            insert into _struck select edited.seq, s.collection from edited join _struck s on s.record_seq = edited.earlier
            on conflict do nothing
        )
        update _records r set withheld = true from edited where r.seq = edited.seq and edited.withheld;
    end if;
    -- Where nothing cites anything, as in a workspace that only searches, no record rests on another.
    if not exists (select from _citations) then
        return null;
    end if;
    select array_agg(ended.seq) filter (where ended.ended_by = 'person'),
        -- An index of facts that has lost some.
        array_agg(ended.seq) filter (where case when r.derived_by in (select name from _inline_derivations)
            then not _record_terms(ended.seq, _stemmer(r.entity)) <@ _terms_of(r.text, _stemmer(r.entity)) end),
        array_agg(ended.seq) filter (where ended.ended_by is null)
    into by_person, shrunk, revised
    from added r, lateral (select * from _records where superseded_by = r.id offset 0) as ended
    where r.valid_until is null and r.status = 'active' and case when ended.ended_by = 'person' then exists (select from _consequences(ended))
        else exists (select from _citations where cited_seq = ended.seq and record_seq <> r.seq) end;

    if by_person is not null then
        perform _withdraw(by_person, _strike(by_person));
    end if;
    if revised is not null then
        revised := shrunk || _events_made_of(revised);
    end if;
    if revised <> '{}' then
        perform _withdraw('{}', revised);
    end if;
    return null;
end $$;

-- Triggers fire in name order, so by now the new records are pending, and have their links and facts.
create or replace trigger withdraw_replaced after insert on _records
referencing new table as added for each statement execute function _withdraw_replaced();
