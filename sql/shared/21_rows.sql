-- Records as a model reads them:
--   [id=r1] 2026-03-01T09:30Z | notes/fact | key city | importance 7 | Lives in Oslo

create or replace function memseek.row_time(moment timestamptz, utc_offset interval default null) returns text
language sql stable parallel safe as $$
    select replace(replace(
        to_char(memseek.wall_time(moment, utc_offset) at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US'), ':00.000000', ''), '.000000', '')
        || memseek.offset_text(utc_offset)
$$;

-- A value that can end neither its cell nor its line.
create or replace function memseek.cell_text(value text) returns text
language sql immutable parallel safe
return regexp_replace(memseek.one_line(value), memseek.cell_bar(), '\\u007c', 'g');

-- One labelled cell, or nothing for a null.
create or replace function memseek.row_cell(label text, value text) returns text
language sql immutable parallel safe
return coalesce(memseek.cell_text(label || ' ' || value) || ' | ', '');

-- A cell for each of `properties`, a list of {name, path, in_text}, that has a value which the text does not repeat.
-- A short value may be in the text by chance, as "open" is in "cannot open", so it is left out only if a template put it there.
create or replace function memseek.property_cells(content jsonb, words text, properties jsonb) returns text
language plpgsql immutable parallel safe as $$
declare
    cells text := '';
    value text;
begin
    for place in 0 .. jsonb_array_length(properties) - 1 loop
        value := memseek.inline_text(nullif(content #> string_to_array(properties -> place ->> 'path', '.'), '[]'));
        if value <> '' and not ((properties -> place -> 'in_text' = 'true' or length(value) >= 40) and strpos(words, value) > 0) then
            cells := cells || memseek.row_cell(properties -> place ->> 'name', memseek.cut_middle(value, 500));
        end if;
    end loop;
    return cells;
end $$;

create or replace function memseek.score_cells(scores jsonb, shown text[]) returns text
language sql immutable parallel safe as $$
    select coalesce(string_agg(
        memseek.row_cell(name, trim_scale(round((scores ->> name)::numeric, 6))::text), '' order by name collate "C"), '')
    from unnest(shown) as name
$$;

-- A text with a bar in its first line starts on the next, so that every bar in a row's first line is the row's own.
create or replace function memseek.row_text(words text) returns text
language plpgsql immutable parallel safe as $$
begin
    words := memseek.with_margin(words);
    return case when split_part(words, E'\n', 1) ~ memseek.cell_bar() then E'\n  : ' || words else words end;
end $$;

-- What was said means little without who said it. `brief` leaves out the labels, that a speaker is a user, and a name
-- that the text opens with.
create or replace function memseek.author_cells(content jsonb, words text, brief boolean) returns text
language plpgsql immutable parallel safe as $$
declare
    role constant text := left(content ->> 'role', 128);
    speaker constant text := left(content ->> 'speaker', 128);
begin
    if not brief then
        return memseek.row_cell('role', role) || memseek.row_cell('speaker', speaker);
    elsif speaker is null then
        return case when role in ('user', 'assistant') then role || ' | ' else coalesce(memseek.cell_text(role) || ' | ', '') end;
    elsif role <> 'user' then
        return memseek.row_cell(role, speaker);
    end if;
    return case when starts_with(words, speaker || ':') then '' else memseek.cell_text(speaker) || ' | ' end;
end $$;

-- What a model wrote, less what it copied from around the text of a row: a header, whole or from any of its
-- fixed cells on, and the margin. A line of a table, or a shell pipeline, is neither.
create or replace function memseek.without_row_marks(words text) returns text
language plpgsql immutable parallel safe as $$
declare
    id constant text := '\[id=(?:r\d+|[0-9a-f-]{36})\] ?';
    moment constant text := '\d{4}-\d\d-\d\dT[0-9:.]+(?:Z|[+-]\d\d:\d\d) \| ';
    kind constant text := '[a-z][a-z0-9_-]*/[^ |\n]+ \| ';
    role constant text := 'role (?:user|assistant|system|tool|agent) \|(?: |$)';
    cells constant text := '(?:[A-Za-z_][\w.-]* [^|\n]+ \|(?: |$))*';
begin
    if strpos(words, ' |') > 0 or strpos(words, '[id=') > 0 then
        words := regexp_replace(words, format(
            '(?:(?:%1$s)?%2$s%3$s|%1$s%3$s|^%3$s%4$s|^%4$s)%5$s(?:\n  : )?|%1$s(?:%2$s)?', id, moment, kind, role, cells), '', 'gn');
    end if;
    -- Code has such lines too, but not every line.
    return case when words ~ '\n(?!  :)' then words else regexp_replace(words, '\n  : ?', E'\n', 'g') end;
end $$;

-- How many of the leading rows, joined by newlines, stay within a budget as memseek.tokens counts it.
create or replace function memseek.rows_that_fit(rendered_rows text[], max_tokens integer) returns integer
language plpgsql immutable parallel safe as $$
declare
    bytes_left bigint := max_tokens::bigint * 4 + 1;
    fitting integer := 0;
    rendered_row text;
begin
    foreach rendered_row in array coalesce(rendered_rows, '{}') loop
        bytes_left := bytes_left - octet_length(rendered_row) - 1;
        exit when bytes_left < 0;
        fitting := fitting + 1;
    end loop;
    return fitting;
end $$;
