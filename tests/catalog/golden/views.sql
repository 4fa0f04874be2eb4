-- view tasks, from views.yaml
create or replace view "tasks" as
SELECT
  "id" AS "id",
  "entity" AS "entity",
  "key" AS "key",
  "text" AS "text",
  "occurred_at" AS "occurred_at",
  "content" AS "content",
  "type" AS "type",
  "created_at" AS "created_at",
  "dedupe_key" AS "dedupe_key",
  "derived_from" AS "derived_from",
  memseek.as_bigint(properties -> 'priority') AS "priority",
  memseek.as_time(properties ->> 'due') AS "due"
FROM _shown_records
WHERE
  collection = 'tasks' AND is_current;
create or replace trigger stage_row instead of insert or update or delete on "tasks"
for each row execute function _stage_row('{"collection": "tasks", "version": 1, "id_column": "id", "default_type": "record", "fields": {"id": "id", "entity": "entity", "key": "key", "text": "text", "occurred_at": "occurred_at", "content": "content", "type": "type", "created_at": "created_at", "dedupe_key": "dedupe_key", "derived_from": "derived_from"}}');
create or replace trigger ingest_staged after insert or update or delete on "tasks"
for each statement execute function _ingest_staged();
comment on view "tasks" is null;
comment on column "tasks"."id" is 'The record''s id.';
comment on column "tasks"."entity" is 'Whose memory it is.';
comment on column "tasks"."key" is 'The slot that it is the current version of; null for an event.';
comment on column "tasks"."text" is 'What search reads.';
comment on column "tasks"."occurred_at" is 'When it happened; by default, when it was written.';
comment on column "tasks"."content" is 'All of its properties, as JSON.';
comment on column "tasks"."type" is 'The record''s type.';
comment on column "tasks"."created_at" is 'When it was written.';
comment on column "tasks"."dedupe_key" is 'Makes writing it twice harmless.';
comment on column "tasks"."derived_from" is 'The ids of the records that it cites.';
comment on column "tasks"."priority" is null;
comment on column "tasks"."due" is null;

-- function _shape_content, from the collections
create or replace function _shape_content(collection text, version integer, key text, content jsonb) returns jsonb
language plpgsql stable as $body$
begin
    case collection || '@' || version
    when 'tasks@1' then
        return content;
    end case;
end
$body$;

