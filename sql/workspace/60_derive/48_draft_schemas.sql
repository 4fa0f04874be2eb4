-- The schema of a run's drafts as the model is sent it. A server that enforces it then cannot write what the engine would
-- refuse. The reply is still checked against the catalog's own.

-- The member of this task's reply that holds the drafts, if it is the last and `emit` reads it.
create or replace function _drafts_in(definition jsonb, task jsonb) returns text language sql immutable as $$
    select parts[2] from regexp_match(definition #>> '{emit,from}', '^\{\{\s*(\w+)\.(\w+)\s*\}\}$') as parts
    where parts[1] = task ->> 'id' and task = definition -> 'tasks' -> -1
$$;

-- A keyed draft either writes, and has text, or retracts one of the keys that there are, and has none.
create or replace function _narrowed_draft(draft jsonb, emit jsonb, state jsonb) returns jsonb language plpgsql stable as $$
declare
    live_keys constant jsonb := (
        select jsonb_agg(r.key order by r.key)
        from unnest(memseek.as_texts(state -> 'read')::bigint[]) as given (seq), _record_at(given.seq) as r
        where r.entity = state ->> 'entity' and r.collection = emit ->> 'collection' and r.key is not null and r.is_current);
    required constant jsonb := coalesce(draft -> 'required', '[]');
    writing jsonb;
begin
    if not draft -> 'properties' ? 'retract' or not draft -> 'properties' ?& '{key,text}' or required ? 'retract' or emit -> 'complete' = 'true' then
        return draft;
    end if;
    writing := draft #- '{properties,retract}' || jsonb_build_object('required', required - 'text' || '"text"');
    if live_keys is null and emit -> 'dynamic_keys' = 'true' then
        return writing;
    end if;
    return jsonb_build_object('anyOf', jsonb_build_array(writing, draft || jsonb_build_object(
        'required', required - 'text' - 'content' || '"retract"',
        'properties', (draft -> 'properties') - '{text,content}'::text[] || jsonb_build_object(
            'retract', '{"type": "boolean", "enum": [true]}'::jsonb,
            'key', coalesce(case when live_keys is not null then jsonb_build_object('type', 'string', 'enum', live_keys) end, draft #> '{properties,key}')))));
end $$;

create or replace function _narrowed_schema(schema jsonb, drafts_in text, emit jsonb, state jsonb) returns jsonb
language plpgsql stable as $$
declare
    path constant text[] := array['properties', drafts_in, 'items'];
begin
    if drafts_in is null or jsonb_typeof(schema #> (path || '{properties}')) is distinct from 'object' then
        return schema;
    end if;
    return jsonb_set(schema, path, _narrowed_draft(schema #> path, emit, state));
end $$;
