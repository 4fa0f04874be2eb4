-- Taking what the triggers did not: rows that were there before them, and rows that they left waiting.

-- One batch of a comparison: first every row of the table, then every key of the collection that the table lacks.
-- Returns whether there was one to do.
create or replace function _compare_batch(collection_name text, functions jsonb) returns boolean
language plpgsql as $$
declare
    most constant integer := 500;
    progress _followed_tables;
    page text[];
    keys text[];
begin
    select * into progress from _followed_tables where collection = collection_name;
    if progress.walking is null then
        with asked as (delete from _waiting_rows where collection = collection_name and key is null returning since)
        select 'table', null, 0, max(since) into progress.walking, progress.last_key, progress.compared, progress.asked_at from asked;
        if progress.asked_at is null then
            return false;
        end if;
        update _followed_tables set asked_at = progress.asked_at where collection = collection_name;
    end if;
    if progress.walking = 'table' then
        execute format('select array(select %I($1, $2))', functions ->> 'keys') into page using progress.last_key, most;
        keys := page;
        progress.compared := progress.compared + cardinality(page);
    else
        page := array(
            select key from _followed_rows where collection = collection_name and key >= coalesce(progress.last_key, '')
            order by key limit most);
        keys := array(select key from unnest(page, _table_rows(collection_name, page, true)) as r (key, record) where record is null);
    end if;
    if keys <> '{}' then
        insert into _waiting_rows (collection, key, reason, since)
        select collection_name, key, value, progress.asked_at from jsonb_each_text(_try_rows(collection_name, keys, is_late => true));
    end if;
    update _followed_tables set last_key = page[most], compared = progress.compared,
        walking = case when cardinality(page) = most then progress.walking when progress.walking = 'table' then 'collection' end
    where collection = collection_name;
    return true;
end $$;

-- Returns whether it stopped with work left that it could have done.
create or replace function _catch_up_table(followed _table_states, deadline timestamptz) returns boolean
language plpgsql as $$
declare
    -- Rows that are left waiting again join the end of the queue, beyond this.
    last_position constant bigint := (select max(position) from _waiting_rows where collection = followed.collection);
    positions bigint[];
    keys text[];
    reasons jsonb;
    progressed boolean := false;
begin
    if followed.fault is not null then
        -- The queue would grow for as long as the fault lasts, and everything is compared afterwards anyway.
        delete from _waiting_rows where collection = followed.collection;
        update _followed_tables set signature = null, walking = null where collection = followed.collection and signature is not null;
        return false;
    end if;
    begin
        -- The application's writes wait for a change of triggers to commit, so that is all for this transaction.
        if _watch_table(followed.collection) or _unwatch_strays(followed.collection) then
            return true;
        end if;
    exception when lock_not_available then
        null;  -- The table is in use. Rows need not wait for that.
    end;
    perform _note_signature(followed.collection);
    loop
        select array_agg(position), array_agg(distinct key) into positions, keys from (
            select position, key from _waiting_rows
            where collection = followed.collection and position <= last_position and key is not null order by position limit 500
        ) as oldest;
        if keys is not null then
            reasons := _try_rows(followed.collection, keys, is_late => true);
            delete from _waiting_rows where collection = followed.collection and position = any (positions) and not reasons ? key;
            progressed := progressed or found;
            update _waiting_rows set position = default, reason = reasons ->> key
            where collection = followed.collection and position = any (positions);
        end if;
        if _compare_batch(followed.collection, followed.spec -> 'functions') then
            progressed := true;
        elsif keys is null then
            return false;
        end if;
        exit when clock_timestamp() > deadline;
    end loop;
    return progressed;
end $$;

create or replace function _catch_up_tables() returns boolean
language plpgsql set lock_timeout = '50ms' set enable_seqscan = off set jit = off as $$
declare
    share constant interval := interval '1 second' / nullif((select count(*) from _followed_tables), 0);
    followed _table_states;
begin
    -- By chance, so that a long backfill keeps no other table waiting.
    for followed in select * from _table_states order by random() loop
        if _catch_up_table(followed, clock_timestamp() + share) then
            return true;
        end if;
    end loop;
    return false;
end $$;

create or replace function _catch_up() returns boolean
language plpgsql set search_path from current as $$
begin
    if current_setting('transaction_isolation') <> 'read committed' then
        perform memseek.fail(409, 'isolation_level',
            'catching up has to see the latest rows; call it after BEGIN ISOLATION LEVEL READ COMMITTED');
    end if;
    lock table _catalog in row share mode;
    perform from _followed_tables order by collection for no key update;
    return _catch_up_tables();
end $$;

create or replace function catch_up(compare_all boolean default false) returns boolean
language sql security definer set search_path from current as $$
    select _require_unheld('catching up');
    select _ask_for_comparison(collection) from _followed_tables where compare_all;
    select _catch_up();
$$;

comment on function catch_up is
    'Takes rows of followed tables that are behind, for about a second. Call it until it returns false; the worker does.';

create or replace function _comparison_progress(out compared bigint, out estimated bigint)
language sql stable set search_path from current as $$
    select sum(compared_rows), sum(estimated_rows) from followed_tables where compared_rows is not null
$$;

create or replace function _rows_are_waiting() returns boolean
language sql stable set search_path from current as $$
    select exists (select from _waiting_rows)
$$;

-- Named to run last, since what it takes stays locked until the tick commits.
create or replace function _tick_watched_tables() returns void
language plpgsql as $$
begin
    if current_setting('transaction_isolation') <> 'read committed' then
        return;
    end if;
    lock table _catalog in row share mode;
    perform from _followed_tables for no key update skip locked;
    if found then
        if _catch_up() then
            perform _enqueue('follow');
        end if;
    end if;
end $$;
