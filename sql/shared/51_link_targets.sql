-- How the target of a link and the names of a page are spelt, so that they can be compared.

-- One spelling for every case, Unicode form and word separator, without a markdown file's extension.
create or replace function memseek.fold_name(name text) returns text
language plpgsql immutable strict parallel safe as $$
begin
    if octet_length(name) = length(name) then
        name := lower(name collate "C");
    else
        -- Turkish İ leaves its dot behind in lower case, and an emoji is typed with or without its variation selector.
        name := translate(normalize(lower(upper(name collate memseek.unicode))), U&'\03C2\00A0\2019\0307\FE0F', U&'\03C3 ''');
        -- Only ICU knows that its capital is SS.
        name := replace(name, 'ß', 'ss');
    end if;
    name := btrim(replace(replace(name, '_', ' '), '-', ' '));
    while strpos(name, '  ') > 0 loop
        name := replace(name, '  ', ' ');
    end loop;
    return memseek.without_extension(name);
end $$;

create or replace function memseek.without_extension(path text) returns text
language sql immutable parallel safe
return case
    when path like '%.md' then left(path, -3)
    when path like '%.mdx' then left(path, -4)
    when path like '%.markdown' then left(path, -9)
    else path
end;

-- Text that does not decode to UTF-8, such as `100%ab`, was not encoded and stays as it is.
create or replace function memseek.percent_decoded(encoded text) returns text
language plpgsql immutable strict as $$
begin
    return convert_from(string_agg(
        case when part[1] like '\%__' then decode(substr(part[1], 2), 'hex') else convert_to(part[1], 'UTF8') end,
        '' order by n), 'UTF8')
    from regexp_matches(encoded collate "C", '%[0-9a-fA-F]{2}|%|[^%]+', 'g') with ordinality parts (part, n);
exception when character_not_in_repertoire then
    return encoded;
end $$;

-- Where `target` leads from the folder of the page at `origin`; null if that is above the root.
create or replace function memseek.path_from(origin text, target text) returns text
language plpgsql immutable strict parallel safe as $$
declare
    path text[] := case when starts_with(target, '/') then '{}' else trim_array(string_to_array(origin, '/'), 1) end;
    step text;
begin
    foreach step in array string_to_array(target, '/') loop
        if step = '..' then
            if cardinality(path) = 0 then
                return null;
            end if;
            path := trim_array(path, 1);
        elsif step not in ('', '.') then
            path := path || step;
        end if;
    end loop;
    return array_to_string(path, '/');
end $$;
