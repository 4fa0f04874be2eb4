-- A bare name means the active version; name@2 is exact. All fields are null when there is none.
create or replace function _find_definition(wanted_kind text, reference text) returns _definitions
language plpgsql stable as $$
declare
    definition _definitions;
begin
    select * into definition from _definitions d
    where d.kind = wanted_kind and d.name = split_part(reference, '@', 1)
        and (d.active and d.name = reference or d.name || '@' || d.version = reference);
    return definition;
end $$;

-- The end of a message about an unknown name.
create or replace function _known_names(wanted_kind text) returns text
language sql stable as $$
    select coalesce('the catalog has ' || string_agg(name, ', ' order by name), 'the catalog has none')
    from _definitions where kind = wanted_kind and active
$$;

create or replace function _require_catalog() returns void
language plpgsql stable as $$
begin
    if not exists (select from _catalog) then
        perform memseek.fail(409, 'no_catalog', format(
            'workspace %1$s has no catalog; run `memseek publish CATALOG --workspace %1$s`', current_schema()));
    end if;
end $$;

create or replace function _definition(wanted_kind text, reference text) returns _definitions
language plpgsql stable as $$
declare
    definition _definitions := _find_definition(wanted_kind, reference);
begin
    if definition.name is null then
        perform _require_catalog();
        perform memseek.fail(404, wanted_kind || '_not_found', format(
            'no %s is named %s; %s', wanted_kind, memseek.shown(reference), _known_names(wanted_kind)));
    end if;
    return definition;
end $$;

-- A misspelt collection in a read is an error, never an empty result.
create or replace function _require_collections(names text[]) returns void
language plpgsql stable as $$
declare
    unknown text;
begin
    select wanted into unknown from unnest(names) as wanted
    where not exists (select from _definitions d where d.kind = 'collection' and d.name = wanted);
    if found then
        perform _require_catalog();
        perform memseek.fail(422, 'collection', format(
            'no collection is named %s; %s', memseek.shown(unknown), _known_names('collection')));
    end if;
end $$;
