-- A query's words, spelt and weighed by what the searched entities hold.

-- A long word that nobody holds may be one. Each costs hundreds of lookups, so a query has at most three looked at.
create or replace function _may_be_typo(word text) returns boolean
language sql immutable as $$ select length($1) between 6 and 24 and $1 !~ '[0-9]' $$;

-- BM25's weight of a word that `holding` of the records have.
create or replace function _rarity(records bigint, holding bigint) returns double precision
language sql immutable as $$ select ln(1 + ($1 - $2 + 0.5::float8) / ($2 + 0.5::float8)) $$;

-- Every spelling one edit away.
create or replace function _respellings(word text) returns setof text
language sql immutable as $$
    select unnest(array[left($1, at - 1) || letter || substr($1, at), left($1, at - 1) || letter || substr($1, at + 1)])
    from generate_series(1, length($1) + 1) as at, string_to_table(case
        when ascii($1) between 1072 and 1119 then 'абвгдежзийклмнопрстуфхцчшщъыьэюяієї'
        when ascii($1) between 945 and 969 then 'αβγδεζηθικλμνξοπρστυφχψω'
        else 'abcdefghijklmnopqrstuvwxyz' end, null) as letter
    union all
    select unnest(array[
        left($1, at - 1) || substr($1, at + 1),
        left($1, at - 1) || reverse(substr($1, at, 2)) || substr($1, at + 2)])
    from generate_series(1, length($1)) as at
$$;

-- The spelling one edit away that most of the entities' records hold, if there is one.
create or replace function _corrected(word text, entity_ids integer[], unposted bigint[], stemmers regdictionary[])
returns text
language plpgsql stable as $$
declare
    spellings text[];
    terms bigint[];
begin
    select array_agg(spelling), array_agg(memseek.term(spelling, stemmer)) into spellings, terms
    from _respellings(word) as spelling, unnest(stemmers) as stemmer;
    return (
        select spellings[array_position(terms, term)] from (
            select p.term, p.size from _postings p where p.entity_id = any (entity_ids) and p.term = any (terms)
            union all
            select term, 1 from (select distinct unnest(terms)) as spelt (term), _recent_hits(entity_ids, term)
            union all
            select term, 1 from (
                select unnest(i.terms) & ~255::bigint as term from _indexed i where i.seq = any (unposted)
            ) as held
            where (term in (select unnest(terms))) is true
        ) as found
        group by term order by sum(size) desc, term limit 1);
end $$;

-- Words with their statistics, rarest first. Stop words are left out.
create or replace function _weigh_words(
    words text[], entity_ids integer[], unposted bigint[], records bigint, stemmers regdictionary[]
) returns _query_word[]
language plpgsql stable as $$
declare
    weighed _query_word[];
begin
    weighed := array(
        with waiting as materialized (select i.seq, i.length, i.terms from _indexed i where i.seq = any (unposted))
        select (word, term, held, _rarity(records, held), hits)::_query_word
        from (
            select word, term, hits, cardinality(hits) + (
                select coalesce(sum(p.size), 0) from _postings p where p.entity_id = any (entity_ids) and p.term = q.term
            ) as held
            from (
                select min(word) as word, term, array(
                    select _hit(w.seq, _find_term(w.terms, term), w.length) from waiting w
                    where _find_term(w.terms, term) & ~255::bigint = term
                    union all
                    select * from _recent_hits(entity_ids, term)
                ) as hits
                from (select word, memseek.term(word, stemmer) as term from unnest(words) as word, unnest(stemmers) as stemmer offset 0) as stemmed
                where term is not null group by term offset 0
            ) as q
            offset 0
        ) as counted
        order by held = 0, held, term
        -- Of a pasted page, the rarest words say enough.
        limit 64);
    if cardinality(stemmers) = 1 then
        return weighed;
    end if;
    -- A word has a term for each language that is searched. Those that nobody holds say nothing if another is held.
    return array(
        select w from unnest(weighed) as w
        where w.records > 0 or not exists (select from unnest(weighed) as other where other.word = w.word and other.records > 0));
end $$;

-- A long word that neither the entities nor the general vocabulary know is taken for a typo.
create or replace function _query_words(
    words text[], entity_ids integer[], unposted bigint[], records bigint, stemmers regdictionary[], space integer
) returns _query_word[]
language plpgsql stable as $$
declare
    weighed constant _query_word[] := _weigh_words(words, entity_ids, unposted, records, stemmers);
    unknown _query_word;
    correction text;
    tries integer := 0;
    corrected boolean := false;
begin
    foreach unknown in array weighed loop
        continue when unknown.records > 0 or not _may_be_typo(unknown.word);
        continue when exists (
            select from _word_vectors v where v.entity_id = 0 and v.space_id = space and v.term = memseek.term(unknown.word, _stemmer()));
        correction := _corrected(unknown.word, entity_ids, unposted, stemmers);
        if correction is not null then
            words := array_replace(words, unknown.word, correction);
            corrected := true;
        end if;
        tries := tries + 1;
        exit when tries = 3;
    end loop;
    return case when corrected then _weigh_words(words, entity_ids, unposted, records, stemmers) else weighed end;
end $$;
