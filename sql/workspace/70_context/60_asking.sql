-- Asking: a question is queued for the worker, and its caller polls for the answer.

create or replace function _asked_entities(entities text[]) returns text[] language plpgsql stable as $$
begin
    if array_position(entities, null) is not null or '' = any (entities) then
        perform memseek.fail(422, 'request_schema', 'entities: a name cannot be empty');
    elsif cardinality(entities) > 0 then
        return array(select distinct name collate "C" from unnest(entities) as name where _may_read(name) order by 1);
    end if;
    return array_remove(array[_only_entity(_answerable_collections())], null);
end $$;

-- The entity that a question and its saved answer belong to: one that reads all that it is about. Null if none does.
create or replace function _asker(entities text[]) returns text language plpgsql stable as $$
begin
    return coalesce(_sole_entity(), (
        select min(name) from unnest(entities) as name where _may_write(name) and _with_shared(array[name], null) @> entities));
end $$;

create or replace function _hold_json() returns jsonb language sql stable as $$
    select jsonb_build_object('own', _own.patterns, 'seen', _seen.patterns) from _own, _seen
$$;

create or replace function api_answer(
    question text, entities text[] default null, anchor text default null, graph text default null,
    since timestamptz default null, until timestamptz default null, rewrite boolean default false,
    save boolean default false, timeout interval default '2 minutes'
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    saved_in constant text := (_definition('conf', 'answers')).spec ->> 'collection';
    violation constant text := case
        when coalesce(question, '') !~ '\S' then 'question: cannot be blank'
        when length(question) > 8192 then format('question: has %s characters, and the limit is 8192', length(question))
        when not (isfinite(since) and isfinite(until)) then 'since, until: must be finite'
        when since > until then 'since: is after `until`'
        when graph is not null and anchor is null then 'graph: needs an `anchor`'
        when timeout is null or timeout > '1 hour' then 'timeout: must be at most an hour' end;
    request jsonb;
    asker text;
    run uuid;
begin
    if violation is not null then
        perform memseek.fail(422, 'request_schema', violation);
    elsif _answerable_collections() = '{}' then
        perform memseek.fail(422, 'answer_unavailable', 'no collection of this catalog has `answerable: true`');
    elsif save and coalesce((_find_definition('collection', saved_in)).spec ->> 'mode', 'event') = 'event' then
        perform memseek.fail(422, 'answer_unavailable', format(
            'answers are saved in a keyed collection named %s, which this catalog lacks: add it, or set answers.collection', saved_in));
    elsif graph is not null then
        perform _graph_of_view(graph);
    end if;
    entities := _asked_entities(entities);
    asker := _asker(entities);
    if save and asker is null then
        perform _require_unheld('saving an answer that belongs to no one entity');
    end if;
    request := jsonb_strip_nulls(_hold_json() || jsonb_build_object('asker', asker,
        'question', question, 'entities', entities, 'anchor', anchor, 'graph', graph, 'since', memseek.iso(since),
        'until', memseek.iso(until), 'rewrite', coalesce(rewrite, false), 'save', coalesce(save, false)));
    run := _submit_run('answer', 'answer', asker, request);
    insert into _questions (run_id, deadline, request) values (run, clock_timestamp() + timeout, request);
    return jsonb_build_object('id', run);
end $$;

comment on function api_answer is 'Queue a question. After committing, poll api_answer_result with the id; ask does both.';

-- Neither a question nor its answer is kept, and a model call that is still under way will write nothing.
create or replace function _forget_questions(run_ids uuid[]) returns void language sql as $$
    delete from _questions where run_id = any (run_ids);
    delete from _run_states where run_id = any (run_ids);
    delete from _job_requests where kind = 'request' and name = any (run_ids::text[]);
    delete from _jobs where kind = 'request' and name = any (run_ids::text[]) and state = 'waiting';
    delete from _runs where id = any (run_ids) and status = 'queued';
    update _runs
    set result = null, error = null, completed_at = coalesce(completed_at, clock_timestamp()),
        status = case status when 'running' then 'failed' else status end,
        error_kind = case status when 'running' then 'withdrawn' else error_kind end
    where id = any (run_ids);
$$;

-- What stands in for an answer when no model gave one: the reason, and the evidence that it would have read.
create or replace function _evidence_alone(request jsonb, status text, detail text) returns jsonb
language plpgsql stable as $$
declare
    evidence constant record := _answer_evidence(request, request ->> 'question');
    ids constant uuid[] := _record_ids(evidence.seqs);
begin
    return jsonb_build_object(
        'status', status, 'citations', ids, 'input_ids', ids, 'gaps', '[]'::jsonb, 'saved_id', null,
        'retrieval_query', request -> 'question', 'truncated', evidence.truncated, 'spots', evidence.spots,
        'answer', case status
            when 'no_model' then 'No answer was written. ' || detail
            when 'no_worker' then 'No worker took the question. Run `memseek worker`, with MEMSEEK_MODEL if no model is set.'
            when 'budget' then 'The day''s token budget is spent, so no model was asked.'
            when 'timeout' then 'The model did not answer in time.'
        end || case when ids = '{}' then ' No record matches the question.' else ' The closest evidence is cited.' end);
end $$;

create or replace function api_answer_result(id uuid) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    asked _questions;
    run _runs;
    -- A worker that is still starting, or is only draining the queue, has not reported itself.
    patience constant interval := case when exists (select from _workers) then '30 seconds' else '2 seconds' end;
    unanswered text;
    result jsonb;
begin
    select * into run from _runs r where r.id = $1;
    select * into asked from _questions where run_id = $1;
    if not found or run.error_kind = 'erased' or _held_to() is not null and asked.request -> 'own' is distinct from _hold_json() -> 'own' then
        perform memseek.fail(409, 'answer_withdrawn', format(
            'question %s is gone: its answer was collected already, or memory that it drew on was erased', $1));
    end if;
    unanswered := case
        when run.error_kind in ('no_model', 'budget') then run.error_kind
        when run.status = 'queued' and clock_timestamp() > least(asked.asked_at + patience, asked.deadline) then 'no_worker'
        when run.status = 'running' and clock_timestamp() > asked.deadline then 'timeout' end;
    if unanswered is not null then
        result := _evidence_alone(asked.request, unanswered, run.error);
    elsif run.status in ('queued', 'running') then
        return '{"status": "pending"}';
    elsif run.error_kind = 'model_unavailable' then
        perform memseek.fail(503, 'answer_model_unavailable', 'the model could not be reached: ' || run.error);
    elsif run.status = 'failed' then
        perform memseek.fail(502, case when starts_with(run.error, 'citations:') then 'answer_citation' else 'answer_model' end,
            'the model gave no usable answer: ' || coalesce(run.error, run.error_kind));
    else
        result := run.result;
    end if;
    perform _forget_questions(array[$1]);
    return result - 'spots' || jsonb_build_object(
        'run_id', run.id,
        'model_usage', jsonb_build_object(
            'prompt_tokens', run.prompt_tokens, 'completion_tokens', run.completion_tokens,
            'calls', run.calls, 'estimated', run.estimated),
        'evidence', array(
            select jsonb_build_object(
                'id', r.id, 'entity', r.entity, 'collection', r.collection, 'key', r.key,
                'text', memseek.excerpt(r.text, result -> 'spots' -> r.seq::text, 500), 'occurred_at', _local_iso(r.utc_offset, r.occurred_at, r.entity))
            from jsonb_array_elements_text(result -> 'citations') with ordinality as cited(id, place)
            join _records r on r.id = cited.id::uuid
            order by cited.place));
end $$;

comment on function api_answer_result is 'The answer to a queued question, handed over once; until then, status is pending.';

-- A procedure that commits can be neither SECURITY DEFINER nor pinned to a search path, so this one spells out
-- its schema.
do $install$ begin execute format($procedure$
create or replace procedure ask(
    question text, entity text default null, entities text[] default null, anchor text default null,
    graph text default null, since timestamptz default null, until timestamptz default null,
    rewrite boolean default false, save boolean default false, timeout interval default '2 minutes',
    inout answer text default null, inout citations uuid[] default null, inout gaps text[] default null,
    inout status text default null, inout saved_id uuid default null, inout evidence jsonb default null
) language plpgsql as $$
declare
    id uuid;
    result jsonb;
    pause double precision := 0.005;
begin
    id := %1$I.api_answer(
        question, case when entity is null then entities else entities || entity end,
        anchor, graph, since, until, rewrite, save, timeout) ->> 'id';
    loop
        commit;
        perform pg_sleep(pause);
        result := %1$I.api_answer_result(id);
        exit when result ->> 'status' <> 'pending';
        pause := least(pause * 1.5, 0.1);
    end loop;
    select * into answer, citations, gaps, status, saved_id, evidence from jsonb_to_record(result)
        as answered(answer text, citations uuid[], gaps text[], status text, saved_id uuid, evidence jsonb);
end $$
$procedure$, current_schema()); end $install$;

comment on procedure ask is 'Ask a question and wait for its cited answer. It commits, so call it outside a transaction.';

create or replace function _tick_questions() returns void language sql as $$
    select _forget_questions(array_agg(run_id)) from _questions where deadline < now() - interval '1 minute' having count(*) > 0;
$$;

-- A question can hold the very words that are being erased.
create or replace function _erase_questions(entities text[], ids uuid[]) returns void language sql as $$
    select _forget_questions(array(select run_id from _questions where request -> 'entities' ?| entities or request ->> 'asker' = any (entities)));
$$;
