-- The tools that read, and their replies as a model reads them: each text once, and nothing that it cannot use.

create or replace function _terse(value jsonb) returns text language sql immutable as $$
    select memseek.inline_text(jsonb_strip_nulls(value))
$$;

-- Whether rows show all that a view gives, and no text that it holds back.
create or replace function _reads_as_rows(view _definitions) returns boolean language sql stable as $$
    select view.spec ->> 'kind' in ('graph', 'graph_orphans') or view.spec ->> 'kind' = 'search'
        and coalesce(view.spec #> '{query,include}', '[]') <@ '["text", "excerpt", "passage", "collection", "type", "key", "occurred_at", "entity"]'
        and coalesce(nullif(view.spec #> '{query,include}', '[]') ?| '{text,excerpt,passage}', true)
        and coalesce(view.spec #> '{query,annotations}', '[]') = '[]'
        and not coalesce(_projected_paths(view.spec -> 'query') @? '$.* ? (!(@ starts with "content."))', false)
$$;

-- A mistyped name would otherwise read as an empty memory.
create or replace function _nothing_found(entity text) returns text language sql stable as $$
    select case when $1 is null or exists (select from _records r where r.entity = any (_listed_entities(array[$1])))
        then 'Nothing found.' else format('Nothing found: the entity %s has no records.', memseek.shown($1)) end
$$;

create or replace function _view_reply(reference text, given jsonb) returns text
language plpgsql stable as $$
declare
    view constant _definitions := _definition('view', reference);
    arguments constant jsonb := _check_arguments('view', view.name, view.version, given);
    -- Hosts warn of a longer reply.
    most_tokens constant integer := 10000;
    response jsonb;
    hits _hits;
    fitted record;
begin
    if not _reads_as_rows(view) then
        response := (_run_view(reference, arguments)).response;
        return _terse(jsonb_build_object('truncated', nullif(response -> 'truncated', 'false'), 'rows', coalesce(
            response -> 'rows', to_jsonb(array(
                select hit - '{rank,score,rank_score,relevance,source_ranks}'::text[] from jsonb_array_elements(response -> 'hits') as hit)))));
    end if;
    hits := _prompt_hits(view, arguments);
    if coalesce(hits.seqs, '{}') = '{}' then
        return _nothing_found(arguments ->> 'entity');
    end if;
    fitted := _fit_rows(
        hits, least(most_tokens, case when hits.scores is not null or view.spec ->> 'kind' = 'graph_orphans' then 600 + 120 * cardinality(hits.seqs) end), short_ids => true,
        properties => (
            select jsonb_agg(jsonb_build_object('name', key, 'path', substr(value, length('content.') + 1)))
            from jsonb_each_text(_projected_paths(view.spec -> 'query')) where value not in ('content.role', 'content.speaker')));
    return concat_ws(E'\n',
        case when (hits.signals[1] -> 'relevance')::float8 < ((_definition('conf', 'answers')).spec -> 'min_relevance')::float8
            then 'Nothing seems to be about this. These are only the nearest records.' end,
        _sharing_note(arguments ->> 'entity', fitted.shown), _fenced(fitted.rendered, view.spec #> '{query,fence}'),
        case when fitted.shortened <> '{}' then 'Long texts are cut at [...].' end,
        case when hits.truncated or fitted.shown <> hits.seqs then 'There are more records than these.' end);
end $$;

create or replace function _artifact_reply(reference text, arguments jsonb) returns text
language plpgsql stable as $$
declare
    rendering constant record := _render_artifact(reference, arguments);
begin
    return case when rendering.manifest -> 'input_record_ids' = '[]' and arguments ? 'entity'
        then rtrim(rendering.rendered, E'\n') || E'\n' || _nothing_found(arguments ->> 'entity') else rendering.rendered end;
end $$;

create or replace function _record_reply(id uuid) returns text language sql stable as $$
    select _terse((
        select jsonb_object_agg(key, value)
        from jsonb_each(stored || jsonb_build_object(
            -- A page's body is in its text.
            'content', (select jsonb_object_agg(key, value) from jsonb_each(stored -> 'content')
                where key <> 'text' and not (length(value #>> '{}') >= 40 and strpos(stored ->> 'text', value #>> '{}') > 0)),
            'is_current', nullif(stored -> 'is_current', 'true'), 'withheld', nullif(stored -> 'withheld', 'false')))
        where value <> '[]' and key = any ('{id, entity, collection, type, key, revision, text, content, occurred_at, derived_from,
            is_current, superseded_by, withheld}')))
    from api_record($1) as stored
$$;

-- Gives the tool's `kind` and its checked `arguments`. One that needs no model and writes nothing is run too, and gives
-- its `text`, or with `as_json` the `result` of its HTTP route.
create or replace function api_read_tool(name text, arguments jsonb default '{}', as_json boolean default false) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    tool constant jsonb := api_tools(name) #> '{tools,0}';
    kind constant text := tool ->> 'kind';
    target constant text := tool #>> '{binding,reference}';
    checked constant jsonb := _tool_arguments(tool, arguments);
    reply jsonb := '{}';
begin
    if kind in ('view', 'artifact', 'record') and as_json then
        reply := jsonb_build_object('result', case kind
            when 'view' then api_query_view(target, checked)
            when 'artifact' then api_render_artifact(target, checked)
            when 'record' then api_record(record_id(checked ->> 'id')) end);
    elsif kind in ('view', 'artifact', 'record') then
        reply := jsonb_build_object('text', case kind
            when 'view' then _view_reply(target, checked)
            when 'artifact' then _artifact_reply(target, checked)
            when 'record' then _record_reply(record_id(checked ->> 'id')) end);
    elsif kind in ('get_page', 'list_pages') then
        reply := _read_page_tool(kind, target, checked, as_json);
    end if;
    return reply || jsonb_build_object('kind', kind, 'arguments', checked);
end $$;
