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

-- A statement of a kind that is kept has everything, and one that is skipped ends with its kind.
create or replace function _narrowed_statement(draft jsonb, kinds jsonb) returns jsonb language sql immutable as $$
    select jsonb_build_object('anyOf', jsonb_agg(draft || jsonb_build_object(
        'required', array(select jsonb_object_keys(properties)), 'properties', jsonb_set(properties, '{kind,enum}', names)) order by skipped))
    from (select value = '"skip"', jsonb_agg(key) from jsonb_each(kinds) group by 1) as sorted (skipped, names),
        lateral (select (draft -> 'properties') - case when skipped then '{key,text}'::text[] else '{}' end) as shape (properties)
$$;

-- How many statements the inputs can hold: one to a clause, or to 25 bytes. With no bound a small model, having come to their
-- end, starts again until it is cut off.
create or replace function _most_statements(state jsonb) returns integer language sql stable as $$
    select sum(greatest(1 + regexp_count(left(r.text, 1000), '[.!?;,]\s+\S|[\n。！？，、]\S'), ceil(octet_length(r.text) / 25.0)))
    from unnest(memseek.as_texts(state -> 'driving')::bigint[]) as given (seq), _record_at(given.seq) as r
$$;

create or replace function _narrowed_schema(schema jsonb, drafts_in text, emit jsonb, state jsonb) returns jsonb
language plpgsql stable as $$
declare
    path constant text[] := array['properties', drafts_in, 'items'];
begin
    if drafts_in is null or jsonb_typeof(schema #> (path || '{properties}')) is distinct from 'object' then
        return schema;
    elsif emit -> 'kinds' <> '{}' and schema #> (path || '{properties}') ?& '{said,kind}' then
        return jsonb_set(jsonb_set(schema, path, _narrowed_statement(schema #> path, emit -> 'kinds')),
            path[:2] || '{maxItems}', to_jsonb(coalesce(_most_statements(state), 1)));
    end if;
    return jsonb_set(schema, path, _narrowed_draft(schema #> path, emit, state));
end $$;
