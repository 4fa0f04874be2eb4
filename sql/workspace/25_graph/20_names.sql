-- How a link finds its page. A page has names, a link has lookups, and the match of lowest rank wins:
--
--   name of a page                       rank    as a link's `name`    as its `near` path
--   its path                             1       10                    near_rank + 1
--   its folder, if it is index/README    2, 3    20, 30                near_rank + 2, 3
--   its file name, or a longer tail      4       40
--   its title                            5       50
--   an alias                             6       60
--   a tail of its folder, as for 2, 3    7       70
--
-- near_rank is 0 where the writer meant a relative path, and 10 for a wikilink, which tries the root first.

create or replace function _page_type(content jsonb, body text) returns text
language sql stable as $$
    select left(lower(coalesce(content ->> 'type', case when strpos(body, 'ype:') > 0 or strpos(body, 'ype =') > 0
        then (memseek.listed_names(memseek.stated_properties(memseek.page_properties(body)) -> 'type'))[1] end)), 64)
$$;

-- Which of its derivation's `page_types` a page is of, if any: that which `names` give for its own type or its folder, or
-- else `dated` if it is named by a date.
create or replace function _page_kind(names jsonb, dated text, key text, page_type text) returns text
language plpgsql immutable as $$
declare
    folder text;
begin
    if names ? page_type then
        return names ->> page_type;
    end if;
    -- The nearest folder that is not a year or a month, without the number that puts it in order.
    for up in 2 .. 4 loop
        folder := ltrim(lower(split_part(key, '/', -up)), '0123456789._- ');
        exit when folder <> '';
    end loop;
    if names ? folder then
        return names ->> folder;
    elsif translate(split_part(key, '/', -1), '123456789_', '000000000-') = '0000-00-00' then
        return dated;
    end if;
    return null;
end $$;

-- The words by which a page's text may mean the page, with their classes: see memseek.word_classes.
create or replace function _own_words(called jsonb, names text[]) returns jsonb
language plpgsql immutable as $$
declare
    words constant text[] := string_to_array(memseek.spaced_words(array_to_string(names, ' ')), ' ');
begin
    return coalesce(jsonb_object(words, array_fill('S'::text, array[cardinality(words)])), '{}') || called
        || case when 'me' = any (names) then '{"i": "P"}' else '{}' end::jsonb;
end $$;

-- The name that Logseq spells in a file's name: `a___b` and `a%2Fb` are the page a/b, and a journal is its day.
create or replace function _logseq_name(key text) returns text
language plpgsql immutable as $$
declare
    file constant text := split_part(key, '/', -1);
begin
    if key like '%journals/____\___\___' and pg_input_is_valid(replace(file, '_', '-'), 'date') then
        return to_char(replace(file, '_', '-')::date, 'Mon FMDDth, YYYY');
    end if;
    return nullif(memseek.percent_decoded(replace(file, '___', '/')), file);
end $$;

create or replace function _names_of_page(key text, content jsonb, body text) returns table (name text, rank integer)
language plpgsql immutable rows 3 as $$
declare
    path constant text := memseek.fold_name(key);
    steps constant text[] := string_to_array(path, '/');
    last constant integer := cardinality(steps);
    -- Hugo's is _index.
    index_rank constant integer := case ltrim(steps[last]) when 'index' then 2 when 'readme' then 3 end;
    own constant record := memseek.markdown_names(body, content -> 'properties');
    -- A title that only repeats the key is a default, and hides nothing.
    title constant text := coalesce(nullif(content ->> 'title', key), own.title);
    aliases text[] := own.aliases;
    seen text[] := '{}';
    names text[] := array[path];
    ranks integer[] := '{1}';
    alias text;
