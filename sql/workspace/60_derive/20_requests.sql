-- From what a step asks to what the worker sends.

create or replace function _declared_models() returns jsonb language sql stable set search_path from current as $$
    select spec from _definitions where (kind, name) = ('conf', 'models')
$$;

-- Adds to what the run has read. The locks make an erasure wait until that is on record; a record that
-- cannot be locked is being erased now.
create or replace function _note_reading(run _runs, seqs bigint[]) returns bigint[] language plpgsql as $$
declare
    unread constant bigint[] := array(select unnest(seqs) except select unnest(run.read_seqs));
begin
    if unread = '{}' then
        return run.read_seqs;
    elsif cardinality(unread) > (select count(*) from (select from _records where seq = any (unread) for key share skip locked) as held) then
        perform memseek.fail(409, 'erased', 'a record that the run read has been erased');
    end if;
    update _runs set read_seqs = read_seqs || unread where seq = run.seq;
    return run.read_seqs || unread;
end $$;

-- The seconds that a call of this size may take, if the run's limits allow it at all.
create or replace function _allow_call(run _runs, limits jsonb, tokens integer) returns float8 language plpgsql as $$
declare
    seconds_left constant float8 := coalesce(
        (limits -> 'max_wall_s')::float8 - extract(epoch from clock_timestamp() - run.created_at), 120);
    total constant integer := run.prompt_tokens + run.completion_tokens + tokens;
begin
    if run.calls >= (limits -> 'max_llm_calls')::integer then
        perform memseek.fail(422, 'limit', format('the run needs more than max_llm_calls: %s', limits -> 'max_llm_calls'));
    elsif total > (limits -> 'max_total_tokens')::integer then
        perform memseek.fail(422, 'limit', format('the run needs %s tokens, over max_total_tokens: %s', total, limits -> 'max_total_tokens'));
    elsif seconds_left <= 0 then
        perform memseek.fail(422, 'limit', format('the run took longer than max_wall_s: %s', limits -> 'max_wall_s'));
    end if;
    perform _reserve_tokens(run, tokens);
    return seconds_left;
end $$;

create or replace function _answer_format(schema text, has_handles boolean, examples integer) returns text language sql immutable as $$
    select case when examples > 0 then format(E'The first %s exchanges are made up, to show the form. Take nothing else from them.\n', examples) else '' end
        || 'Reply with one JSON object, and nothing else, that fits this JSON Schema: ' || schema
        || case when has_handles then E'\nA record''s id is the short label that it is shown with. '
            'Wherever an id or a UUID is asked for, copy that label. Write no labels anywhere else.' else '' end
$$;

-- The handles that each list of ids may hold. A small model keeps to these when its server enforces the schema.
create or replace function _id_choices(shown uuid[], handles uuid[], collection text, offered bigint[]) returns jsonb
language plpgsql stable as $$
begin
    return (
        select jsonb_build_object(
            'citations', coalesce(jsonb_agg(label) filter (where r.seq = any (offered)), jsonb_agg(label), '[]'),
            'supersedes', coalesce(jsonb_agg(label) filter (where r.collection = $3 and r.valid_until is null), '[]'))
        from unnest(shown) as listed (id), _record_with(listed.id) as r, concat('r', array_position(handles, listed.id)) as label);
end $$;

-- `step` is {request: {model, system, examples, prompt, schema, max_output_tokens, params}, read, state}, and `bound_for`
-- if the reply is for a collection. The server is to enforce `narrowed`, if given, with only the `offered` records to cite.
-- All before the prompt is the same at every call, so that a provider can cache it.
create or replace function _prepare_call(run _runs, carried _run_states, step jsonb) returns jsonb language plpgsql as $$
declare
    request constant jsonb := jsonb_strip_nulls((step -> 'request') - 'schema');
    models constant jsonb := (_definition('conf', 'models')).spec;
    alias_name constant text := coalesce(request ->> 'model', models #>> '{defaults,derivation}');
    alias constant jsonb := models -> 'aliases' -> alias_name;
    read_seqs constant bigint[] := _note_reading(run, memseek.as_texts(step -> 'read')::bigint[]);
    known constant uuid[] := array(select id from _records where seq = any (read_seqs));
    system record := memseek.shorten_ids(coalesce(request ->> 'system', ''), known, carried.handles);
    prompt record := memseek.shorten_ids(request ->> 'prompt', known, system.handles);
    shown constant uuid[] := array(select id from unnest(prompt.handles) as id where id = any (system.present || prompt.present));
    target constant _definitions := case when step ? 'bound_for' then _definition('collection', step ->> 'bound_for') end;
    schema constant text := memseek.schema_text(memseek.handle_schema(step #> '{request,schema}', '{}'), _property_orders(run.name));
    narrowed constant text := memseek.schema_text(
        memseek.handle_schema(coalesce(step -> 'narrowed', step #> '{request,schema}'),
            _id_choices(shown, prompt.handles, target.name, memseek.as_texts(step -> 'offered')::bigint[])),
        _property_orders(run.name));
    examples constant jsonb := (
        select coalesce(jsonb_agg(jsonb_build_object('role', role, 'content', example ->> part) order by place, part), '[]')
        from jsonb_array_elements(request -> 'examples') with ordinality as listed (example, place),
            (values ('user', 'prompt'), ('assistant', 'reply')) as turns (role, part));
    instructions constant text := concat_ws(E'\n\n', nullif(system.words, ''), _answer_format(schema, shown <> '{}', jsonb_array_length(examples) / 2));
    tokens constant integer := memseek.tokens(instructions) + memseek.tokens(coalesce(request ->> 'examples', '')) + memseek.tokens(prompt.words);
begin
    if alias is null then
        perform memseek.fail(422, 'limit', format('the catalog has no model alias named %s', memseek.shown(alias_name)));
    elsif tokens > (alias -> 'context_tokens')::integer then
        perform memseek.fail(422, 'limit', format(
            'the prompt has %s tokens, over the context_tokens of %s: %s', tokens, alias_name, alias -> 'context_tokens'));
    end if;
    update _run_states
    set state = step -> 'state', handles = prompt.handles, citable = shown, correcting = false,
        id_properties = memseek.id_properties(jsonb_build_array(step #> '{request,schema}', target.spec -> 'schema'))
    where run_id = run.id;
    return jsonb_build_object(
        'run_id', run.id, 'call', run.calls, 'targets', alias -> 'targets', 'providers', models -> 'providers',
        'schema', schema, 'narrowed', narrowed,
        'messages', jsonb_build_object('role', 'system', 'content', instructions) || examples
            || jsonb_build_object('role', 'user', 'content', prompt.words),
        'params', jsonb_strip_nulls(alias -> 'params') || coalesce(request -> 'params', '{}')
            || jsonb_strip_nulls(jsonb_build_object('max_output_tokens', request -> 'max_output_tokens')),
        'timeout', _allow_call(run, carried.limits, tokens));
end $$;
