-- The tools that the catalog offers to agents. A tool's input schema is also the list of all that it may pass on.

-- The properties that are the agent's to give, and the role that it has if it gives none.
create or replace function _offered_properties(tool jsonb, collection jsonb) returns jsonb
language sql immutable as $$
    select case when offered #> '{role,default}' is not null and _speaks_as_agent(tool, collection, '{}')
        then jsonb_set(offered, '{role,default}', to_jsonb(_agent_role(collection))) else offered end
    from (select (collection #> '{schema,properties}') - array(select jsonb_object_keys(tool -> 'fixed'))) as unfixed (offered)
$$;

create or replace function _ingest_tool_schema(tool jsonb, collection jsonb) returns jsonb
language sql immutable as $$
    select jsonb_build_object(
        'type', 'object',
        'properties', jsonb_build_object(
            'entity', '{"type": "string", "description": "Whose memory this goes into."}'::jsonb,
            'text', collection #> '{schema,properties,text}',
            'content', (collection -> 'schema') - '$defs' || jsonb_build_object(
                'required', needed - 'text', 'properties', _offered_properties(tool, collection)),
            'type', jsonb_build_object('type', 'string', 'default', collection -> 'default_type'),
            'dedupe_key', '{"type": "string", "description": "Repeat it on a retry to store nothing twice."}'::jsonb,
            'occurred_at', '{"type": "string", "format": "date-time", "description": "Now, if left out."}'::jsonb
        ),
        'required', to_jsonb(array_remove(array[
            'entity',
            case when needed ? 'text' and collection ->> 'text_projection' is null then 'text' end,
            case when needed - 'text' <> '[]' then 'content' end
        ], null)),
        'additionalProperties', false
    -- References are resolved from the root, which is no longer the collection's schema.
    ) || jsonb_strip_nulls(jsonb_build_object('$defs', collection #> '{schema,$defs}'))
    from (
        select (collection #> '{schema,required}') - array(select jsonb_object_keys(collection -> 'defaults'))
            - array(select jsonb_object_keys(tool -> 'fixed'))
    ) as properties (needed);
$$;

-- A caller that has one entity is not asked for it.
create or replace function _without_entity(schema jsonb) returns jsonb
language sql stable as $$
    select case when _sole_entity() is null then schema else schema || jsonb_build_object(
        'properties', (schema -> 'properties') - '{entity, entities}'::text[], 'required', coalesce(schema -> 'required', '[]') - 'entity') end
$$;

create or replace function _describe_tool(tool jsonb) returns jsonb
language plpgsql stable as $$
declare
    kind text := tool ->> 'kind';
    target text := coalesce(tool ->> 'view', tool ->> 'artifact', tool ->> 'collection');
    target_kind text := case when tool ->> 'collection' is not null then 'collection' else kind end;
    definition _definitions;
    by_id constant jsonb := '{
        "type": "object",
        "properties": {"id": {"type": "string", "description": "The record''s id, as shown."}},
        "required": ["id"],
        "additionalProperties": false
    }';
begin
    if target is not null then
        definition := _definition(target_kind, target);
    end if;
    return jsonb_build_object(
        'name', tool -> 'name',
        'title', tool -> 'title',
        'description', tool -> 'description',
        'kind', kind,
        'binding', jsonb_strip_nulls(jsonb_build_object('kind', kind, 'reference', target)),
        'endpoint', jsonb_build_object(
            'method', case kind when 'record' then 'GET' else 'POST' end,
            'path', case kind
                when 'view' then format('/views/%s/query', target)
                when 'artifact' then format('/artifacts/%s/render', target)
                when 'ingest' then '/records'
                when 'record' then '/records/{id}'
                when 'answer' then '/answer'
                else format(case when kind in ('get_page', 'list_pages') then '/tools/%s/read' else '/tools/%s' end, tool ->> 'name')
            end
        ),
        'input_schema', _without_entity(case kind
            when 'ingest' then _ingest_tool_schema(tool, definition.spec)
            when 'correct' then '{
                "type": "object",
                "properties": {
                    "id": {"type": "string", "description": "The record''s id, as shown."},
                    "text": {"type": "string", "description": "All that it should say."}
                },
                "required": ["id", "text"],
                "additionalProperties": false
            }'
            when 'record' then by_id
            when 'forget' then by_id
            when 'answer' then '{
                "type": "object",
                "properties": {
                    "question": {"type": "string"},
                    "entities": {"type": "array", "items": {"type": "string"}, "description": "Whose memory to read."},
                    "anchor": {"type": "string", "description": "A key whose neighbours in the graph count more."},
                    "graph": {"type": "string", "description": "The graph view for `anchor`, if there are several."},
                    "since": {"type": "string", "format": "date-time"},
                    "until": {"type": "string", "format": "date-time"},
                    "rewrite": {"type": "boolean", "description": "Let the model reword the question for search."}
                },
                "required": ["question"],
                "additionalProperties": false
            }'
            else case target_kind when 'collection' then _page_tool_schema(kind) else definition.spec -> 'input_schema' end
        end),
        'output_schema', '{"type": "object"}'::jsonb
    );
end $$;

-- Every tool, or only the one named.
create or replace function api_tools(name text default null) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    interface jsonb := (select d.spec from _definitions d where d.kind = 'mcp' and d.active);
    tools jsonb := (
        select jsonb_agg(_describe_tool(t.tool) order by t.position)
        from jsonb_array_elements(interface -> 'tools') with ordinality as t (tool, position)
        where api_tools.name is null or t.tool ->> 'name' = api_tools.name
    );
    published record;
begin
    perform _require_catalog();
    select package_name, package_version, catalog_hash into published from _catalog;
    if tools is null and name is not null then
        perform memseek.fail(404, 'tool_not_found', format(
            'there is no tool %L; the catalog offers %s', left(name, 80), jsonb_path_query_array(
                coalesce(interface, '{}'), '$.tools[*].name')));
    end if;
    return jsonb_build_object(
        'protocol', 'memseek.mcp/v1',
        'catalog', jsonb_build_object('hash', published.catalog_hash),
        'package', jsonb_build_object('name', published.package_name, 'version', published.package_version),
        'interface', interface - 'tools',
        'tools', coalesce(tools, '[]')
    ) || jsonb_strip_nulls(jsonb_build_object('held_to', _held_to()));
end $$;
