-- Making some keys of a collection say what its table says now. The values are read from the table and not from a
-- trigger's transition tables, which are out of date when another trigger has changed the row again. So taking a key
-- twice, late or in any order is harmless.

-- Holds those of the entities that nobody is in the way of, and returns the others. `ordered` are held as by any keyed
-- write, and the rest as by an append.
create or replace function _busy_entities(names text[], ordered text[]) returns text[]
language plpgsql as $$
declare
    busy text[] := '{}';
begin
    if ordered <> '{}' then
        busy := array(
            select entity from _entities e where entity = any (ordered)
                and (select true from _entities where entity = e.entity for no key update skip locked) is null);
        perform _lock_entities(array(select entity from _entities where entity = any (ordered) and entity <> all (busy)));
    end if;
    return busy || array(
        select entity from _entities e where entity = any (names)
            and (select true from _entities where entity = e.entity for key share skip locked) is null);
end $$;

create or replace function _note_rows(collection_name text, keys text[], owners text[], refusals text[], holders text[], busy_keys text[])
returns void language plpgsql as $$
begin
    with taken as (
        select key, owner, refusal from unnest(keys, owners, refusals, holders) as r (key, owner, refusal, holder)
        where key <> all (busy_keys) and (owner = holder) is not true
    ), gone as (
        delete from _followed_rows f
        where f.collection = collection_name and f.key = any (array(select key from taken where owner is null and refusal is null))
    )
    insert into _followed_rows (collection, key, entity, refusal)
    select collection_name, key, owner, refusal from taken where owner is not null or refusal is not null
    on conflict (collection, key) do update set entity = excluded.entity, refusal = excluded.refusal;
end $$;

-- Returns the keys that someone else is in the way of. With `refused_for`, the rows are not read, only left out.
create or replace function _take_rows(collection_name text, keys text[], is_late boolean, refused_for text) returns text[]
language plpgsql as $$
declare
    collection _definitions;
    claimed text[];
    -- For each claimed key: the row, the entity that has it so far, the one that is to have it, and why none will.
    given jsonb[];
    holders text[];
    owners text[];
    refusals text[];
    has_marks boolean;
    incoming _admitted;
    batch _admitted[];
    busy text[];
    busy_keys text[] := '{}';
begin
    lock table _catalog in row share mode nowait;
    if current_setting('transaction_isolation') <> 'read committed' then
        -- Fails, or finds nothing, if a catalog has been published since the snapshot.
        perform from _catalog for key share;
        if not found then
            return keys;
        end if;
    end if;
    -- Without its larger parts, which each row would otherwise unpack.
    select kind, name, version, active, spec - '{schema, fields}'::text[] into collection from _definitions
    where kind = 'collection' and name = collection_name and active;

    with entries as (
        insert into _followed_rows (collection, key)
        select collection_name, wanted from unnest(keys) as wanted
        where (select true from _followed_rows f where f.collection = collection_name and f.key = wanted) is null
            or (select true from _followed_rows f where f.collection = collection_name and f.key = wanted for update skip locked)
        on conflict on constraint _followed_rows_pkey do update set seen_at = now()
        returning key, entity
    )
    select coalesce(array_agg(key), '{}'), array_agg(entity) into claimed, holders from entries;
    if refused_for is null then
        given := _table_rows(collection_name, claimed, is_late);
    end if;
    for i in 1 .. cardinality(claimed) loop
        owners[i] := given[i] ->> 'entity';
    end loop;
    -- Before the marks are read, so that no erasure can come between.
    busy := _busy_entities(owners || holders, array_remove(
        case _ordered_writes() when 'all' then owners || holders when 'changes' then holders end, null));
    has_marks := exists (select from _marks);

    for i in 1 .. cardinality(claimed) loop
        owners[i] := null;
        refusals[i] := refused_for;
        if array[holders[i], given[i] ->> 'entity'] && busy then
            busy_keys := array_append(busy_keys, claimed[i]);
            continue;
        elsif given[i] is not null then
            begin
                incoming := _admit(given[i] - 'instant', collection, null, null, null);
                if given[i] ? 'instant' then
                    incoming.record.occurred_at := (given[i] ->> 'instant')::timestamptz;
                end if;
                if not (case when has_marks then _stays_erased(incoming.record, is_late and holders[i] is null) else false end) then
                    incoming.followed := true;
                    batch := array_append(batch, incoming);
                    owners[i] := (incoming.record).entity;
                end if;
            exception when sqlstate 'MS422' then
                refusals[i] := ltrim(sqlerrm, '.: ');
            end;
        end if;
        -- A row that is gone, has moved to another entity or cannot be taken any more is retracted where it was.
        continue when holders[i] is null or holders[i] = owners[i];
        if (_slot_head(holders[i], collection_name, claimed[i])).is_current then
            incoming := _admit(
                jsonb_build_object('entity', holders[i], 'key', claimed[i], 'tombstone', true), collection, null, null, null);
            incoming.followed := true;
            batch := array_append(batch, incoming);
        end if;
    end loop;
    if batch is not null then
        perform _store(batch);
    end if;

    if owners is distinct from holders or array_position(owners, null) is not null then
        perform _note_rows(collection_name, claimed, owners, refusals, holders, busy_keys);
    end if;
    if cardinality(claimed) < cardinality(keys) then
        return busy_keys || array(select unnest(keys) except select unnest(claimed));
    end if;
    return busy_keys;
