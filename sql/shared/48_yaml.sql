-- The YAML that people and note editors write, as JSON, by the rules of YAML 1.2: `no` and dates are text.
-- Null stands for what cannot be read. Patterns run under the C collation, so that it reads alike in every database.

-- Line breaks inside a scalar: one is a space, and of several the first is dropped.
create or replace function memseek.yaml_folded(written text) returns text
language sql immutable parallel safe
return case when strpos(written, E'\n') = 0 then written else regexp_replace(regexp_replace(regexp_replace(
    written collate "C", '[ \t]*\n[ \t]*', E'\n', 'g'), '(?<!\n)\n(?!\n)', ' ', 'g'), '\n(\n*)', '\1', 'g') end;

-- A number that JSON would spell otherwise, such as 007 or +49301234, is more likely a code, and stays text.
create or replace function memseek.yaml_plain(written text) returns jsonb
language sql stable parallel safe
return case
    when written in ('', '~', 'null', 'Null', 'NULL') then 'null'
    when written in ('true', 'True', 'TRUE', 'false', 'False', 'FALSE') then lower(written)::jsonb
    when ascii(written) <= ascii('9') and written collate "C" ~ '^-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?$' then written::jsonb
    else to_jsonb(memseek.yaml_folded(written)) end;

-- What follows the backslash of an escape. Null for one that YAML lacks, or that text cannot hold.
create or replace function memseek.yaml_escaped(escape text) returns text
language plpgsql immutable parallel safe as $$
declare
    code bigint;
