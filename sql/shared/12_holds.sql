-- A hold is a list of entities' names, in which one that ends in / stands for all that begin with it.

-- The hold as LIKE patterns. With `exactly`, none of the names is a prefix.
create or replace function memseek.patterns(names text[], exactly boolean default false) returns text[]
language plpgsql immutable strict parallel safe as $$
declare
    name text;
    patterns text[] := '{}';
begin
    foreach name in array names loop
        patterns := patterns || (replace(replace(replace(name, '\', '\\'), '%', '\%'), '_', '\_')
            || case when right(name, 1) = '/' and not exactly then '%' else '' end);
    end loop;
    return array_remove(patterns, null);
end $$;

-- Null patterns are no hold at all. What belongs to no entity is among no others.
create or replace function memseek.among(entity text, patterns text[]) returns boolean
language sql immutable parallel safe
return coalesce(coalesce(entity, '') like any (patterns), true);

create or replace function memseek.without(names text[], patterns text[]) returns text[]
language plpgsql immutable strict parallel safe as $$
begin
    return array(select name from unnest(names) as name where not memseek.among(name, patterns));
end $$;

-- What is left of a hold when its holder asks for less. Either may be null, for none.
create or replace function memseek.narrowed(held text[], asked text[]) returns text[]
language plpgsql immutable parallel safe as $$
begin
    if held is null or asked is null then
        return coalesce(held, asked);
    end if;
    return array(
        select name from unnest(asked) as name where memseek.among(name, memseek.patterns(held))
        union select name from unnest(held) as name where memseek.among(name, memseek.patterns(asked)));
end $$;

create or replace function memseek.checked_hold(entities text[]) returns text[]
language plpgsql stable as $$
begin
    if entities = '{}' or exists (select from unnest(entities) as name where coalesce(btrim(name), '') = '' or length(name) > 255) then
        perform memseek.fail(422, 'request_schema', 'entities: name at least one, each of 1 to 255 characters');
    elsif exists (select from unnest(entities) as name where right(name, 1) = '*') then
        perform memseek.fail(422, 'request_schema', 'entities: * is no wildcard here; a name that ends in /, such as acme/, is a prefix');
    end if;
    return entities;
end $$;