end $$;

-- As _take_rows, but it cannot fail. Returns the keys that have to wait, each with its reason. Known locks are skipped;
-- the timeout is for those that cannot be, such as another's insert of the same entity. `is_late` is false in the
-- application's transaction.
create or replace function _try_rows(collection text, keys text[], is_late boolean, refused_for text default null)
returns jsonb language plpgsql
set lock_timeout = '10ms' set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    half integer;
    reason text := 'another transaction was in the way';
    is_conflict boolean;
    is_bad_row boolean;
begin
    begin
        keys := _take_rows(collection, keys, is_late, refused_for);
    exception when others then
        half := cardinality(keys) / 2;
        is_conflict := sqlstate in ('55P03', '23505') or sqlstate like '40%';
        is_bad_row := not is_conflict and left(sqlstate, 2) in ('21', '22', '23', '54', 'MS', 'P0');
        if half > 0 and (is_bad_row or is_conflict and is_late) then
            return _try_rows(collection, keys[: half], is_late) || _try_rows(collection, keys[half + 1 :], is_late);
        elsif is_bad_row and refused_for is null then
            return _try_rows(collection, keys, is_late, ltrim(sqlerrm, '.: '));
        elsif not is_conflict then
            reason := sqlerrm;
        elsif sqlstate = '55P03' and not is_late then
            -- Whoever was in the way may be waiting for this transaction, and would find a deadlock if it waited again.
            perform set_config('memseek.met_conflict', 'on', true);
        end if;
    end;
    return jsonb_object(keys, array_fill(reason, array[cardinality(keys)]));
end $$;

-- Why the application's transaction should not take this many rows itself, if there is a reason.
create or replace function _reason_to_wait(row_count integer) returns text
language sql as $$
    select case
        -- Whatever we read there could fail it, as late as its commit.
        when current_setting('transaction_isolation') = 'serializable' then 'the transaction was serializable'
        when current_setting('memseek.met_conflict', true) = 'on' then 'another transaction was in the way'
        when clock_timestamp() + row_count * interval '1 ms' > least(
            statement_timestamp() + nullif(current_setting('statement_timeout'), '0')::interval / 2,
            transaction_timestamp() + nullif(current_setting('transaction_timeout', true), '0')::interval / 2)
        then 'the statement was near its timeout' end
$$;

create or replace function _ask_for_comparison(collection text) returns void
language plpgsql as $$
begin
    insert into _waiting_rows (collection) values ($1);
end $$;

create or replace function _follow_batch(collection text, keys text[]) returns void
language plpgsql as $$
declare
    excuse constant text := _reason_to_wait(cardinality(keys));
    untaken constant jsonb := case when excuse is null then _try_rows(collection, keys, is_late => false)
        else jsonb_object(keys, array_fill(excuse, array[cardinality(keys)])) end;
begin
    if untaken <> '{}' then
        insert into _waiting_rows (collection, key, reason) select $1, key, value from jsonb_each_text(untaken);
        begin
            perform _enqueue('follow');
        exception when lock_not_available then
            null;  -- A migration holds the queue. The next tick finds the rows.
        end;
    end if;
end $$;

-- What a table's triggers call, in the application's transaction.
create or replace function _follow_rows(collection text, keys text[]) returns void
language plpgsql set lock_timeout = '10ms' as $$
declare
    -- The row is the table's, whichever entities its writer is held to. Only inline derivations would ask.
    hold constant text[] := case when _ordered_writes() = 'all' then _release_hold() end;
begin
    if current_setting('max_prepared_transactions') <> '0' then
        -- A transaction that has notified cannot be prepared. Workers poll too.
        perform set_config('memseek.silent', 'on', true);
    end if;
    if cardinality(keys) = 1 then
        perform _follow_batch(collection, keys);
    else
        perform _follow_batch(collection, array_agg(key order by place))
        from (select key, min(place) from unnest(keys) with ordinality as k (key, place) group by key) as listed (key, place)
        group by (place - 1) / 500 order by (place - 1) / 500;
    end if;
    if hold is not null then
        perform _resume_hold(hold);
    end if;
end $$;

-- TRUNCATE names no rows, and may have emptied one partition of many.
create or replace function _truncated_keys(collection text) returns text[]
language plpgsql set lock_timeout = '10ms' as $$
declare
    gone text[];
begin
    -- It also removes rows that an older snapshot never saw.
    if current_setting('transaction_isolation') <> 'read committed' then
        perform _ask_for_comparison(collection);
    end if;
    if current_setting('transaction_isolation') = 'serializable' then
        return '{}';
    end if;
    begin
        execute format('select array(select key from _followed_rows where collection = $1 except select %I(null, null))',
            (_definition('table', collection)).spec #>> '{functions,keys}') into gone using collection;
        -- A rollback lets go of the other partitions.
        raise sqlstate 'MS200';
    exception when sqlstate 'MS200' then
        return gone;
    end;
end $$;
