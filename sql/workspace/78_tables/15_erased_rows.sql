-- Erasure leaves the application's table alone. A row whose record was erased stays out until its text changes.

create or replace function _row_mark(collection text, key text, words text) returns uuid
language sql stable as $$
    select _salted('row', $1, $2, $3)
$$;

-- A row that is `overdue` has no record yet. If its entity was erased after it was written, it was meant too.
create or replace function _stays_erased(r _records, overdue boolean) returns boolean
language plpgsql as $$
declare
    its_mark constant uuid := _row_mark(r.collection, r.key, r.text);
    erased_at timestamptz;
begin
    if exists (select from _marks where mark = its_mark) then
        return true;
    end if;
    erased_at := case when overdue then _marked_at(r.entity, 'entity') end;
    if erased_at is null then
        return false;
    elsif erased_at < coalesce(
        (select max(since) from _waiting_rows where collection = r.collection and key = r.key),
        (select asked_at from _followed_tables where collection = r.collection))
    then
        return false;
    end if;
    insert into _marks (owner, mark) values (_salted(r.entity), its_mark);
    return true;
end $$;

create or replace function _mark_erased_rows() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
begin
    with followed as (
        select entity, collection, key, text from erased where is_current and collection in (select collection from _followed_tables)
    ), marked as (
        insert into _marks (owner, mark) select _salted(entity), _row_mark(collection, key, text) from followed
        on conflict do nothing
    )
    -- An entry that is locked is of a row that waits to be taken, which will remove it.
    delete from _followed_rows where ctid = any (array(
        select entry.ctid from followed, lateral (
            select ctid from _followed_rows f where f.collection = followed.collection and f.key = followed.key
            for update skip locked) as entry));
    return null;
end $$;

create or replace trigger erasure_reaches_tables after delete on _records
referencing old table as erased for each statement execute function _mark_erased_rows();