begin
    if index_rank is not null then
        names := names || array_to_string(steps[: last - 1], '/');
        ranks := ranks || index_rank;
    end if;
    for i in 2 .. last loop
        names := names || array_to_string(steps[i :], '/');
        ranks := ranks || 4;
    end loop;
    if strpos(key, '_') > 0 or strpos(key, '%') > 0 then
        names := names || memseek.fold_name(_logseq_name(key));
        ranks := ranks || 4;
    end if;
    names := names || memseek.fold_name(title);
    ranks := ranks || 5;
    if content ? 'aliases' then
        aliases := aliases || array(select jsonb_path_query(content, 'lax $.aliases[*]') #>> '{}');
    end if;
    foreach alias in array coalesce(aliases, '{}') loop
        names := names || memseek.fold_name(alias);
        ranks := ranks || 6;
    end loop;
    for i in 2 .. case when index_rank is null then 0 else last - 1 end loop
        names := names || array_to_string(steps[i : last - 1], '/');
        ranks := ranks || 7;
    end loop;

    for i in 1 .. cardinality(names) loop
        name := names[i];
        rank := ranks[i];
        continue when name is null or octet_length(name) > 1536 or name = any(seen);
        seen := seen || name;
        return next;
    end loop;
end $$;

create or replace function _lookups_of_link(
    subject text, syntax text, target text, defined_as text,
    out near text, out near_rank integer, out name text, out loosest_rank integer, out expects_page boolean
) language plpgsql immutable as $$
begin
    expects_page := syntax <> 'bare' and not (strpos(target, '.') > 0 and lower(split_part(target, '.', -1)) = any(
        '{png,jpg,jpeg,gif,svg,webp,avif,bmp,heic,ico,tiff,pdf,mp3,m4a,wav,ogg,flac,mp4,mov,mkv,webm,canvas,base,csv,
          json,yaml,yml,txt,html,zip,docx,xlsx,pptx,epub,ipynb,drawio}'::text[]));
    -- A site's sources may link to the pages that are built from them.
    if syntax = 'markdown' and target like '_%.html' then
        target := left(target, -5);
    end if;
    near_rank := 0;
    loosest_rank := 7;
    name := rtrim(target, '/');
    if syntax = 'bare' then
        loosest_rank := 1;
    else
        near := memseek.fold_name(memseek.path_from(subject, coalesce(defined_as, target)));
        if starts_with(target, '/') then
            -- A site's root may be a folder inside the imported one, or have that one as its docs/.
            name := case when starts_with(target, '/docs/') then substr(name, 7) when strpos(near, '/') > 0 then near end;
            loosest_rank := case when strpos(name, '/') > 0 then 7 else 3 end;
        elsif starts_with(target, './') or starts_with(target, '../') then
            -- A relative path names one place. Only ../dir/slug is also tried from the root, as writers count dots loosely.
            name := ltrim(name, './');
            name := case when strpos(name, '/') > 0 and starts_with(target, '../') then name end;
            loosest_rank := 1;
        elsif syntax = 'wikilink' and defined_as is null then
            near_rank := 10;
        end if;
    end if;
    name := nullif(memseek.fold_name(name), '');
end $$;

-- Always one row. `object` is null when no page matches, or when several match equally: the `candidates`. `kind` is
-- the object's, as _page_kind gives it.
create or replace function _resolve_link(
    in_derivation integer, in_entity integer, target text, near text, near_rank integer, wanted text, loosest_rank integer
) returns table (match_rank integer, object text, candidates text[], kind text)
language plpgsql stable rows 1 as $$
declare
    keys text[];
    is_near boolean;
    named record;
    kinds jsonb := '{}';
begin
    match_rank := 99;
    -- Whichever lookup would win goes first, and mostly spares the other.
    foreach is_near in array array[near_rank = 0, near_rank <> 0] loop
        continue when case when is_near then near is null or near_rank >= match_rank else match_rank < 10 end;
        for named in
            select case when is_near then near_rank + n.rank else 10 * n.rank end as rank, n.key, n.kind from _page_names n
            where n.name = case when is_near then near else wanted end and n.entity_id = in_entity and n.derivation_id = in_derivation
                and n.rank <= case when is_near then 3 else loosest_rank end
            order by n.rank, n.key limit 20
        loop
            exit when named.rank > match_rank;
            keys := case when named.rank = match_rank then array_remove(keys, named.key) end || named.key;
            kinds := jsonb_set_lax(kinds, array[named.key], to_jsonb(named.kind));
            match_rank := named.rank;
        end loop;
    end loop;

    if cardinality(keys) > 1 then
        candidates := keys;
        -- Paths that differ only in case or separators, such as a-b and a_b, are told apart by their exact spelling.
        keys := array(
            select key from unnest(keys) key, memseek.without_extension(ltrim(target, './')) spelt
            where match_rank in (1, 10, 11) and right('/' || key, length(spelt) + 1) = '/' || spelt);
    end if;
    if cardinality(keys) = 1 then
        object := keys[1];
        kind := kinds ->> object;
        candidates := null;
    end if;
    return next;
end $$;

create or replace function _add_page_names(derivation _inline_derivations, pages bigint[]) returns _page_name[]
language plpgsql as $$
declare
    type_names constant jsonb := derivation.plan -> 'type_names';
    dated_type constant text := derivation.plan ->> 'dated_type';
    added _page_name[];
begin
    with inserted as (
        insert into _page_names (page_seq, derivation_id, entity_id, rank, name, key, kind)
        select r.seq, derivation.derivation_id, r.entity_id, n.rank, n.name, r.key, r.kind
        from (
                select seq, entity_id, key, content, body, _page_kind(type_names, dated_type, key, _page_type(content, body)) as kind
                from _records, lateral (select _page_body(text, content) as body offset 0) as page where seq = any(pages) offset 0
            ) r,
            _names_of_page(r.key, r.content, r.body) n
        returning entity_id, name, rank, key, kind
    )
    select array_agg(inserted::_page_name) into added from inserted;
    return added;
end $$;
