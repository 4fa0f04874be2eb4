-- What no draft may do, whatever the model was told: bring back what a person removed, rest on what has been
-- withdrawn, or lack the kind of evidence that the catalog demands.

-- The cited records that still stand. An outdated one gives way to the inputs that it rested on. A draft that rests
-- only on inputs which changed during the run has none, and their new versions are pending; its siblings are kept.
create or replace function _standing_citations(cited _records[], state jsonb, collection text) returns _records[]
language plpgsql stable as $$
declare
    driving constant bigint[] := memseek.as_texts(state -> 'driving');
    r _records;
    standing _records[] := '{}';
    changed boolean := false;
begin
    foreach r in array cited loop
        if state -> 'outdated' @> to_jsonb(r.seq) then
            standing := standing || array(
                select input from unnest(_shared(_evidence_behind(r), driving)) as given (seq), _record_at(given.seq) as input);
        elsif r.valid_until is not null and not state -> 'ended' @> to_jsonb(r.seq) and (r.ended_by is not null or r.seq = any (driving)) then
            changed := true;
        elsif not state -> 'retracted' @> to_jsonb(r.seq) and not _is_struck(r.seq, $3) then
            standing := standing || r;
        end if;
    end loop;
    if changed and standing <> '{}' then
        perform memseek.fail(409, 'stale', 'a record that the run cites was changed meanwhile');
    end if;
    return standing;
end $$;

-- Whether any of the records holds words of the `removed` ones that its evidence lacks.
create or replace function _repeats_removed(records jsonb, removed bigint[], state jsonb) returns boolean
language plpgsql stable as $$
declare
    telling bigint[];
    carried_over bigint[];
begin
    if removed = '{}' then
        return false;
    end if;
    telling := _telling_terms(removed);
    carried_over := array(
        select behind.seq
        from unnest(memseek.as_texts(state -> 'outdated')::bigint[]) as given (seq), _record_at(given.seq) as r,
            unnest(_evidence_behind(r)) as cited (seq), _record_at(cited.seq) as behind
        where behind.is_current and not behind.withheld);
    return exists (
        select from jsonb_array_elements(records) as record, unnest(_stemmers_of(removed)) as stemmer
        where _unsupported(_shared(_draft_terms(record, stemmer), telling), _seqs_of(record -> 'derived_from') || carried_over,
            state ->> 'name', state ->> 'entity', stemmer) <> '{}');
end $$;

