-- Showing a long text in less room. `spots` are where a query was met in it, best first: [[start, end], ...].

-- At most `max_chars` characters, keeping both ends. A null limit keeps everything.
create or replace function memseek.cut_middle(value text, max_chars integer) returns text
language sql immutable parallel safe as $$
    select case when length(value) > max_chars
        then left(value, greatest(max_chars - 22, 0) / 2) || E'\n[...] truncated [...]\n'
            || right(value, greatest(max_chars - 23, 0) / 2)
        else value
    end
$$;

-- The `width` characters around a spot, in a text of `total`. What follows the words asked for is the likelier answer.
create or replace function memseek.around(spot jsonb, width integer, total integer) returns int4range
language plpgsql immutable parallel safe as $$
declare
    spare constant integer := greatest(width - (spot -> 1)::integer + (spot -> 0)::integer, 0);
    -- A spot at the very start of a word would lose that word to the trimming of broken ones.
    start constant integer := greatest(1, least((spot -> 0)::integer - greatest(spare / 3, 1), total - width + 1));
begin
    return int4range(start, least(start + width, total + 1));
end $$;

-- Whether it is a converted document, whose headings are its pages, slides or times. No two of those are alike.
create or replace function memseek.is_paged(words text) returns boolean
language sql immutable parallel safe
return left(words, 1100) ~ '^(?:[^\n]+\n\n)?## (?:Page \d+|Slide \d+|\d+:\d\d:\d\d)\n\n';

-- One unbroken part of the text, of at most 1,000 characters. A converted document's starts with its page.
create or replace function memseek.passage(words text, spots jsonb) returns text
language plpgsql immutable parallel safe as $$
declare
    start integer;
    place text;
begin
    if spots is null then
        return left(words, 1000);
    end if;
    start := lower(memseek.around(spots -> 0, 1000, length(words)));
    if start > 1 and memseek.is_paged(words) then
        place := memseek.last_heading(words, (spots -> 0 -> 0)::integer) || E'\n\n';
        start := greatest(start, strpos(words, place) + length(place));
    end if;
    return left(concat(place, substr(words, start, 1000)), 1000);
end $$;

-- The last Markdown heading that starts within the first `chars` characters, cut short.
create or replace function memseek.last_heading(words text, chars integer) returns text
language plpgsql immutable parallel safe as $$
declare
    lines constant text[] := string_to_array(E'\n' || left(words, chars) || split_part(substr(words, chars + 1, 90), E'\n', 1), E'\n#');
begin
    for n in reverse cardinality(lines) .. 2 loop
        -- After an odd number of fences it is a comment in code.
        if left(lines[n], 6) ~ '^#{0,5} ' and cardinality(string_to_array(array_to_string(lines[:n - 1], '') || ' ', '```')) % 2 = 1 then
            return '#' || rtrim(left(split_part(lines[n], E'\n', 1), 80), E'\r');
        end if;
    end loop;
    return null;
end $$;

-- At most `max_chars` characters: the title, then as many spots as get 400 each, in the text's order, each under its
-- heading. With no spots, both ends.
create or replace function memseek.excerpt(words text, spots jsonb, max_chars integer) returns text
language plpgsql immutable parallel safe as $$
declare
    gap constant text := '[...]';
    total integer;
    count integer;
    -- A short first line that stands alone.
    title text;
    headings text[] := '{}';
    room integer;
    ranges int4multirange := '{}';
    part int4range;
    piece text;
    heading text;
    lines text[];
begin
    -- Taken once: a stored text may be compressed.
    words := words || '';
    total := length(words);
    if spots is null or (total > max_chars) is not true then
        return memseek.cut_middle(words, max_chars);
    end if;
    count := greatest(least(jsonb_array_length(spots), max_chars / 400), 1);
    if max_chars >= 400 then
        title := substring(left(words, 84) from '^([^\r\n]{1,80})\r?\n\r?\n');
        for n in 0 .. count - 1 loop
            headings := headings || memseek.last_heading(words, (spots -> n -> 0)::integer);
        end loop;
    end if;
    room := max_chars - coalesce(length(title) + 1, 0) - length(array_to_string(headings, '')) - 14 * count - 6;
    for n in 0 .. count - 1 loop
        ranges := ranges + multirange(memseek.around(spots -> n, greatest(room / count, 1), total));
    end loop;

    lines := case when lower(ranges) > length(title) then array[title] else '{}' end;
    for part in select unnest(ranges) loop
        piece := substr(words, lower(part), upper(part) - lower(part));
        if lower(part) > 1 then
            heading := (
                select headings[n + 1] from generate_series(0, count - 1) as n
                where part @> (spots -> n -> 0)::integer order by spots -> n -> 0 limit 1);
            if strpos(piece, heading || E'\n') > 0 and memseek.is_paged(words) then
                -- The end of the page before would stand under no heading, or under the wrong one.
                piece := gap || E'\n' || substr(piece, strpos(piece, heading || E'\n'));
            else
                if heading <> all (lines) and strpos(piece, heading) = 0 then
                    lines := lines || heading;
                end if;
                piece := gap || ' ' || substr(piece, strpos(left(piece, 20), ' ') + 1);
            end if;
        end if;
        if upper(part) <= total then
            piece := left(piece, length(piece) - strpos(reverse(right(piece, 20)), ' ')) || ' ' || gap;
        end if;
        lines := lines || piece;
    end loop;
    return left(array_to_string(lines, E'\n'), max_chars);
end $$;
