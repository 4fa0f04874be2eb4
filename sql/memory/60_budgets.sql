-- Fitting sections of text into a budget of tokens.

create or replace function _bullet(id uuid, label text, words text) returns jsonb
language sql stable as $$
    select jsonb_build_object('id', id, 'line', concat(
        '- ', '[' || translate(memseek.one_line(label), '[]', '()') || '] ', memseek.with_margin(words)))
$$;

create or replace function _memory_bullet(item memory_item) returns jsonb
language sql stable as $$
    select _bullet(item.memory_id, left(_local_iso(r.utc_offset, item.created_at, r.entity), 10),
        case when _mixes_entities(array[r.seq]) then format('(of %s) ', r.entity) else '' end || item.content)
    from (select) as always left join _record_with(item.memory_id) as r on true
$$;

-- `entries` go from the most to the least worth keeping. `backwards` shows the kept ones the other way round, and
-- `whole` ones are never shortened.
create or replace function _section(
    name text, title text, share numeric, entries jsonb[], backwards boolean default false, whole boolean default false
) returns jsonb language sql stable as $$
    select jsonb_build_object('name', name, 'title', title, 'share', share, 'entries', entries, 'backwards', backwards, 'whole', whole)
$$;

-- The leading entries that fit in `room` bytes, each with its line end. One that would take most of the room
-- keeps only its two ends, so that it neither vanishes nor hides those after it.
create or replace function _fitting_lines(entries jsonb, room integer, whole boolean, out lines text[], out shortened jsonb)
language plpgsql stable as $$
declare
    free integer := room;
    allowed integer;
    line text;
begin
    lines := '{}';
    shortened := '[]';
    for i in 0 .. jsonb_array_length(entries) - 1 loop
        line := entries -> i ->> 'line';
        if octet_length(line) >= free then
            exit when whole or free < 64 or i > 0 and octet_length(line) < room / 2;
            allowed := case when free >= 256 and entries -> (i + 1) is not null then free / 2 else free end;
            while octet_length(line) >= allowed loop
                -- The cut may fall inside a margin, so what is left goes on one line.
                line := translate(memseek.cut_middle(
                    replace(line, E'\n  : ', ' '), (length(line)::bigint * allowed / octet_length(line))::integer - 3), E'\n', ' ');
            end loop;
            shortened := shortened || (entries -> i -> 'id');
        end if;
        lines := lines || line;
        free := free - octet_length(line) - 1;
    end loop;
end $$;

-- Each section first gets its share, or what it needs if that is less. What they leave is then offered to each
-- in turn. The sums are in bytes, four to a token as memseek.tokens has it.
create or replace function _assemble(sections jsonb[], max_tokens integer) returns jsonb
language plpgsql stable as $$
declare
    spare integer;
    granted integer[] := '{}';
    section jsonb;
    title text;
    fitted record;
    ids jsonb;
    body text;
    blocks text[] := '{}';
    bodies jsonb := '{}';
    kept jsonb := '{}';
    omitted jsonb := '{}';
    shortened jsonb := '[]';
begin
    perform _require_range('max_tokens', max_tokens, 1, 100000000);
    -- Each section pays for a blank line after it, which the last does not have.
    spare := max_tokens * 4 + 2;
    foreach section in array sections loop
        granted := granted || (
            select least(floor(max_tokens * 4 * (section ->> 'share')::numeric),
                coalesce(octet_length(section ->> 'title') + 2 + sum(octet_length(e ->> 'line') + 1), 0))::integer
            from jsonb_array_elements(section -> 'entries') as e);
        spare := spare - granted[cardinality(granted)];
    end loop;
    for i in 1 .. cardinality(sections) loop
        section := sections[i];
        title := section ->> 'title';
        spare := spare + granted[i];
        fitted := _fitting_lines(section -> 'entries', spare - octet_length(title) - 2, section -> 'whole' = 'true');
        if fitted.lines <> '{}' then
            select string_agg(line, E'\n' order by case when section -> 'backwards' = 'true' then -n else n end) into body
            from unnest(fitted.lines) with ordinality as listed (line, n);
            blocks := blocks || concat_ws(E'\n', nullif(title, ''), body);
            spare := spare - octet_length(title) - octet_length(body) - 3;
            bodies := bodies || jsonb_build_object(section ->> 'name', body);
            shortened := shortened || fitted.shortened;
        end if;
        ids := jsonb_build_object('n', cardinality(fitted.lines));
        kept := kept || jsonb_build_object(section ->> 'name', jsonb_path_query_array(section, '$.entries[0 to $n - 1].id', ids));
        omitted := omitted || jsonb_build_object(section ->> 'name', jsonb_path_query_array(section, '$.entries[$n to last].id', ids));
    end loop;
    body := array_to_string(blocks, E'\n\n');
    return jsonb_build_object(
        'text', body, 'sections', bodies, 'token_estimate', case when body = '' then 0 else memseek.tokens(body) end,
        'metadata', jsonb_build_object('kept', kept, 'omitted', omitted, 'shortened', shortened));
end $$;

-- Letter case and line breaks make no difference.
create or replace function _missing_terms(terms text[], within text) returns text[]
language sql stable as $$
    select array(
        select term from lower(regexp_replace(replace(within, E'\n  : ', ' '), '\s+', ' ', 'g')) as flat, unnest(terms) as term
        where strpos(flat, lower(regexp_replace(term, '\s+', ' ', 'g'))) = 0)
$$;
