-- Records as a model reads them:
--   [id=r1] 2026-03-01T09:30Z | notes/fact | key city | importance 7 | Lives in Oslo

-- At most `max_chars` characters, keeping both ends. A null limit keeps everything.
create or replace function memseek.cut_middle(value text, max_chars integer) returns text
language sql immutable parallel safe as $$
    select case when length(value) > max_chars
        then left(value, greatest(max_chars - 22, 0) / 2) || E'\n[...] truncated [...]\n'
            || right(value, greatest(max_chars - 23, 0) / 2)
        else value
    end
$$;

create or replace function memseek.row_time(moment timestamptz) returns text
language sql stable parallel safe as $$
    select replace(replace(
        to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), ':00.000000Z', 'Z'), '.000000Z', 'Z')
$$;

-- One labelled cell, or nothing for a null. The value cannot end its cell or its line.
create or replace function memseek.row_cell(label text, value text) returns text
language sql immutable parallel safe as $$
    select coalesce(label || ' ' || replace(translate(value, E'\r\n', '  '), '|', '\u007c') || ' | ', '')
$$;

create or replace function memseek.score_cells(scores jsonb, shown text[]) returns text
language sql immutable parallel safe as $$
    select coalesce(string_agg(
        memseek.row_cell(name, trim_scale(round((scores ->> name)::numeric, 6))::text), '' order by name collate "C"), '')
    from unnest(shown) as name
$$;

-- `label` is the record's id. A `role` or `speaker` in the content is shown, because
-- what was said means little without who said it. No stored text can pass for the start of another row.
create or replace function memseek.render_row(
    label text, occurred_at timestamptz, collection text, type text, key text, text text, content jsonb,
    scores jsonb default '{}', shown_scores text[] default '{}', max_chars integer default null
) returns text language sql stable parallel safe as $$
    select '[id=' || label || '] ' || memseek.row_time(occurred_at) || ' | ' || replace(memseek.escape_markup(
        collection || '/' || type || ' | '
        || memseek.row_cell('key', key)
        || memseek.row_cell('role', left(content ->> 'role', 128))
        || memseek.row_cell('speaker', left(content ->> 'speaker', 128))
        || case when scores ?| shown_scores then memseek.score_cells(scores, shown_scores) else '' end
        || memseek.cut_middle(text, max_chars)), '[id=', '\u005bid=')
$$;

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
