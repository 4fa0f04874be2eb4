-- A model may be shown a change and leave its summary as it was. That summary is withdrawn, and written again.

-- The summaries that still say what one of these claims replaced, and not what it says itself.
create or replace function _summaries_left_behind(claims bigint[]) returns bigint[] language plpgsql stable as $$
begin
    return array(
        select distinct summary.seq
        from unnest(claims) as given (seq), _record_at(given.seq) as claim,
            lateral (
                select seq from _records where superseded_by = claim.id and ended_by is null
                    and claim.key is null and claim.derived_by is not null and claim.is_current offset 0) as replaced,
            lateral (
                -- A denial has all the words of what it denies.
                select stemmer, coalesce(nullif(_without(old, new), '{}'), old) as untrue, _without(new, old) as news
                from _stemmer(claim.entity) as stemmer, _record_terms(replaced.seq, stemmer) as old, _record_terms(claim.seq, stemmer) as new
                offset 0) as change,
            unnest(_with_dependents(array[replaced.seq], false)) as resting (seq), _record_at(resting.seq) as summary
        where case when summary.is_current and summary.key is not null and summary.entity = claim.entity
            and summary.derived_by in (select name from _claiming_derivations)
        then (
            select 2 * cardinality(_shared(terms, untrue)) > cardinality(untrue) and 2 * cardinality(_shared(terms, news)) < cardinality(news)
            from _record_terms(summary.seq, stemmer) as terms) end);
end $$;

create or replace function _after_reading_withdraw_stale(entity text, inputs bigint[]) returns void language plpgsql as $$
declare
    stale constant bigint[] := _summaries_left_behind(inputs);
begin
    if stale <> '{}' then
        perform _withdraw('{}', stale);
        -- Shown the old text, the model would copy it again.
        delete from _to_revise w where w.entity = $1 and w.causes = stale;
    end if;
end $$;
