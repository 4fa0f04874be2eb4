-- Whether the records hold anything on a query at all. A score cannot say: it is a share of the best match's.

create or replace function _speaks_of_self(query text) returns boolean
language sql immutable as $$
    select $1 ~* '\m(?:i|me|my|mine|myself)\M' and $1 !~* '\m(?:(?:did|have) you|you (?:said|told|gave|wrote|\w+ed))\M'
$$;

-- From 0 to 1: how surely one of `best`, the leading matches by words and by meaning, bears on the query. `subject`
-- is that of _query_vector, and `stored` how many words the searched entities hold.
-- docs/reference/search.md explains the terms.
create or replace function _fit(
    query text, words _query_word[], entities text[], best bigint[], damping double precision, space integer,
    subject halfvec, stored double precision
) returns double precision
language plpgsql stable as $$
declare
    owner constant text[] := array_remove(string_to_array(translate(lower(entities[1]), ':/_@.-', '      '), ' '), 'user');
    word _query_word;
    held _query_word[] := '{}';
    subjects bigint[] := '{}';
    names bigint[] := '{}';
    asked double precision := 0;
    names_owner boolean := false;
    evidence double precision;
    has_all boolean;
begin
    if memseek.asks_nothing(query) then
        return 0;
    end if;
    foreach word in array words loop
        continue when memseek.is_plain_word(word.word);
        -- Not its rarity, which among ten records says nothing. In any language, short words say less.
        word.weight := least(octet_length(word.word), 6) / 6::float8;
        asked := asked + word.weight;
        subjects := subjects || word.term;
        names_owner := names_owner or word.word = any (owner);
        continue when word.records = 0;
        held := held || word;
        if length(word.word) > 2 and (strpos(query, initcap(word.word)) > 1 or strpos(query, upper(word.word)) > 0) then
            names := names || word.term;
        end if;
    end loop;
    if asked = 0 and words <> '{}' then
        -- "What do you know about me?" asks for whatever there is.
        return 1;
    end if;

    select case
            when asked = 0 then 18 * max(chunk.cosine)
            -- For a record with no vector, the cosine that such a match of words usually comes with.
            else 12 * max(case when chunk.cosine is null then 0.15 + 0.35 * met.strength else greatest(chunk.cosine, met.strength / 2) end)
                + 6 * max(met.strength) + 4 * max(met.share) ^ 2 end
        + case when names_owner or bool_or(i.author && subjects) then 4 when bool_or(met.name) then 2 else 0 end,
        max(met.share) > 0.99
    into evidence, has_all
    from _indexed i, lateral (
        select coalesce(sum(_hit_score(_hit(0, _find_term(i.terms, w.term), i.length), w.weight, damping)) / sqrt(asked), 0) as strength,
            coalesce(sum(w.weight) / asked, 0) as share, bool_or(w.term = any (names)) as name
        from unnest(held) as w where _find_term(i.terms, w.term) & ~255::bigint = w.term
    ) as met, lateral (
        select -min(v.embedding <#> subject) as cosine from _vectors v where v.seq = i.seq and v.space_id = space
    ) as chunk
    where i.seq = any (best);
    -- Anyone can be asked "how do I" or "tell me".
    if subjects <> '{}' and query ~* '\m(?:i|me|my|mine|myself)\M' then
        evidence := evidence + 8::float8 / cardinality(subjects) * _speaks_of_self(
            regexp_replace(query, '\m(?:how (?:do|can|should|would) i|(?:tell|give|show|help) me)\M', '', 'gi'))::integer;
    end if;
    -- The more words are stored, the better the best match that chance gives. One that is no better has a fit of 0.1.
    return greatest(
        1 / (1 + 9 * exp(1.5 * (0.8 * ln(least(70 + stored, 150000)) - 1.7 - evidence))), case when has_all then 0.5 else 0 end);
end $$;
