-- Memories and their lineages. A revision is a record that supersedes the one before. An update in place is one
-- too, but it keeps the revision's memory_id, and only the last record with that id is shown.

-- The scores are set by a search.
create type memory_item as (
    memory_id uuid, content text, memory_type text, importance double precision, status text, revision integer,
    lineage_id uuid, agent_id text, user_id text, session_id text, main_content text, metadata jsonb, reason text,
    created_at timestamptz, valid_from timestamptz, valid_to timestamptz, superseded_by_memory_id uuid, source_ids uuid[],
    score double precision, semantic_score double precision, keyword_score double precision
);

create or replace function _text_key(entity text, words text) returns bigint
language sql immutable as $$
    select hashtextextended(words, hashtext(entity))
$$;

-- Here and below, a condition that always holds keeps an index from queries that it cannot narrow. Statistics are
-- off because ANALYZE would copy an expression's values into pg_stats, where erasure cannot reach.
create index _memories_by_text on _records (_text_key(entity, text))
where collection = 'memories' and _text_key(entity, text) is not null;
alter index _memories_by_text alter 1 set statistics 0;

-- The entity is compared in a way that its own index cannot serve: on a tiny table the planner would as soon take that.
create or replace function _memories_saying(owner text, words text) returns setof _records
language sql stable as $$
    select * from _records
    where _text_key(entity, text) = _text_key(owner, words) and collection = 'memories' and entity is not distinct from owner
        and text = words
    offset 0
$$;

-- The type by which a memory may be critical. Its metadata can settle the matter either way.
create or replace function _critical_type(content jsonb) returns text
language sql immutable as $$
    select case content #> '{metadata, critical}' when 'true' then '' when 'false' then null else content ->> 'memory_type' end
$$;

create index _memories_by_type on _records (entity, _critical_type(content), seq)
where entity is not null and collection = 'memories' and is_current;
alter index _memories_by_type alter 2 set statistics 0;

create or replace function _memory_id(r _records) returns uuid
language sql stable as $$
    select coalesce((r.content ->> 'memory_id')::uuid, r.id)
$$;

create or replace function _memory_item(
    r _records, score double precision default null, similarity double precision default null,
    text_match double precision default null
) returns memory_item language plpgsql stable as $$
declare
    item memory_item := (
        _memory_id(r), r.text, r.content ->> 'memory_type', r.content ->> 'importance',
        case when r.is_current then 'active' else 'superseded' end, r.content ->> 'revision', r.content ->> 'lineage_id',
        _scope_part(r.entity, 1), _scope_part(r.entity, 2), r.content ->> 'session_id', r.content ->> 'main_content',
        coalesce(r.content -> 'metadata', '{}'), r.content ->> 'reason', r.occurred_at, r.effective_at, r.valid_until,
        r.superseded_by, '{}', score, similarity, text_match);
    earlier _records;
begin
    if r.depth > 0 then
        item.source_ids := array(
            select cited.id from _citations c, _record_at(c.cited_seq) as cited
            where c.record_seq = r.seq and cited.collection <> 'memories' order by cited.seq);
    end if;
    -- What a model or a plain INSERT wrote does not say where in a lineage it stands.
    if item.lineage_id is null then
        select * into earlier from (select * from _records where superseded_by = r.id offset 0) as replaced order by seq limit 1;
        if found then
            select lineage_id, revision + 1 into item.lineage_id, item.revision from _memory_item(earlier);
        else
            item.lineage_id := r.id;
            item.revision := 1;
        end if;
    end if;
    return item;
end $$;

-- The records of one revision, last first. Any of their ids names it.
create or replace function _memory_records(memory_id uuid, agent_id text, user_id text) returns _records[]
language plpgsql stable as $$
declare
    r _records := _scoped_record(memory_id, 'memories', 'memory', agent_id, user_id);
    own_id constant uuid := _memory_id(r);
    records _records[] := '{}';
begin
    -- Any writer can put a memory_id in its content, so one of another entity names nothing.
    if own_id <> r.id then
        r := coalesce((select first::_records from _record_with(own_id) as first where first.entity = r.entity), r);
    end if;
    while _memory_id(r) = own_id loop
        records := array_prepend(r, records);
        select * into r from _records where id = r.superseded_by;
    end loop;
    return records;
end $$;

-- Whether a later record restates this one under the same memory_id.
create or replace function _is_restated(r _records) returns boolean
language sql stable as $$
    select r.superseded_by is not null
        and exists (select from _records later where later.id = r.superseded_by and _memory_id(later) = _memory_id(r))
$$;

create or replace function memory_get(memory_id uuid, agent_id text default null, user_id text default null)
returns memory_item language sql stable security definer set search_path from current as $$
    select _memory_item((_memory_records($1, $2, $3))[1])
$$;
comment on function memory_get is 'One revision of a memory.';

create or replace function memory_current(memory_id uuid, agent_id text default null, user_id text default null)
returns memory_item language sql stable security definer set search_path from current as $$
    select _memory_item(_latest_successor(_scoped_record($1, 'memories', 'memory', $2, $3)))
$$;
comment on function memory_current is 'The last revision of a memory''s lineage.';

create or replace function memory_lineage(memory_id uuid, agent_id text default null, user_id text default null)
returns setof memory_item language sql stable security definer set search_path from current as $$
    with recursive chain (r, steps) as (
        select _latest_successor(_scoped_record($1, 'memories', 'memory', $2, $3)), 0
        union all
        select earlier, steps + 1 from chain, lateral (
            select earlier from _records earlier where earlier.superseded_by = (chain.r).id offset 0) as replaced
    )
    select item.* from chain, _memory_item(r) as item
    where (r).collection = 'memories' and not (r).tombstone and not _is_restated(r) order by steps, (r).seq desc
$$;
comment on function memory_lineage is 'Every revision of a memory, newest first.';
