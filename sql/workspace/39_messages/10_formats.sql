-- Reading messages in the forms of OpenAI (chat and Responses), Anthropic and LangChain.

-- The text of a message's content or of a tool's result. Images, files and reasoning are left out.
create or replace function _text_of(content jsonb, of_tool boolean default false) returns text
language plpgsql immutable as $$
begin
    if jsonb_typeof(content) in ('string', 'null') then
        return content #>> '{}';
    -- A tool may return any JSON.
    elsif of_tool and not content @? 'lax $[*] ? (@.type like_regex "text$" && exists(@.text)
        || @.type like_regex "(image|image_url|file|audio|video|document|screenshot)$"
            && @.keyvalue().key like_regex "^(source|data|base64|image_url|file|file_(id|data|url))$")'
    then
        return regexp_replace(content::text, ', "encrypted_content": "[^"]*"', '', 'g');
    end if;
    return (
        select string_agg(case when jsonb_typeof(part) = 'string' then part #>> '{}'
            when coalesce(part ->> 'type', 'text') in ('text', 'input_text', 'output_text', 'refusal') then coalesce(part ->> 'text', part ->> 'refusal') end,
            -- Anthropic gives each cited span of a sentence as a part.
            case when coalesce(part #> '{citations,0}', content #> array[(place - 2)::text, 'citations', '0']) is null then E'\n' else '' end order by place)
        from jsonb_path_query(content, 'lax $[*]') with ordinality as listed (part, place));
end $$;

-- One text for a call, whether its arguments come as an object or as JSON in a string.
create or replace function _call_text(name text, arguments jsonb) returns text
language sql stable as $$
    select format('%s(%s)', name, case when jsonb_typeof(arguments) = 'string' and pg_input_is_valid(arguments #>> '{}', 'jsonb')
        then (arguments #>> '{}')::jsonb else arguments end #>> '{}')
$$;

-- The calls and results among these parts or items. A call to a remote MCP server holds both.
create or replace function _tool_traffic(parts jsonb) returns table (is_result boolean, tool text, call_id text, words text)
language sql stable as $$
    select said.is_result, coalesce(called ->> 'name', case when not said.is_result then kind end),
        coalesce(part ->> 'call_id', part ->> 'tool_use_id', part ->> 'tool_call_id', part ->> 'id'), said.words
    from jsonb_array_elements(parts) with ordinality as listed (part, place),
        lateral (select coalesce(part ->> 'type', 'function'), coalesce(part -> 'function', part -> 'custom', part)) as given (kind, called),
        lateral (
            select false, _call_text(coalesce(called ->> 'name', kind),
                coalesce(called -> 'arguments', called -> 'args', called -> 'input', called -> 'action',
                    called -> 'queries', called -> 'code', called -> 'operation'))
            where kind ~ '^(function|custom)$|_call$|tool_use$'
            union all
            select true, _text_of(coalesce(part -> 'output', part -> 'content'), of_tool => true)
            where kind ~ '(_call_output|tool_result|^mcp_call)$'
        ) as said (is_result, words)
    order by place, said.is_result
$$;

-- What one message says, in order. Nothing comes of a system prompt. `tool` and `call_id` are for calls and results.
create or replace function _said_in(message jsonb, index bigint)
returns table (role text, speaker text, words text, tool text, call_id text)
language plpgsql stable as $$
declare
    kind text;
    content jsonb;
    calls jsonb;
begin
    message := case
        when jsonb_typeof(message) = 'string' then jsonb_build_object('role', 'user', 'content', message)
        when jsonb_typeof(message) = 'array' and message -> 2 is null then jsonb_build_object('role', message -> 0, 'content', message -> 1)
        when message ? 'choices' then message #> '{choices,0,message}'
        -- LangChain's two ways of saving one.
        when message ? 'lc' then message -> 'kwargs'
        when message #> '{data,content}' is not null then message -> 'data' || (message - 'data')
        else message end;
    kind := coalesce(message ->> 'role', message ->> 'type');
    content := message -> 'content';
    role := case replace(lower(kind), 'messagechunk', '')
        when 'user' then 'user' when 'human' then 'user' when 'assistant' then 'assistant' when 'ai' then 'assistant'
        when 'tool' then 'tool' when 'function' then 'tool' when 'system' then 'system' when 'developer' then 'system'
        when 'remove' then 'system' end;

    if role is null and kind is not null and not message ? 'role' and kind <> 'text'
        and (jsonb_typeof(content) is distinct from 'string' or kind ~ '_result$|compaction')
    then
        return query select 'tool', null, t.words, t.tool, t.call_id from _tool_traffic(jsonb_build_array(message)) as t;
        return;
    elsif role is null then
        perform _refuse(format('messages[%s]', index), 'role', case when kind is null then 'is required'
            else memseek.shown(kind) || ' is not user, assistant, tool, system or developer; a name goes in `name`' end);
    -- LangChain's summary of the turns that it dropped comes as a human's message.
    elsif role = 'system' or message #> '{additional_kwargs,lc_source}' is not null then
        return;
    -- An empty reply that was saved without its nulls has nothing but a role.
    elsif not message ?| '{content, tool_calls, function_call, refusal, audio}' and message - 'annotations' <> '{"role": "assistant"}' then
        perform _refuse(format('messages[%s]', index), 'content', 'is required');
    elsif role = 'tool' then
        return query select role, null, _text_of(content, of_tool => true), message ->> 'name', message ->> 'tool_call_id';
        return;
    elsif jsonb_typeof(content) in ('number', 'boolean') or jsonb_typeof(content) = 'object' and not content ? 'type' then
        perform _refuse(format('messages[%s]', index), 'content', 'must be a string or a list of parts, not ' || jsonb_typeof(content));
    end if;

    if jsonb_typeof(content) = 'object' then
        content := jsonb_build_array(content);
    end if;
    -- Anthropic sends results in the user's turn.
    if jsonb_typeof(content) = 'array' and role = 'user' then
        return query select 'tool', null, t.words, t.tool, t.call_id from _tool_traffic(content) as t where t.is_result;
    end if;
    speaker := nullif(message ->> 'name', '');
    words := coalesce(case jsonb_typeof(content) when 'array' then _text_of(content) else content #>> '{}' end,
        message ->> 'refusal', message #>> '{audio,transcript}');
    return next;
    if role = 'assistant' then
        -- LangChain lists Anthropic's calls in both places.
        calls := case when jsonb_typeof(message -> 'tool_calls') = 'array' and message -> 'tool_calls' <> '[]' then message -> 'tool_calls'
            when jsonb_typeof(message -> 'function_call') = 'object' then jsonb_build_array(message -> 'function_call')
            when jsonb_typeof(content) = 'array' then jsonb_path_query_array(content, '$[*] ? (exists(@.type))') end;
        if calls is not null then
            return query select 'tool', null, t.words, t.tool, t.call_id from _tool_traffic(calls) as t;
        end if;
    end if;
end $$;

-- Matches what the catalog's artifacts render, by the words that their templates begin and end with. Rows are escaped, so
-- none can end one early. A bare tag is not enough to go by, since a user may well type it.
create or replace function _rendered_pattern(out pattern text, out hints text[])
language sql stable as $$
    -- Without {1,1}? a pattern with alternatives is greedy, and would take the words between two briefs.
    select '(?:' || string_agg(format('%s.*?%s', variadic array(
        select regexp_replace(literal, '[!-/:-@[-`{-~]', '\\\&', 'g') from unnest(array[left(opening, 40), closing]) as literal)), '|') || '){1,1}?',
        -- For LIKE, which rules most messages out far sooner.
        array_agg('%' || (memseek.patterns(array[closing], exactly => true))[1] || '%')
    from _definitions, btrim(split_part(spec ->> 'template', '{{', 1), E' \n') as opening,
        btrim(split_part(spec ->> 'template', '}}', -1), E' \n') as closing
    where kind = 'artifact' and length(opening) >= 24 and closing <> ''
$$;

-- What there is to remember in a list of messages, unmasked. Nothing that came out of the memory goes back in, or it would
-- outlive being forgotten: neither a brief, nor a call of one of the catalog's tools, nor its result. A result that comes
-- without its call, or from a tool of another name, is known by its first row.
create or replace function _messages_said(messages jsonb)
returns table (index integer, role text, speaker text, words text, tool text)
language plpgsql stable as $$
declare
    rendered constant record := _rendered_pattern();
    own_tools constant text := (
        select format('(^|__)(%s)$', string_agg(listed #>> '{}', '|'))
        from _definitions, jsonb_path_query(spec, '$.tools[*].name') as listed where kind = 'mcp' and active having count(*) > 0);
begin
    return query
    with said as materialized (
        select listed.place::integer - 1 as index, s.*
        from jsonb_array_elements(messages) with ordinality as listed (message, place),
            _said_in(listed.message, listed.place - 1) with ordinality as s (role, speaker, words, tool, call_id, part)
    ), named as (
        -- Some servers number the calls of each reply afresh, so a result belongs to the last call before it.
        select said.index, part, said.role, said.speaker, said.words,
            coalesce(said.tool, lag(said.tool) over (partition by call_id order by said.index, part)) as tool
        from said where said.role = 'tool'
        union all
        select said.index, part, said.role, said.speaker, said.words, null from said where said.role <> 'tool'
    )
    select n.index, n.role, n.speaker, kept, n.tool
    from named n, lateral (
        select btrim(case when n.words like any (rendered.hints) then regexp_replace(n.words, rendered.pattern, '', 'g') else n.words end, E' \t\r\n')
        offset 0) as k (kept)
    where kept <> '' and (n.tool ~ own_tools) is not true
        and not (n.role = 'tool' and kept like '%[id=%' and kept ~ '\[id=[0-9a-f-]{8,36}\] \d{4}-\S+ \| \w+/')
    order by n.index, part;
end $$;
