-- Long documents: stored whole, searched by chunk, and mined for facts that cite their chunk.

-- With no model: the sentences that state a duty, a limit or a figure, as they stand.
create or replace function _telling_sentences(passage text, most integer) returns setof text
language sql immutable as $$
    select regexp_replace(sentence, '\s+', ' ', 'g')
    from regexp_split_to_table(passage, '(?<=[.!?])\s+(?![[:lower:]])|(?<=[。！？])|\r?\n\s*(?:\n|[-*] )|(?<![^\r\n])#+ [^\r\n]*') as piece,
        btrim(piece, E' \t\r\n') as sentence
    where length(sentence) between 20 and 600
        and sentence ~* '\d|\m(must|shall|never|always|required?|prohibited|may not|do not|cannot|deadline|agrees?|decided)\M'
    limit most
$$;

-- The dates that a text's "today", "tomorrow" and "next Monday" stand for, if it was written on that day.
create or replace function _time_notes(words text, written_on date) returns text[]
language sql stable as $$
    select array(
        select format('%L refers to %s', phrase, to_char(written_on + days, 'YYYY-MM-DD')) from (
            values ('today', 0), ('tomorrow', 1)
            union all
            select 'next ' || to_char(written_on + n, 'FMDay'), n from generate_series(1, 7) as n
        ) as relative (phrase, days), lower(words) as lowered
        where strpos(lowered, lower(phrase)) > 0 order by days)
$$;

create or replace function _chunk_json(r _records) returns jsonb
language sql stable as $$
    select r.content || jsonb_build_object('chunk_id', r.id, 'text', r.text, 'token_estimate', memseek.tokens(r.text))
$$;

