-- The one rule for who sees which entity. A caller is held by its login, by the setting memseek.entities, which the
-- server makes from a key, or by both. The setting can only narrow. These are views, and call no function of the
-- workspace, because other views read them, for any role that is granted one.

-- Granted to the held roles alone, which can thus be known without looking up their names.
create or replace view _held_role_mark as select;

-- The names and prefixes that the login may write, or null if it is not held. One that has a held role and no hold,
-- because it was renamed or is a member of a held login, is held to nothing.
-- {NULL} stands for a hold that is released, which spares every view's plan a join.
create or replace view _login_hold as
select nullif(coalesce((
    select case
        when strpos(current_setting('memseek.released', true), release_token) > 0 then '{NULL}'
        when expires_at <= now() then '{}' else entities end
    from _held_logins where login in (session_user, caller) order by login <> session_user limit 1
), case when has_table_privilege(caller, '_held_role_mark'::regclass, 'select')
    and not has_table_privilege(caller, '_held_logins'::regclass, 'select') then '{}'::text[] end
), '{NULL}') as entities
from (select coalesce(nullif(current_setting('role'), 'none')::name, session_user)) as acting (caller);

-- The entities that hold what belongs to no one user: feedback on an artifact, and answers that drew on several.
create or replace view _internal as
select 'artifact:%'::text || memseek.patterns(array[
    (select spec ->> 'entity' from _definitions where (kind, name) = ('conf', 'answers'))], exactly => true) as patterns;

-- The caller's hold. A user may happen to be named as an internal entity.
create or replace view _hold as
select memseek.without(memseek.narrowed(entities, nullif(current_setting('memseek.entities', true), '')::text[]),
    (select patterns from _internal)) as entities
from _login_hold;

create or replace view _unheld as select from _hold where entities is null;

create or replace view _own as select memseek.patterns(entities) as patterns from _hold;

-- A range for each name, since LIKE with a parameter would read every entity.
create or replace view _own_entities as
select e.* from _hold, unnest(entities) as name, lateral (
    select * from _entities
    where entity between name and name || case when right(name, 1) = '/' then chr(1114111) else '' end offset 0
) as e;

-- Those that it may read: its own, and the ones that they read.
create or replace view _seen as
select case when patterns is not null
    then patterns || memseek.patterns(array(select distinct unnest(reads) from _own_entities), exactly => true) end as patterns
from _own;

create or replace function _held_to() returns text[]
language plpgsql stable as $$
declare
    granted text[];
begin
    -- Every read pays for this, and the smaller plan tells that most callers are not held.
    if coalesce(current_setting('memseek.entities', true), '') = '' then
        select entities into granted from _login_hold;
        if granted is null then
            return null;
        end if;
    end if;
    return (select entities from _hold);
end $$;

create or replace function _may_write(entity text) returns boolean
language sql stable as $$ select memseek.among($1, memseek.patterns(_held_to())) $$;

create or replace function _may_read(entity text) returns boolean
language plpgsql stable as $$
begin
    if _may_write(entity) then
        return true;
    end if;
    return memseek.among(entity, (select patterns from _seen));
end $$;

-- The one entity that the caller is held to, which it need not name.
create or replace function _sole_entity() returns text
language plpgsql stable as $$
declare
    held constant text[] := _held_to();
begin
    return case when cardinality(held) = 1 and right(held[1], 1) <> '/' then held[1] end;
end $$;

create or replace function _given_entity(entity text) returns text
language plpgsql stable as $$
begin
    entity := coalesce(entity, _sole_entity());
    if entity is null then
        perform memseek.fail(422, 'request_schema', 'entity: is required');
    end if;
    return entity;
end $$;

-- The entity that a read names. One that the caller may not read becomes a name that nothing has.
create or replace function _read_entity(entity text) returns text
language plpgsql stable as $$
begin
    entity := _given_entity(entity);
    return case when _may_read(entity) then entity else '' end;
end $$;

-- The refusal is the same whether or not the entity exists.
create or replace function _require_own(entity text) returns text
language plpgsql stable as $$
begin
    entity := _given_entity(entity);
    if not _may_write(entity) then
        perform memseek.fail(403, 'forbidden', case when _held_to() = '{}' then 'this key or login may change no entity, or has expired'
            else format('this key or login may change only %s', array_to_string(_held_to(), ', ')) end);
    end if;
    return entity;
end $$;

create or replace function _require_unheld(what text) returns void
language plpgsql stable as $$
begin
    if _held_to() is not null then
        perform memseek.fail(403, 'forbidden', format('%s concerns the whole workspace, and this key or login is held to some entities', what));
    end if;
end $$;

-- For the engine's work on all entities in a held caller's transaction. Give the result to _resume_hold afterwards.
create or replace function _release_hold() returns text[]
language plpgsql as $$
declare
    before constant text[] := array[current_setting('memseek.entities', true), current_setting('memseek.released', true)];
begin
    perform set_config('memseek.entities', '', true), set_config('memseek.released', coalesce((
        select string_agg(release_token, ' ') from _held_logins where login in (session_user, current_setting('role')::name)), ''), true);
    return before;
end $$;

create or replace function _resume_hold(before text[]) returns void
language sql as $$
    select set_config('memseek.entities', coalesce(before[1], ''), true), set_config('memseek.released', coalesce(before[2], ''), true)
$$;
