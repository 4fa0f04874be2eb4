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
    if not exists (select from _entities where entity = name) then
        perform memseek.fail(404, 'entity_not_found', 'there is no entity ' || memseek.shown(name));
    end if;
end $$;

-- Orders everything that reads an entity's state and then writes on the strength of it. Read in a statement
-- that starts after this one. Sorted, so that two callers cannot deadlock on each other.
create or replace function _lock_entities(names text[]) returns void
language plpgsql as $$
declare
    name text;
begin
    for name in select distinct listed collate "C" from unnest(names) as listed where listed is not null order by 1 loop
        perform _entity_id(name);
        update _entities set locked_by = pg_current_xact_id()
        where entity = name and locked_by is distinct from pg_current_xact_id();
    end loop;
end $$;