create or replace function _draft_terms(record jsonb, stemmer regdictionary) returns bigint[] language sql stable as $$
    select _terms_of(coalesce(record ->> 'text', (
        select string_agg(value #>> '{}', ' ') from jsonb_path_query(record, 'strict $.content.** ? (@.type() == "string")') as value), ''), stemmer)
$$;

-- Each claim that a person has removed from a collection, as {terms, at}. One that was only added to is not removed.
create or replace function _removed_claims(entity text, collection text) returns jsonb[] language plpgsql stable as $$
declare
    stemmer constant regdictionary := _stemmer(entity);
begin
    return array(
        select jsonb_build_object('terms', terms, 'at', r.valid_until)
        from _records r, _record_terms(r.seq, stemmer) as terms
        where r.entity = $1 and r.collection = $2 and r.ended_by = 'person'
            and not coalesce(_record_terms((_present_version(r)).seq, stemmer), '{}') @> terms);
end $$;

-- Whether the version that it had at `moment` held all that this one has of the terms. Closing a ticket, raising a
-- priority or editing a page elsewhere does not say the rest again.
create or replace function _carried_over(r _records, moment timestamptz, terms bigint[], stemmer regdictionary)
returns boolean language sql stable as $$
    with recursive lineage (seq, id, effective_at) as (
        select r.seq, r.id, r.effective_at
        union
        select earlier.seq, earlier.id, earlier.effective_at
        from lineage, lateral (select seq, id, effective_at from _records where superseded_by = lineage.id offset 0) as earlier
        where lineage.effective_at > moment
    )
    select exists (
        select from lineage, _record_at(lineage.seq) as earlier
        where lineage.effective_at < moment and not earlier.tombstone
            and _terms_of(earlier.text || ' ' || earlier.content::text, stemmer)
                @> _shared(terms, _terms_of(r.text || ' ' || r.content::text, stemmer)))
$$;

-- Whether the evidence has come since `moment`: all of it, or a part that holds `wanted` of the terms.
create or replace function _said_since(moment timestamptz, evidence bigint[], terms bigint[], wanted integer, stemmer regdictionary)
returns boolean language sql stable as $$
    select count(*) filter (where is_new) > 0 and (
        count(*) filter (where not is_new) = 0
        or cardinality(_shared(terms, _terms_of_records(array_agg(seq) filter (where is_new), stemmer))) >= wanted)
    from _roots_of(evidence) as r, lateral (
        select case when effective_at < moment then false when effective_at > moment then not _carried_over(r, moment, terms, stemmer) end
    ) as age (is_new)
$$;

-- Whether the record says again what a person removed, or replaces what they put in its place, on evidence that
-- they already had. They can still change their mind: evidence from after the decision counts.
create or replace function _undoes_decision(record jsonb, removed jsonb[], has_marks boolean) returns boolean
language plpgsql stable as $$
declare
    stemmer constant regdictionary := _stemmer(record ->> 'entity');
    terms constant bigint[] := _draft_terms(record, stemmer);
    evidence constant bigint[] := _seqs_of(record -> 'derived_from');
    erased_at constant timestamptz := case when has_marks
        then _marked_at(record ->> 'entity', variadic _claim_mark(record ->> 'collection', record ->> 'text')) end;
begin
    return exists (
        select from unnest(removed || jsonb_build_object('terms', terms, 'at', erased_at)) as claim
        where case when claim ->> 'at' is not null and to_jsonb(terms) @> (claim -> 'terms') then not _said_since(
            (claim ->> 'at')::timestamptz, evidence, memseek.as_texts(claim -> 'terms')::bigint[], jsonb_array_length(claim -> 'terms') / 2 + 1,
            stemmer) end
    ) or exists (
        select from _replaced_by_draft(record) as r
        where case when r.derived_by is null and exists (select from _records where superseded_by = r.id and ended_by = 'person')
            then not _said_since(r.effective_at, evidence, terms, 1, stemmer) end);
end $$;

create or replace function _replaced_by_draft(record jsonb) returns setof _records language sql stable as $$
    select r.* from jsonb_path_query(record, 'lax $.supersedes[*] ? (@ != null)') as listed, _record_with((listed #>> '{}')::uuid) as r
    union all
    select r.* from _record_with((record ->> 'expected_id')::uuid) as r
$$;

-- The record as a scope would see it once stored.
create or replace function _as_stored(record jsonb) returns _records language plpgsql stable as $$
declare
    collection constant _definitions := _admit_collection(record, 'draft');
    r _records := jsonb_populate_record(null::_records, record);
begin
    r.collection_version := collection.version;
    r.content := _shape_content(r.collection, collection.version, r.key, coalesce(nullif(r.content, 'null'), '{}'));
    r.withheld := false;
    return r;
end $$;

create or replace function _guarded_scope(rule jsonb, collection text) returns _scope language sql stable as $$
    select _change_scope(jsonb_build_object('collections', array[collection], 'statuses', '{active,draft}'::text[], 'where', rule -> 'when'))
$$;

-- Whether a derivation would need trusted evidence to write a record like this one, or to replace it.
create or replace function _needs_evidence(r _records) returns boolean language sql stable as $$
    select exists (
        select from _worker_derivations d, jsonb_array_elements(d.spec #> '{emit,must_cite}') as rule
        where case when d.spec #>> '{emit,collection}' = r.collection then _in_scope(r, _guarded_scope(rule, r.collection)) end)
$$;

-- Why the record breaks one of `emit.must_cite`, or null. Citing some harmless trusted record is not enough: the words
-- must not come mostly from an untrusted one.
create or replace function _lacks_trust(record jsonb, rule jsonb, state jsonb) returns text language plpgsql stable as $$
declare
    guarded constant _scope := _guarded_scope(rule, record ->> 'collection');
    trusted constant _scope := _change_scope(rule -> 'evidence');
    cited constant bigint[] := _seqs_of(record -> 'derived_from');
    driving constant bigint[] := memseek.as_texts(state -> 'driving');
    wanted constant text := format('one of %s%s', rule #>> '{evidence,collections}', ' with ' || nullif(rule #>> '{evidence,where}', '{}'));
    stemmer regdictionary;
    terms bigint[];
    vouching bigint[];
    vouched integer;
begin
    if _in_scope(_as_stored(record), guarded) is not true
        and not exists (select from _replaced_by_draft(record) as r where _in_scope(r, guarded))
    then
        return null;
    end if;
    -- Among the inputs, where those are of its kind, or any old one would do.
    vouching := array(
        select r.seq from unnest(cited) as given (seq), _record_at(given.seq) as r
        where _in_scope(r, trusted) and not r.tombstone and (r.seq = any (driving) or not exists (
            select from unnest(driving) as input (seq), _record_at(input.seq) as other where other.collection = r.collection)));
    if vouching = '{}' then
        return format('such a record, and one that replaces such a record, must cite %s; leave it out if none says it', wanted);
    end if;
    stemmer := _stemmer(state ->> 'entity');
    terms := _draft_terms(record, stemmer);
    vouched := cardinality(_shared(terms, _terms_of_records(vouching, stemmer)));
    terms := _without(terms, _terms_of_records(array(
        select r.seq from unnest(memseek.as_texts(state -> 'read')::bigint[]) as given (seq), _record_at(given.seq) as r
        where _in_scope(r, trusted) or _in_scope(r, guarded)), stemmer) || _prompted_terms(state ->> 'name', state ->> 'entity', stemmer));
    return (
        select format('its words come from %s, which is not %s; keep to the words of one that is, or leave it out', r.id, wanted)
        from unnest(memseek.as_texts(state -> 'read')::bigint[]) as given (seq), _record_at(given.seq) as r
        where (_in_scope(r, trusted) or _in_scope(r, guarded)) is not true
            and (vouched = 0 and r.seq = any (cited) or terms <> '{}' and cardinality(_shared(terms, _record_terms(r.seq, stemmer))) > 2 * vouched)
        limit 1);
end $$;

-- The records that may be stored, and why each of the others may not. One that a model could mend is refused.
create or replace function _guard_records(emit jsonb, state jsonb, records jsonb, out kept jsonb, out dropped text[])
language plpgsql stable as $$
declare
    -- A rewrite in place has one source, and a person's edit of that is its next input.
    removed constant jsonb[] := case when emit -> 'driver_key' = 'false' then _removed_claims(state ->> 'entity', emit ->> 'collection') end;
    has_marks constant boolean := _has_marks(state ->> 'entity');
    record jsonb;
    distrust text;
begin
    kept := '[]';
    dropped := '{}';
    for record in select jsonb_array_elements(records) loop
        continue when emit -> 'skip_repeats' = 'true' and (_is_repeat(record, emit, state) or record ->> 'supersedes' is null and exists (
            select from jsonb_array_elements(kept) as sibling
            where sibling -> 'key' = record -> 'key' and memseek.bare(sibling ->> 'text') = memseek.bare(record ->> 'text')));
        if emit -> 'grounded' = 'true' then
            record := _grounded(record, state);
        end if;
        distrust := (select min(_lacks_trust(record, rule, state)) from jsonb_array_elements(emit -> 'must_cite') as rule);
        if distrust is not null then
            perform memseek.fail(422, 'untrusted', memseek.shown(coalesce(record ->> 'text', record ->> 'key')) || ': ' || distrust);
        elsif removed is not null and (removed <> '{}' or has_marks) and _undoes_decision(record, removed, has_marks) then
            dropped := dropped || 'removed_by_person'::text;
        else
            kept := kept || (record - 'quoted');
        end if;
    end loop;
end $$;
