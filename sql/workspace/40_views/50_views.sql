-- Running the catalog's views.

-- A search view's spec for checked arguments. A value that is exactly an omitted parameter is left out,
-- and so is whatever that leaves empty.
create or replace function _view_spec(view jsonb, arguments jsonb) returns jsonb
language plpgsql stable as $$
declare
    spec jsonb := view -> 'query';
    slots constant jsonb := view -> 'slots';
    path text[];
    parameter text;
begin
    for place in 0 .. jsonb_array_length(slots) - 1 loop
        path := _listed(slots -> place -> 'path');
        parameter := slots -> place ->> 'parameter';
        if parameter is null then
            spec := jsonb_set(spec, path, to_jsonb(memseek.render_text(slots -> place ->> 'template', arguments)));
        elsif arguments ? parameter then
            spec := jsonb_set(spec, path, arguments -> parameter);
        else
            loop
                spec := spec #- path;
                path := trim_array(path, 1);
                exit when path = '{}' or spec #> path not in ('{}', '[]');
            end loop;
        end if;
    end loop;
    return jsonb_strip_nulls(case when spec -> 'graph_boost' ? 'anchor' then spec else spec - 'graph_boost' end);
end $$;

-- A compiled view's filter without the conditions whose parameters were left out.
create or replace function _supplied(conditions jsonb) returns jsonb
language plpgsql immutable as $$
begin
    return (select jsonb_object_agg(key, value) from jsonb_each(jsonb_strip_nulls(conditions)) where value <> '{}');
end $$;

-- A view run as the spec that it spells. Compiled views leave to this the arguments that are wrong, for it to say why,
-- and the few queries whose very shape is a parameter.
create or replace function _interpreted(reference text, parameters jsonb) returns _hits
language plpgsql stable set enable_sort = on as $$
declare
    view constant _definitions := _definition('view', reference);
begin
    return _spec_hits(
        _checked_spec(_view_spec(view.spec, _check_arguments('view', view.name, view.version, parameters))), with_withheld => false);
end $$;

-- Calls a search view's compiled function with checked arguments.
create or replace function _view_hits(view _definitions, arguments jsonb) returns _hits
language plpgsql stable as $$
declare
    hits _hits;
begin
    execute format('select * from %I(%s)', view.spec ->> 'hits_function', (
        select string_agg(format('%I => %L', key, case
            when jsonb_typeof(value) = 'array' then memseek.as_texts(value)::text
            when view.spec #>> array['parameters', key, 'type'] = 'integer' then trunc(value::numeric)::text
            else value #>> '{}' end), ', ')
        from jsonb_each(arguments)))
    into hits;
    return hits;
end $$;

-- `response` is the body of POST /views/{name}/query.
create or replace function _run_view(name text, parameters jsonb, out response jsonb, out spots jsonb)
language plpgsql stable as $$
declare
    view constant _definitions := _definition('view', name);
    arguments constant jsonb := _check_arguments('view', view.name, view.version, parameters);
    hits _hits;
begin
    if view.spec ->> 'kind' = 'search' then
        hits := _view_hits(view, arguments);
        spots := hits.spots;
        response := _spec_response(_view_spec(view.spec, arguments), hits);
        response := response || jsonb_build_object('input_record_ids', jsonb_path_query_array(response, '$.hits[*].id'));
    else
        response := _unranked_view_json(view, arguments);
    end if;
    response := jsonb_build_object('view', jsonb_build_object('name', view.name, 'version', view.version), 'parameters', arguments)
        || response;
end $$;

-- What a view gives for a prompt: a search's hits with their copies folded, or else a list.
create or replace function _prompt_hits(view _definitions, arguments jsonb) returns _hits
language plpgsql stable as $$
declare
    response jsonb;
    found _hits;
    kept _hits;
    k integer;
    wanted integer;
begin
    if view.spec ->> 'kind' <> 'search' then
        response := _unranked_view_json(view, arguments);
        return _list_of(_seqs_of(response -> 'input_record_ids'), response -> 'truncated' = 'true');
    end if;
    found := _view_hits(view, arguments);
    if view.spec #>> '{query,q}' is null or view.spec @? '$.query ? (@.order_by.size() > 0 || @.fields.size() > 0)' then
        found.scores := null;
        return found;
    end if;
    k := cardinality(found.seqs);
    wanted := k;
    loop
        kept := _folded(found, k);
        wanted := _deeper(k, wanted, found, kept);
        exit when wanted is null;
        found := _spec_hits(_checked_spec(_view_spec(view.spec, arguments)) || jsonb_build_object('k', wanted), with_withheld => false);
    end loop;
    return kept;
end $$;

create or replace function api_query_view(name text, parameters jsonb default '{}') returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    return (_run_view(name, parameters)).response;
end $$;

create or replace function api_views() returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    return jsonb_build_object('views', array(
        select jsonb_build_object(
            'name', name, 'version', version, 'active', active, 'kind', spec -> 'kind',
            'description', spec -> 'description', 'graph', spec -> 'graph', 'parameters', spec -> 'parameters',
            'input_schema', spec -> 'input_schema', 'required_capabilities', spec -> 'required_capabilities',
            'collections', array(
                select distinct jsonb_path_query(spec, path)
                from unnest('{$.query.scope.collections[*], $.query.sources.scope.collections[*], $.graph.edges}'::jsonpath[]) as path))
        from _definitions
        where kind = 'view'
        order by name, version));
end $$;
