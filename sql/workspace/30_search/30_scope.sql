-- Which records a read may return: one rule for searches, views, answers and derivations.

-- What a filter's jsonpath is matched against.
create or replace function _filter_document(r _records) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'content', r.content || jsonb_build_object('text', r.text), 'annotations', r.annotations, 'scores', r.scores,
        'collection', r.collection, 'collection_version', r.collection_version,
        'type', r.type, 'key', r.key, 'depth', r.depth)
$$;

-- By default, the current records of `entities` that a prompt may show. Callers name the other arguments, so that
-- a new field of _scope concerns only this function and _in_scope.
create or replace function _scope_of(
    entities text[], collections text[] default null, collection_versions jsonb default null, types text[] default null,
    statuses text[] default '{active}', keyed boolean default null, keys text[] default null,
    max_depth integer default null, max_chars integer default null, as_of timestamptz default null,
    occurred_after timestamptz default null, occurred_before timestamptz default null,
    filter jsonpath default null, conditions jsonb default null,
    with_superseded boolean default false, with_tombstones boolean default false, with_withheld boolean default false
) returns _scope
language sql immutable as $$
    select row(
        entities, collections, collection_versions, types, statuses, keyed, keys, max_depth, max_chars, as_of,
        occurred_after, occurred_before, filter, conditions, with_superseded, with_tombstones, with_withheld,
        null, null, false, null)::_scope
$$;

-- The rule. No index can serve it, so a caller adds conditions that find the candidates. Null means no.
create or replace function _in_scope(r _records, scope _scope) returns boolean
language sql stable as $$
    select (scope.collections is null or r.collection = any (scope.collections))
        and (r.valid_until is null or scope.with_superseded or r.valid_until > scope.as_of)
        and (not r.tombstone or scope.with_tombstones)
        and (not r.withheld or scope.with_withheld)
        and r.status = any (scope.statuses)
        and (scope.entities is null or r.entity = any (scope.entities))
        and (scope.collection_versions is null
            or (scope.collection_versions -> r.collection @> r.collection_version::text::jsonb) is not false)
        and (scope.types is null or r.type = any (scope.types))
        and (scope.keyed is null or scope.keyed = (r.key is not null))
        and (scope.keys is null or r.key = any (scope.keys))
        and (scope.max_depth is null or r.depth <= scope.max_depth)
        and (scope.max_chars is null or length(r.text) <= scope.max_chars)
        and (scope.as_of is null or r.effective_at <= scope.as_of)
        and (scope.occurred_after is null or r.occurred_at > scope.occurred_after)
        and (scope.occurred_before is null or r.occurred_at < scope.occurred_before)
        and (scope.filter is null or _filter_document(r) @@ scope.filter)
$$;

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

-- The scope with a filter, which is checked.
create or replace function _where(scope _scope, conditions jsonb) returns _scope
language plpgsql stable as $$
declare
    field constant text := case when conditions ? 'tags' then 'tags' when conditions ? 'content.tags' then 'content.tags' end;
    either text;
