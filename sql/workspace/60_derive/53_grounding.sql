-- Whether a draft says what its evidence says, and whether it says anything new.

-- The terms that a claim may hold beside those of its evidence: who spoke, and when.
create or replace function _framing_terms(claim text, cited bigint[], entity text, stemmer regdictionary) returns bigint[]
language sql stable as $$
    select _terms_of(concat_ws(' ', entity, 'user assistant agent tool said says',
        'January February March April May June July August September October November December',
        (select string_agg(date[1], ' ') from regexp_matches(claim, '\m(?:19|20)\d\d(?:-\d\d){0,2}\M', 'g') as date),
        (select string_agg(r.content ->> 'speaker', ' ') from unnest(cited) as given (seq), _record_at(given.seq) as r)), stemmer)
$$;

-- Those of a claim's `lacking` terms that put a word of the evidence differently: they hold it or begin like it, as
-- "beekeeper" and "allergy" do, or their vector is near its own.
create or replace function _reworded_terms(claim text, lacking bigint[], cited bigint[], entity text, stemmer regdictionary) returns bigint[]
language sql stable as $$
    with said as materialized (
        select distinct word, term from unnest(cited) as given (seq), _record_at(given.seq) as r,
            unnest(memseek.words(left(r.text, 2000), false)) as word, memseek.term(word, stemmer) as term
        where term is not null limit 300
    ), vectors as materialized (
        select v.term, v.embedding, v.term = any (lacking) as is_claimed
        from unnest(lacking[:50] || array(select term from said)) as wanted (term), _spaces s, lateral (
            select * from _word_vectors v
            where v.entity_id in (0, (select entity_id from _entities where entity = $4)) and v.space_id = s.space_id and v.term = wanted.term
            limit 1) as v
        where s.active
    ), cosines as materialized (
        select own.term, -(own.embedding <#> other.embedding) as cosine from vectors own, vectors other where own.is_claimed and not other.is_claimed
    )
    select array(
        select memseek.term(own, stemmer) from unnest(memseek.words(claim, false)) as own, said
        where length(said.word) >= 4 and strpos(own, left(said.word, 5)) > 0
        union
        -- Against the usual cosine, which is near 1 for some models.
        select term from cosines, (select percentile_disc(0.25) within group (order by cosine) from cosines) as usual (cosine)
        where cosines.cosine > greatest(0.55, usual.cosine + 0.35 * (1 - usual.cosine)))
$$;

-- The record, if a third of its words are in what it cites or behind that. A reply such as "yes, do that" rests on the
-- turn that it answers, so the one question, or other input, that would make up the rest is cited too.
-- Failing that, as for a translation, the words that the draft quotes stand in for its own.
create or replace function _grounded(record jsonb, state jsonb) returns jsonb language plpgsql stable as $$
declare
    stemmer constant regdictionary := _stemmer(state ->> 'entity');
    cited constant bigint[] := _seqs_of(record -> 'derived_from');
    own constant bigint[] := _without(_draft_terms(record, stemmer), _framing_terms(record ->> 'text', cited, state ->> 'entity', stemmer));
    lacking bigint[] := _without(own, _terms_of_records(cited, stemmer));
    place constant text := memseek.shown(coalesce(record ->> 'text', record ->> 'key'));
    context uuid;
begin
    if record -> 'tombstone' = 'true' then
        return record;
    elsif 3 * cardinality(lacking) > 2 * cardinality(own) then
        lacking := _without(lacking, _terms_of_records(array(select seq from _roots_of(cited)), stemmer));
        lacking := _without(lacking, _reworded_terms(record ->> 'text', lacking, cited, state ->> 'entity', stemmer));
    end if;
    if record ->> 'key' is not null and record ->> 'expected_id' is null and _is_copied_key(record, state, cited, stemmer) then
        perform memseek.fail(422, 'ungrounded', format('%s: its key is an example from the instructions; name what the records are about', place));
    elsif memseek.is_small_talk(record ->> 'text') then
        perform memseek.fail(422, 'ungrounded', format('%s: it says nothing; leave it out', place));
    -- A model that knows the answer notes it, and the question supplies enough of the words.
    elsif record ->> 'quoted' ~ '^[^.!。]*[?？]$' and lacking <> '{}' then
        perform memseek.fail(422, 'ungrounded', format('%s: it quotes a question, which does not say this; keep to its words, or leave it out', place));
    elsif (case when own = '{}' then _draft_terms(record, stemmer) && _terms_of_records(cited, stemmer)
        else 3 * cardinality(lacking) <= 2 * cardinality(own) end)
    then
        return record;
    end if;
    select r.id into context
    from unnest(memseek.as_texts(state -> 'read')::bigint[]) as given (seq), _record_at(given.seq) as r,
        cardinality(_without(lacking, _record_terms(r.seq, stemmer))) as still_lacking
    where own <> '{}' and 3 * still_lacking <= cardinality(own) and r.is_current and not r.withheld
        and (r.text ~ '[?？]' or state -> 'driving' @> to_jsonb(r.seq))
        and r.collection in (select input.collection from _record_at((state #> '{driving,0}')::bigint) as input)
    order by still_lacking, r.seq desc limit 1;
    if context is null and record ->> 'quoted' is not null then
        return record || jsonb_build_object('text', record -> 'quoted');
    elsif context is null then
        perform memseek.fail(422, 'ungrounded', format(
            '%s: the records that it cites do not say this; keep to their words and their language, or leave it out', place));
    end if;
    return jsonb_set(record, '{derived_from}', record -> 'derived_from' || to_jsonb(context));
end $$;

-- A new key that the prompt spells out, and of which neither the text nor its evidence has a word.
create or replace function _is_copied_key(record jsonb, state jsonb, cited bigint[], stemmer regdictionary) returns boolean
language sql stable as $$
    select strpos(spec ->> 'tasks', '`' || (record ->> 'key') || '`') > 0 and spec #> '{emit,dynamic_keys}' = 'true'
        and not _terms_of(translate(record ->> 'key', '-_', '  '), stemmer) && (_draft_terms(record, stemmer) || _terms_of_records(cited, stemmer))
    from _definition('derivation', state ->> 'name')
$$;

-- Whether a current record has these very words, whatever their case and marks. One that was not shown is searched for.
-- A rule is no repeat of a claim that is none.
create or replace function _is_repeat(record jsonb, emit jsonb, state jsonb) returns boolean language plpgsql stable as $$
declare
    words constant text := memseek.bare(record ->> 'text');
    within constant _scope := case when emit ->> 'reconcile' is null then _scope_of(array[state ->> 'entity'], array[record ->> 'collection'])
        else _source_scope(emit -> 'reconcile', state ->> 'entity') end;
begin
    return words <> '' and exists (
        select from (
            select unnest(memseek.as_texts(state -> 'read')::bigint[])
            union all
            select seq from _rank(within, left(record ->> 'text', 1000), 5, 'text') where record ->> 'key' is null
        ) as candidate (seq), _record_at(candidate.seq) as r
        where case when _in_scope(r, within) and r.key is not distinct from record ->> 'key' and octet_length(r.text) < 2 * octet_length(record ->> 'text')
            then memseek.bare(r.text) = words and (r.key is null and record ->> 'supersedes' is null
                    and (_needs_evidence(r) or not _needs_evidence(_as_stored(record)))
                or coalesce(record -> 'supersedes', 'null') in ('null', jsonb_build_array(r.id))
                    and r.content @> coalesce(nullif(record -> 'content', 'null'), '{}')) end);
end $$;
