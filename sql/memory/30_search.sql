-- Finding memories.

-- A jsonpath predicate that holds where the value at `path` contains `wanted`, as jsonb's @> has it.
create or replace function _containing(path text, wanted jsonb) returns text
language plpgsql immutable as $$
begin
    return case jsonb_typeof(wanted)
        when 'object' then (
            select coalesce(string_agg(_containing(path || '.' || to_jsonb(key), value), ' && '), 'true == true')
            from jsonb_each(wanted))
        when 'array' then (
            select coalesce(string_agg(format('exists(%s[*] ? (%s))', path, _containing('@', value)), ' && '), 'true == true')
            from jsonb_array_elements(wanted))
        else path || ' == ' || wanted::text end;
end $$;

-- The same for a property that has one of these values. Null if there are none.
create or replace function _one_of(property text, choices text[]) returns text
language sql immutable as $$
    select '(' || string_agg('$.content.' || property || ' == ' || to_jsonb(choice)::text, ' || ') || ')' from unnest(choices) as choice
$$;

create or replace function _memory_filter(metadata_filter jsonb, memory_types text[]) returns jsonpath
language plpgsql stable as $$
begin
    if metadata_filter is null and memory_types is null then
        return null;
    elsif jsonb_typeof(metadata_filter) <> 'object' then
        perform _refuse('metadata_filter', null, 'must be an object');
    end if;
    return nullif(concat_ws(' && ', _containing('$.content.metadata', metadata_filter), _one_of('memory_type', memory_types)), '');
end $$;

-- The values that a metadata filter insists on, as conditions for the index of metadata.
create or replace function _metadata_conditions(name text, wanted jsonb) returns jsonb
language plpgsql immutable as $$
begin
    return case jsonb_typeof(wanted)
        when 'object' then (
            select jsonb_object_agg(inner_condition.key, inner_condition.value)
            from jsonb_each(wanted) as member, jsonb_each(_metadata_conditions(name || '.' || member.key, member.value)) as inner_condition
            where strpos(member.key, '.') = 0)
        when 'array' then jsonb_build_object(name, jsonb_build_object(
            'contains_all', jsonb_path_query_array(wanted, 'strict $[*] ? (@.type() != "object" && @.type() != "array")')))
        else case when wanted is not null then jsonb_build_object(name, wanted) end end;
end $$;

create or replace function _memory_scope(entities text[], metadata_filter jsonb, memory_types text[], with_superseded boolean)
returns _scope language plpgsql stable as $$
begin
    return _scope_of(entities, '{memories}', filter => _memory_filter(metadata_filter, memory_types),
        conditions => _metadata_conditions('content.metadata', metadata_filter), with_superseded => with_superseded is true);
end $$;

create or replace function _ranking(mode text) returns text
language plpgsql stable as $$
begin
    if mode not in ('hybrid', 'semantic', 'keyword') then
        perform _refuse('mode', null, memseek.shown(mode) || ' is not hybrid, semantic or keyword');
    end if;
    return case mode when 'semantic' then 'vector' when 'keyword' then 'text' else 'hybrid' end;
end $$;

create or replace function memory_search(
    query text, agent_id text, user_id text default null, "limit" integer default 10, min_score double precision default null,
    metadata_filter jsonb default null, memory_types text[] default null, mode text default 'hybrid',
    include_superseded boolean default false, all_users boolean default false
) returns setof memory_item language plpgsql stable security definer set search_path from current
set plan_cache_mode = force_generic_plan as $$
declare
    scope constant _scope := _memory_scope(
        _listed_entities(_memory_entities(agent_id, user_id, all_users)), metadata_filter, memory_types, include_superseded);
begin
    perform _require_text('query', query), _require_range('limit', "limit", 1, 1000);
    -- More are asked for: importance can lift one from just below the cut, and past versions include those restated in place.
    return query
    select item.* from (
        select r, hit.*, weighed
        from _rank(scope, query, "limit" * case when include_superseded then 4 else 1 end + 5, _ranking(mode)) with ordinality as hit,
            _record_at(hit.seq) as r, lateral (select hit.score + 0.15 * ((r.content -> 'importance')::float8 - 0.5)) as by_importance (weighed)
        where coalesce(least(greatest(weighed, 0), 1) >= min_score, true) and (r.is_current or not _is_restated(r))
        order by weighed desc, hit.ordinality limit "limit"
    ) as best, _memory_item(best.r, least(greatest(weighed, 0), 1), best.similarity, best.text_match) as item;
