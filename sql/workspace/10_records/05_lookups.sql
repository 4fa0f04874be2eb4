-- Stored records by id, by seq and by slot.

-- To a held caller, another entity's record does not exist.
create or replace function _record(wanted uuid) returns _records
language plpgsql stable as $$
declare
    r _records;
begin
    select * into r from _records where id = wanted;
    if not found or not _may_read(r.entity) then
        perform memseek.fail(404, 'record_not_found', format('there is no record %s', wanted));
    end if;
    return r;
end $$;

-- For joins. OFFSET keeps these index lookups, even under a plan that was cached while the table was small.
create or replace function _record_at(bigint) returns setof _records language sql stable as $$
    select * from _records where seq = $1 offset 0
$$;

create or replace function _record_with(uuid) returns setof _records language sql stable as $$
    select * from _records where id = $1 offset 0
$$;

create or replace function _record_ids(seqs bigint[]) returns uuid[] language plpgsql stable as $$
begin
    return array(select (select r.id from _records r where r.seq = wanted) from unnest(seqs) as wanted);
end $$;

create or replace function _seqs_of(ids jsonb) returns bigint[] language sql stable as $$
    select array(
        select r.seq from jsonb_array_elements_text(ids) with ordinality as listed(id, place),
            _record_with(memseek.as_uuid(listed.id)) as r order by place)
$$;

-- The slot's present record, which may be a retraction, or else its last. The present one is not the last where a
-- later version was withdrawn.
create or replace function _head_of(entity text, collection text, key text, status text) returns setof _records
language sql stable as $$
    select * from _records r where $4 = 'active' and r.entity = $1 and r.collection = $2 and r.key = $3 and r.is_current
    union all (
        select * from _records r where r.entity = $1 and r.collection = $2 and r.key = $3 and r.status = $4
        order by r.effective_at desc, r.seq desc limit 1)
    limit 1
$$;

-- The same, for one slot. All fields are null when it has no record.
create or replace function _slot_head(entity text, collection text, key text, status text default 'active') returns _records
language plpgsql stable as $$
declare
    head _records;
begin
    select * into head from _head_of($1, $2, $3, $4);
    return head;
end $$;

-- The present version of each slot, retractions included.
create or replace function _slot_heads(entity text, collections text[], status text) returns setof _records
language sql stable as $$
    select * from _records r
    where r.entity = $1 and r.collection = any ($2) and r.key is not null and r.status = $3 and r.valid_until is null
$$;
