-- view notes, from derivations.yaml
create or replace view "notes" as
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
  "derived_from" AS "derived_from"
FROM _shown_records
WHERE
  collection = 'notes' AND is_current;
create or replace trigger stage_row instead of insert or update or delete on "notes"
for each row execute function _stage_row('{"collection": "notes", "version": 1, "id_column": "id", "default_type": "record", "fields": {"id": "id", "entity": "entity", "key": "key", "text": "text", "occurred_at": "occurred_at", "content": "content", "type": "type", "created_at": "created_at", "dedupe_key": "dedupe_key", "derived_from": "derived_from"}}');
create or replace trigger ingest_staged after insert or update or delete on "notes"
for each statement execute function _ingest_staged();
comment on view "notes" is null;
comment on column "notes"."id" is 'The record''s id.';
comment on column "notes"."entity" is 'Whose memory it is.';
comment on column "notes"."key" is 'The slot that it is the current version of; null for an event.';
comment on column "notes"."text" is 'What search reads.';
comment on column "notes"."occurred_at" is 'When it happened; by default, when it was written.';
comment on column "notes"."content" is 'All of its properties, as JSON.';
comment on column "notes"."type" is 'The record''s type.';
comment on column "notes"."created_at" is 'When it was written.';
comment on column "notes"."dedupe_key" is 'Makes writing it twice harmless.';
comment on column "notes"."derived_from" is 'The ids of the records that it cites.';

-- view promises, from derivations.yaml
create or replace view "promises" as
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
  properties ->> 'due' AS "due"
FROM _shown_records
WHERE
  collection = 'promises' AND is_current;
create or replace trigger stage_row instead of insert or update or delete on "promises"
for each row execute function _stage_row('{"collection": "promises", "version": 1, "id_column": "id", "default_type": "record", "fields": {"id": "id", "entity": "entity", "key": "key", "text": "text", "occurred_at": "occurred_at", "content": "content", "type": "type", "created_at": "created_at", "dedupe_key": "dedupe_key", "derived_from": "derived_from"}}');
create or replace trigger ingest_staged after insert or update or delete on "promises"
for each statement execute function _ingest_staged();
comment on view "promises" is null;
comment on column "promises"."id" is 'The record''s id.';
comment on column "promises"."entity" is 'Whose memory it is.';
comment on column "promises"."key" is 'The slot that it is the current version of; null for an event.';
comment on column "promises"."text" is 'What search reads.';
comment on column "promises"."occurred_at" is 'When it happened; by default, when it was written.';
comment on column "promises"."content" is 'All of its properties, as JSON.';
comment on column "promises"."type" is 'The record''s type.';
comment on column "promises"."created_at" is 'When it was written.';
comment on column "promises"."dedupe_key" is 'Makes writing it twice harmless.';
comment on column "promises"."derived_from" is 'The ids of the records that it cites.';
comment on column "promises"."due" is null;

-- function _shape_content, from the collections
create or replace function _shape_content(collection text, version integer, key text, content jsonb) returns jsonb
language plpgsql stable as $body$
begin
    case collection || '@' || version
    when 'notes@1' then
        return content;
    when 'promises@1' then
        return content;
    end case;
end
$body$;

-- function _content_violation, from the collections
create or replace function _content_violation(collection text, version integer, content jsonb) returns text
language plpgsql stable as $body$
begin
    case collection || '@' || version
    when 'notes@1' then
        return case when not (
            jsonb_typeof(content) in ('object')
            and content ?& array['text']
            and jsonb_typeof(content -> 'text') in ('string')
        ) then _content_misfit(collection, version, content) end;
    when 'promises@1' then
        return case when not (
            jsonb_typeof(content) in ('object')
            and content ?& array['text', 'due']
            and jsonb_typeof(content -> 'text') in ('string')
            and jsonb_typeof(content -> 'due') in ('string') and memseek.has_format(content -> 'due' #>> '{}', 'date')
        ) then _content_misfit(collection, version, content) end;
    end case;
end
$body$;

-- function _hits_promised_c1b721ce, from derivations.yaml
create or replace function "_hits_promised_c1b721ce"("about" text default null, "entity" text default null)
returns _hits language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $body$
#variable_conflict use_variable
declare
    _within _scope;
begin
    if not ("about" is not null and length("about") <= 8192) then
        return _interpreted('promised@1', jsonb_build_object('about', $1, 'entity', $2));
    end if;
    _within := _scope_of(_listed_entities(array["entity"]::text[]), collections => array['promises']::text[]);
    return _ranked(_within, query => "about", mode => 'hybrid', k => 20);
end
$body$;

-- function promised, from derivations.yaml
create or replace function "promised"("about" text, "entity" text default null)
returns table ("id" uuid, "collection" text, "key" text, "text" text, "content" jsonb, "occurred_at" timestamptz, "score" double precision, "entity" text, "passage" text, "relevance" double precision)
language sql stable security definer set search_path from current as $body$
select r.id, r.collection, r.key, r.text, memseek.with_text(r.content, r.text), r.occurred_at, hit.score, r.entity, memseek.passage(r.text, hits.spots -> r.seq::text), (hit.signals -> 'relevance')::float8
from "_hits_promised_c1b721ce"($1, coalesce($2, _sole_entity())) as hits,
    unnest(hits.seqs, hits.scores, hits.signals) with ordinality as hit (seq, score, signals, place),
    _record_at(hit.seq) as r
order by hit.place
$body$;
comment on function "promised"(text, text) is 'entity: Whose memory to read';

-- function _field_indexes, from the views and the fields
create or replace function _field_indexes()
returns table (name text, path text, expressions integer[], definition text)
language sql immutable as $body$
select null, null, null::integer[], null where false
$body$;

-- function brief, from derivations.yaml
create or replace function "brief"("entity" text default null)
returns table (rendered text, manifest jsonb)
language sql stable security definer set search_path from current as $body$
select * from _render_artifact('brief@1', jsonb_build_object('entity', $1))
$body$;
comment on function "brief"(text) is null;

-- function _schema_spellings, from the schemas
create or replace function _schema_spellings() returns jsonb
language sql immutable as $body$
select '{}'::jsonb
$body$;

-- function _property_orders, from the output schemas
create or replace function _property_orders(name text) returns jsonb
language sql stable as $body$
select '{"find_promises": [["text", "content", "citations"]]}'::jsonb -> $1
$body$;

-- trigger _pend_find_promises, from derivations.yaml
create or replace trigger "_pend_find_promises" after insert on _records referencing new table as added
for each statement execute function _note_derivation_inputs('find_promises', 'notes');
