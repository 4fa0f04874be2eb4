-- SQL views as JSON, and the choice among the kinds of view that are no search.

-- No hold can filter a materialized view, so a held caller is refused one, and any SQL view that names one.
create or replace function _require_unmaterialized(reference text) returns void
language plpgsql stable as $$
begin
    if _held_to() is not null and exists (
        with recursive reading (spec) as (
            select (_definition('view', reference)).spec
            union
            select d.spec from reading join _definitions d on d.kind = 'view' and d.active and strpos(lower(reading.spec ->> 'sql'), d.name) > 0
        )
        select from reading, pg_class c
        where c.relnamespace = quote_ident(current_schema())::regnamespace and c.relkind = 'm'
            and (spec @> '{"materialized": true}' or spec ->> 'sql' ~* ('\m' || regexp_replace(c.relname, '\W', '.', 'g') || '\M')))
    then
        perform _require_unheld(format('the view %s reads a materialized view, which', split_part(reference, '@', 1)));
    end if;
end $$;

create or replace function _sql_view_json(definition _definitions, arguments jsonb) returns jsonb
language plpgsql stable as $$
declare
    max_rows constant integer := 10000;
    result jsonb;
begin
    perform _require_unmaterialized(definition.name || '@' || definition.version);
    execute format('select coalesce(jsonb_agg(to_jsonb(result.*)), ''[]'') from (select * from %s limit $2) result', case
        when definition.active and definition.spec @> '{"materialized": true}' then quote_ident(definition.name)
        else format('%I($1)', definition.spec ->> 'query_function') end)
    into result using arguments, max_rows + 1;
    return jsonb_build_object(
        'rows', result - max_rows, 'hits', '[]'::jsonb, 'input_record_ids', '[]'::jsonb,
        'truncated', jsonb_array_length(result) > max_rows);
end $$;

create or replace function _unranked_view_json(definition _definitions, parameters jsonb) returns jsonb
language plpgsql stable as $$
declare
    reference constant text := definition.name || '@' || definition.version;
begin
    return case definition.spec ->> 'kind'
        when 'graph' then _graph_paths_json(reference, parameters)
        when 'graph_orphans' then _graph_orphans_json(reference, parameters)
        else _sql_view_json(definition, parameters)
    end;
end $$;