end $$;
comment on function memory_search is 'The memories that best match a query, best first.';

create or replace function memory_search_many(
    queries text[], agent_id text, user_id text default null, "limit" integer default 10, min_score double precision default null,
    metadata_filter jsonb default null, memory_types text[] default null, mode text default 'hybrid',
    all_users boolean default false
) returns setof memory_item language sql stable security definer set search_path from current as $$
    select (array_agg(hit.item order by (hit.item).score desc))[1]
    from unnest(queries) as query, lateral (
        select item, row_number() over () as place
        from memory_search(query, $2, $3, $4, $5, $6, $7, $8, false, $9) as item
    ) as hit
    group by (hit.item).memory_id
    order by sum(1.0 / (60 + hit.place)) desc, max((hit.item).score) desc
    limit $4
$$;
comment on function memory_search_many is 'One search for each query, fused by reciprocal rank.';

create or replace function _memories_to_test(scope _scope, few bigint[]) returns setof _records
language sql stable as $$
    select r.* from unnest(scope.entities) as name, _memories_of(name) as r where few is null
    union all
    select r.* from unnest(few) as listed (seq), _record_at(listed.seq) as r
$$;

create or replace function memory_list(
    agent_id text, user_id text default null, session_id text default null, metadata_filter jsonb default null,
    memory_types text[] default null, "limit" integer default 200, "offset" integer default 0,
    newest_first boolean default false, include_superseded boolean default false, all_users boolean default false
) returns setof memory_item language plpgsql stable security definer set search_path from current as $$
declare
    scope constant _scope := _memory_scope(
        _memory_entities(agent_id, user_id, all_users), metadata_filter, memory_types, include_superseded);
    few constant bigint[] := case when scope.conditions is not null then _candidates(scope, 10000, scan => false) end;
begin
    perform _require_range('limit', "limit", 1, 100000), _require_range('offset', "offset", 0, 2147483647);
    return query
    select item.* from (
        select r from _memories_to_test(scope, few) as r
        where _in_scope(r, scope) and (r.is_current or not _is_restated(r)) and ($3 is null or r.content ->> 'session_id' = $3)
        order by case when newest_first then r.occurred_at end desc, case when newest_first then r.seq end desc, r.occurred_at, r.seq
        limit "limit" offset "offset"
    ) as page, _memory_item(page.r) as item;
end $$;
comment on function memory_list is 'Memories in order of time. By default the current ones, oldest first.';

-- With BETWEEN and no sorting, only the index by type gives this order.
create or replace function _newest_of_type(in_entity text, critical_type text, memory_types text[], most integer)
returns setof _records language plpgsql stable set enable_sort = off set plan_cache_mode = force_generic_plan as $$
begin
    return query
    select * from _records r
    where r.entity = in_entity and _critical_type(r.content) between critical_type and critical_type
        and r.collection = 'memories' and r.is_current and coalesce(r.content ->> 'memory_type' = any(memory_types), true)
    order by _critical_type(r.content) desc, r.seq desc limit most;
end $$;

create or replace function memory_critical(
    agent_id text, user_id text default null, "limit" integer default 50, memory_types text[] default null,
    policy text default 'default', all_users boolean default false
) returns setof memory_item language plpgsql stable security definer set search_path from current as $$
declare
    entities constant text[] := _listed_entities(_memory_entities(agent_id, user_id, all_users));
    critical constant text[] := ''::text || memseek.as_texts(_memory_policy(policy) -> 'critical_types');
begin
    perform _require_range('limit', "limit", 1, 1000);
    return query
    select item.* from (
        select r
        from unnest(critical) with ordinality as wanted (name, place), unnest(entities) as e (entity),
            _newest_of_type(e.entity, wanted.name, nullif(memory_types, '{}'), "limit") as r
        order by wanted.place, r.seq desc limit "limit"
    ) as page, _memory_item(page.r) as item;
end $$;
comment on function memory_critical is 'The memories that always apply: by the policy''s order of types, then newest first.';
