-- Where in a long text a query is met. A spot is [first character, the one after the last].

-- The bytes at which `needle` starts in `lowered`, the first few times. A short one must start a word, or "art" would
-- find "start".
create or replace function _places_of(needle text, lowered text) returns integer[]
language plpgsql immutable as $$
declare
    piece text;
    places integer[] := '{}';
    place integer := 1;
begin
    foreach piece in array trim_array(string_to_array(lowered, needle), 1) loop
        place := place + octet_length(piece);
        if octet_length(needle) > 4 or ascii(right(piece, 1)) not between 97 and 122 then
            places := places || place;
            exit when cardinality(places) = 8;
        end if;
        place := place + octet_length(needle);
    end loop;
    return places;
end $$;

-- Up to three spots where much of the query's weight lies close together, best first, and the share of it that the best has.
-- `words` come rarest first. It counts in bytes until the end, since finding a text's nth character takes a walk.
create or replace function _spots_of_words(lowered text, words _query_word[], out spots jsonb, out share float8)
language plpgsql stable as $$
declare
    bytes constant bytea := convert_to(lowered, 'UTF8');
    reach constant integer := 150::float8 * length(bytes) / greatest(length(lowered), 1);
    word _query_word;
    needle text;
    needles bytea[] := '{}';
    weights float8[] := '{}';
    total float8 := 0;
    places integer[] := '{}';
    place integer;
    before integer;
    around bytea;
    offset_in integer;
    met int4range;
    weight float8;
    candidates int4range[] := '{}';
    scores float8[] := '{}';
begin
    foreach word in array words[:16] loop
        total := total + word.weight;
        needle := word.word;
        if position(convert_to(needle, 'UTF8') in bytes) = 0 then
            -- Without its last letters, a word also finds its other forms.
            needle := left(needle, greatest(4, length(needle) - 3));
            continue when needle = word.word or position(convert_to(needle, 'UTF8') in bytes) = 0;
        end if;
        needles := needles || convert_to(needle, 'UTF8');
        weights := weights || word.weight;
        if cardinality(needles) <= 3 then
            places := places || _places_of(needle, lowered);
        end if;
    end loop;
    foreach place in array places loop
        before := greatest(place - reach, 1) - 1;
        around := substr(bytes, before + 1, 2 * reach);
        met := 'empty';
        weight := 0;
        for n in 1 .. cardinality(needles) loop
            offset_in := position(needles[n] in around);
            continue when offset_in = 0;
            weight := weight + weights[n];
            met := range_merge(met, int4range(before + offset_in, before + offset_in + length(needles[n])));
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
        before := length(substr(bytes, 1, lower(met) - 1), 'UTF8');
        spots := spots || jsonb_build_array(array[before + 1, before + 1 + length(substr(bytes, lower(met), upper(met) - lower(met)), 'UTF8')]);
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
