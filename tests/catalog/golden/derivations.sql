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
        return case when jsonb_typeof(content) not in ('object') then 'must be an object'
            when jsonb_typeof(content) = 'object' then coalesce(
                case when not content ? 'text' then 'text: is required' end,
                case when jsonb_typeof(content -> 'text') not in ('string') then 'text: must be a string' end) end;
    when 'promises@1' then
        return case when jsonb_typeof(content) not in ('object') then 'must be an object'
            when jsonb_typeof(content) = 'object' then coalesce(
                case when not content ? 'text' then 'text: is required' end,
                case when not content ? 'due' then 'due: is required' end,
                case when jsonb_typeof(content -> 'text') not in ('string') then 'text: must be a string' end,
                case when jsonb_typeof(content -> 'due') not in ('string') then 'due: must be a string'
                    when jsonb_typeof(content -> 'due') = 'string' then case when not memseek.has_format(((content -> 'due') #>> '{}'), 'date') then 'due: must be a valid date' end end) end;
    end case;
end
$body$;

-- function _check_arguments, from the parameters of views and artifacts
create or replace function _check_arguments(kind text, name text, version integer, arguments jsonb)
returns jsonb language plpgsql stable as $body$
declare
    part constant text := kind || ' ' || name || '@' || version;
    violation text;
begin
    if jsonb_typeof(arguments) <> 'object' then
        violation := 'its parameters must be an object';
    elsif part = 'view promised@1' then
        arguments := '{}'::jsonb || jsonb_strip_nulls(coalesce(arguments, '{}'));
        violation := case when jsonb_typeof(arguments) not in ('object') then 'must be an object'
            when jsonb_typeof(arguments) = 'object' then coalesce(
                case when not arguments ? 'about' then 'about: is required' end,
                case when (arguments - array['about', 'entity']::text[]) <> '{}' then left(jsonb_path_query_first((arguments - array['about', 'entity']::text[]), '$.keyvalue().key') #>> '{}', 80) || ': is not allowed; expected about, entity' end,
                case when jsonb_typeof(arguments -> 'about') not in ('string') then 'about: must be a string' end,
                case when jsonb_typeof(arguments -> 'entity') not in ('string') then 'entity: must be a string' end) end;
    elsif part = 'artifact brief@1' then
        arguments := '{}'::jsonb || jsonb_strip_nulls(coalesce(arguments, '{}'));
        violation := case when jsonb_typeof(arguments) not in ('object') then 'must be an object'
            when jsonb_typeof(arguments) = 'object' then coalesce(
                case when not arguments ? 'entity' then 'entity: is required' end,
                case when (arguments - array['entity']::text[]) <> '{}' then left(jsonb_path_query_first((arguments - array['entity']::text[]), '$.keyvalue().key') #>> '{}', 80) || ': is not allowed; expected entity' end,
                case when jsonb_typeof(arguments -> 'entity') not in ('string') then 'entity: must be a string' end) end;
    end if;
    if violation is not null then
        perform memseek.fail(422, kind || '_parameter', format('%s %s: %s', kind, name, violation));
    end if;
    return arguments;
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
returns table ("id" uuid, "collection" text, "key" text, "text" text, "content" jsonb, "occurred_at" timestamptz, "score" double precision)
language sql stable security definer set search_path from current as $body$
select r.id, r.collection, r.key, r.text, memseek.with_text(r.content, r.text), r.occurred_at, hit.score
from "_hits_promised_c1b721ce"($1, $2) as hits,
    unnest(hits.seqs, hits.scores) with ordinality as hit (seq, score, place), _record_at(hit.seq) as r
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
create or replace function "brief"("entity" text)
returns table (rendered text, manifest jsonb)
language sql stable security definer set search_path from current as $body$
select * from _render_artifact('brief@1', jsonb_build_object('entity', $1))
$body$;
comment on function "brief"(text) is null;

-- function _output_violation, from the output schemas
create or replace function _output_violation(name text, task text, output jsonb) returns text
language plpgsql stable as $body$
begin
    if name || '.' || task = 'find_promises.found' then
        return case when jsonb_typeof(output) not in ('object') then 'must be an object'
            when jsonb_typeof(output) = 'object' then coalesce(
                case when not output ? 'records' then 'records: is required' end,
                case when (output - array['records']::text[]) <> '{}' then left(jsonb_path_query_first((output - array['records']::text[]), '$.keyvalue().key') #>> '{}', 80) || ': is not allowed; expected records' end,
                case when jsonb_typeof(output -> 'records') not in ('array') then 'records: must be an array'
                    when jsonb_typeof(output -> 'records') = 'array' then coalesce(
                        case when jsonb_array_length(output -> 'records') > 50 then 'records: must have at most 50 items' end,
                        (select reason from (select case when jsonb_typeof(_part1.value) not in ('object') then 'records.' || (_part1.place - 1) || ': must be an object'
                            when jsonb_typeof(_part1.value) = 'object' then coalesce(
                                case when not _part1.value ? 'text' then 'records.' || (_part1.place - 1) || '.text: is required' end,
                                case when not _part1.value ? 'content' then 'records.' || (_part1.place - 1) || '.content: is required' end,
                                case when not _part1.value ? 'citations' then 'records.' || (_part1.place - 1) || '.citations: is required' end,
                                case when (_part1.value - array['text', 'content', 'citations']::text[]) <> '{}' then 'records.' || (_part1.place - 1) || '.' || left(jsonb_path_query_first((_part1.value - array['text', 'content', 'citations']::text[]), '$.keyvalue().key') #>> '{}', 80) || ': is not allowed; expected text, content, citations' end,
                                case when jsonb_typeof(_part1.value -> 'text') not in ('string') then 'records.' || (_part1.place - 1) || '.text: must be a string' end,
                                case when jsonb_typeof(_part1.value -> 'content') not in ('object') then 'records.' || (_part1.place - 1) || '.content: must be an object'
                                    when jsonb_typeof(_part1.value -> 'content') = 'object' then coalesce(
                                        case when not (_part1.value -> 'content') ? 'due' then 'records.' || (_part1.place - 1) || '.content.due: is required' end,
                                        case when ((_part1.value -> 'content') - array['due']::text[]) <> '{}' then 'records.' || (_part1.place - 1) || '.content.' || left(jsonb_path_query_first(((_part1.value -> 'content') - array['due']::text[]), '$.keyvalue().key') #>> '{}', 80) || ': is not allowed; expected due' end,
                                        case when jsonb_typeof((_part1.value -> 'content') -> 'due') not in ('string') then 'records.' || (_part1.place - 1) || '.content.due: must be a string'
                                            when jsonb_typeof((_part1.value -> 'content') -> 'due') = 'string' then case when not memseek.has_format((((_part1.value -> 'content') -> 'due') #>> '{}'), 'date') then 'records.' || (_part1.place - 1) || '.content.due: must be a valid date' end end) end,
                                case when jsonb_typeof(_part1.value -> 'citations') not in ('array') then 'records.' || (_part1.place - 1) || '.citations: must be an array'
                                    when jsonb_typeof(_part1.value -> 'citations') = 'array' then coalesce(
                                        case when jsonb_array_length(_part1.value -> 'citations') < 1 then 'records.' || (_part1.place - 1) || '.citations: must have at least 1 items' end,
                                        (select reason from (select case when jsonb_typeof(_part3.value) not in ('string') then 'records.' || (_part1.place - 1) || '.citations.' || (_part3.place - 1) || ': must be a string' end as reason from jsonb_array_elements((_part1.value -> 'citations')) with ordinality as _part3(value, place) where _part3.place > 0 offset 0) as reasons where reason is not null limit 1)) end) end as reason from jsonb_array_elements((output -> 'records')) with ordinality as _part1(value, place) where _part1.place > 0 offset 0) as reasons where reason is not null limit 1)) end) end;
    end if;
    return null;
end
$body$;

-- function _property_orders, from the output schemas
create or replace function _property_orders(name text) returns jsonb
language sql stable as $body$
select '{"find_promises": [["text", "content", "citations"]]}'::jsonb -> $1
$body$;

-- trigger _pend_find_promises, from derivations.yaml
create or replace trigger "_pend_find_promises" after insert on _records referencing new table as added
for each statement execute function _note_derivation_inputs('find_promises', 'notes');
