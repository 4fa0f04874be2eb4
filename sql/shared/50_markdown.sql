-- The block structure of a markdown page: its front matter, and what is left without code blocks.
-- Patterns run under the C collation, so that a page parses alike in every database.

-- ICU is slow, even over text that has no need of it.
create or replace function memseek.lowered(words text) returns text
language sql immutable parallel safe
return case when octet_length(words) = length(words) then lower(words collate "C") collate "default"
    else lower(words collate memseek.unicode) collate "default" end;

-- Text pasted from the web has no-break spaces. Those that indent a line stay, since spaces would make it code.
create or replace function memseek.with_plain_spacing(body text) returns text
language plpgsql immutable parallel safe as $$
begin
    if strpos(body, E'\r') > 0 then
        body := replace(replace(body, E'\r\n', E'\n'), E'\r', E'\n');
    end if;
    -- For a character of several bytes, LIKE is three times as fast as strpos.
    if body like U&'%\00A0%' then
        body := regexp_replace(body collate "C", '([^\s\u00A0])[ \u00A0]*\u00A0', '\1 ', 'g');
    end if;
    return case when body like U&'%\FEFF%' then replace(body, U&'\FEFF', '') else body end;
end $$;

-- The front matter with both of its rules, YAML's or TOML's, or ''. A page that merely opens with a rule has none.
create or replace function memseek.front_matter(page text) returns text
language sql immutable parallel safe
return case when starts_with(page, '---') then coalesce(substring(page collate "C" from
    '^---[ \t]*?\n(?:[ \t]*(?:#[^\n]*)?\n)*[^\s#:][^\n:]*:(?=\s).*?\n(?:---|\.\.\.)[ \t]*(?:\n|$)'), '')
    when starts_with(page, E'+++\n') and strpos(page, E'\n+++') > 0 then left(page, strpos(page, E'\n+++') + 3) else '' end;

-- The page after its front matter.
create or replace function memseek.page_prose(page text) returns text
language sql immutable parallel safe
return case when ascii(page) in (ascii('-'), ascii('+')) then substr(page, length(memseek.front_matter(page)) + 1) else page end;

-- The text with its code blocks, comments and raw <pre>, <script> and <style> blocks emptied. It follows
-- CommonMark far enough to tell code from a list's indented content, in quotes too.
create or replace function memseek.without_code_blocks(markdown text) returns text
language plpgsql immutable parallel safe as $$
declare
    lines text[];
    line text collate "C";
    n integer := 0;
    rest text collate "C";
    prefix text;
    indent integer;
    quotes integer;
    margin integer;
    marker text;
    item_margins integer[] := '{}';
    in_paragraph boolean := false;
    closer text;
    block_margin integer;
    block_quotes integer;
