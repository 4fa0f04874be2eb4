-- Structured search, which filters and sorts and ranks nothing.

-- An ORDER BY list over `r`, ending in a comma.
create or replace function _sort_keys(order_by jsonb, collections text[]) returns text
language plpgsql stable as $$
declare
    name text;
    direction text;
    field jsonb;
    path text[];
    value text;
    sort_keys text := '';
begin
    for name, direction in select item ->> 'field', item ->> 'direction' from jsonb_array_elements(order_by) as item loop
        field := _field(name, collections);
        path := string_to_array(coalesce(field ->> 'path', name), '.');
        if field is null and name in ('occurred_at', 'created_at', 'key') then
            value := format('r.%I', name);
        elsif field -> 'sort' = 'false' or path[1] not in ('content', 'annotations', 'scores') or path[2] is null then
            perform memseek.fail(422, 'search_spec', format(
                'order_by: %s is not occurred_at, created_at, key or a field that can sort', memseek.shown(name)));
        elsif path = '{content,text}' then
            value := 'r.text';
        elsif field ->> 'type' = 'datetime' then
            value := format('memseek.as_time(r.%I #>> %L)', path[1], path[2:]);
        else
            value := format('nullif(r.%I #> %L, ''null'')', path[1], path[2:]);
        end if;
        sort_keys := sort_keys || value || case direction when 'desc' then ' desc nulls last, ' else ', ' end;
    end loop;
    return sort_keys;
end $$;

-- What the content of every match must contain. Testing it first spares most rows the jsonpath.
create or replace function _implied_content(conditions jsonb, collections text[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select coalesce(jsonb_object_agg(key, coalesce(value -> 'eq', value)), '{}')
        from jsonb_each(conditions), _field(key, collections) as field
        where jsonb_typeof(coalesce(value -> 'eq', value)) <> 'object' and strpos(key, '.') = 0 and key <> 'text'
            and field ->> 'path' = 'content.' || key and field ->> 'type' in ('string', 'integer', 'number', 'boolean'));
end $$;

-- The one thread that `content` confines a collection to, if search keeps an index of its threads.
create or replace function _implied_thread(content jsonb, collections text[]) returns text
language plpgsql stable as $$
begin
    return (
        select case when count(distinct thread) = 1 and count(thread) = count(*) then min(thread) end
        from (
            select case when d.spec -> 'searchable' = 'true' and jsonb_typeof(value) = 'string' then value #>> '{}' end as thread
            from _definitions d, jsonb_extract_path(content, d.spec #>> '{context,thread}') as value
            where d.kind = 'collection' and d.name = collections[1] and cardinality(collections) = 1
        ) as versions);
end $$;

create or replace function _structured_seqs(source jsonb, scope _scope, wanted integer) returns bigint[]
language plpgsql stable as $$
declare
    collections constant text[] := scope.collections;
    content constant jsonb := _implied_content(source -> 'where', collections);
    thread constant text := _implied_thread(content, collections);
    seqs bigint[];
begin
    execute format($query$
        select array(
            select r.seq from %s
            where r.entity = any ($1) and r.content @> $4 and _in_scope(r, $3)
            order by %s r.seq limit $5)
        $query$,
        case when thread is null then '_records r' else $from$
            _entities e
            join _indexed i on e.entity = any ($1) and i.thread = _thread_key(e.entity_id, $2[1], $6),
            lateral (select * from _records where seq = i.seq offset 0) as r $from$ end,
        _sort_keys(source -> 'order_by', collections))
    into seqs
    using scope.entities, collections, scope, content, wanted, thread;
    return seqs;
end $$;