-- With `extract_with_llm` the chunks are queued for a model; without, sentences are picked at once.
create or replace function task_record_long_input(
    task_run_id uuid, text text, title text default null, agent_id text default null, user_id text default null,
    session_id text default null, metadata jsonb default null, max_chunk_tokens integer default 700,
    extract_with_llm boolean default false, max_facts_per_chunk integer default 6
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    task constant _records := _locked_task(task_run_id, agent_id, user_id);
    about constant jsonb := _given(jsonb_build_object(
        'session_id', coalesce(session_id, task.content ->> 'session_id'), 'metadata', metadata));
    shared jsonb := about || _given(jsonb_build_object('task_run_id', task.key, 'title', title));
    document uuid;
    chunk_ids uuid[];
    memory_ids uuid[];
begin
    perform _require_range('max_facts_per_chunk', max_facts_per_chunk, 0, 25);
    document := (_write_all(jsonb_build_object(
        'collection', 'documents', 'entity', task.entity, 'text', _require_text('text', $2), 'content', shared), 'document'))[1];
    shared := shared || jsonb_build_object('document_id', document, 'max_facts', max_facts_per_chunk);
    chunk_ids := _write_all((
        select jsonb_agg(jsonb_build_object(
            'collection', 'chunks', 'entity', task.entity, 'text', c.text, 'derived_from', document,
            'type', case when extract_with_llm and max_facts_per_chunk > 0 then 'unread' end,
            'content', shared || jsonb_strip_nulls(jsonb_build_object('index', c.index, 'heading', c.heading,
                'char_start', c.char_start, 'char_end', c.char_end, 'quote_hash', c.sha256))) order by c.index)
        from memseek.chunks($2, max_chunk_tokens) as c), 'chunks[%s]', derived_by => 'chunking');
    memory_ids := _write_all((
        select coalesce(jsonb_agg(jsonb_build_object('collection', 'memories', 'entity', task.entity, 'text', sentence,
            'derived_from', id, 'content', about) order by seq, n), '[]')
        from (
            select distinct on (picked.sentence collate "C") picked.*, r.id, r.seq
            from _records r, _telling_sentences(r.text, max_facts_per_chunk) with ordinality as picked (sentence, n)
            where r.id = any(chunk_ids) and not extract_with_llm
            order by picked.sentence collate "C", r.seq
        ) as first_said), 'facts[%s]', derived_by => 'sentence_picking');
    return _scope_json(task) || jsonb_build_object(
        'task_run_id', task.key, 'source_event_id', document, 'memory_ids', memory_ids,
        'chunks', array(select _chunk_json(r) from _records r where r.id = any(chunk_ids) order by r.seq),
        'time_notes', _time_notes($2, left(_local_iso(null, now(), task.entity), 10)::date),
        'checkpoint_id', task_checkpoint(task_run_id, format(
            'Took in %s, in %s chunks', coalesce(title, 'a long input'), cardinality(chunk_ids))) -> 'checkpoint_id',
        'manifest', jsonb_build_object('title', title, 'characters', length($2), 'chunk_count', cardinality(chunk_ids),
            'sha256', memseek.sha256_hex($2)));
end $$;
comment on function task_record_long_input is 'Store a document whole, in chunks with exact offsets, with facts that cite them.';

create or replace function _citing_memories(cited_ids uuid[]) returns setof _records
language sql stable as $$
    select r.* from (
        select distinct c.record_seq, cited.entity_id from unnest(cited_ids) as wanted, _record(wanted) as cited, lateral (
            select record_seq from _citations where cited_seq = cited.seq offset 0) as c
    ) as citing, _record_at(citing.record_seq) as r
    where r.entity_id = citing.entity_id and r.collection = 'memories' and r.is_current order by r.seq
$$;

create or replace function memory_citing(ids uuid[]) returns setof memory_item
language sql stable security definer set search_path from current as $$
    select _memory_item(r) from _citing_memories(ids) as r
$$;
comment on function memory_citing is 'The current memories that were drawn from any of these events or chunks.';

-- A chunk word for word, under its place in the document, in a fence that nothing inside can close. `words` is
-- the chunk's text or a part of it.
create or replace function _quotation(r _records, words text) returns jsonb
language sql stable as $$
    select jsonb_build_object('id', r.id, 'line', concat_ws(E'\n',
        memseek.at_line_start(memseek.one_line(concat_ws(', ', r.content ->> 'title', r.content ->> 'heading',
            format('characters %s-%s:', start, start + length(words))))),
        fence, words, fence))
    from (
        select (r.content -> 'char_start')::integer + strpos(r.text, words) - 1 as start,
            repeat('`', greatest(3, (select max(length(run[1])) + 1 from regexp_matches(words, '`+', 'g') as run))) as fence
    ) as framing
$$;

-- For a budget smaller than a chunk: the words around the spot where search met the query, in one piece, so that they
-- can be quoted with their offsets.
create or replace function _quotation_within(r _records, spots jsonb, max_tokens integer) returns jsonb
language plpgsql stable as $$
declare
    quotation jsonb := _quotation(r, r.text);
    width integer := length(r.text);
    part int4range;
begin
    while memseek.tokens(quotation ->> 'line') > max_tokens and width > 16 loop
        width := width::bigint * greatest(max_tokens, 0) / memseek.tokens(quotation ->> 'line');
        part := memseek.around(coalesce(spots -> 0, '[1, 1]'), greatest(width, 16), length(r.text));
        quotation := _quotation(r, regexp_replace(substr(r.text, lower(part), upper(part) - lower(part)),
            concat_ws('|', case when lower(part) > 1 then '^\S{0,20}\s+' end, case when upper(part) <= length(r.text) then '\s+\S{0,20}$' end), '', 'g'));
    end loop;
    return quotation;
end $$;

create or replace function task_long_input_context(
    task_run_id uuid, query text default null, max_tokens integer default 4000, source_chunk_limit integer default 6,
    expected_terms text[] default '{}', agent_id text default null, user_id text default null
) returns jsonb language plpgsql stable security definer set search_path from current
set plan_cache_mode = force_generic_plan as $$
declare
    task constant _records := _task(task_run_id, agent_id, user_id);
    asked constant text := _query_or_goal(query, task);
    chunks _records[];
    quotations jsonb[];
    block jsonb;
    missing text[];
begin
    perform _require_range('source_chunk_limit', source_chunk_limit, 1, 100);
    -- The section's title takes eight tokens.
    select coalesce(array_agg(r order by hit.ordinality), '{}'),
        coalesce(array_agg(_quotation_within(r, hit.spots, max_tokens - 8) order by hit.ordinality), '{}')
    into chunks, quotations
    from _rank(_scope_of(array[task.entity], '{chunks}', filter => _one_of('task_run_id', array[task.key])::jsonpath),
            asked, source_chunk_limit, spots_beyond => max_tokens) with ordinality as hit, _record_at(hit.seq) as r;
    block := _assemble(array[
        _section('sources', '## Source passages', 1, quotations, whole => true),
        _section('facts', '## Facts drawn from them', 0, array(
            select _bullet(fact.id, null, fact.text) from unnest(chunks) as r, _citing_memories(array[r.id]) as fact), whole => true),
        _section('documents', '## Documents', 0, array(
            select _bullet(r.id, left(_local_iso(r.utc_offset, r.occurred_at, r.entity), 10), coalesce(r.content ->> 'title', 'untitled'))
            from _newest_of_task(task, 'documents', 20) as r))
    ], max_tokens);
    missing := _missing_terms(expected_terms, block ->> 'text');
    return jsonb_set(block, '{metadata, missing_expected_terms}', to_jsonb(missing)) || _scope_json(task) || jsonb_build_object(
        'query', asked, 'missing_expected_terms', missing,
        'chunks', array(select _chunk_json(r) from unnest(chunks) as r where block #> '{metadata, kept, sources}' ? r.id::text));
end $$;
comment on function task_long_input_context is 'The chunks of a task''s documents that answer a query, and the expected terms they lack.';
