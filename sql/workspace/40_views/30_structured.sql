-- Structured search, which filters and sorts and ranks nothing. A view that is only this is compiled to a query of its own.

-- The first k of a list that was read one further.
create or replace function _first(k bigint, seqs bigint[]) returns _hits
language plpgsql immutable as $$
begin
    return _list_of(seqs[:k], cardinality(seqs) > k);
end $$;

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
            value := 'memseek.as_time' || _value_sql(path, as_text => true);
        else
            value := format('nullif(%s, ''null'')', _value_sql(path));
        end if;
        sort_keys := sort_keys || value || case direction when 'desc' then ' desc nulls last, ' else ', ' end;
    end loop;
    return sort_keys;
end $$;

create or replace function _structured(scope _scope, k bigint, order_by jsonb default null) returns _hits
language plpgsql stable as $$
declare
    seqs bigint[] := case when scope.conditions is not null then _candidates(scope, 1000, scan => false) end;
begin
    execute format('select array(select r.seq from %s and _in_scope(r, $3) order by %s r.seq limit $4)',
        case when seqs is not null then 'unnest($5) as few (seq), _record_at(few.seq) as r where true' else concat_ws(' and ',
            '_records r where ' || _owned_sql(scope), case when scope.collections is not null then 'r.collection = any ($2)' end,
            (select string_agg(condition, ' and ') from _narrowings(scope))) end,
        _sort_keys(order_by, scope.collections))
    into seqs using scope.entities, scope.collections, scope, k + 1, seqs;
    return _first(k, seqs);
end $$;

-- The same hits in another order.
create or replace function _rearranged(hits _hits, order_by jsonb, collections text[]) returns _hits
language plpgsql stable as $$
begin
    execute format($query$
        select array_agg(seq), array_agg(score), array_agg(made) from (
            select hit.* from unnest($1, $2, $3) with ordinality as hit (seq, score, made), _record_at(hit.seq) as r
            order by %s hit.ordinality) as sorted
        $query$, _sort_keys(order_by, collections))
    into hits.seqs, hits.scores, hits.signals using hits.seqs, hits.scores, hits.signals;
    return hits;
end $$;
