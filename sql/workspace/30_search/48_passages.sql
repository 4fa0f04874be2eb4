-- Where in a long text a query is met. A spot is [first character, the one after the last].

-- Where `needle` starts in `lowered`, the first few times. A short one must start a word, or "art" would find "start".
create or replace function _places_of(needle text, lowered text) returns integer[]
language plpgsql immutable as $$
declare
    pieces constant text[] := string_to_array(lowered, needle);
    places integer[] := '{}';
    place integer := 1;
begin
    for piece in 1 .. cardinality(pieces) - 1 loop
        place := place + length(pieces[piece]);
        if octet_length(needle) > 4 or ascii(right(pieces[piece], 1)) not between 97 and 122 then
            places := places || place;
            exit when cardinality(places) = 8;
        end if;
        place := place + length(needle);
    end loop;
    return places;
end $$;

-- Up to three spots where much of the query's weight lies close together, best first, and the share of it that the best has.
-- `words` come rarest first.
create or replace function _spots_of_words(lowered text, words _query_word[], out spots jsonb, out share float8)
language plpgsql immutable as $$
declare
    reach constant integer := 150;
    word _query_word;
    needle text;
    needles text[] := '{}';
    weights float8[] := '{}';
    total float8 := 0;
    places integer[] := '{}';
    place integer;
    around text;
    met int4range;
    weight float8;
    candidates int4range[] := '{}';
    scores float8[] := '{}';
begin
    foreach word in array words[:16] loop
        total := total + word.weight;
        -- Without its last letters, a word also finds its other forms.
        needle := case when strpos(lowered, word.word) > 0 then word.word else left(word.word, greatest(4, length(word.word) - 3)) end;
        continue when strpos(lowered, needle) = 0;
        needles := needles || needle;
        weights := weights || word.weight;
        if cardinality(needles) <= 3 then
            places := places || _places_of(needle, lowered);
        end if;
    end loop;
    foreach place in array places loop
        around := substr(lowered, greatest(place - reach, 1), 2 * reach);
        met := int4range(place, place + 1);
        weight := 0;
        for n in 1 .. cardinality(needles) loop
            continue when strpos(around, needles[n]) = 0;
            weight := weight + weights[n];
            met := range_merge(met, int4range(greatest(place - reach, 1) + strpos(around, needles[n]) - 1,
                greatest(place - reach, 1) + strpos(around, needles[n]) - 1 + length(needles[n])));
        end loop;
        candidates := candidates || met;
        scores := scores || weight;
    end loop;

    spots := '[]';
    share := 0;
    while jsonb_array_length(spots) < 3 loop
        weight := 0;
        for n in 1 .. cardinality(scores) loop
            if scores[n] > weight then
                weight := scores[n];
                met := candidates[n];
            end if;
        end loop;
        exit when weight = 0 or weight / total < 0.6 * share;
        share := greatest(share, weight / total);
        spots := spots || jsonb_build_array(array[lower(met), upper(met)]);
        for n in 1 .. cardinality(scores) loop
            if candidates[n] && int4range(lower(met) - reach, upper(met) + reach) then
                scores[n] := 0;
            end if;
        end loop;
    end loop;
end $$;

-- A record's spots, best first, or null if its text is no longer than `longer_than`. Where the words say little, its
-- nearest chunk is one of them.
create or replace function _spots(record_seq bigint, space integer, query halfvec, words _query_word[], longer_than integer)
returns jsonb language plpgsql stable as $$
declare
    -- Taken once: a stored text may be compressed.
    whole constant text := (select text || '' from _records where seq = record_seq);
    by_words record;
    chunk jsonb;
begin
    if octet_length(whole) <= longer_than then
        return null;
    end if;
    by_words := _spots_of_words(
        case when octet_length(whole) = length(whole) then lower(whole collate "C") collate "default" else lower(whole) end, words);
    if by_words.share >= 0.5 or query is null then
        return nullif(by_words.spots, '[]');
    end if;
    chunk := coalesce((
        select jsonb_build_array(array[start + 1, start + 1 + length]) from _vectors
        -- One vector for a whole long text, as a caller may supply, points at no part of it.
        where seq = record_seq and space_id = space and (start > 0 or length < length(whole))
        order by embedding <#> query, start limit 1), '[]');
    return nullif(case when by_words.share < 0.2 then chunk || by_words.spots else by_words.spots || chunk end, '[]');
end $$;
