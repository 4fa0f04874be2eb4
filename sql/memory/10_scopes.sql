-- Whose memory: each agent, and each of its users, is an entity of its own.

create or replace function memory_entity(agent_id text, user_id text default null) returns text
language plpgsql stable security definer set search_path from current as $$
begin
    if _is_blank(agent_id) or user_id is not null and _is_blank(user_id) then
        perform memseek.fail(422, 'request_schema', 'agent_id is required, and neither it nor user_id can be blank');
    end if;
    return concat_ws('/',
        replace(replace(agent_id, '%', '%25'), '/', '%2F'), replace(replace(user_id, '%', '%25'), '/', '%2F'));
end $$;
comment on function memory_entity is 'The entity that holds an agent''s memory of a user.';

-- Part 1 of an entity is its agent, and part 2 its user.
create or replace function _scope_part(entity text, part integer) returns text
language sql immutable as $$
    select nullif(replace(replace(split_part(entity, '/', part), '%2F', '/'), '%25', '%'), '') collate "default"
$$;

create or replace function _memory_entities(agent_id text, user_id text, all_users boolean) returns text[]
language plpgsql stable as $$
declare
    own constant text := memory_entity(agent_id, user_id);
begin
    if all_users and user_id is null then
        return _read_entity(own) || _entities_under(own || '/');
    end if;
    return array[_read_entity(own)];
end $$;

-- Whether the entity belongs to the agent and the user, so far as the caller names them.
create or replace function _belongs_to(entity text, agent_id text, user_id text) returns boolean
language sql immutable as $$
    select (agent_id is null or agent_id = _scope_part(entity, 1))
        and (user_id is null or user_id is not distinct from _scope_part(entity, 2))
$$;

create or replace function _not_found(noun text, wanted uuid) returns boolean
language sql stable as $$
    select memseek.fail(404, noun || '_not_found', format('there is no %s %s in this scope', noun, coalesce(wanted::text, 'null')))
$$;

-- No row for a record outside the caller's scope.
create or replace function _record_in_scope(wanted uuid, in_collection text, agent_id text, user_id text) returns setof _records
language sql stable as $$
    select * from _record_with(wanted) as r
    where r.collection = in_collection and not r.tombstone and _belongs_to(r.entity, agent_id, user_id) and _may_read(r.entity)
$$;

create or replace function _scoped_record(wanted uuid, in_collection text, noun text, agent_id text, user_id text)
returns _records language plpgsql stable as $$
declare
    r _records;
begin
    select * into r from _record_in_scope(wanted, in_collection, agent_id, user_id);
    if not found then
        perform _not_found(noun, wanted);
    end if;
    return r;
end $$;

-- A policy of the catalog by its name, or a caller's own as JSON.
create or replace function _memory_policy(policy text) returns jsonb
language plpgsql stable as $$
declare
    policies constant jsonb := (_definition('conf', 'memory')).spec -> 'policies';
begin
    if starts_with(policy, '{') then
        return policy;
    elsif not policies ? policy and policy <> 'default' then
        perform memseek.fail(404, 'policy_not_found', format('no memory policy is named %s; the catalog has %s',
            memseek.shown(policy), (select string_agg(name, ', ') from jsonb_object_keys(policies) as name)));
    end if;
    return coalesce(policies -> policy, '{}');
end $$;
