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
  memseek.as_bigint(jsonb_object_field(properties, 'priority')) AS "priority",
  memseek.as_time(jsonb_object_field_text(properties, 'due')) AS "due"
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
        return case when jsonb_typeof(content) not in ('object') then 'must be an object'
            when jsonb_typeof(content) = 'object' then coalesce(
                case when not content ? 'text' then 'text: is required' end,
                case when jsonb_typeof(content -> 'text') not in ('string') then 'text: must be a string' end,
                case when jsonb_typeof(content -> 'priority') not in ('number') then 'priority: must be an integer'
                    when jsonb_typeof(content -> 'priority') = 'number' then case when (content -> 'priority')::numeric % 1 <> 0 then 'priority: must be an integer' end end,
                case when jsonb_typeof(content -> 'due') not in ('string') then 'due: must be a string'
                    when jsonb_typeof(content -> 'due') = 'string' then case when not memseek.has_format(((content -> 'due') #>> '{}'), 'date-time') then 'due: must be a valid date-time, such as 2026-03-01T09:30:00Z' end end) end;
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
    elsif part = 'view about@1' then
        arguments := '{}'::jsonb || jsonb_strip_nulls(coalesce(arguments, '{}'));
        violation := case when jsonb_typeof(arguments) not in ('object') then 'must be an object'
            when jsonb_typeof(arguments) = 'object' then coalesce(
                case when not arguments ? 'topic' then 'topic: is required' end,
                case when (arguments - array['topic', 'entity']::text[]) <> '{}' then left(jsonb_path_query_first((arguments - array['topic', 'entity']::text[]), '$.keyvalue().key') #>> '{}', 80) || ': is not allowed; expected topic, entity' end,
                case when jsonb_typeof(arguments -> 'topic') not in ('string') then 'topic: must be a string' end,
                case when jsonb_typeof(arguments -> 'entity') not in ('string') then 'entity: must be a string' end) end;
    elsif part = 'view overdue@1' then
        arguments := '{"limit": 5}'::jsonb || jsonb_strip_nulls(coalesce(arguments, '{}'));
        violation := case when jsonb_typeof(arguments) not in ('object') then 'must be an object'
            when jsonb_typeof(arguments) = 'object' then coalesce(
                case when not arguments ? 'before' then 'before: is required' end,
                case when (arguments - array['limit', 'before', 'entity']::text[]) <> '{}' then left(jsonb_path_query_first((arguments - array['limit', 'before', 'entity']::text[]), '$.keyvalue().key') #>> '{}', 80) || ': is not allowed; expected limit, before, entity' end,
                case when jsonb_typeof(arguments -> 'limit') not in ('number') then 'limit: must be an integer'
                    when jsonb_typeof(arguments -> 'limit') = 'number' then coalesce(
                        case when (arguments -> 'limit')::numeric % 1 <> 0 then 'limit: must be an integer' end,
                        case when (arguments -> 'limit')::numeric > 100 then 'limit: must be at most 100' end) end,
                case when jsonb_typeof(arguments -> 'before') not in ('string') then 'before: must be a string'
                    when jsonb_typeof(arguments -> 'before') = 'string' then case when not memseek.has_format(((arguments -> 'before') #>> '{}'), 'date-time') then 'before: must be a valid date-time, such as 2026-03-01T09:30:00Z' end end,
                case when jsonb_typeof(arguments -> 'entity') not in ('string') then 'entity: must be a string' end) end;
    end if;
    if violation is not null then
        perform memseek.fail(422, kind || '_parameter', format('%s %s: %s', kind, name, violation));
    end if;
    return arguments;
end
$body$;

-- function about, from views.yaml
create or replace function "about"("topic" text, "entity" text default null)
returns table ("id" uuid, "collection" text, "key" text, "text" text, "content" jsonb, "occurred_at" timestamptz, "score" double precision)
language sql stable security definer set search_path from current as $body$
SELECT
  r.id,
  r.collection,
  r.key,
  r.text,
  memseek.with_text(r.content, r.text),
  r.occurred_at,
  hit.score
FROM _view_rows('about@1', jsonb_build_object('topic', $1, 'entity', $2)) AS hit
JOIN _records AS r
  ON r.seq = hit.seq
ORDER BY
  hit.rank
$body$;
comment on function "about"(text, text) is 'entity: Whose memory to read';

-- function overdue, from views.yaml
create or replace function "overdue"("before" timestamptz, "limit" bigint default '5', "entity" text default null)
returns table ("id" uuid, "collection" text, "key" text, "text" text, "content" jsonb, "occurred_at" timestamptz, "score" double precision, "priority" bigint, "due" timestamptz)
language sql stable security definer set search_path from current as $body$
SELECT
  r.id,
  r.collection,
  r.key,
  r.text,
  memseek.with_text(r.content, r.text),
  r.occurred_at,
  hit.score,
  memseek.as_bigint(jsonb_extract_path(r.content, 'priority')),
  memseek.as_time(jsonb_extract_path_text(r.content, 'due'))
FROM _view_rows(
  'overdue@1',
  jsonb_build_object('before', memseek.iso($1), 'limit', $2, 'entity', $3)
) AS hit
JOIN _records AS r
  ON r.seq = hit.seq
ORDER BY
  hit.rank
$body$;
comment on function "overdue"(timestamptz, bigint, text) is 'What''s late, most urgent first.
before: The deadline
entity: Whose memory to read';

-- function _output_violation, from the output schemas
create or replace function _output_violation(name text, task text, output jsonb) returns text
language plpgsql stable as $body$
begin
    return null;
end
$body$;

-- function _property_orders, from the output schemas
create or replace function _property_orders(name text) returns jsonb
language sql stable as $body$
select '{}'::jsonb -> $1
$body$;