begin
    if markdown collate "C" !~ '```|~~~|    |\t|<(?:!--|pre|script|style)' then
        return markdown;
    end if;
    lines := string_to_array(markdown, E'\n');
    foreach line in array string_to_array(markdown, E'\n') loop
        n := n + 1;
        rest := ltrim(line, E' \t>');
        if rest = '' then
            in_paragraph := false;
            if block_quotes > 0 and strpos(line, '>') = 0 then
                closer := null;
            end if;
            continue;
        end if;
        if octet_length(rest) = octet_length(line) then
            indent := 0;
            quotes := 0;
            margin := 0;
        else
            prefix := replace(left(line, octet_length(line) - octet_length(rest)), E'\t', '    ');
            indent := length(prefix);
            quotes := indent - length(replace(prefix, '>', ''));
            margin := case when quotes = 0 then 0 else least(indent, length(rtrim(prefix)) + 1) end;
        end if;

        if closer is not null then
            if quotes >= block_quotes and indent >= block_margin then
                lines[n] := '';
                if left(closer, 1) in ('`', '~') then
                    if starts_with(rest, closer) and quotes = block_quotes and indent < greatest(margin, block_margin) + 4
                        and btrim(rest, left(closer, 1) || E' \t') = '' then
                        closer := null;
                    end if;
                elsif strpos(line, closer) > 0 then
                    lines[n] := ltrim(substr(line, strpos(line, closer) + length(closer)));
                    closer := null;
                end if;
                continue;
            end if;
            closer := null;
        end if;

        marker := case when ascii(rest) < 58 then substring(rest from '^(?:(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t]{1,4}|$))+') end;
        -- Running text may lose its indentation without leaving its list item.
        if marker is not null or not in_paragraph or left(rest, 1) in ('`', '~', '#', '<') then
            while item_margins[cardinality(item_margins)] > indent loop
                item_margins := trim_array(item_margins, 1);
            end loop;
        end if;
        -- Logseq leaves the bullet off a heading that opens a page, and still indents its children.
        if item_margins = '{}' and starts_with(line, E'\t- ') and lines[n - 1] <> '' then
            item_margins := '{2}';
        end if;
        if indent >= greatest(margin, item_margins[cardinality(item_margins)]) + 4 then
            if not in_paragraph then
                lines[n] := '';
            end if;
            continue;
        end if;
        if marker is not null then
            item_margins := item_margins || indent + length(marker);
            rest := substr(rest, length(marker) + 1);
        -- A footnote holds indented paragraphs, as an item does.
        elsif starts_with(rest, '[^') and strpos(rest, ']:') > 0 then
            item_margins := item_margins || indent + 4;
        end if;

        if left(rest, 1) in ('`', '~', '<') then
            closer := substring(rest from '^(?:```+(?=[^`]*$)|~~~+|<!--|<(?:pre|script|style)\M)');
            closer := case when closer = '<!--' then '-->' when left(closer, 1) = '<' then '</' || substr(closer, 2) || '>' else closer end;
            if left(rest, 1) = '<' and strpos(rest, closer) > 0 then
                closer := null;
            elsif closer is not null then
                lines[n] := '';
                block_margin := coalesce(item_margins[cardinality(item_margins)], 0);
                block_quotes := quotes;
            end if;
        end if;
        in_paragraph := closer is null and not starts_with(ltrim(rest, '#') || ' ', ' ') and rtrim(rest, '-=*_ ') <> '';
    end loop;
    return array_to_string(lines, E'\n');
end $$;

-- The list items under each heading of that name, each once, with its continuation lines joined.
create or replace function memseek.markdown_facts(body text, heading text) returns table (ordinal integer, text text)
language plpgsql immutable parallel safe rows 5 as $$
declare
    wanted constant text := memseek.lowered(heading);
    section text collate "C";
    sections text[];
begin
    if strpos(body, '##') = 0 then
        return;
    end if;
    foreach section in array (regexp_split_to_array(
        memseek.without_code_blocks(memseek.page_prose(memseek.with_plain_spacing(body))) collate "C", '(?:^|\n) {0,3}#(?=#{0,5}[ \t])'))[2 :]
    loop
        if starts_with(section, '#') and memseek.lowered(btrim(split_part(section, E'\n', 1), E'#: \t')) = wanted then
            sections := array_append(sections, section);
        end if;
    end loop;
    if sections is null then
        return;
    end if;
    return query
    select (row_number() over (order by item_no))::integer, fact collate "default"
    from (
        select distinct on (memseek.lowered(fact) collate "C") item_no, fact
        from regexp_matches(array_to_string(sections, E'\n') collate "C", '^[ \t]*(?:[-*+]|[0-9]{1,9}[.)])[ \t]+(.*(?:\n[ \t]+(?!(?:[-*+]|[0-9]{1,9}[.)])[ \t])\S.*)*)', 'gn')
                with ordinality items (item, item_no),
            btrim(regexp_replace(item[1], '\s\s+|[\n\t]', ' ', 'g')) fact
        where btrim(fact, '-*_ ') <> ''
        order by memseek.lowered(fact) collate "C", item_no
    ) facts
    order by item_no;
end $$;
