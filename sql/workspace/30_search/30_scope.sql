-- Which records a search may return.

-- What a filter's jsonpath is matched against.
create or replace function _filter_document(r _records) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'content', r.content || jsonb_build_object('text', r.text), 'annotations', r.annotations, 'scores', r.scores,
        'collection', r.collection, 'collection_version', r.collection_version,
        'type', r.type, 'key', r.key, 'depth', r.depth)
$$;

create or replace function _in_scope(
    r _records, collections text[], types text[], status text, versions text, as_of timestamptz,
    occurred_after timestamptz, occurred_before timestamptz, filter jsonpath
) returns boolean
language sql stable as $$
    select not r.tombstone
        and (collections is null or r.collection = any (collections))
        and (types is null or r.type = any (types))
        and (r.status = status or status = 'all')
        and (as_of is null or r.effective_at <= as_of)
        and (versions = 'all' or r.valid_until is null or r.valid_until > as_of)
        and (occurred_after is null or r.occurred_at > occurred_after)
        and (occurred_before is null or r.occurred_at < occurred_before)
        and (filter is null or _filter_document(r) @@ filter)
$$;

create or replace function _in_scope(r _records, scope _search_scope) returns boolean
language sql stable as $$
    select r.entity_id = any (scope.entity_ids) and _in_scope(
        r, scope.collections, scope.types, scope.status, scope.versions, scope.as_of,
        scope.occurred_after, scope.occurred_before, scope.filter)
$$;

-- The first `wanted` of some ranked records that are in scope, with their scores if they have any.
create or replace function _first_in_scope(
    scope _search_scope, wanted integer, inout seqs bigint[], inout scores double precision[] default null
)
language plpgsql stable as $$
begin
    if scope.whole then
        seqs := seqs[:wanted];
        scores := scores[:wanted];
    else
        select array_agg(seq), array_agg(score) into seqs, scores from (
            select * from (select unnest(seqs) as seq, unnest(scores) as score) as ranked
            where (select _in_scope(r, scope) from _records r where r.seq = ranked.seq) limit wanted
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

-- The records of the scope's span of time, or else of its collections, unless there are `most` or more. Starting
-- from such a list is quicker than finding that nearly every match lies outside it.
create or replace function _minority(scope _search_scope, entities text[], most bigint) returns bigint[]
language plpgsql stable as $$
declare
    seqs bigint[];
begin
    if coalesce(scope.occurred_after, scope.occurred_before) is not null then
        seqs := _seqs_during(scope.entity_ids, tstzmultirange(tstzrange(
            least(coalesce(scope.occurred_after, '-infinity'), scope.occurred_before), coalesce(scope.occurred_before, 'infinity'))), most);
    end if;
    if scope.collections is not null and (seqs is null or cardinality(seqs) = most) then
        seqs := array(
            select r.seq
            from (select distinct unnest(entities)) as e (entity), (select distinct unnest(scope.collections)) as c (name),
                lateral (select seq from _records where entity = e.entity and collection = c.name offset 0) as r
            limit most);
    end if;
    return case when cardinality(seqs) < most then seqs end;
end $$;

-- The newest k records in scope, of those that occurred in `period` and whose text matches `pattern`.
create or replace function _newest(scope _search_scope, k integer, period tstzrange, pattern text)
returns table (seq bigint, occurred_at timestamptz)
language sql stable as $$
    select newest.* from unnest(scope.entity_ids) as e (entity_id), lateral (
        select i.seq, i.occurred_at from _indexed i
        where i.entity_id = e.entity_id
            and i.occurred_at >= greatest(lower(period), scope.occurred_after, '-infinity')
            and i.occurred_at <= least(upper(period), scope.occurred_before, 'infinity')
            and (select _in_scope(r, scope) and (pattern is null or r.text ~* pattern) from _records r where r.seq = i.seq)
        order by i.occurred_at desc, i.seq desc limit k
    ) as newest
    order by newest.occurred_at desc, newest.seq desc limit k
$$;

-- The entity that a read names. It may be left out only while there is no choice.
create or replace function _named_entities(entity text) returns text[]
language plpgsql stable as $$
declare
    present text[];
begin
    if entity is not null then
        return array[entity];
    end if;
    present := array(select e.entity from _entities e limit 2);
    if cardinality(present) > 1 then
        perform memseek.fail(422, 'entity_required', 'this workspace holds several entities: name the one to read with `entity`');
    end if;
    return present;
end $$;
