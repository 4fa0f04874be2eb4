-- A derivation's run: its sources, then its tasks in order, then what it emits.

-- One query for each item. A spec that names no entity searches the run's own.
create or replace function _search_task(task jsonb, definition jsonb, inout state jsonb, out value jsonb) language plpgsql stable as $$
declare
    config constant jsonb := task -> 'with';
    limits constant jsonb := definition -> 'limits';
    scope constant jsonb := state -> 'scope';
    items constant jsonb := case when config ->> 'foreach' is null
        then jsonb_build_array(memseek.render_text(config ->> 'q', scope)) else memseek.render_json(config -> 'foreach', scope) end;
    read bigint[] := memseek.as_texts(state -> 'read');
    retrieved integer := state -> 'retrieved';
    room integer;
    spec jsonb;
    matches _hits;
    hits jsonb;
    seqs bigint[];
    fitted record;
begin
    if jsonb_typeof(items) <> 'array' or jsonb_array_length(items) > 50 then
        perform memseek.fail(422, 'foreach', format('the task %s needs a list of at most 50 items to search for', task ->> 'id'));
    end if;
    value := '[]';
    for index in 0 .. jsonb_array_length(items) - 1 loop
        spec := memseek.render_json('{"q": "{{item}}"}' || jsonb_strip_nulls(config -> 'spec'),
            scope || jsonb_build_object('item', items -> index, 'index', index));
        spec := spec || jsonb_build_object('q', left(memseek.inline_text(spec -> 'q'), 8192));
        if coalesce(spec #> '{scope,entities}', '[]') = '[]' then
            spec := spec || jsonb_build_object('scope',
                coalesce(spec -> 'scope', '{}') || jsonb_build_object('entities', array[scope ->> 'entity']));
        end if;
        hits := '[]';
        if spec ->> 'q' ~ '\S' then
            spec := _checked_spec(spec);
            matches := _spec_hits(spec, with_withheld => false);
            hits := _spec_response(spec, matches) -> 'hits';
        end if;
        seqs := _fit_for_context(_seqs_of(jsonb_path_query_array(hits, '$[*].id')), definition #>> '{emit,collection}');
        room := least((limits -> 'max_retrieved_records')::integer - retrieved, (limits -> 'max_visible_records')::integer - cardinality(read));
        fitted := _whole_rows(array(
            select seq from (
                select seq, place, count(*) filter (where seq <> all (read)) over (order by place) as unseen
                from unnest(seqs) with ordinality as hit(seq, place)) as counted
            where unseen <= greatest(room, 0) order by place), (config -> 'max_tokens')::integer, 2000, matches.spots);
        seqs := array(select unnest(fitted.seqs) except select unnest(read));
        read := read || seqs;
        state := jsonb_set(state, '{ended}', (state -> 'ended') || to_jsonb(_ended_among(seqs)));
        retrieved := retrieved + cardinality(seqs);
        value := value || jsonb_build_object(
            'item', items -> index, 'hits', _hits_among(hits, fitted.seqs), 'rendered', fitted.rendered,
            'omitted_count', jsonb_array_length(hits) - cardinality(fitted.seqs),
            'truncated', jsonb_array_length(hits) > cardinality(fitted.seqs));
    end loop;
    state := state || jsonb_build_object('read', read, 'retrieved', retrieved);
end $$;

-- Asks a saved answer's question again, through the steps of an answer. Returns a step: a request, or the drafts.
create or replace function _repair_task(run_id uuid, task jsonb, state jsonb, output jsonb) returns jsonb language plpgsql as $$
declare
    saved constant jsonb := memseek.render_json(task #> '{input,records}', state -> 'scope') -> 0;
    asked constant jsonb := jsonb_strip_nulls(
        (saved -> 'content') - '{text,answer,gaps,citations,retrieval_query,input_ids,truncated,asker,own,seen}'::text[]);
    owner constant text := saved ->> 'entity';
    step jsonb;
begin
    if saved is null then
        return '{"result": []}';
    elsif coalesce(asked ->> 'question', '') !~ '\S' then
        perform memseek.fail(422, 'invalid_input', format('record %s is not a saved answer: it has no question', saved ->> 'id'));
    end if;
    step := _step_answer(run_id, coalesce(state -> 'answering', asked || jsonb_build_object(
        'save', false,
        -- Whatever the record says that it asked, its entity gets only what it may read. Answers that were asked
        -- of several entities have no such limit, and no held caller can write one.
        'seen', case when owner <> (_definition('conf', 'answers')).spec ->> 'entity'
            then memseek.patterns(_with_shared(array[owner], null), exactly => true) end,
        -- Where the collection has no place for `entities`, the old citations tell whose memory was asked.
        'entities', coalesce(nullif(asked -> 'entities', '[]'), (
            select jsonb_agg(distinct cited.entity) from _citations c, _record_at(c.cited_seq) as cited
            where c.record_seq = (saved -> 'seq')::bigint)))), output);
    if step ? 'request' then
        return step;
    end if;
    return jsonb_build_object('result', jsonb_build_array(jsonb_build_object(
        'key', saved -> 'key', 'text', step #> '{result,answer}',
        'content', _saved_content(saved ->> 'collection', asked, step -> 'result'),
        'citations', coalesce(nullif(step #> '{result,citations}', '[]'), jsonb_build_array(saved -> 'id')))));
end $$;

create or replace function _llm_request(definition jsonb, config jsonb, scope jsonb) returns jsonb language sql stable as $$
    select jsonb_build_object(
        'model', coalesce(config ->> 'model', definition ->> 'model'),
        'system', memseek.render_text(config ->> 'system', scope, _laid_out(definition)),
        'prompt', memseek.render_text(config ->> 'prompt', scope, _laid_out(definition)),
        'examples', config -> 'examples', 'schema', config -> 'output_schema',
        'max_output_tokens', config -> 'max_output_tokens', 'params', config -> 'params')
$$;

create or replace function _step_derive(run_id uuid, state jsonb, output jsonb) returns jsonb language plpgsql as $$
declare
    definition constant jsonb := _run_definition('derivation', state);
    tasks constant jsonb := definition -> 'tasks';
    task jsonb;
    value jsonb;
    step jsonb;
    problem text;
    drafts_in text;
begin
    perform set_config('memseek.unshared', 'on', true);
    if state ? 'drafts' then
        return _reconcile(run_id, definition, _with_verdict(definition -> 'emit', state, output));
    elsif not state ? 'scope' then
        state := _read_sources(definition, state);
        if exists (
            select from jsonb_each(definition -> 'sources') as source
            where source.key <> definition ->> 'driver_name' and source.value -> 'allow_empty' = 'false' and state #>> array['scope', source.key, 'rendered'] = '')
        then
            return jsonb_build_object('result', _emit(run_id, definition, state, '[]'));
        end if;
    end if;
    for place in (state -> 'task')::integer .. jsonb_array_length(tasks) - 1 loop
        task := tasks -> place;
        state := state || jsonb_build_object('task', place);
        case task ->> 'use'
        when 'template' then
            value := to_jsonb(memseek.render_text(task #>> '{with,template}', state -> 'scope', _laid_out(definition)));
        when 'search' then
            select * into state, value from _search_task(task, definition, state);
        when 'llm' then
            if output is null then
                drafts_in := _drafts_in(definition, task);
                state := state || jsonb_build_object('drafts_in', drafts_in);
                return jsonb_build_object(
                    'request', _llm_request(definition, task -> 'with', state -> 'scope'),
                    'narrowed', _narrowed_schema(task #> '{with,output_schema}', drafts_in, definition -> 'emit', state),
                    'read', state -> 'read',
                    'offered', case when drafts_in is not null and definition #> '{emit,cite_input}' = 'true' then state -> 'driving' end,
                    'bound_for', concat(definition #>> '{emit,collection}', '@' || (definition #>> '{emit,collection_version}')),
                    -- What no later task names need not be stored through the call.
                    'state', jsonb_set(state, '{scope}', (state -> 'scope') - array(
                        select name from jsonb_object_keys(definition -> 'sources') as name
                        where strpos(jsonb_path_query_array(tasks, '$[$next to last]', jsonb_build_object('next', place + 1))::text, name) = 0)));
            end if;
            problem := _violation(task #> '{with,output_schema}', output);
            if problem is not null then
                perform memseek.fail(422, 'output_schema', problem);
            end if;
            value := output;
        when 'repair_synthesis' then
            step := _repair_task(run_id, task, state, output);
            if step ? 'request' then
                return step || jsonb_build_object('state',
                    state || jsonb_build_object('answering', step -> 'state', 'read', (state -> 'read') || (step -> 'read')),
                    'read', (state -> 'read') || (step -> 'read'));
            end if;
            value := step -> 'result';
        end case;
        output := null;
        state := jsonb_set(state - 'answering', array['scope', task ->> 'id'], value);
    end loop;
    value := _of_kinds(memseek.render_json(definition #> '{emit,from}', state -> 'scope'), definition -> 'emit');
    if definition #>> '{emit,reconcile}' is not null then
        return _reconcile(run_id, definition, _ready_to_reconcile(definition, state, value));
    end if;
    return jsonb_build_object('read', state -> 'read', 'result', _emit(run_id, definition, state, value));
end $$;
