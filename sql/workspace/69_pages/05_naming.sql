-- From what a caller names to a collection, an entity and a page.

-- With none named, the catalog's only collection of pages, or else its only one that declares a `body`.
create or replace function _page_collection(named text) returns _definitions
language plpgsql stable as $$
declare
    fitting constant _definitions[] := array(
        select d from _definitions d
        where kind = 'collection' and spec -> 'markdown' = 'true'
            and case when named is null then active else active and name = named or name || '@' || version = named end
        order by spec #> '{schema,properties}' ? 'body' desc fetch first row with ties);
begin
    if cardinality(fitting) <> 1 then
        perform _require_catalog();
        perform _refuse('collection', null, coalesce(
            (select 'name one that holds pages: ' || string_agg(distinct name, ', ') from _definitions
                where kind = 'collection' and spec -> 'markdown' = 'true'),
            'the catalog has none that holds pages, which is a keyed one with a `body`'), 'collection');
    end if;
    return fitting[1];
end $$;

-- With none named, the only one that has pages, if any has.
create or replace function _page_entity(named text) returns text
language sql stable as $$
    select coalesce(named, _only_entity(array(select name from _definitions where kind = 'collection' and spec -> 'markdown' = 'true')))
$$;

-- The parts of [[name#heading|label]], with or without its brackets. `C# notes` and `Room #12` have no heading.
create or replace function _parts_of_name(written text, out name text, out heading text)
language plpgsql immutable as $$
begin
    name := btrim(written, E' \t\n');
    if ltrim(name, '!') like '[[%]]' then
        name := substr(left(ltrim(name, '!'), -2), 3);
    end if;
    name := split_part(name, '|', 1);
    heading := substring(name from '\S#([^\s#][^#]*)$');
    name := btrim(regexp_replace(name, '(\S)#[^\s#].*', '\1'));
end $$;

-- The current page with that key, or else the one that a wikilink of that name leads to. All fields are null if there is none.
create or replace function _page_named(owner text, in_collection text, written text) returns _records
language plpgsql stable as $$
declare
    target constant text := (_parts_of_name(written)).name;
    page _records;
    linked record;
begin
    if coalesce(target, '') = '' or octet_length(written) > 2048 then
        perform _refuse('name', null, 'is required: a page''s key, file name, title or alias');
    end if;
    select r.* into page
    from unnest(array[written, memseek.without_extension(target)]) with ordinality as spelt (key, n), _head_of(owner, in_collection, spelt.key, 'active') as r
    where r.is_current order by n limit 1;
    if found then
        return page;
    end if;
    select found.object, found.candidates into linked
    from _inline_derivations d, _entities e, unnest(array[target, memseek.percent_decoded(target)]) with ordinality as spelt (name, n),
        _lookups_of_link('page', 'wikilink', spelt.name, null) as l,
        _resolve_link(d.derivation_id, e.entity_id, spelt.name, l.near, l.near_rank, l.name, l.loosest_rank) as found
    where d.plan ->> 'use' = 'extract_relations' and d.plan -> 'collections' ? in_collection and e.entity = owner
        and (found.object is not null or found.candidates is not null)
    order by n limit 1;
    if linked.candidates is not null then
        perform memseek.fail(409, 'page_ambiguous', format(
            '%s could mean any of %s; give one of these keys', memseek.shown(target), to_jsonb(linked.candidates)));
    end if;
    select * into page from _head_of(owner, in_collection, linked.object, 'active') where is_current;
    return page;
end $$;
