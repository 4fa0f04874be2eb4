-- Long text in passages that can be cited: each starts at a heading or where the one before ran out of room.

-- Markdown's headings, and the kinds that contracts and plain text use.
create or replace function memseek.is_heading(line text) returns boolean
language sql immutable parallel safe
return line ~ ('^\uFEFF?(?:#{1,6}[ \t]+\S.*'
    '|(?:Section|SECTION|Article|ARTICLE|Chapter|CHAPTER|Appendix|APPENDIX|Schedule|SCHEDULE|Exhibit|EXHIBIT) '
        '(?:[0-9][0-9.]*|[IVXLC]+|[A-Z])(?:[.:]?[ \t]+[^[:lower:]\s].*[^.,;\s])?:?[ \t]*'
    '|(?:[0-9][0-9.]*[ \t]+)?[[:upper:]]{3}[[:upper:] &/-]*:?[ \t]*)$');

-- How many characters to take from a window that the text runs past: up to the last paragraph's end, or failing
-- that the last line's, sentence's or word's, as long as that keeps a third of it.
create or replace function memseek.last_break(passage text) returns integer
language plpgsql immutable parallel safe as $$
declare
    backwards constant text := reverse(right(passage, length(passage) * 2 / 3));
    boundary text;
    distance integer;
begin
    foreach boundary in array array['\n\r?[ \t]*\n|\r[ \t]*\r', '[\r\n]', '\s[.!?]|[。！？؟।]', '\s'] loop
        distance := regexp_instr(backwards, boundary);
        if distance > 0 then
            return length(passage) - distance + 1;
        end if;
    end loop;
    return length(passage);
end $$;

-- The characters that fit in `most` bytes from an offset. Finding the nth character of UTF-8 would take n steps.
create or replace function memseek.whole_characters(bytes bytea, byte_offset integer, most integer) returns text
language plpgsql immutable parallel safe as $$
begin
    while byte_offset + most < length(bytes) and get_byte(bytes, byte_offset + most) between 128 and 191 loop
        most := most - 1;
    end loop;
    return convert_from(substr(bytes, byte_offset + 1, most), 'UTF8');
end $$;

-- Offsets count characters from 0 and the end is exclusive, so source[char_start:char_end] is the text.
-- Only white space falls between chunks. `heading` is the last one at or before the chunk.
create or replace function memseek.chunks(source text, max_tokens integer default 700)
returns table (index integer, heading text, text text, char_start integer, char_end integer, sha256 text)
language plpgsql stable parallel safe as $$
declare
    bytes constant bytea := convert_to(source, 'UTF8');
    blank constant text := E' \t\r\n\f\x0B';
    byte_offset integer := 0;
    char_offset integer := 0;
    passage text;
    in_code boolean := false;
    at_line_start boolean := true;
    line_start integer;
    has_body boolean;
    line text;
    taken integer;
begin
    if max_tokens is null or max_tokens not between 8 and 8000 then
        perform memseek.fail(422, 'request_schema', format('max_chunk_tokens: must be from 8 to 8000, not %s', max_tokens));
    end if;
    index := -1;
    while byte_offset < length(bytes) loop
        passage := memseek.whole_characters(bytes, byte_offset, max_tokens * 4);
        taken := case when byte_offset + octet_length(passage) = length(bytes) then length(passage) else memseek.last_break(passage) end;

        -- Headings with nothing between them stay together, above the text that follows.
        line_start := 0;
        has_body := false;
        foreach line in array string_to_array(replace(passage, E'\r', E'\n'), E'\n') loop
            exit when line_start >= taken;
            if line ~ '^\uFEFF? {0,3}(?:```|~~~)' and (at_line_start or line_start > 0) then
                in_code := not in_code;
                has_body := true;
            elsif not in_code and (at_line_start or line_start > 0) and memseek.is_heading(line) then
                if has_body then
                    taken := line_start;
                    exit;
                end if;
                heading := left(btrim(line, E'#\uFEFF' || blank), 200);
            elsif not has_body then
                has_body := btrim(line, blank || E'\uFEFF') <> '';
            end if;
            line_start := line_start + length(line) + 1;
        end loop;

        passage := left(passage, taken);
        text := btrim(passage, blank);
        if text ~ '[^\s\u00A0\u3000\uFEFF]' then
            index := index + 1;
            char_start := char_offset + taken - length(ltrim(passage, blank));
            char_end := char_start + length(text);
            sha256 := memseek.sha256_hex(text);
            return next;
        end if;
        at_line_start := right(passage, 1) in (E'\r', E'\n');
        byte_offset := byte_offset + octet_length(passage);
        char_offset := char_offset + taken;
    end loop;
end $$;
comment on function memseek.chunks is 'Split text at headings and at a token limit, with exact character offsets.';

-- Base64, on one line or wrapped as in mail. An inline image would give its page thousands of chance words and dozens
-- of meaningless vectors. The worker uses this pattern too.
create or replace function memseek.encoded_data() returns text
language sql immutable parallel safe
return '[A-Za-z0-9+/]{200,}|(?:[A-Za-z0-9+/]{76}\r?\n){3,}[A-Za-z0-9+/]*';

-- A text to take words from, in pieces of at most 32 KB, cut between words where it has any. Normalising or splitting
-- a text takes tens of times its size in memory, so a long one is worked through piece by piece.
create or replace function memseek.pieces(source text) returns text[]
language plpgsql immutable parallel safe as $$
declare
    longest constant integer := 32768;
    bytes bytea;
    done integer := 0;
    piece text;
    pieces text[];
begin
    -- Less does no harm, and most texts are spared the search.
    if octet_length(source) > 1000 and source collate "C" ~ '[A-Za-z0-9+/]{76}' then
        source := regexp_replace(source collate "C", memseek.encoded_data(), ' ', 'g');
    end if;
    if octet_length(source) <= longest then
        return array[source];
    end if;
    bytes := convert_to(source, 'UTF8');
    while length(bytes) - done > longest loop
        piece := memseek.whole_characters(bytes, done, longest);
        piece := left(piece, memseek.last_break(piece));
        pieces := array_append(pieces, piece);
        done := done + octet_length(piece);
    end loop;
    return array_append(pieces, memseek.whole_characters(bytes, done, longest));
end $$;
