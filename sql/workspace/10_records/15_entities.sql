-- The entity's number, made on first use. The key-share lock lets other writers by, and makes an erasure of the
-- whole entity wait for this transaction.
create or replace function _entity_id(name text) returns integer
language plpgsql as $$
declare
    number integer;
begin
    loop
        select entity_id into number from _entities where entity = name for key share;
        exit when found;
        insert into _entities (entity) values (name) on conflict do nothing;
    end loop;
    return number;
end $$;

create or replace function _require_entity(name text) returns void
language plpgsql stable as $$
begin
    if not exists (select from _entities where entity = name and _may_read(name)) then
        perform memseek.fail(404, 'entity_not_found', 'there is no entity ' || memseek.shown(name));
    end if;
end $$;

-- Orders everything that reads an entity's state and then writes on the strength of it. Read in a statement
-- that starts after this one. `unlocked` are entities that are only appended to, and made if they are new.
-- All in one sorted pass, so that two callers cannot deadlock on each other.
create or replace function _lock_entities(names text[], unlocked text[] default '{}') returns void
language plpgsql as $$
declare
    name text;
    locks boolean;
begin
    -- A publish takes the catalog and then entities.
    lock table _catalog in row share mode;
    for name, locks in
        select listed collate "C", min(place) <= cardinality(names)
        from unnest(names || unlocked) with ordinality as given (listed, place) where listed is not null group by 1 order by 1
    loop
        perform _entity_id(name);
        if locks then
            update _entities set locked_by = pg_current_xact_id()
            where entity = name and locked_by is distinct from pg_current_xact_id();
        end if;
    end loop;
end $$;

-- Also waits for plain appends, which _lock_entities lets by. Taken after that lock, it would deadlock with a waiting writer.
create or replace function _lock_out_writers(names text[]) returns void
language plpgsql as $$
begin
    lock table _catalog in row share mode;
    perform _lock_entities(array(select entity from _entities where entity = any (names) order by entity for update));
end $$;

-- _lock_entities for a list of records that are not validated yet.
create or replace function _lock_entities_of(records jsonb) returns void
language plpgsql as $$
begin
    perform _lock_entities(coalesce(array_agg(name) filter (where locks), '{}'), array_agg(name))
    from (
        select jsonb_path_query(records, '$[*].entity'), false
        union
        select jsonb_path_query(records, '$[*] ? (@.key != null || exists(@.supersedes[*]) || exists(@.derived_from[*])).entity'), true
    ) as named (entity, locks), lateral (select entity #>> '{}') as given (name)
    where length(name) <= 255
    having count(distinct name) > 1;
end $$;

-- Those of the entities that have no record left, for what an erasure takes along with the last.
create or replace function _emptied(names text[]) returns text[]
language plpgsql stable as $$
begin
    return array(select name from unnest(names) as name where not exists (select from _records where entity = name));
end $$;

-- Settings keep an entity that has no records.
create or replace function _has_settings(e _entities) returns boolean language sql immutable as $$
    select num_nonnulls(e.reads, e.timezone, e.language) > 0
$$;

-- An erased entity's name does not come back with records that were refused as erased. Nobody else can see one that
-- this transaction made, and every other has records or settings.
create or replace function _drop_entities_made_in_vain(names text[]) returns void
language plpgsql as $$
begin
    delete from _entities e
    where e.entity = any (names) and not _has_settings(e) and not exists (select from _records r where r.entity = e.entity);
end $$;
