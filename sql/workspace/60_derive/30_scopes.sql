-- The scope keys that sources and triggers share.

-- The records of a source, or of a trigger's condition, that hold now. With no entity, those of any.
create or replace function _source_scope(source jsonb, entity text default null) returns _scope language sql stable as $$
    select _read_scope(source, source -> 'where', case when entity is not null then array[entity] end, with_withheld => true)
$$;

-- The same with every version and retraction: what counts as a change to it.
create or replace function _change_scope(source jsonb) returns _scope language plpgsql stable as $$
declare
    scope _scope := _source_scope(source);
begin
    scope.with_superseded := true;
    scope.with_tombstones := true;
    return scope;
end $$;

-- The newest records of the scope that hold now, oldest first.
create or replace function _live_in_scope(
    entity text, scope jsonb, most integer, before_seq bigint default 9223372036854775807
) returns bigint[] language plpgsql stable as $$
declare
    live constant _scope := _source_scope(scope);
    since constant timestamptz := coalesce(scope #>> '{window,since}', '-infinity');
    until constant timestamptz := coalesce(scope #>> '{window,until}', 'infinity');
begin
    return array(
        select seq from (
            select newest.seq
            from (select distinct jsonb_array_elements_text(scope -> 'collections')) as listed(name), lateral (
                select r.seq from _records r
                where r.entity = $1 and r.collection = listed.name and r.seq < before_seq
                    and r.occurred_at between since and until and _in_scope(r, live)
                order by r.seq desc limit most) as newest
            order by 1 desc limit most) as kept
        order by seq);
end $$;

-- A slot's last version, which was withdrawn with its evidence and has not been written again.
create or replace function _awaits_repair(r _records) returns boolean language sql stable as $$
    select case when r.ended_by = 'evidence' and r.key is not null and not r.tombstone
        then (_slot_head(r.entity, r.collection, r.key)).seq = r.seq else false end
$$;

-- Those, and the heads that cite a keyed record which has a newer version. Their own earlier versions do not count.
create or replace function _stale_heads(scope jsonb, entity text) returns setof _records language plpgsql stable as $$
declare
    live constant _scope := _change_scope(scope);
begin
    return query
    select r.* from _records r
    where r.entity = $2 and r.collection = any (live.collections) and r.key is not null and _in_scope(r, live)
        and (_awaits_repair(r) or r.is_current and exists (
            select from _citations c, _record_at(c.cited_seq) as cited
            where c.record_seq = r.seq and cited.key is not null and cited.valid_until is not null
                and (cited.entity, cited.collection, cited.key) <> (r.entity, r.collection, r.key)));
end $$;

create or replace function _driver(derivation jsonb) returns jsonb language sql immutable as $$
    select derivation -> 'sources' -> (derivation ->> 'driver_name')
$$;

create or replace view _worker_derivations as
select name, spec, _driver(spec) as driver from _definitions where kind = 'derivation' and spec -> 'inline_plan' = 'null';

-- The leading records whose rows fit the budget whole. Sizes are summed first, so that a long list of long
-- texts is never rendered.
create or replace function _whole_rows(
    inout seqs bigint[], max_tokens integer, max_chars integer, spots jsonb default null, out rendered text
) language plpgsql stable as $$
declare
    rendered_rows text[];
    fitting integer;
begin
    seqs := array(
        select seq from (
            select r.seq, place, sum(least(octet_length(r.text), max_chars)) over (order by place) as bytes
            from unnest(seqs) with ordinality as wanted(seq, place), _record_at(wanted.seq) as r) as sized
        where bytes <= max_tokens::bigint * 4 order by place);
    rendered_rows := case when seqs = '{}' then '{}' else _render_rows(seqs, max_chars, with_properties => true, spots => spots) end;
    fitting := memseek.rows_that_fit(rendered_rows, max_tokens);
    seqs := seqs[:fitting];
    rendered := array_to_string(rendered_rows[:fitting], E'\n');
end $$;
