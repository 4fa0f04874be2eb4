-- The scope and the filter of a search spec, or of one of its sources.

-- The names in a JSON list, or null, which means all, for an empty or absent one.
create or replace function _listed(names jsonb) returns text[]
language plpgsql immutable as $$
declare
    listed text[];
begin
    for place in 0 .. coalesce(jsonb_array_length(names), 0) - 1 loop
        listed := listed || (names ->> place);
    end loop;
    return listed;
end $$;

-- Not inlinable: the planner would call _named_entities for an estimate, and fail, even where entities are named.
create or replace function _scope_entities(scope jsonb) returns text[]
language plpgsql stable as $$
begin
    if _listed(scope -> 'entities') is null then
        return _named_entities(null);
    end if;
    return _listed(scope -> 'entities');
end $$;

-- `where`, and the keys of the scope that _rank has no argument for.
create or replace function _source_filter(source jsonb, collections text[]) returns jsonpath
language plpgsql stable as $$
declare
    scope constant jsonb := source -> 'scope';
    predicates text[] := array[
        case scope -> 'keyed' when 'true' then '$.key != null' when 'false' then '$.key == null' end,
        '$.depth <= ' || (scope ->> 'depth_lte')];
begin
    if source -> 'where' <> '{}' then
        predicates := predicates || ('(' || _where_filter(source -> 'where', collections)::text || ')');
    end if;
    if scope ? 'collection_versions' then
        predicates := predicates || array(
            select format('($.collection != %s || %s)', to_jsonb(key), (
                select string_agg('$.collection_version == ' || version, ' || ') from jsonb_array_elements_text(value) as version))
            from jsonb_each(scope -> 'collection_versions'));
    end if;
    return nullif(array_to_string(predicates, ' && '), '')::jsonpath;
end $$;
