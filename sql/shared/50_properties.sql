-- What a page says about itself: its properties, its names and its time.

-- TOML's `name = value` lines and [tables] are YAML but for their punctuation.
create or replace function memseek.toml_as_yaml(toml text) returns text
language sql immutable parallel safe
return (
    select string_agg(case when n = 1 then part else replace(regexp_replace(part, '\]+', ':'), E'\n', E'\n ') end, E'\n')
    from regexp_split_to_table(regexp_replace(toml collate "C", '(^[ \t]*|\{ *|, *)([\w.-]+) *= *', '\1\2: ', 'gn'), '\n\[+(?=[\w.-]+\]+ *(?:\n|$))')
        with ordinality as parts (part, n));

-- From YAML or TOML front matter, and from Logseq's `name:: value` lines. `faults` has {name: why} for what could not
-- be read, with an empty name for the front matter as a whole.
create or replace function memseek.read_properties(body text, out properties jsonb, out faults jsonb)
language plpgsql stable parallel safe as $$
declare
    page text collate "C";
    fenced text collate "C";
    opening text collate "C";
    written text collate "C";
    read record;
begin
    properties := '{}';
    faults := '{}';
    if left(ltrim(left(body, 4), U&'\FEFF'), 3) not in ('---', '+++') and strpos(left(body, 200), ':: ') = 0 then
        return;
    end if;
    page := memseek.with_plain_spacing(left(body, 50000));
    fenced := memseek.front_matter(page);
    opening := split_part(ltrim(substr(page, length(fenced) + 1, 2000), E' \t\n'), E'\n\n', 1);
    if fenced <> '' then
        written := left(rtrim(fenced, E' \t\n'), -4);
        written := substr(written, strpos(written, E'\n'));
        if starts_with(fenced, '+') then
            written := memseek.toml_as_yaml(written);
        end if;
        -- YAML forbids indenting with tabs, which is what the Tab key does in Obsidian.
        if strpos(written, E'\n\t') > 0 then
            select string_agg(repeat('  ', length(line) - length(ltrim(line, E'\t'))) || ltrim(line, E'\t'), E'\n') into written
            from string_to_table(written, E'\n') as line;
        end if;
        written := ltrim(written, E'\n ');
        if starts_with(written, '#') then
            written := regexp_replace(written, '^(?:\s|#[^\n]*)*', '');
        end if;
        if written <> '' then
            read := memseek.yaml_mapping(written, 0, 0);
            properties := read.mapping;
            faults := read.faults;
        end if;
    elsif starts_with(page, '---') and page ~ '^--- *\n[\w-]+:\s' then
        faults := '{"": "has no closing --- in the first 50,000 characters, so it is read as text"}';
    end if;
    if strpos(split_part(opening, E'\n', 1), ':: ') > 0 then
        select coalesce(jsonb_object_agg(property[1], coalesce(
            case when btrim(property[2]) like '[[%]]' then memseek.yaml_value(property[2], 0, 0) end,
            memseek.yaml_plain(btrim(property[2])))), '{}') || properties
        into properties from regexp_matches(opening, '^(?:- |  )?([\w-]+):: (.*)', 'gn') as property;
    end if;
end $$;

create or replace function memseek.page_properties(body text) returns jsonb
language sql stable parallel safe
return (memseek.read_properties(body)).properties;
comment on function memseek.page_properties is 'The properties in a markdown page''s front matter, under their names as written.';

-- As in Obsidian, a name's case makes no difference. Nor does the choice of space, - or _, or none.
create or replace function memseek.property_name(written text) returns text
language sql immutable parallel safe
return translate(lower(written collate memseek.unicode), ' -_', '') collate "default";

-- Whether a template has yet to fill it in.
create or replace function memseek.is_placeholder(written text) returns boolean
language sql immutable parallel safe
return written like '%{{%}}%' or written like '%<\%%\%>%';