begin
    if length(escape) = 1 then
        return nullif(substr(E'\x07\b\t\t\n\x0B\f\r\x1B "/\\\u0085\u00A0\u2028\u2029', strpos(E'abt\tnvfre "/\\N_LP', escape), 1), '');
    elsif length(escape) = 11 then
        return ('"\' || escape || '"')::jsonb #>> '{}';
    end if;
    code := ('x' || lpad(substr(escape, 2), 16, '0'))::bit(64)::bigint;
    return case when code between 1 and 1114111 and code not between 55296 and 57343 then chr(code::integer) end;
end $$;

-- A scalar with its quotes. If a backslash starts no escape, as in "C:\Users\ana", none of them was meant to.
create or replace function memseek.yaml_quoted(written text) returns text
language plpgsql immutable strict parallel safe as $$
declare
    inside constant text collate "C" := substr(left(written, -1), 2);
begin
    if starts_with(written, '''') then
        return memseek.yaml_folded(replace(inside, '''''', ''''));
    elsif strpos(inside, '\') = 0 then
        return memseek.yaml_folded(inside);
    end if;
    return case when count(piece) = count(*) then string_agg(piece, '' order by n) else inside end
    from regexp_matches(inside,
            '[^\\]+|\\(?:\n[ \t]*|u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)', 'g')
            with ordinality as parts (part, n),
        lateral (select case
            when not starts_with(part[1], '\') then memseek.yaml_folded(part[1])
            when starts_with(part[1], E'\\\n') then ''
            else memseek.yaml_escaped(substr(part[1], 2)) end) as unescaped (piece);
end $$;

-- From its `|` or `>` on. `margin` is the indentation of the key or dash that it belongs to.
create or replace function memseek.yaml_block_scalar(written text, margin integer) returns text
language plpgsql immutable parallel safe as $$
declare
    lines constant text[] := string_to_array(written, E'\n');
    header constant text := split_part(lines[1], ' ', 1);
    indent integer := margin + nullif(btrim(header, '|>+-'), '')::integer;
    line text;
    pieces text[] := '{}';
    breaks integer := 0;
    folds boolean;
    folded boolean := false;
begin
    foreach line in array lines[2 :] loop
        indent := coalesce(indent, case when btrim(line) <> '' then greatest(margin + 1, length(line) - length(ltrim(line))) end);
        exit when btrim(left(line, indent)) <> '';
        line := substr(line, indent + 1);
        if line <> '' then
            folds := starts_with(header, '>') and left(line, 1) not in (' ', E'\t');
            pieces := pieces || (case when not (folds and folded) then repeat(E'\n', breaks)
                when breaks = 1 then ' ' else repeat(E'\n', breaks - 1) end || line);
            folded := folds;
            breaks := 0;
        end if;
        breaks := breaks + 1;
    end loop;
    return array_to_string(pieces, '') || repeat(E'\n', case
        when strpos(header, '+') > 0 then breaks when strpos(header, '-') > 0 or pieces = '{}' then 0 else 1 end);
end $$;

-- [a, b] or {a: b}. To YAML, [[a]] is a list in a list and {{a}} a mapping; in a note they are a link and a placeholder.
create or replace function memseek.yaml_flow(written text) returns jsonb
language plpgsql stable parallel safe as $$
declare
    token text collate "C";
    tokens text[] := '{}';
    previous text := '';
    depth integer := 0;
    json text;
begin
    for token in
        select part[1] from regexp_matches(written collate "C", $re$"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|#[^\n]*$re$
            || $re$|\[\[[^]["\n]+\]\]|\{\{[^{}\n]+\}\}|[][{},:]|[^][{},:\s"'#](?:[^][{},:\s]|:[^][{},\s]|\s+[^][{},:\s#])*$re$, 'g') as part
    loop
        continue when starts_with(token, '#');
        if token in ('[', '{') then
            depth := depth + 1;
            exit when depth > 20;
        elsif token in (']', '}', ',') then
            depth := depth - (token <> ',')::integer;
            if previous = ',' then
                tokens[cardinality(tokens)] := '';
            elsif previous = ':' then
                tokens := array_append(tokens, 'null');
            end if;
        elsif token = ':' then
            if left(previous, 1) not in ('"', '', '[', '{', ',', ':', ']', '}') then
                tokens[cardinality(tokens)] := to_jsonb(previous);
            end if;
        else
            token := case when left(token, 1) in ('"', '''') then to_jsonb(memseek.yaml_quoted(token)) else memseek.yaml_plain(token) end;
        end if;
        tokens := array_append(tokens, token);
        previous := token;
    end loop;
    json := array_to_string(tokens, ' ');
    return case when pg_input_is_valid(json, 'jsonb') then json::jsonb end;
end $$;

-- An entry's key, its colon and what stands between them.
create or replace function memseek.yaml_key(entry text) returns text
language sql immutable parallel safe
return substring(entry collate "C" from
    $re$^(?:"(?:[^"\\\n]|\\.)*" *|'(?:[^'\n]|'')*' *|[^][{\s"'#|>](?:[^:\s]|:+[^:\s]|[ \t]+[^:\s#])*[ \t]*):(?=\s|$)$re$);

-- The entries of a mapping or the items of a list, each without the indentation of its first line.
create or replace function memseek.yaml_entries(written text, indent integer, are_items boolean) returns text[]
language plpgsql immutable parallel safe as $$
declare
    lines constant text[] := string_to_array(written, E'\n');
    entries text[] := '{}';
    first integer := 1;
    rest text;
begin
    for n in 2 .. cardinality(lines) loop
        rest := ltrim(lines[n]);
        -- A list may stand as far left as its key, and so may the bracket that closes one.
        if octet_length(lines[n]) - octet_length(rest) <= indent and left(rest, 1) not in ('', '#', ']', '}')
            and (are_items or left(rest, 2) not in ('- ', '-'))
        then
            entries := entries || ltrim(array_to_string(lines[first : n - 1], E'\n'));
            first := n;
        end if;
    end loop;
    return entries || ltrim(array_to_string(lines[first :], E'\n'));
end $$;

-- An entry that cannot be read keeps its text, and `faults` has {name: why}. An alias reaches the anchors of its own mapping.
create or replace function memseek.yaml_mapping(written text, indent integer, depth integer, out mapping jsonb, out faults jsonb)
language plpgsql stable parallel safe as $$
declare
    entry text collate "C";
    name text;
    rest text collate "C";
    value jsonb;
    members text[] := '{}';
    anchors jsonb := '{}';
begin
    faults := '{}';
    foreach entry in array memseek.yaml_entries(written, indent, false) loop
        name := memseek.yaml_key(entry);
        if name is null then
            faults := jsonb_set(faults, '{""}', '"has a line that is not `name: value`, which is left out"');
            continue;
        end if;
        rest := substr(entry, length(name) + 1);
        name := rtrim(left(name, -1), E' \t');
        if left(name, 1) in ('"', '''') then
            name := memseek.yaml_quoted(name);
        -- To YAML, `tags: #a #b` is a comment.
        elsif lower(name) in ('tags', 'tag') and strpos(rest, '#') > 0 and rest ~ '^[-[\s]*#\w' then
            rest := regexp_replace(rest, '#(?=\S)', '', 'g');
        end if;
        value := coalesce(case when starts_with(rest, ' *') then anchors -> btrim(rest, E' *\n') end, memseek.yaml_value(rest, indent, depth));
        if value is null then
            value := to_jsonb(memseek.yaml_folded(btrim(rest, E' \t\n')));
            faults := faults || jsonb_build_object(name, 'is not valid YAML, and is read as text; put it in quotes');
        -- A short value, so that aliases cannot multiply the page.
        elsif starts_with(rest, ' &') and length(rest) < 500 then
            anchors := anchors || jsonb_build_object(split_part(split_part(substr(rest, 3), E'\n', 1), ' ', 1), value);
        end if;
        members := members || (to_json(name) || ':' || value::text);
    end loop;
    mapping := '{' || array_to_string(members, ',') || '}';
end $$;

-- All that follows a key's colon or an item's dash, which is indented by `margin`.
create or replace function memseek.yaml_value(written text, margin integer, depth integer) returns jsonb
language plpgsql stable parallel safe as $$
declare
    value text collate "C" := ltrim(written, E' \t\n');
    opening text collate "C";
    indent integer;
    item text;
    items jsonb[] := '{}';
    nested record;
begin
    if left(value, 1) in ('#', '&', '!') then
        value := regexp_replace(value, '^(?:\s|#[^\n]*|(?:&[\w-]+|!!\w+)(?=\s|$))*', '');
    end if;
    opening := left(written, length(written) - length(value));
    if strpos(opening, E'\n') > 0 and value <> '' then
        indent := length(split_part(opening, E'\n', -1));
        indent := indent - length(ltrim(split_part(opening, E'\n', -1)));
        if depth > 20 then
            return null;
        elsif left(value, 2) in ('- ', '-', E'-\n') then
            foreach item in array memseek.yaml_entries(value, indent, true) loop
                -- With a space for its dash, an item is a block like any other.
                items := array_append(items, case when left(item, 2) in ('- ', '-', E'-\n')
                    then memseek.yaml_value(E'\n' || repeat(' ', indent + 1) || substr(item, 2), indent, depth + 1) end);
            end loop;
            return case when array_position(items, null) is null then to_jsonb(items) end;
        elsif strpos(value, ':') > 0 and memseek.yaml_key(value) is not null then
            nested := memseek.yaml_mapping(value, indent, depth + 1);
            return case when nested.faults = '{}' then nested.mapping end;
        end if;
    end if;

    if left(value, 1) in ('|', '>') and value ~ '^.(?:[1-9]?[+-]?|[+-][1-9])(?: +#[^\n]*| *)(?:\n|$)' then
        return to_jsonb(memseek.yaml_block_scalar(value, margin));
    end if;
    value := rtrim(value, E' \t\n');
    if left(value, 1) in ('"', '''') then
        return to_jsonb(memseek.yaml_quoted(substring(value from $re$^("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?:\s+#[^\n]*)*\Z$re$)));
    elsif starts_with(value, '{{') or starts_with(value, '<%') then
        return to_jsonb(value);
    elsif left(value, 1) in ('[', '{') then
        -- Links are often listed with no brackets around them all.
        return coalesce(memseek.yaml_flow(value), case when value like '[[%]]' then memseek.yaml_flow('[ ' || value || ' ]') end);
    elsif strpos(value, '#') > 0 then
        value := regexp_replace(value, '\s+#[^\n]*', '', 'g');
    end if;
    return case when strpos(value, ': ') = 0 then memseek.yaml_plain(value) end;
end $$;