-- function _content_violation, from the collections
create or replace function _content_violation(collection text, version integer, content jsonb) returns text
language plpgsql stable as $body$
begin
    case collection || '@' || version
    when 'tasks@1' then
        return case when not (
            jsonb_typeof(content) in ('object')
            and content ?& array['text']
            and jsonb_typeof(content -> 'text') in ('string')
            and jsonb_typeof(content -> 'priority') in ('number') and memseek.as_numeric(content -> 'priority') % 1 = 0
            and jsonb_typeof(content -> 'due') in ('string') and memseek.has_format(content -> 'due' #>> '{}', 'date-time')
        ) then _content_misfit(collection, version, content) end;
    end case;
end
$body$;

-- function _hits_about_c4aa5187, from views.yaml
create or replace function "_hits_about_c4aa5187"("topic" text default null, "entity" text default null)
returns _hits language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $body$
#variable_conflict use_variable
declare
    _within _scope;
begin
    if not ("topic" is not null and length("topic") <= 8192) then
        return _interpreted('about@1', jsonb_build_object('topic', $1, 'entity', $2));
    end if;
    _within := _scope_of(_listed_entities(array["entity"]::text[]));
    return _ranked(_within, query => "topic", mode => 'hybrid', k => 20);
end
$body$;

-- function about, from views.yaml
create or replace function "about"("topic" text, "entity" text default null)
returns table ("id" uuid, "collection" text, "key" text, "text" text, "content" jsonb, "occurred_at" timestamptz, "score" double precision, "entity" text, "passage" text, "relevance" double precision)
language sql stable security definer set search_path from current as $body$
select r.id, r.collection, r.key, r.text, memseek.with_text(r.content, r.text), r.occurred_at, hit.score, r.entity, memseek.passage(r.text, hits.spots -> r.seq::text), (hit.signals -> 'relevance')::float8
from "_hits_about_c4aa5187"($1, coalesce($2, _sole_entity())) as hits,
    unnest(hits.seqs, hits.scores, hits.signals) with ordinality as hit (seq, score, signals, place),
    _record_at(hit.seq) as r
order by hit.place
$body$;
comment on function "about"(text, text) is 'entity: Whose memory to read';

-- function _hits_overdue_76c9f6e8, from views.yaml
create or replace function "_hits_overdue_76c9f6e8"("before" timestamptz default null, "limit" bigint default null, "entity" text default null)
returns _hits language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off set enable_sort = off as $body$
#variable_conflict use_variable
declare
    _within _scope;
    _few bigint[];
begin
    if not ("before" is not null and "limit" <= 100 and "limit" between 1 and 100) then
        return _interpreted('overdue@1', jsonb_build_object('before', memseek.iso($1), 'limit', $2, 'entity', $3));
    end if;
    _within := _scope_of(_listed_entities(array["entity"]::text[]));
    -- Fields have no statistics, so each index is asked whether it leaves few records.
    _few := coalesce(
        _if_fewer(500, array(
            select r.seq from _records r
            where r.entity = any (_within.entities)
                and r.is_current
                and memseek.as_time(r.content ->> 'due') < "before"
            limit 500)));
    if _few is not null then
        return _first("limit", array(select listed.seq from (
            select memseek.as_number(r.content -> 'priority'), r.seq
            from unnest(_few) as few (seq), _record_at(few.seq) as r
            where memseek.as_time(r.content ->> 'due') < "before"
                and _in_scope(r.*, _within)
            order by 1 desc nulls last, 2 limit "limit" + 1
        ) as listed));
    end if;
    return _first("limit", array(select listed.seq from (
        select head.* from unnest(_within.entities) as whose (entity), lateral (
            select memseek.as_number(r.content -> 'priority'), r.seq
            from _records r
            where r.entity = whose.entity and r.is_current and r.seq > 0
                and memseek.as_time(r.content ->> 'due') < "before"
                and _in_scope(r.*, _within)
            order by 1 desc nulls last, 2 limit "limit" + 1
        ) as head order by 1 desc nulls last, 2 limit "limit" + 1
    ) as listed));
end
$body$;

-- function overdue, from views.yaml
create or replace function "overdue"("before" timestamptz, "limit" bigint default '5', "entity" text default null)
returns table ("id" uuid, "collection" text, "key" text, "text" text, "content" jsonb, "occurred_at" timestamptz, "score" double precision, "priority" bigint, "due" timestamptz, "entity" text)
language sql stable security definer set search_path from current as $body$
select r.id, r.collection, r.key, r.text, memseek.with_text(r.content, r.text), r.occurred_at, hit.score, memseek.as_bigint(r.content -> 'priority'), memseek.as_time(r.content ->> 'due'), r.entity
from "_hits_overdue_76c9f6e8"($1, coalesce($2, '5'), coalesce($3, _sole_entity())) as hits,
    unnest(hits.seqs, hits.scores, hits.signals) with ordinality as hit (seq, score, signals, place),
    _record_at(hit.seq) as r
order by hit.place
$body$;
comment on function "overdue"(timestamptz, bigint, text) is 'What''s late, most urgent first.
before: The deadline
entity: Whose memory to read';

-- function _field_indexes, from the views and the fields
create or replace function _field_indexes()
returns table (name text, path text, expressions integer[], definition text)
language sql immutable as $body$
values
    ('_field_overdue_de5cc3a1', null, '{2}'::integer[],
        $$using btree (entity, (memseek.as_number(content -> 'priority')) desc nulls last, seq)
            where is_current and seq > 0$$),
    ('_field_due_105031b1', 'content.due', '{1}'::integer[],
        $$using btree (memseek.as_time(content ->> 'due'), entity)
            where memseek.as_time(content ->> 'due') is not null and is_current$$),
    ('_field_due_a2ad1b8a', 'content.due', '{2}'::integer[],
        $$using btree (entity, memseek.as_time(content ->> 'due'))
            where memseek.as_time(content ->> 'due') is not null and is_current$$),
    ('_field_priority_512105dc', 'content.priority', '{1}'::integer[],
        $$using btree (memseek.as_bigint(content -> 'priority'), entity)
            where memseek.as_bigint(content -> 'priority') is not null and is_current$$),
    ('_field_priority_2727f3e7', 'content.priority', '{2}'::integer[],
        $$using btree (entity, memseek.as_number(content -> 'priority'))
            where memseek.as_number(content -> 'priority') is not null and is_current$$)
$body$;

-- function _schema_spellings, from the schemas
create or replace function _schema_spellings() returns jsonb
language sql immutable as $body$
select '{}'::jsonb
$body$;

-- function _property_orders, from the output schemas
create or replace function _property_orders(name text) returns jsonb
language sql stable as $body$
select '{}'::jsonb -> $1
$body$;
