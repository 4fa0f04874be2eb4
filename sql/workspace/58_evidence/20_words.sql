-- Whose words a text holds. A model can repeat what it was shown without citing it, and this is how that is seen.
-- Terms compare only under one stemmer, so each function is told which, whatever entity a record is of.

create or replace function _terms_of(words text, stemmer regdictionary) returns bigint[]
language plpgsql stable strict as $$
begin
    return array(select unnest(terms) & ~255::bigint from _counted_terms(words, stemmer));
end $$;

create or replace function _record_terms(record_seq bigint, stemmer regdictionary) returns bigint[]
language plpgsql stable as $$
declare
    indexed constant bigint[] := (
        select i.terms from _indexed i where i.seq = record_seq
            and stemmer = (select coalesce(_stemmer_named(e.language), _stemmer()) from _entities e where e.entity_id = i.entity_id));
begin
    if indexed is null then
        return _terms_of((select text from _records where seq = record_seq), stemmer);
    end if;
    return array(select unnest(indexed) & ~255::bigint);
end $$;

create or replace function _terms_of_records(seqs bigint[], stemmer regdictionary) returns bigint[]
language sql stable as $$
    select array(select distinct unnest(_record_terms(seq, stemmer)) from unnest(seqs) as seq)
$$;

-- Those under which to look for these records' words.
create or replace function _stemmers_of(seqs bigint[]) returns regdictionary[]
language plpgsql stable as $$
begin
    return array(select distinct _stemmer(entity) from (
        select distinct r.entity from unnest(seqs) as given (seq), _record_at(given.seq) as r) as owners);
end $$;

create or replace function _shared(a bigint[], b bigint[]) returns bigint[]
language sql immutable as $$ select array(select unnest(a) intersect select unnest(b)) $$;

create or replace function _without(a bigint[], b bigint[]) returns bigint[]
language sql immutable as $$ select array(select unnest(a) except select unnest(b)) $$;

-- The terms that would betray removed records. Those that a correction keeps do not, nor do those that a model
-- added to its evidence: they are its manner of writing, and are in everything that it writes.
-- Each record's are under its own stemmer.
create or replace function _telling_terms(removed bigint[]) returns bigint[]
language plpgsql stable as $$
declare
    r _records;
    stemmer regdictionary;
    terms bigint[];
    correction _records;
    telling bigint[] := '{}';
begin
    for r in select stored.* from unnest(removed) as given (seq), _record_at(given.seq) as stored loop
        stemmer := _stemmer(r.entity);
        terms := _record_terms(r.seq, stemmer);
        if r.derived_by is not null then
            terms := coalesce(nullif(_shared(terms, _terms_of_records(array(select seq from _roots_of(array[r.seq])), stemmer)), '{}'), terms);
        end if;
        correction := case when r.ended_by = 'person' then _present_version(r) end;
        if correction.derived_by is null and correction.seq <> all (removed) then
            terms := _without(terms, _record_terms(correction.seq, stemmer));
        end if;
        telling := telling || terms;
    end loop;
    return array(select distinct unnest(telling));
end $$;

-- The terms of a derivation's own instructions, and of the entity's name, which any output may hold.
create or replace function _prompted_terms(derivation text, entity text, stemmer regdictionary) returns bigint[]
language sql stable as $$
    select _terms_of(concat_ws(' ', entity, (
        select string_agg(concat_ws(' ', task #>> '{with,system}', task #>> '{with,prompt}'), ' ')
        from jsonb_array_elements((_find_definition('derivation', derivation)).spec -> 'tasks') as task)), stemmer)
$$;

-- Those of `terms` that are neither in the cited records, nor behind them, nor in what a row shows beside their text.
create or replace function _unsupported(terms bigint[], cited bigint[], derivation text, entity text, stemmer regdictionary)
returns bigint[] language plpgsql stable as $$
declare
    seen bigint[] := '{}';
begin
    while terms <> '{}' and cited <> '{}' loop
        terms := _without(terms, _terms_of_records(cited, stemmer));
        exit when terms = '{}';
        terms := _without(terms, case when seen = '{}' then _prompted_terms(derivation, entity, stemmer) end || _terms_of((
            select string_agg(concat_ws(' ', r.key, r.collection, left(r.content::text, 4000),
                to_char(memseek.wall_time(r.occurred_at, _offset_of(r.utc_offset, r.occurred_at, r.entity)) at time zone 'UTC',
                    'YYYY-MM-DD FMDD FMMonth FMDay')), ' ')
            from unnest(cited) as given (seq), _record_at(given.seq) as r), stemmer));
        seen := seen || cited;
        cited := array(
            select c.cited_seq from unnest(cited) as given (seq), _record_at(given.seq) as r,
                lateral (select cited_seq from _citations where record_seq = r.seq offset 0) as c
            where r.derived_by is not null
            except select unnest(seen));
    end loop;
    return terms;
end $$;

-- The cosine of a record's nearest chunk to those of some others. Null until they have vectors.
create or replace function _closeness(record_seq bigint, others bigint[]) returns double precision
language plpgsql stable as $$
begin
    return (
        select -min(own.embedding <#> other.embedding)
        from _vectors own, unnest(others) as given (seq),
            lateral (select embedding from _vectors v where v.seq = given.seq and v.space_id = own.space_id offset 0) as other
        where own.seq = record_seq);
end $$;
