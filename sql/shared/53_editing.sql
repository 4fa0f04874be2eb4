-- Changing part of a page, and leaving every other byte as it was.

-- `words` with the line ends that the page has.
create or replace function memseek.with_line_ends_of(page text, words text) returns text
language sql immutable parallel safe
return case when strpos(page, E'\r\n') > 0 then replace(replace(words, E'\r\n', E'\n'), E'\n', E'\r\n') else words end;

-- How many lines stand before the end of the section under that heading. Null if the page has no such heading.
create or replace function memseek.end_of_section(body text, heading text) returns integer
language plpgsql immutable parallel safe as $$
declare
    page constant text := translate(body, E'\r\uFEFF', '');
    prose constant text := memseek.page_prose(page);
    wanted constant text := lower(btrim(heading, E'#: \t') collate memseek.unicode);
    n integer := memseek.lines_before(page, prose);
    line text;
    level integer;
    section_level integer;
begin
    foreach line in array string_to_array(memseek.without_code_blocks(prose), E'\n') loop
        level := length(line) - length(ltrim(line, '#'));
        if level between 1 and 6 and substr(line, level + 1, 1) in (' ', E'\t') then
            exit when level <= section_level;
            if section_level is null and lower(btrim(line, E'#: \t') collate memseek.unicode) = wanted then
                section_level := level;
            end if;
        end if;
        n := n + 1;
    end loop;
    return case when section_level is not null then n end;
end $$;

-- The page with `words` at its end, or at the end of a section, which is added if it is missing. A list item or a
-- table's row joins those above it, and anything else starts a paragraph.
create or replace function memseek.appended(body text, words text, heading text default null) returns text
language plpgsql immutable parallel safe as $$
declare
    item constant text := '^[ \t]*(?:[-*+][ \t]|[0-9]+[.)][ \t]|\|)';
    lines_kept constant integer := case when heading is not null then memseek.end_of_section(body, heading) end;
    before text := body;
    after text;
    gap text;
begin
    words := btrim(words, E'\r\n');
    if lines_kept is not null then
        before := array_to_string((string_to_array(body, E'\n'))[: lines_kept], E'\n');
    elsif heading is not null then
        words := concat(case when not starts_with(heading, '#') then '## ' end, heading, E'\n\n', words);
    end if;
    -- Spaces at the end of the last line stay on it.
    before := left(before, length(rtrim(before, E' \t\r\n'))) || coalesce(substring(substr(before, length(rtrim(before, E' \t\r\n')) + 1) from '^[ \t]+'), '');
    after := substr(body, length(before) + 1);
    gap := case when before = '' then '' when words ~ item and split_part(before, E'\n', -1) ~ item then E'\n' else E'\n\n' end;
    return before || memseek.with_line_ends_of(body, gap || words || case when after = '' then E'\n' else '' end) || after;
end $$;
