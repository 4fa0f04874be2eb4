-- A keyed collection read as a key-value store. A record's key is the labels of its namespace, joined by dots, then two
-- dots and its own key. Its content has the `value`.

-- As LangGraph's stores read a filter: an object matches in part, and its keys that start with $ compare.
create or replace function _value_matches(value jsonb, wanted jsonb) returns boolean
language plpgsql immutable as $$
declare
    name text;
    operand jsonb;
begin
    if jsonb_typeof(wanted) <> 'object' then
        return coalesce(value, 'null') = wanted;
    end if;
    for name, operand in select * from jsonb_each(wanted) loop
        if (case
            when name = '$eq' then coalesce(value, 'null') = operand
            when name = '$ne' then coalesce(value, 'null') <> operand
            when not starts_with(name, '$') then jsonb_typeof(value) = 'object' and _value_matches(value -> name, operand)
            when jsonb_typeof(value) = jsonb_typeof(operand) then case name
                when '$gt' then value > operand when '$gte' then value >= operand
                when '$lt' then value < operand when '$lte' then value <= operand end
        end) is not true then
            return false;
        end if;
    end loop;
    return true;
end $$;

-- One entity, without those that it reads, or all under a prefix.
create or replace function _item_owners(collection text, entity text, prefix text, "limit" integer, "offset" integer) returns text[]
language plpgsql stable as $$
begin
    perform _require_collections(array[collection]);
    if "limit" < 0 or "offset" < 0 then
        perform memseek.fail(422, 'request_schema', 'limit and offset: cannot be negative');
    elsif prefix is null then
        return array[_read_entity(entity)];
    end if;
    return _entities_under(prefix);
end $$;

create or replace function _item_json(r _records, score float8) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'namespace', string_to_array(split_part(r.key, '..', 1), '.'), 'key', substr(r.key, strpos(r.key, '..') + 2),
        'value', coalesce(r.content -> 'value', '{}'), 'score', score, 'updated_at', memseek.iso(r.created_at),
        -- Since it was last deleted.
        'created_at', memseek.iso((
            select min(created_at) from (
                select v.created_at, bool_or(v.tombstone) over (order by v.revision desc) as was_deleted
                from _records v where v.entity = r.entity and v.collection = r.collection and v.key = r.key
            ) as versions where not was_deleted)))
$$;

-- The items in or below a namespace, latest first. A query puts its matches in front, best first, and hides none.
create or replace function api_items(
    collection text, entity text default null, prefix text default null, namespace text[] default '{}', key text default null,
    query text default null, filter jsonb default '{}', "limit" integer default 10, "offset" integer default 0
) returns jsonb language plpgsql stable security definer set search_path from current as $$
declare
    owners constant text[] := _item_owners(collection, entity, prefix, "limit", "offset");
    under constant text := array_to_string(namespace || ''::text, '.');
    wanted constant bigint := "limit"::bigint + "offset";
    unknown text;
    seqs bigint[] := '{}';
    scores float8[] := '{}';
begin
    select name into unknown
    from jsonb_path_query(filter, 'strict $.** ? (@.type() == "object").keyvalue().key') as listed, lateral (select listed #>> '{}') as given (name)
    where starts_with(name, '$') and name !~ '^\$(eq|ne|gte?|lte?)$';
    if found then
        perform _refuse('filter', null, memseek.shown(unknown) || ' is not $eq, $ne, $gt, $gte, $lt or $lte');
    end if;

    if key is not null then
        seqs := array(select r.seq from _records r
            where r.entity = any (owners) and r.collection = $1 and r.key = under || '.' || $5 collate "C" and r.is_current);
    else
        if query ~ '\S' and wanted > 0 then
            select coalesce(array_agg(r.seq order by hit.ordinality), '{}'), coalesce(array_agg(hit.score order by hit.ordinality), '{}') into seqs, scores
            from search(query, case when prefix is null then $2 end, case when filter = '{}' then least(wanted, 1000)::integer else 1000 end,
                    array[$1], jsonb_build_object('key', jsonb_build_object('gte', under, 'lt', under || chr(1114111))), prefix => prefix)
                with ordinality as hit,
                _record_with(hit.id) as r
            where r.entity = any (owners) and r.text <> '-' and starts_with(r.key, under) and _value_matches(r.content -> 'value', filter);
        end if;
        seqs := seqs || array(
            select r.seq from unnest(owners) as owner, lateral (
                select r.seq from _records r
                where r.entity = owner and r.collection = $1 and r.is_current and starts_with(r.key, under) and strpos(r.key, '..') > 0
                    and r.seq <> all (seqs) and _value_matches(r.content -> 'value', filter)
                order by r.seq desc limit greatest(wanted - cardinality(seqs), 0)
            ) as r order by r.seq desc limit greatest(wanted - cardinality(seqs), 0));
    end if;
    return jsonb_build_object('items', array(
        select _item_json(r, page.score)
        from (select * from unnest(seqs, scores) with ordinality as listed (seq, score, place) order by place limit "limit" offset "offset") as page,
            lateral (select r from _records r where r.seq = page.seq offset 0) as kept (r)
        order by page.place));
end $$;

-- The namespaces that hold items, in order. A label * in `starts_with` or `ends_with` stands for any.
create or replace function api_item_namespaces(
    collection text, entity text default null, prefix text default null, starts_with text[] default '{}', ends_with text[] default '{}',
    max_depth integer default null, "limit" integer default 100, "offset" integer default 0
) returns jsonb language plpgsql stable security definer set search_path from current as $$
declare
    owners constant text[] := _item_owners(collection, entity, prefix, "limit", "offset");
begin
    return jsonb_build_object('namespaces', array(
        select to_jsonb(cut) from (
            select distinct labels[:coalesce(max_depth, cardinality(labels))] as cut
            from (
                select distinct string_to_array(split_part(r.key, '..', 1), '.') as labels from _records r
                where r.entity = any (owners) and r.collection = $1 and r.is_current and strpos(r.key, '..') > 0
            ) as held
            where cardinality(labels) >= greatest(cardinality(starts_with), cardinality(ends_with)) and not exists (
                select from unnest(starts_with || ends_with,
                    labels[:cardinality(starts_with)] || labels[cardinality(labels) - cardinality(ends_with) + 1:]) as pair (asked, label)
                where asked not in ('*', label))
            order by 1 limit "limit" offset "offset") as page));
end $$;
