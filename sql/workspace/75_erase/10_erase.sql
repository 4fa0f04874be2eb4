-- Erasure: deleting records for good, with everything that their text could have reached.

-- What the caller named. A name that matches nothing is an error, so that a typo cannot pass for an erasure.
create or replace function _named_for_erasure(entity text, ids uuid[]) returns bigint[] language plpgsql stable as $$
declare
    missing uuid;
begin
    if (entity is null) = (coalesce(cardinality(ids), 0) = 0) then
        perform memseek.fail(422, 'request_schema', 'name what to erase with exactly one of an entity and record ids');
    elsif entity = '' or array_position(ids, null) is not null then
        perform memseek.fail(422, 'request_schema', 'an entity or a record id to erase cannot be empty');
    elsif entity is null then
        missing := (select given from unnest(ids) as given where not exists (select from _records where id = given) limit 1);
        if missing is not null then
            perform memseek.fail(404, 'record_not_found', format('there is no record %s, so nothing was erased', missing));
        end if;
        return array(select seq from _records where id = any (ids));
    elsif not (
        exists (select from _entities e where e.entity = $1)
        or exists (select from _artifact_uses where $1 = any (entities))
        or exists (select from _feedback where $1 = any (entities))
    ) then
        perform memseek.fail(404, 'entity_not_found', format('there is no entity %s, so nothing was erased', to_jsonb(entity)));
    end if;
    return array(select seq from _records r where r.entity = $1 union select record_seq from _feedback where $1 = any (entities));
end $$;

-- `seqs`, and in any entity whatever cites one of them, was written by a model that had read one, is feedback
-- on a prompt that showed one, or is a link that spells one's key. And so on from those.
create or replace function _reached_from(seqs bigint[]) returns bigint[]
language plpgsql stable set plan_cache_mode = force_custom_plan set jit = off as $$
declare
    frontier bigint[] := seqs;
begin
    while frontier <> '{}' loop
        frontier := array(
            select record_seq from _citations where cited_seq = any (frontier)
            union select _written_after_reading(frontier)
            union select f.record_seq from _records r join _feedback f on f.quotable_ids @> array[r.id] where r.seq = any (frontier)
            except select unnest(seqs));
        if frontier = '{}' then
            frontier := array(select _edges_naming(seqs) except select unnest(seqs));
        end if;
        seqs := seqs || frontier;
    end loop;
    return seqs;
end $$;

-- What `_reached_from` gives once no one can add to it. Writers who got in before the locks are seen by the
-- next look; those who come after find their evidence gone.
create or replace function _hold_for_erasure(entity text, seqs bigint[]) returns bigint[] language plpgsql as $$
declare
    held bigint[];
begin
    seqs := _reached_from(seqs);
    loop
        held := seqs;
        -- FOR UPDATE also waits for plain appends, which _lock_entities lets by.
        perform _lock_entities(array(
            select e.entity from _entities e
            where e.entity in (select r.entity from _records r where r.seq = any (held) union select $1)
            order by e.entity for update));
        delete from _artifact_uses where $1 = any (entities) or id in (
            select use.id from _artifact_uses use, unnest(use.input_ids || use.snapshot_id) as shown(id)
            where shown.id in (select r.id from _records r where r.seq = any (held)));
        seqs := _reached_from(array(
            select unnest(held)
            union select seq from _records r where r.entity = $1
            union select record_seq from _feedback where $1 = any (entities)));
        exit when cardinality(seqs) = cardinality(held);
    end loop;
    return seqs;
end $$;

create or replace function _erasure_summary(seqs bigint[]) returns jsonb language sql stable as $$
    with going as materialized (select entity, collection, count(*) from _records where seq = any (seqs) group by 1, 2)
    select jsonb_build_object(
        'deleted_count', (select coalesce(sum(count), 0) from going),
        'affected_entity_count', (select count(distinct entity) from going),
        'collections', (
            select coalesce(jsonb_object_agg(collection, total), '{}')
            from (select collection, sum(count) as total from going group by 1) as totals),
        'erasure_record_id', null, 'views_to_refresh', '[]'::jsonb)
$$;

-- An entity with no records left goes too, since its name may be personal. A transaction above READ COMMITTED
-- cannot see an append that it waited for, so there this is left to the next tick.
create or replace function _tick_emptied_entities() returns void language plpgsql as $$
declare
    numbers integer[];
