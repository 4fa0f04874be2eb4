-- What a page's lines hold besides prose: tags, tasks and dated entries.

-- The tags in one line, by Obsidian's rule: after a space, of anything but punctuation, and not only of digits.
create or replace function memseek.inline_tags(line text) returns text[]
language plpgsql immutable parallel safe set plan_cache_mode = force_generic_plan as $$
begin
    return array(
        select btrim(tag, '[]')
        from regexp_matches(line collate "C",
                -- Whatever can hide a tag is matched too, so that one pass finds both.
                '``(?:`?[^`])+``|`[^`]+`|\[\[[^][]*\]\]|<!--(?:[^-]|-[^-])*|</?[a-zA-Z][^<>]*>|\]\([^()]*\)'
                '|(?:^|[\s>\u3000])[*_=]*#(\[\[[^][]+\]\]|[^][\u0001-,.:-@\\^`{-~\u2000-\u200B\u2010-\u206F\u3000-\u3003\u3008-\u3011\uFF01-\uFF0F\uFF1A-\uFF1F]+)',
                'g') as found (parts),
            lateral (select parts[1]) as written (tag)
        where ltrim(tag, '0123456789/-') <> '');
end $$;

-- {text, status, due} if the line is a list item with a box, or with one of Logseq's words.
create or replace function memseek.task_of(line text) returns jsonb
language plpgsql stable parallel safe as $$
declare
    opening constant text collate "C" := substring(line collate "C" from
        '^[ \t>]*(?:[-*+]|[0-9]{1,9}[.)])[ \t]+(?:\[.\]|TODO|DOING|NOW|LATER|WAITING|DONE|CANCELL?ED)[ \t]');
    words constant text collate "C" := btrim(substr(line, length(opening) + 1), E' \t');
    due text;
begin
    if coalesce(words, '') = '' then
        return null;
    elsif strpos(words, '-') > 0 then
        due := substring(words from '(?:📅|\m[Dd]ue:{0,2}|@)[[( ]*([0-9]{4}-[0-9]{2}-[0-9]{2})');
    end if;
    return jsonb_strip_nulls(jsonb_build_object(
        'text', words, 'due', case when pg_input_is_valid(due, 'date') then due end,
        'status', case when opening like any ('{%[x]_, %[X]_, %DONE_}') then 'done' when opening like any ('{%[-]_, %ED_}') then 'cancelled' else 'open' end));
end $$;

-- {date, text} if the line, list item, heading or table row starts with a day, and goes on to say something.
create or replace function memseek.dated_entry_of(line text) returns jsonb
language plpgsql stable parallel safe as $$
declare
    rest constant text collate "C" := ltrim(line, E' \t>-*+#|[_');
    day constant text := left(rest, 10);
    words text;
begin
    if rest !~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[*_:|,\s]|\]\])' or not pg_input_is_valid(day, 'date') then
        return null;
    end if;
    words := rtrim(ltrim(ltrim(substr(rest, 11), ']:*_'), E' \t:|,-–—'), E' \t|');
    return case when words <> '' then jsonb_build_object('date', day, 'text', words) end;
end $$;

create or replace function memseek.lines_before(page text, its_end text) returns integer
language sql immutable parallel safe
return cardinality(string_to_array(page || '.', E'\n')) - cardinality(string_to_array(its_end || '.', E'\n'));

-- Tasks and entries have their `line`, counted from the top of the file. Nothing in code counts.
create or replace function memseek.markdown_outline(body text, out tags text[], out tasks jsonb, out timeline jsonb)
language plpgsql stable parallel safe as $$
declare
    page constant text := memseek.with_plain_spacing(body);
    prose constant text := memseek.page_prose(page);
    n integer := memseek.lines_before(page, prose);
    line text collate "C";
    rest text collate "C";
    tag text;
    found_tasks jsonb[] := '{}';
    entries jsonb[] := '{}';
begin
    tags := '{}';
    foreach line in array string_to_array(memseek.without_code_blocks(prose), E'\n') loop
        n := n + 1;
        -- Most lines are plain prose, and meet no pattern.
        continue when line = '' or ascii(line) >= ascii('A') and left(line, 1) not in ('[', '_', '|') and strpos(line, '#') = 0;
        if strpos(ltrim(line, '#'), '#') > 0 or starts_with(line, '#') and not starts_with(ltrim(line, '#'), ' ') then
            foreach tag in array memseek.inline_tags(line) loop
                tags := array_append(tags, tag);
            end loop;
        end if;
        rest := ltrim(line, E' \t>-*+0123456789.)');
        if rest <> line and (rest like '[_]%' or substr(rest, 2, 1) between 'A' and 'Z') then
            found_tasks := array_append(found_tasks, memseek.task_of(line) || jsonb_build_object('line', n));
        end if;
        if ltrim(line, E' \t>-*+#|[_') like '____-__-__%' then
            entries := array_append(entries, memseek.dated_entry_of(line) || jsonb_build_object('line', n));
        end if;
    end loop;
    tasks := nullif(to_jsonb(array_remove(found_tasks, null)), '[]');
    timeline := nullif(to_jsonb(array_remove(entries, null)), '[]');
end $$;

create or replace function memseek.fold_tag(written text) returns text
language sql immutable parallel safe
return normalize(lower(btrim(written, '#/ ') collate memseek.unicode)) collate "default";

-- Each tag once, folded. A nested tag brings those above it, so that asking for a finds a/b.
create or replace function memseek.with_parent_tags(written text[]) returns jsonb
language plpgsql stable parallel safe set plan_cache_mode = force_generic_plan as $$
begin
    return (
        select jsonb_agg(tag order by first, depth) from (
            select array_to_string(steps[: depth], '/') collate "C" as tag, min(n) as first, depth
            from unnest(written) with ordinality as listed (name, n),
                string_to_array(memseek.fold_tag(name), '/') as steps,
                generate_series(1, cardinality(steps)) as depth
            where length(name) <= 200 group by 1, depth
        ) as tags);
end $$;
