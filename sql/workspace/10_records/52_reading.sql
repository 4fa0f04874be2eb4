-- `properties` is the content as stored, without the text. In the table's collation, ILIKE would fold only a key's ASCII.
create or replace view _shown_records as
select r.id, r.seq, r.entity, r.collection, r.collection_version, r.type, r.key collate "default" as key, r.revision,
    r.status, r.text, memseek.with_text(r.content, r.text) as content, r.tombstone, r.is_current, r.occurred_at,
    r.created_at, r.effective_at, r.valid_until, r.superseded_by,
    array(
        select cited.id from _citations c join _records cited on cited.seq = c.cited_seq
        where c.record_seq = r.seq order by c.cited_seq
    ) as derived_from,
    r.derived_by, r.run_id, r.depth, r.dedupe_key, r.scores, r.annotations, r.content as properties,
    case when r.valid_until is not null then coalesce(r.ended_by,
        (select 'person' from _records successor where successor.id = r.superseded_by and successor.derived_by is null), 'run') end as ended_by,
    r.withheld,
    coalesce(r.utc_offset, (select memseek.offset_at(r.occurred_at, e.timezone) from _entities e where e.entity = r.entity), '0') as utc_offset
from _records r
where memseek.among(r.entity, (select patterns from _seen));

-- Functions read this one, as `records` may be a security barrier, which no join can see through.
create or replace view _listed_records as
select id, seq, entity, collection, collection_version, type, key, revision, status, text, content, tombstone,
    is_current, occurred_at, created_at, effective_at, valid_until, superseded_by, derived_from, derived_by, run_id,
    depth, dedupe_key, scores, annotations, ended_by, withheld, utc_offset
from _shown_records;

create or replace view records as select * from _listed_records;
comment on view records is 'Every stored record, past versions, drafts and retractions included.';
comment on column records.is_current is 'Whether default reads show it: not superseded, retracted or a draft.';
comment on column records.effective_at is 'When it began to hold: the earlier of occurred_at and the time it was written.';
comment on column records.valid_until is 'When it stopped holding, or null.';
comment on column records.ended_by is 'Who ended it: a person, a run, or its evidence, by being withdrawn.';
comment on column records.withheld is 'It says something that a person removed, so no prompt shows it.';
comment on column records.utc_offset is 'Its local time is occurred_at at time zone utc_offset.';
comment on column records.derived_from is 'The ids of the records that it cites.';

create or replace function _held_at(r _records, moment timestamptz) returns boolean
language sql immutable as $$
    select r.status = 'active' and not r.tombstone and r.effective_at <= moment
        and (r.valid_until is null or r.valid_until > moment)
$$;

create or replace function as_of(moment timestamptz, entity text default null, collection text default null) returns setof records
language plpgsql stable security definer set search_path from current as $$
begin
    entity := _read_entity(entity);
    perform _require_collections(array_remove(array[$3], null));
    return query
    select v.* from _records r join _listed_records v using (seq)
    where r.entity = $2 and ($3 is null or r.collection = $3) and _held_at(r, $1)
    order by r.effective_at, r.seq;
end $$;
comment on function as_of is 'The records of an entity that held at a moment, oldest first.';

-- They come after `entity`, which has a default, and so must have one too.
create or replace function _require_slot(collection text, key text) returns void
language plpgsql stable as $$
begin
    if collection is null or key is null then
        perform memseek.fail(422, 'request_schema', 'collection and key are required');
    end if;
    perform _require_collections(array[collection]);
end $$;

create or replace function history(entity text default null, collection text default null, key text default null) returns setof records
language plpgsql stable security definer set search_path from current as $$
begin
    entity := _read_entity(entity);
    perform _require_slot(collection, key);
    return query
    select * from _listed_records r where r.seq = any (array(select _versions_of($1, $2, $3)))
    order by r.is_current desc, r.effective_at desc, r.seq desc;
end $$;
comment on function history is 'Every version of a slot, newest first. A renamed page has those of its earlier keys too.';

-- The last record in the chain of supersessions that starts here.
create or replace function _latest_successor(r _records) returns _records
language plpgsql stable as $$
declare
    successor _records;
begin
    loop
        select * into successor from _records where id = r.superseded_by;
        exit when not found;
        r := successor;
    end loop;
    return r;
end $$;

create or replace function lineage(id uuid) returns setof records
language plpgsql stable security definer set search_path from current as $$
declare
    latest constant uuid := (_latest_successor(_record($1))).id;
begin
    return query
    with recursive chain (id, steps) as (
        select latest, 0
        union all
        select r.id, chain.steps + 1 from chain join _records r on r.superseded_by = chain.id
    )
    select r.* from chain join _listed_records r on r.id = chain.id order by chain.steps, r.seq desc;
end $$;
comment on function lineage is 'A record with all that it replaced and all that replaced it, newest first.';

-- Depth first. Evidence that several claims share is listed under each, but opened only once, or the tree could
-- grow exponentially.
create or replace function explain(record_id uuid, "limit" integer default null) returns table (
    depth integer, id uuid, cited_by uuid, entity text, collection text, key text, text text, content jsonb,
    occurred_at timestamptz, is_current boolean, derived_by text
) language plpgsql stable security definer set search_path from current as $$
declare
    seqs bigint[] := array[(_record(record_id)).seq];
    depths integer[] := '{0}';
    citers uuid[] := '{null}';
    top integer := 1;
    opened bigint[] := '{}';
    visited bigint;
    evidence bigint;
begin
    while top > 0 and coalesce("limit", 1) > 0 loop
        visited := seqs[top];
        depth := depths[top];
        cited_by := citers[top];
        top := top - 1;
        select r.id, r.entity, r.collection, r.key, r.text, r.content, r.occurred_at, r.is_current, r.derived_by
        into id, entity, collection, key, text, content, occurred_at, is_current, derived_by
        from _listed_records r where r.seq = visited;
        continue when not found;
        return next;
        "limit" := "limit" - 1;
        continue when visited = any(opened);
        for evidence in select c.cited_seq from _citations c where c.record_seq = visited order by 1 desc loop
            top := top + 1;
            seqs[top] := evidence;
            depths[top] := depth + 1;
            citers[top] := id;
        end loop;
        if found then
            opened := array_append(opened, visited);
        end if;
    end loop;
end $$;
comment on function explain(uuid, integer) is 'A record and the tree of what it cites, down to the evidence, or its first `limit` rows.';

create or replace function explain(record_id text, "limit" integer default null) returns table (
    depth integer, id uuid, cited_by uuid, entity text, collection text, key text, text text, content jsonb,
    occurred_at timestamptz, is_current boolean, derived_by text
) language sql stable security definer set search_path from current as $$
    select * from explain(record_id($1), $2)
$$;
comment on function explain(text, integer) is 'The same for a short id.';