begin
    if current_setting('transaction_isolation') = 'read committed' and exists (select from _erased_from) then
        with noted as (delete from _erased_from returning entity_id) select array_agg(entity_id) into numbers from noted;
        perform from _entities where entity_id = any (numbers) order by entity for update;
        delete from _entities e where entity_id = any (numbers) and not exists (select from _records r where r.entity = e.entity);
    end if;
end $$;

-- Tables that are not tied to _records by a key or a trigger clean up in a function _erase_<topic>(entities, ids).
create or replace function _run_erasure(entity text, named bigint[], retention text default null) returns jsonb
language plpgsql set plan_cache_mode = force_custom_plan set jit = off as $$
declare
    seqs constant bigint[] := _hold_for_erasure(entity, named);
    summary constant jsonb := _erasure_summary(seqs);
    rewritten constant bigint[] := _forget_readings(seqs, named);
    entities text[];
    ids uuid[];
    cleanup regproc;
    erasure uuid;
begin
    select array_remove(array_agg(distinct r.entity) || $1, null), coalesce(array_agg(r.id), '{}') into entities, ids
    from _records r where r.seq = any (seqs);
    -- One statement, so that the triggers which rebuild links and indexes see only what is left.
    delete from _records where seq = any (seqs);
    for cleanup in select _hooks('_erase_', 2) loop
        execute format('select %s($1, $2)', cleanup) using entities, ids;
    end loop;
    perform _restore_rewritten(rewritten);
    insert into _erased_from select entity_id from _entities e where e.entity = any (entities);
    perform _tick_emptied_entities();
    insert into _erasures (deleted_count, affected_entity_count, retention)
    values ((summary -> 'deleted_count')::bigint, (summary -> 'affected_entity_count')::integer, retention)
    returning id into erasure;
    return summary || jsonb_build_object('erasure_record_id', erasure, 'views_to_refresh', _refresh_after_erasure());
end $$;

create or replace function erasure_preview(entity text default null, ids uuid[] default null)
returns table (id uuid, owner text, collection text, key text, text text, named boolean)
language plpgsql stable security definer set search_path from current as $$
declare
    asked constant bigint[] := _named_for_erasure(entity, ids);
    seqs constant bigint[] := _reached_from(asked);
begin
    return query
    select r.id, r.entity collate "default", r.collection collate "default", r.key collate "default", r.text,
        going.place <= cardinality(asked)
    from unnest(seqs) with ordinality as going(seq, place) join _records r using (seq)
    order by going.place > cardinality(asked), r.seq;
end $$;

comment on function erasure_preview is
    'The records that erase would delete: those named, then those that their text could have reached.';

create or replace function api_erase(entity text default null, record_ids uuid[] default null, dry_run boolean default false)
returns jsonb language plpgsql security definer set search_path from current as $$
declare
    most_listed constant integer := 100;
    named constant bigint[] := _named_for_erasure(entity, record_ids);
    summary jsonb;
begin
    if dry_run is null then
        perform memseek.fail(422, 'request_schema', 'dry_run: must be true or false');
    elsif not dry_run then
        return _run_erasure(entity, named) || '{"dry_run": false, "index_delete_job_id": null}';
    end if;
    summary := _erasure_summary(_reached_from(named));
    return summary || jsonb_build_object(
        'dry_run', true, 'truncated', (summary -> 'deleted_count')::bigint > most_listed,
        'records', array(
            select jsonb_build_object(
                'id', p.id, 'entity', p.owner, 'collection', p.collection, 'key', p.key,
                'text', memseek.cut_middle(p.text, 200), 'named', p.named)
            from erasure_preview(entity, record_ids) as p limit most_listed));
end $$;

create or replace function erase(entity text default null, ids uuid[] default null, dry_run boolean default false)
returns table (
    deleted_count bigint, affected_entity_count integer, collections jsonb, erasure_record_id uuid, views_to_refresh text[]
) language sql security definer set search_path from current as $$
    select * from jsonb_to_record(api_erase($1, $2, $3)) as summary(
        deleted_count bigint, affected_entity_count integer, collections jsonb, erasure_record_id uuid, views_to_refresh text[])
$$;

comment on function erase is
    'Delete an entity, or some records, for good, with everything that their text could have reached.';

create or replace view erasures as
select id, erased_at, deleted_count, affected_entity_count, retention from _erasures;

comment on view erasures is 'When something was erased and how much, but not what or whose.';
