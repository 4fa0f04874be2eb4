-- The tools that write. An agent holds them, so none lets it speak for the user, unless the catalog says that it may.

-- Whether this is the content of a user's message. In a conversation, one with no role is.
create or replace function _is_users(collection jsonb, content jsonb) returns boolean
language sql immutable as $$
    select coalesce(
        coalesce(content ->> 'role', collection #>> '{schema,properties,role,default}') ~* '^\W*(user|human)\W*$',
        collection ->> 'context' is not null and collection #> '{schema,properties}' ? 'role')
$$;

-- What an agent is called in this collection. Null if its roles are not those of a conversation.
create or replace function _agent_role(collection jsonb) returns text
language sql immutable as $$
    select role from unnest('{assistant, agent, ai, bot, model, tool}'::text[]) with ordinality as usual (role, place)
    where coalesce(collection #> '{schema,properties,role,enum}' ? role, true) order by place limit 1
$$;

-- Whether this content would be the user's, and is to be stored as the agent's.
create or replace function _speaks_as_agent(tool jsonb, collection jsonb, content jsonb) returns boolean
language sql immutable as $$
    select tool -> 'speaks_for_user' is distinct from 'true' and _agent_role(collection) is not null and _is_users(collection, content)
$$;

create or replace function _use_ingest_tool(tool jsonb, arguments jsonb) returns jsonb
language plpgsql as $$
declare
    collection constant _definitions := _definition('collection', tool ->> 'collection');
    content jsonb := _admit_object(arguments, 'content', tool ->> 'name') || coalesce(tool -> 'fixed', '{}');
    note jsonb := '{}';
begin
    if _speaks_as_agent(tool, collection.spec, content) then
        if content ->> 'role' is not null then
            note := jsonb_build_object('note', format(
                'Stored with the role %s: only the user can speak as the user, or make a rule.', _agent_role(collection.spec)));
        end if;
        content := content || jsonb_build_object('role', _agent_role(collection.spec));
    end if;
    return note || api_ingest(jsonb_build_array(arguments || jsonb_build_object(
        'collection', collection.name, 'collection_version', collection.version, 'content', content)));
end $$;

create or replace function _refuse_agent(tool jsonb, r _records, reason text) returns boolean
language sql stable as $$
    select memseek.fail(403, 'tool_forbidden', format(
        '%s cannot change record %s, because %s. The user can, with `memseek %s %s%s`',
        tool ->> 'name', r.id, reason, tool ->> 'kind', r.id, case tool ->> 'kind' when 'correct' then ' TEXT' end))
$$;

-- A correction takes no properties, so it cannot turn a claim into a rule. Forgetting puts no words anywhere.
create or replace function _use_changing_tool(tool jsonb, arguments jsonb) returns jsonb
language plpgsql as $$
declare
    r constant _records := _record(record_id(arguments ->> 'id'));
    collection constant jsonb := (_definition('collection', r.collection || '@' || r.collection_version)).spec;
begin
    if not coalesce(nullif(tool -> 'collections', 'null') ? r.collection, true) then
        perform _refuse_agent(tool, r, format('it changes only %s', array_to_string(memseek.as_texts(tool -> 'collections'), ', ')));
    elsif tool ->> 'kind' = 'forget' then
        return api_forget(r.id);
    elsif tool -> 'speaks_for_user' is distinct from 'true' and _is_users(collection, r.content) then
        perform _refuse_agent(tool, r, 'those are the user''s own words');
    elsif tool -> 'speaks_for_user' is distinct from 'true' and _needs_evidence(r) then
        perform _refuse_agent(tool, r, 'it must rest on what the user said');
    elsif jsonb_typeof(arguments -> 'text') is distinct from 'string' then
        perform _refuse(tool ->> 'name', 'text', 'is required, as a string', 'text_required');
    end if;
    -- An agent repeats what it reads. A page comes back whole, with whatever its author keeps there.
    return api_correct(r.id, case when collection -> 'markdown' = 'true' then arguments ->> 'text' else _mask_text(arguments ->> 'text') end);
end $$;

create or replace function api_use_tool(name text, arguments jsonb default '{}') returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    described constant jsonb := api_tools(name) #> '{tools,0}';
    tool constant jsonb := jsonb_path_query_first(
        (select d.spec from _definitions d where d.kind = 'mcp' and d.active), '$.tools[*] ? (@.name == $name)', described);
begin
    if tool ->> 'kind' not in ('ingest', 'correct', 'forget', 'write_page', 'append_page') then
        perform _refuse('name', null, format('%s only reads, through %s', name, described #>> '{endpoint,path}'));
    end if;
    arguments := _tool_arguments(described, arguments);
    return case
        when tool ->> 'kind' = 'ingest' then _use_ingest_tool(tool, arguments)
        when tool ->> 'kind' in ('correct', 'forget') then _use_changing_tool(tool, arguments)
        else _use_page_tool(tool, arguments) end;
end $$;
