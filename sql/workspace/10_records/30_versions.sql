-- How a record takes its place among the ones already stored. Callers hold the entity's lock.

create or replace function _same_statement(a _records, b _records) returns boolean
language sql immutable as $$
    select (a.collection, a.type, a.status, a.tombstone, a.text, a.content)
        = (b.collection, b.type, b.status, b.tombstone, b.text, b.content)
        and a.entity = b.entity and a.key is not distinct from b.key
$$;

create or replace function _record_with_dedupe_key(owner text, wanted text) returns _records
language plpgsql stable as $$
begin
    return (select r from _records r where r.entity = owner and r.dedupe_key = wanted);
end $$;

-- The stored record that already has this one's dedupe key, or failing that its id.
create or replace function _duplicate_of(r _records, place text) returns uuid
language plpgsql as $$
declare
    stored _records;
    clash text := 'dedupe_key: ' || memseek.shown(r.dedupe_key);
begin
    if r.dedupe_key is not null then
        stored := _record_with_dedupe_key(r.entity, r.dedupe_key);
    end if;
    if stored.id is null then
        select * into stored from _records where id = r.id;
        clash := 'id: ' || r.id;
    end if;
    if stored.id is not null and stored.collection = r.collection and not stored.tombstone and not _same_statement(stored, r) then
        -- It may have been stored before its collection masked secrets.
        stored.content := _shape_content(r.collection, r.collection_version, stored.key, memseek.with_text(stored.content, stored.text));
        stored.text := stored.content ->> 'text';
        stored.content := stored.content - 'text';
    end if;
    if stored.id is not null and not _same_statement(stored, r) then
        perform memseek.fail(409, 'dedupe_conflict', format(
            '%s.%s already belongs to record %s, which has different content', place, clash, stored.id));
    end if;
    return stored.id;
end $$;

create or replace function _cited_ids(citing_seq bigint) returns uuid[]
language sql stable as $$
    select coalesce(array_agg(cited.id order by cited.seq), '{}')
    from _citations c join _records cited on cited.seq = c.cited_seq
    where c.record_seq = citing_seq
$$;

-- Ends records, each with its own successor. They stay in history.
create or replace function _end_records(endings _ending[]) returns void
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
begin
    update _records r
    set valid_until = greatest(e.ended_at, r.effective_at), superseded_by = e.successor_id, ended_by = coalesce(r.ended_by, e.decided_by)
    from unnest(endings) as e
    -- As a range it can only be a lookup for each, even under a plan that was cached while the table was small.
    where r.seq between e.seq and e.seq and (r.valid_until is null or r.valid_until > e.ended_at);
end $$;

create or replace function _retire(
    seqs bigint[], successor_id uuid, ended_at timestamptz default clock_timestamp(), decided_by text default null
) returns void language plpgsql as $$
begin
    perform _end_records(array(select (seq, successor_id, ended_at, decided_by)::_ending from unnest(seqs) as seq));
end $$;

create or replace function _decider(successor _records) returns text
language sql immutable as $$
    select case when successor.derived_by is null then 'person' end
$$;

-- Whether writing this would tell nothing that the head does not. A dedupe key or a date of its own makes a
-- repeat worth keeping, because replays and backfills depend on them. So does a `created_at`, which says that its
-- writer has been told its id already.
create or replace function _repeats(head _records, incoming _admitted) returns boolean
language plpgsql stable as $$
declare
    r _records := incoming.record;
begin
    return head.valid_until is null and _same_statement(head, r) and head.collection_version = r.collection_version
        and r.dedupe_key is null and r.created_at is null and incoming.supersedes is null and r.status = 'active'
        and coalesce(r.occurred_at = head.occurred_at, true)
        and head.scores @> r.scores and head.annotations @> r.annotations
        and (incoming.derived_from is null
            or _cited_ids(head.seq) @> incoming.derived_from and _cited_ids(head.seq) <@ incoming.derived_from);
end $$;

create or replace function _require_expected(head _records, incoming _admitted) returns void
language plpgsql stable as $$
begin
    if incoming.expected_id is distinct from head.id then
        perform memseek.fail(409, 'revision_conflict', format('%s.expected_id: %s %s, not %s; read it again',
            incoming.place, memseek.shown((incoming.record).key),
            coalesce('is now at revision ' || head.revision || ' (' || head.id || ')', 'has no record'),
            incoming.expected_id));
    end if;
end $$;

-- Gives a later version its span of time. `ending` cuts short the version before it, if there is one.
create or replace function _place_version(inout r _records, incoming _admitted, head _records, out ending _ending)
language plpgsql as $$
declare
    -- Whatever its date. A record that named the head and went behind it would be superseded by what it supersedes.
    takes_head constant boolean :=
        (incoming.record).occurred_at is null or incoming.expected_id is not null or incoming.supersedes is not null;
    earlier _records;
begin
    if incoming.followed or incoming.holds_from is not null then
        -- A row or a page changes when it is written, whatever date it carries.
        r.effective_at := greatest(least(r.created_at, incoming.holds_from), head.effective_at, head.valid_until);
    elsif takes_head then
        r.effective_at := greatest(r.effective_at, head.effective_at, head.valid_until);
    end if;

    earlier := head;
    if r.effective_at < head.effective_at then
        select effective_at, id into r.valid_until, r.superseded_by from _records
        where entity = r.entity and collection = r.collection and key = r.key and status = r.status
            and effective_at > r.effective_at
        order by effective_at, seq limit 1;
        select * into earlier from _records
        where entity = r.entity and collection = r.collection and key = r.key and status = r.status
            and effective_at <= r.effective_at
        order by effective_at desc, seq desc limit 1;
    end if;
    -- Whatever ended the earlier version ends this one too, even if it has been erased since.
    if earlier.valid_until > r.effective_at and earlier.valid_until < coalesce(r.valid_until, 'infinity') then
        r.valid_until := earlier.valid_until;
        r.superseded_by := earlier.superseded_by;
    end if;
    if earlier.seq is not null then
        ending := (earlier.seq, r.id, r.effective_at, _decider(r));
    end if;
end $$;

-- Ends the records that `r` names. One that keeps the time of what it replaces is a correction, which holds from now.
create or replace function _supersede(r _records, incoming _admitted) returns _records
language plpgsql as $$
declare
    target record;
begin
    for target in
        select wanted, old.seq, old.collection, old.occurred_at, old.utc_offset, old.valid_until, old.superseded_by
        from unnest(incoming.supersedes) as wanted
        left join lateral (select * from _records where id = wanted offset 0) old on old.entity = r.entity
    loop
        if target.seq is null then
            perform _refuse(incoming.place, 'supersedes', format(
                'entity %s has no record %s', memseek.shown(r.entity), target.wanted), 'parent_not_found');
        elsif target.valid_until is not null and target.superseded_by is distinct from r.id then
            perform memseek.fail(409, 'revision_conflict', format(
                '%s.supersedes: %s is already superseded%s', incoming.place, target.wanted, ' by ' || target.superseded_by));
        end if;
        perform _require_unfollowed(target.collection, incoming.place || '.supersedes');
        if r.derived_by is null and r.key is null and r.occurred_at = target.occurred_at then
            r.effective_at := r.created_at;
            r.utc_offset := coalesce(r.utc_offset, target.utc_offset);
        elsif incoming.holds_from is not null then
            r.effective_at := greatest(r.effective_at, least(r.created_at, incoming.holds_from));
        end if;
        perform _retire(array[target.seq], r.id, r.effective_at, _decider(r));
    end loop;
    return r;
end $$;
