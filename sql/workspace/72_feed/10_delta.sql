-- The feed: records in the order of their writing, for programs that keep a copy, and each consumer's place in it.

create or replace function _cursor_holder() returns text language sql stable as $$
    select coalesce(memseek.sha256_hex(_held_to()::text), '')
$$;

create or replace function _check_consumer(consumer text, entity text) returns void language plpgsql stable as $$
begin
    if length(consumer) not between 1 and 128 or length(entity) not between 1 and 255 then
        perform memseek.fail(422, 'request_schema', 'consumer must have 1 to 128 characters, and entity 1 to 255');
    end if;
end $$;

-- A transaction locks the sequence from before it draws its first seq until after it has ended.
create or replace function _open_writers() returns text[] language sql volatile as $$
    select array(
        select virtualtransaction from pg_locks
        where relation = '_record_seq'::regclass and mode = 'RowExclusiveLock' and pid is distinct from pg_backend_pid()
            and database = (select oid from pg_database where datname = current_database()))
$$;

-- The seq up to which no more records can appear, and whether some that are committed lie beyond it. A transaction can
-- draw a low seq and commit late, so this waits for those that are open. If they take long, it stops at the first seq
-- that is missing, which one of them may hold.
create or replace function _settled_through(after bigint, out settled bigint, out held_back boolean)
language plpgsql volatile as $$
declare
    give_up_at constant timestamptz := clock_timestamp() + interval '1 second';
    newest constant bigint := (select max(seq) from _records);
    writers text[] := case when newest > after then _open_writers() else '{}' end;
begin
    if pg_is_in_recovery() or current_setting('transaction_isolation') <> 'read committed' then
        perform memseek.fail(409, 'feed_unavailable', 'the feed could skip records here; read it on the primary, under READ COMMITTED');
    end if;
    while writers <> '{}' and clock_timestamp() < give_up_at loop
        perform pg_sleep(0.005);
        writers := array(select unnest(writers) intersect select unnest(_open_writers()));
    end loop;
    if writers <> '{}' then
        select previous into settled
        from (select seq, lag(seq, 1, after) over (order by seq) as previous from _records where seq > after and seq <= newest) as run
        where seq > previous + 1 limit 1;
    end if;
    held_back := settled is not null;
    settled := coalesce(settled, newest);
end $$;

create or replace function _seqs_between(after bigint, through bigint, entity text, collections text[], status text, most integer)
returns bigint[] language plpgsql stable set plan_cache_mode = force_custom_plan as $$
begin
    if entity = '*' and _held_to() is null then
        return array(
            select r.seq from _records r
            where r.seq > after and r.seq <= through and (collections is null or r.collection = any (collections)) and $5 in (r.status, 'all')
            order by r.seq limit most);
    end if;
    collections := coalesce(collections, array(select distinct name from _definitions where kind = 'collection'));
    -- Collection by collection, because that is the order of the index.
    return array(
        select next.seq
        from (select _read_entity($3) where $3 <> '*' union select e.entity from _own_entities e where $3 = '*') as owner (name),
            unnest(collections) as listed (name), lateral (
                select r.seq from _records r
                where r.entity = owner.name and r.collection = listed.name and r.seq > after and r.seq <= through and $5 in (r.status, 'all')
                order by r.seq limit most) as next
        order by next.seq limit most);
end $$;

-- Volatile, though it writes nothing, so that it sees what was committed while it waited.
create or replace function _delta(consumer text, entity text, collections text[], status text, size integer, after bigint, scope_hash text)
returns jsonb language plpgsql volatile as $$
declare
    holder_now constant text := _cursor_holder();
    stored constant _cursors := (select c from _cursors c where (c.consumer, c.entity, c.holder) = ($1, $2, holder_now));
    start constant bigint := coalesce(after, stored.position, 0);
    horizon record;
    seqs bigint[];
begin
    if stored.scope_hash <> scope_hash then
        perform memseek.fail(409, 'cursor_scope_mismatch', format(
            'the cursor of %s is for other collections or another status; use another consumer, or set it with force', memseek.shown(consumer)));
    end if;
    horizon := _settled_through(start);
    seqs := _seqs_between(start, horizon.settled, entity, collections, status, _page_size(size));
    return jsonb_build_object(
        'records', array(
            select _record_json(r) from unnest(seqs[:size]) as wanted, lateral (select * from _listed_records where seq = wanted offset 0) as r),
        'next_cursor', coalesce(seqs[least(size, cardinality(seqs))], start), 'scope_hash', scope_hash,
        'truncated', cardinality(seqs) > size or horizon.held_back);
end $$;

create or replace function api_delta(
    consumer text default null, entity text default null, collections text[] default null, status text default 'active',
    include_system boolean default false, "limit" integer default 500, after bigint default null
) returns jsonb language plpgsql stable security definer set search_path from current as $$
begin
    perform _check_consumer(consumer, entity), _require_collections(collections), _check_status(status);
    -- All entities are read only by asking for *, unless there is just one.
    perform _only_entity() where entity is null;
    entity := coalesce(entity, '*');
    collections := (select array_agg(distinct name collate "C") from unnest(collections) as name);
    return _delta(consumer, entity, collections, status, "limit", after, memseek.sha256_hex(format(
        '{"collections":%s,"entity":%s,"include_system":%s,"status":%s}',
        coalesce(to_json(collections), 'null'), to_json(entity), to_json(include_system), to_json(status))));
end $$;

comment on function api_delta is
    'The records written after a consumer''s cursor, or after a seq, oldest first. It skips none that commits late, and moves no cursor.';

create or replace function api_set_cursor(
    consumer text, "position" bigint, scope_hash text, entity text default '*', force boolean default false
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    stored _cursors;
begin
    perform _check_consumer(consumer, entity);
    if "position" < 0 or scope_hash !~ '^[0-9a-f]{64}$' then
        perform memseek.fail(422, 'request_schema', 'position and scope_hash must be the next_cursor and scope_hash of a page of the feed');
    end if;
    insert into _cursors as c values ($2, clock_timestamp(), $1, $4, _cursor_holder(), _held_to(), $3)
    on conflict on constraint _cursors_pkey do update set position = $2, scope_hash = $3, updated_at = excluded.updated_at
    where force or c.scope_hash = $3 and c.position <= $2;
    select * into stored from _cursors c where (c.consumer, c.entity, c.holder) = ($1, $4, _cursor_holder());
    if stored.scope_hash <> scope_hash then
        perform memseek.fail(409, 'cursor_scope_mismatch', 'this cursor is for another scope_hash; force replaces it');
    elsif stored.position <> "position" then
        perform memseek.fail(409, 'cursor_regression', format('this cursor is at %s already; force moves it back', stored.position));
    end if;
    return to_jsonb(stored) - '{holder, held_to}'::text[] || jsonb_build_object('updated_at', memseek.iso(stored.updated_at));
end $$;

comment on function api_set_cursor is 'Note how far a consumer has read the feed. Only force moves a cursor back, or to another scope.';

-- A cursor names its entity, and so goes with the last of its records.
create or replace function _erase_cursors(entities text[], ids uuid[]) returns void language sql as $$
    delete from _cursors c using unnest(_emptied(entities)) as erased (name) where c.entity = name or name = any (c.held_to);
$$;
