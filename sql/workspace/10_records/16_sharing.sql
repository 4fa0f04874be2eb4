-- Which entities a read covers.

-- The entity meant by a read that names none, which is allowed only while there is no choice. With `collections`, only
-- those count that have records there. Null if there is none.
create or replace function _only_entity(collections text[] default null) returns text
language plpgsql stable as $$
declare
    present text[] := array_remove(array[_sole_entity()], null);
begin
    if present = '{}' then
        present := array(
            select e.entity from (
                select entity from _entities where exists (table _unheld) union all select distinct entity from _own_entities
            ) as e
            where not memseek.among(e.entity, (select patterns from _internal)) and (
                select true from _records r where r.entity = e.entity and (collections is null or r.collection = any (collections)) limit 1)
            limit 2);
    end if;
    if cardinality(present) > 1 then
        perform memseek.fail(422, 'entity_required', 'there are several entities: name the one to read with `entity`');
    end if;
    return present[1];
end $$;

-- `named`, and then the entities that they read. Reading is not passed on: one that the caller only shares adds none.
create or replace function _with_shared(named text[], own text[]) returns text[]
language plpgsql stable as $$
declare
    shared text[];
begin
    if cardinality(named) = 1 then
        select reads into shared from _entities where entity = named[1];
        if shared is null then
            return named;
        end if;
    end if;
    shared := array(select unnest(reads) from _entities where entity = any (named) and reads is not null and memseek.among(entity, own));
    return case when shared = '{}' then named else named || array(select unnest(shared) except select unnest(named) order by 1) end;
end $$;

-- The entities that a search, a view or a brief covers. A null stands for one that was left out, and one that the caller
-- may not read is passed over. A derivation sets memseek.unshared, since what it reads ends up in its entity's records.
create or replace function _listed_entities(entities text[]) returns text[]
language plpgsql stable as $$
declare
    own constant text[] := memseek.patterns(_held_to());
begin
    entities := coalesce(array_remove(entities, null), '{}');
    if entities = '{}' then
        entities := array_remove(array[_only_entity()], null);
    elsif cardinality(entities) > 1 or not memseek.among(entities[1], own) then
        entities := array(select name from unnest(entities) with ordinality as given (name, place)
            where memseek.among(name, own) or _may_read(name) group by name order by min(place));
    end if;
    return case when current_setting('memseek.unshared', true) = 'on' then entities else _with_shared(entities, own) end;
end $$;

-- Those that the caller may read.
create or replace function _entities_under(prefix text, most bigint default null) returns text[]
language plpgsql stable as $$
declare
    readable constant text[] := (select patterns from _seen);
begin
    return array(
        select entity from _entities
        where entity between prefix and prefix || repeat(chr(1114111), 255) and memseek.among(entity, readable) limit most);
end $$;

-- A line that tells a model which of these records' entities it works for. Null unless one of them is shared with it.
create or replace function _sharing_note(entity text, seqs bigint[]) returns text
language plpgsql stable as $$
declare
    shared constant text[] := (select e.reads from _entities e where e.entity = $1);
begin
    if shared is null or not exists (select from unnest(seqs) as given (seq), _record_at(given.seq) as r where r.entity = any (shared)) then
        return null;
    end if;
    return format('This is the memory of entity %s. Rows of any other entity are shared with it.',
        memseek.escape_markup(memseek.cell_text(entity)));
end $$;

-- Whether rows of these records need to say whose they are.
create or replace function _mixes_entities(seqs bigint[]) returns boolean
language plpgsql stable as $$
declare
    owners constant text[] := array(select distinct r.entity collate "default" from unnest(seqs) as given (seq), _record_at(given.seq) as r);
begin
    return cardinality(owners) > 1 or owners <> '{}' and exists (select from _entities where reads @> owners and reads is not null);
end $$;