-- Those that have a value, each under its property_name.
create or replace function memseek.stated_properties(properties jsonb) returns jsonb
language plpgsql stable parallel safe as $$
begin
    if properties = '{}' then
        return properties;
    end if;
    return (
        select coalesce(jsonb_object_agg(memseek.property_name(key), value), '{}') from jsonb_each(properties)
        where value not in ('null', '""', '[]', '[null]') and not (jsonb_typeof(value) = 'string' and memseek.is_placeholder(value #>> '{}')));
end $$;

-- The scalars of a list, or the parts of `a, b`, without the brackets of a link.
create or replace function memseek.listed_names(value jsonb) returns text[]
language plpgsql immutable parallel safe as $$
declare
    written text[] := case jsonb_typeof(value) when 'array' then '{}' when 'object' then '{}' else string_to_array(value #>> '{}', ',') end;
    name text;
    names text[] := '{}';
begin
    if jsonb_typeof(value) = 'array' then
        value := jsonb_path_query_array(value, 'lax $[*][*] ? (@.type() != "object")');
        for i in 0 .. jsonb_array_length(value) - 1 loop
            written := array_append(written, value ->> i);
        end loop;
    end if;
    foreach name in array coalesce(written, '{}') loop
        name := btrim(name, E' \t\n');
        if name <> '' and not memseek.is_placeholder(name) then
            names := array_append(names, case when ltrim(name, '#') like '[[%]]' then btrim(name, '#[]') else name end);
        end if;
    end loop;
    return names;
end $$;

-- The title and aliases that a page gives itself: in its properties, or failing those in a heading that opens it.
-- A caller that has its `properties` spares it the reading.
create or replace function memseek.markdown_names(body text, properties jsonb default null, out title text, out aliases text[])
language plpgsql stable parallel safe as $$
declare
    page constant text collate "C" := memseek.with_plain_spacing(case when octet_length(body) > 52000 then left(body, 52000) else body end);
    lines constant text[] := string_to_array(memseek.page_prose(page), E'\n');
    heading text collate "C";
    underline text;
    stated jsonb;
begin
    for n in 1 .. cardinality(lines) loop
        heading := ltrim(left(lines[n], 2000), E' \t');
        underline := lines[n + 1];
        exit when heading <> '';
    end loop;
    if jsonb_typeof(properties) is distinct from 'object' then
        properties := memseek.page_properties(page);
    end if;
    if properties <> '{}' then
        stated := memseek.stated_properties(properties);
        title := case when jsonb_typeof(stated -> 'title') not in ('array', 'object') then btrim(stated ->> 'title', E' \t\n') end;
        aliases := memseek.listed_names(stated -> 'aliases') || memseek.listed_names(stated -> 'alias');
    end if;
    if title is null and (starts_with(heading, '# ') or starts_with(underline, '==')) then
        if heading ~ '.[#*`]' then
            heading := regexp_replace(heading, '[*`]|[ \t]+(?:#+|\{#[^}]*\})[ \t]*$', '', 'g');
        end if;
        title := nullif(btrim(ltrim(heading, '#'), E' \t'), '');
    end if;
end $$;

-- A date as notes spell one, in ISO 8601. Null if it is none, or if it could be two, as 02/09/2024 could.
create or replace function memseek.written_time(written text) returns text
language plpgsql stable strict parallel safe as $$
declare
    months constant text[] := '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}';
    spelt text collate "C" := btrim(written, E'[] \t\n');
    clock text[];
    parts text[];
begin
    if memseek.as_time(spelt) is not null then
        return spelt;
    elsif length(spelt) > 80 then
        return null;
    -- Dendron counts milliseconds.
    elsif spelt ~ '^1[0-9]{12}$' then
        return memseek.iso(to_timestamp(spelt::numeric / 1000));
    end if;
    clock := regexp_match(spelt, '^(.*[0-9])(?:,? +(?:at )?|T)([0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?[ap]m)?)( ?Z| ?[+-][0-9:]{4,5})?$', 'i');
    spelt := regexp_replace(lower(coalesce(clock[1], spelt)), '^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |,? \(?(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\)?$', '');
    parts := regexp_split_to_array(regexp_replace(spelt, '^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})(?:[0-9]{4}|[0-9]{6})?$', '\1-\2-\3'),
        '(?:(?<=[0-9])(?:st|nd|rd|th))?[-_./, ]+');
    if cardinality(parts) <> 3 or 4 not in (length(parts[1]), length(parts[3])) then
        return null;
    end if;
    parts := case
        when left(parts[1], 3) = any (months) then array[parts[3], array_position(months, left(parts[1], 3))::text, parts[2]]
        when length(parts[1]) = 4 then parts
        when left(parts[2], 3) = any (months) then array[parts[3], array_position(months, left(parts[2], 3))::text, parts[1]]
        when strpos(spelt, '.') > 0 or lpad(parts[1], 2, '0') > '12' or parts[1] = parts[2] then array[parts[3], parts[2], parts[1]]
        when lpad(parts[2], 2, '0') > '12' then array[parts[3], parts[1], parts[2]] end;
    spelt := concat(parts[1], '-', repeat('0', 2 - length(parts[2])), parts[2], '-', repeat('0', 2 - length(parts[3])), parts[3])
        || case when pg_input_is_valid(clock[2], 'time') then concat('T', clock[2]::time, clock[3]) else '' end;
    return case when memseek.as_time(spelt) is not null then spelt end;
end $$;

-- The names that may hold a page's time, best first.
create or replace function memseek.time_properties() returns text[]
language sql immutable parallel safe
return '{date, created, createdat, datecreated, creationdate, createddate, published, pubdate, publishdate}'::text[];

-- A page's time in ISO 8601: from its stated_properties, else from its name, else null.
create or replace function memseek.page_time(key text, stated jsonb) returns text
language plpgsql stable parallel safe as $$
declare
    name text collate "C";
    written text;
begin
    if stated ?| memseek.time_properties() then
        foreach name in array memseek.time_properties() loop
            written := memseek.written_time(stated -> name ->> 0);
            if written is not null then
                return written;
            end if;
        end loop;
    end if;
    name := split_part(key, '/', -1);
    if key collate "C" !~ '(?:19|20)[0-9]{2}' then
        return null;
    end if;
    return coalesce(
        memseek.written_time(substring(name from '(?<![0-9])(?:19|20)[0-9]{2}[-_.][0-9]{2}[-_.][0-9]{2}(?![0-9])')),
        -- A Zettelkasten's 202409021430.
        memseek.written_time(substring(name from '^[0-9]{8,14}(?![0-9])')),
        memseek.written_time(name),
        -- A weekly note is of its Monday.
        to_char(to_date(substring(name from '^((?:19|20)[0-9]{2}-W(?:0[1-9]|[1-4][0-9]|5[0-3]))(?![0-9])'), 'IYYY-"W"IW'), 'YYYY-MM-DD'),
        memseek.written_time(substring(key collate "C" from '(?:^|/)([0-9]{4}/[0-9]{2}/[0-9]{2})(?![0-9])')));
end $$;
