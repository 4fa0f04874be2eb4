-- The part of a long text that matched, at most 1,000 characters: its nearest chunk, unless the rarest of the
-- query's words that the text holds is somewhere else.
create or replace function _passage(record_seq bigint, space integer, query halfvec, words _query_word[])
returns text
language plpgsql stable as $$
declare
    -- Taken once: a stored text may be compressed.
    whole constant text := (select text || '' from _records where seq = record_seq);
    chunk text;
    lowered text;
    word _query_word;
    needle text;
    place integer;
begin
    if octet_length(whole) <= 1000 then
        return whole;
    end if;
    chunk := coalesce((
        select substr(whole, v.start + 1, least(v.length, 1000)) from (
            select start, length from _vectors where seq = record_seq and space_id = space
            order by embedding <#> query, start limit 1
        ) as v), left(whole, 1000));
    lowered := lower(whole collate "C");
    foreach word in array words loop
        -- Without its last letters, a word also finds its other forms.
        foreach needle in array array[word.word, left(word.word, greatest(4, length(word.word) - 3))] loop
            if strpos(lower(chunk collate "C"), needle) > 0 then
                return chunk;
            end if;
            place := strpos(lowered collate "default", needle);
            if place > 0 then
                return substr(whole, greatest(1, place - 300), 1000);
            end if;
        end loop;
    end loop;
    return chunk;
end $$;