begin
    if conditions is not null then
        scope.filter := _where_filter(conditions, scope.collections);
        scope.conditions := conditions;
    end if;
    if jsonb_typeof(conditions -> field) is distinct from 'object' then
        return scope;
    -- A page's own tags are stored folded, and those that its writer gave are not, so "#Work" asks for both spellings.
    elsif exists (
        select from jsonb_path_query(conditions -> field, 'lax $.*[*] ? (@.type() == "string")') as tag, _definitions d
        where memseek.fold_tag(tag #>> '{}') <> tag #>> '{}' and (conditions -> field) - '{contains_any,contains_all}'::text[] = '{}'
            and d.kind = 'collection' and d.spec -> 'markdown' = 'true' and coalesce(d.name = any (scope.collections), true))
    then
        select string_agg(operation, ' && ') into either from (
            select '(' || string_agg(
                format('($.content.tags[*] == %s || $.content.tags[*] == %s)', tag, to_jsonb(memseek.fold_tag(tag #>> '{}'))),
                case operator when 'contains_all' then ' && ' else ' || ' end) || ')'
            from jsonb_each(conditions -> field) as given (operator, tags), jsonb_array_elements(tags) as tag group by operator
        ) as operations (operation);
        scope.conditions := nullif(conditions - field, '{}');
        scope.filter := concat_ws(' && ', _where_filter(scope.conditions, scope.collections), either)::jsonpath;
    end if;
    return scope;
end $$;

-- The scope without one conversation, or without its turns from the place `first` on. An empty name is none.
create or replace function _without_thread(scope _scope, thread text, first bigint default null) returns _scope
language plpgsql stable as $$
begin
    if thread <> '' then
        select nullif(concat_ws(' && ', scope.filter, string_agg(format(
            '!($.collection == %s && $.content.%s == %s%s)', to_jsonb(name), spec #> '{context,thread}', to_jsonb(thread),
            case when first > 0 then ' && exists($.content.' || nullif(spec #> '{context,order}', 'null')::text || ' ? (@ >= ' || first || '))' end
        ), ' && ')), '')::jsonpath into scope.filter
        from _definitions where kind = 'collection' and active and spec #>> '{context,thread}' is not null;
    end if;
    return scope;
end $$;

-- A scope as catalogs and search specs write it. `conditions` is its `where`.
create or replace function _read_scope(written jsonb, conditions jsonb, entities text[], with_withheld boolean) returns _scope
language plpgsql stable as $$
begin
    return _without_thread(_where(_scope_of(
        entities, _listed(written -> 'collections'), collection_versions => nullif(written -> 'collection_versions', '{}'),
        types => _listed(written -> 'types'),
        statuses => coalesce(_listed(written -> 'statuses'), case written ->> 'status'
            when 'all' then '{active,draft}' else array[coalesce(written ->> 'status', 'active')] end),
        keyed => nullif(written ->> 'keyed', 'any')::boolean, keys => _listed(written -> 'keys'),
        max_depth => least((written ->> 'depth_lte')::numeric, case when written ? 'depth_lte' then 1e9 end)::integer,
        max_chars => (written ->> 'max_chars')::integer, as_of => (written ->> 'as_of')::timestamptz,
        occurred_after => (written ->> 'occurred_after')::timestamptz,
        occurred_before => (written ->> 'occurred_before')::timestamptz,
        with_superseded => written ->> 'versions' is not distinct from 'all', with_withheld => with_withheld
    ), nullif(conditions, '{}')), written ->> 'exclude_thread', (written -> 'exclude_from')::bigint);
end $$;

-- Whether only current records can be in scope.
create or replace function _is_present(scope _scope) returns boolean
language sql immutable as $$
    select scope.statuses = '{active}' and scope.as_of is null and not scope.with_superseded and not scope.with_tombstones
$$;

-- Up to `most` of the entities' records that are out of scope for having ended.
create or replace function _ended(scope _scope, most bigint) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        select ended.seq from unnest(scope.entity_ids) as e (entity_id), lateral (
            select r.seq from _records r
            where r.entity_id = e.entity_id and not r.is_current and r.valid_until <= coalesce(scope.as_of, 'infinity') offset 0
        ) as ended
        where not scope.with_superseded limit most);
end $$;

-- The first `wanted` of some ranked records that are in scope, with their scores if they have any.
create or replace function _first_in_scope(
    scope _scope, wanted integer, inout seqs bigint[], inout scores double precision[] default null
)
language plpgsql stable as $$
begin
    if scope.whole then
        seqs := seqs[:wanted];
        scores := scores[:wanted];
    else
        select array_agg(seq), array_agg(score) into seqs, scores from (
            select * from (select unnest(seqs) as seq, unnest(scores) as score, generate_series(1, cardinality(seqs)) as place) as ranked
            -- So far down, the rest may be versions of one record. Listing twenty costs less than looking one up.
            where case when place > wanted + 50 and seq in (select unnest(_ended(scope, 20 * cardinality(seqs)))) then false
                else (select _in_scope(r, scope) from _records r where r.seq = ranked.seq) end
            limit wanted
        ) as kept;
    end if;
end $$;

create or replace function _seqs_during(entity_ids integer[], periods tstzmultirange, most bigint) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        select dated.seq from unnest(entity_ids) as e (entity_id), unnest(periods) as period, lateral (
            select i.seq from _indexed i
            where i.entity_id = e.entity_id and i.occurred_at >= lower(period) and i.occurred_at < upper(period) offset 0
        ) as dated
        limit most);
end $$;

-- The newest k records in scope, of those that occurred in `period`, by their own clocks, and whose text matches `pattern`.
create or replace function _newest(scope _scope, k integer, period tstzrange, pattern text)
returns table (seq bigint, occurred_at timestamptz)
language sql stable as $$
    select newest.* from unnest(scope.entity_ids) as e (entity_id), lateral (
        select i.seq, i.occurred_at from _indexed i
        where i.entity_id = e.entity_id and scope.minority is null
            and i.occurred_at >= greatest(lower(period) - memseek.widest_offset(), scope.occurred_after, '-infinity')
            and i.occurred_at <= least(upper(period) + memseek.widest_offset(), scope.occurred_before, 'infinity')
            and (period is null or period @> memseek.wall_time(i.occurred_at, i.utc_offset))
            and (select _in_scope(r, scope) and (pattern is null or r.text ~* pattern) from _records r where r.seq = i.seq)
        order by i.occurred_at desc, i.seq desc limit k
    ) as newest
    union all
    select r.seq, r.occurred_at from unnest(scope.minority) as listed (seq), _record_at(listed.seq) as r
    where _in_scope(r, scope) and (pattern is null or r.text ~* pattern)
        and (select period is null or period @> memseek.wall_time(i.occurred_at, i.utc_offset) from _indexed i where i.seq = r.seq)
    order by 2 desc, 1 desc limit k
$$;
