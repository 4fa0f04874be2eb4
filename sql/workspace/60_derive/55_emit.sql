-- From a task's drafts to stored records. One bad draft refuses them all; _salvage then finds those that can stand.

create or replace function _refuse_draft(place text, reason text) returns boolean language sql stable as $$
    select memseek.fail(422, 'draft', place || ': ' || reason)
$$;

-- The text as it can be read without its evidence: with the name of its one speaker for "the user", and the day after each
-- "yesterday" and the like, counted from the last of the records that says it.
create or replace function _standing_alone(words text, cited _records[]) returns text language plpgsql stable as $$
declare
    speaker constant text := (
        select min(name) from unnest(cited) as r, coalesce(r.content ->> 'speaker', '') as name
        having count(distinct name) = 1 and min(name) <> '' and bool_and(r.content ->> 'role' = 'user' and r.text !~* '\muser'));
    told text[];
begin
    if speaker is not null and strpos(words, speaker) = 0 then
        words := regexp_replace(words, '^The user\M', replace(left(speaker, 128), '\', '\\'));
    end if;
    for told in
        select distinct on (date[1]) date
        from (
            select r.seq, string_to_array(pair, ' = ') from unnest(cited) as r, string_to_table(_dates_in(r), ', ') as pair
            union all
            -- A summary keeps the days that its evidence was given here.
            select r.seq, date from unnest(cited) as r, regexp_matches(r.text, '(\w+ \w+) \((\d{4}-\d\d-\d\d)\)', 'g') as date
            where r.derived_by is not null) as given (seq, date)
        order by date[1], seq desc
    loop
        if strpos(words, told[2]) = 0 then
            words := regexp_replace(words, '\m' || told[1] || '\M(?! \(\d{4})', '\& (' || told[2] || ')', 'i');
        end if;
    end loop;
    return words;
end $$;

-- The records that a draft lists under `field`, all of which the run must have read.
create or replace function _draft_references(draft jsonb, field text, read bigint[], place text) returns _records[]
language plpgsql stable as $$
declare
    listed constant jsonb := coalesce(draft -> field, '[]');
    found_records _records[];
    unknown boolean;
begin
    if jsonb_typeof(listed) <> 'array' or jsonb_array_length(listed) > 64 then
        perform _refuse_draft(place, field || ' must be a list of at most 64 ids');
    elsif listed = '[]' then
        return '{}';
    end if;
    select array_agg(r), bool_or(r.seq is null or r.seq <> all (read)) into found_records, unknown
    from (select distinct jsonb_array_elements_text(listed)) as wanted(id)
    left join _record_with(memseek.as_uuid(wanted.id)) as r on true;
    if unknown then
        perform _refuse_draft(place, field || ' names a record that was not shown');
    end if;
    return found_records;
end $$;

-- A collection may keep `supersedes` as a property of its own. Those of its ids that can be replaced are.
create or replace function _superseded_by_content(content jsonb, entity text, collection text, read bigint[])
returns _records[] language plpgsql stable as $$
begin
    if content -> 'supersedes' is null then
        return '{}';
    end if;
    return array(
        select r from _records r
        where r.seq = any (read) and $1 -> 'supersedes' ? r.id::text and r.entity = $2 and r.collection = $3
            and r.key is null and r.is_current);
end $$;

create or replace function _holding(quotation text, seqs bigint[]) returns bigint[] language plpgsql stable as $$
begin
    return case when rtrim(quotation, '.!?') <> '' then array(
        select r.seq from unnest(seqs) as given (seq), _record_at(given.seq) as r
        where strpos(lower(r.text), lower(rtrim(quotation, '.!?'))) > 0) else '{}' end;
end $$;

-- A small model quotes one input and cites its neighbour, which gives one speaker's words to another.
create or replace function _cited_as_quoted(cited _records[], quoted bigint[], driving bigint[]) returns _records[]
language plpgsql stable as $$
begin
    if cardinality(quoted) <> 1 or cited = '{}' or exists (select from unnest(cited) as r where r.seq = quoted[1]) then
        return cited;
    end if;
    return array(select r from unnest(cited) as r where r.seq <> all (driving) union all select r from _record_at(quoted[1]) as r);
end $$;

-- The key that the emit mode allows this draft.
create or replace function _draft_key(draft jsonb, emit jsonb, source _records, place text) returns text
language plpgsql stable as $$
declare
    key constant text := draft ->> 'key';
begin
    if emit -> 'driver_key' = 'true' then
        if source.key is null or key <> source.key and key <> memseek.escape_markup(memseek.cell_text(source.key)) then
            perform _refuse_draft(place, 'key must be that of the record being rewritten');
        end if;
        return source.key;
    elsif emit -> 'keys' <> '[]' and not coalesce(emit -> 'keys' ? key, false) then
        perform _refuse_draft(place, 'key must be one of ' || (emit ->> 'keys'));
    elsif emit -> 'dynamic_keys' = 'true' and coalesce(length(key), 0) not between 1 and 128 then
        perform _refuse_draft(place, 'key is required, and has at most 128 characters');
    elsif emit -> 'keys' = '[]' and emit -> 'dynamic_keys' = 'false' and key is not null then
        perform _refuse_draft(place, 'these records have no key');
    end if;
    return key;
end $$;

-- The record to ingest, or null for a draft that would change nothing.
create or replace function _draft_record(draft jsonb, emit jsonb, state jsonb, source _records, place text) returns jsonb
language plpgsql stable as $$
declare
    entity constant text := state ->> 'entity';
    read constant bigint[] := memseek.as_texts(state -> 'read');
    driving constant bigint[] := memseek.as_texts(state -> 'driving');
    quoted constant bigint[] := _holding(draft ->> 'said', read);
    cited _records[] := _cited_as_quoted(_draft_references(draft, 'citations', read, place), _shared(quoted, driving), driving);
    replaced _records[] := case when draft ? 'supersedes' then _draft_references(draft, 'supersedes', read, place)
        else _superseded_by_content(draft -> 'content', entity, emit ->> 'collection', read) end;
    key constant text := _draft_key(draft, emit, source, place);
    head constant _records := case when key is not null then _slot_head(entity, emit ->> 'collection', key) end;
    retracts constant boolean := draft @> '{"retract": true}';
    reviewed constant boolean := emit ->> 'review' is not null;
    words jsonb := draft -> 'text';
    content jsonb := draft -> 'content';
    evidence uuid[];
    happened timestamptz;
begin
    if jsonb_typeof(coalesce(words, content -> 'text')) = 'string' then
        words := to_jsonb(_standing_alone(memseek.without_row_marks(coalesce(words, content -> 'text') #>> '{}'),
            case when emit -> 'grounded' = 'true' then cited end));
    end if;
    if draft - '{key,text,content,citations,retract,supersedes,occurred_at,said}'::text[] <> '{}' then
        perform _refuse_draft(place, 'a record has only key, text, content, citations, retract, supersedes and occurred_at');
    elsif retracts and (key is null or emit -> 'keep_source' = 'true') then
        perform _refuse_draft(place, 'nothing can be retracted here');
    elsif retracts and (words <> '""' or content <> '{}') then
        perform _refuse_draft(place, 'a retraction has no text or content');
    elsif cited = '{}' and not (retracts and emit -> 'complete' = 'true') then
        perform _refuse_draft(place, 'citations must name at least one record that was shown');
    elsif emit -> 'cite_input' = 'true' and not exists (select from unnest(cited) as r where r.seq = any (driving)) then
        perform _refuse_draft(place, 'citations must include one of the new records, and not only their context');
    elsif exists (select from unnest(replaced) as r where r.entity <> state ->> 'entity' or r.collection <> emit ->> 'collection') then
        perform _refuse_draft(place, format('supersedes can name only records of %s, never their evidence', emit ->> 'collection'));
    end if;
    -- It quotes the context, whatever it cites. That has been read before, or is not to be drawn on.
    if quoted <> '{}' and not quoted && driving then
        return null;
    elsif cited <> '{}' then
        cited := _standing_citations(cited, state, emit ->> 'collection');
        replaced := array(select r from unnest(replaced) as r where not (state -> 'ended') @> to_jsonb(r.seq));
        if cited = '{}' and not retracts then
            return null;
        end if;
    end if;
    if head.seq > (state -> 'checkpoint')::bigint or exists (select from unnest(replaced) as r where r.valid_until is not null) then
        perform memseek.fail(409, 'stale', 'a record that the run would replace was changed meanwhile');
    elsif retracts and head.is_current is not true then
        return null;
    -- An input that is read again, for a record that was lost, still has its other outputs.
    elsif key is null and replaced = '{}' and exists (
        select from unnest(cited) as input, _citations c, _record_at(c.record_seq) as r
        where c.cited_seq = input.seq and r.derived_by = state ->> 'name' and r.is_current and to_jsonb(r.text) = words
            and state -> 'revising' = 'true')
    then
        return null;
    end if;
    if emit -> 'inherit' <> '[]' and not retracts then
        select coalesce(content, '{}') || coalesce(jsonb_object_agg(property.key, property.value), '{}') into content
        from jsonb_each((select r.content from unnest(cited) as r where r.seq = any (driving) order by r.seq desc limit 1)) as property
        where emit -> 'inherit' ? property.key;
    end if;
    if emit -> 'keep_source' = 'true' then
        words := to_jsonb(source.text || E'\n\n' || (coalesce(words, content -> 'text') #>> '{}'));
        content := coalesce(content - 'text', '{}') || source.content;
    elsif words is not null and jsonb_typeof(content) = 'object' then
        content := content - 'text';
    end if;
    -- What a record replaces is part of its evidence, so a merge still leads back to everything behind it.
    select array_agg(distinct r.id), max(r.occurred_at) into evidence, happened
    from unnest(cited || replaced || case
        when emit -> 'keep_source' = 'true' then array[source] when cited = '{}' then array[head] else '{}' end) as r;
    return jsonb_build_object(
        'collection', emit -> 'collection', 'collection_version', emit -> 'collection_version', 'type', emit -> 'type',
        'entity', entity, 'key', key, 'text', words, 'content', content, 'tombstone', retracts, 'derived_from', evidence,
        'supersedes', case when replaced <> '{}' then array(select r.id from unnest(replaced) as r) end,
        'status', case when reviewed then 'draft' else 'active' end,
        -- For _grounded to fall back on.
        'quoted', (select _standing_alone(draft ->> 'said', array[r]) from unnest(cited) as r
            where r.seq = any (driving) and strpos(r.text, draft ->> 'said') > 0 and not memseek.is_small_talk(draft ->> 'said') limit 1),
        -- However old its evidence, the version just written is the head.
        'expected_id', case when not reviewed then head.id end,
        'occurred_at', case when not reviewed then coalesce(_draft_time(draft ->> 'occurred_at', cited, entity),
            memseek.iso(case when emit -> 'driver_key' = 'true' then source.occurred_at else happened end)) end);
end $$;

create or replace function _check_held_reads(definition jsonb, state jsonb) returns void language plpgsql stable as $$
begin
    perform memseek.fail(409, 'stale', format('the source %s changed during the run', held.key))
    from jsonb_each(state -> 'held') as held
    where to_jsonb(_whole_source(state ->> 'entity', definition -> 'sources' -> held.key)) <> held.value;
end $$;

-- Checks the records against what was withdrawn during the run, and against what it was shown as retracted. A model
-- that repeats the latter is asked again without it: the result is false, and the run keeps its inputs pending.
create or replace function _finish_revising(run_id uuid, state jsonb, records jsonb) returns boolean language plpgsql as $$
declare
    shown constant bigint[] := memseek.as_texts((state -> 'retracted') || (state -> 'outdated'));
    meanwhile record;
begin
    select coalesce(array_agg(r.seq), '{}') as seqs, bool_or(r.ended_by = 'evidence') as withdrawn into meanwhile
    from unnest(_without(memseek.as_texts(state -> 'read')::bigint[], memseek.as_texts(state -> 'ended')::bigint[])) as given (seq),
        _record_at(given.seq) as r
    where r.ended_by is not null;
    -- A withdrawn record does not tell which of its words were removed.
    if records <> '[]' and (meanwhile.withdrawn or _repeats_removed(records, meanwhile.seqs, state)) then
        perform memseek.fail(409, 'stale', 'a record that the run read was withdrawn meanwhile');
    elsif shown = '{}' then
        return true;
    end if;
    -- A derivation that asks for retractions is meant to speak of them.
    if not exists (select from _conditions where derivation = state ->> 'name' and kind = 'retraction')
        and _repeats_removed(records, array(
            select distinct unnest(causes) from _to_revise where name = state ->> 'name' and entity = state ->> 'entity'), state)
    then
        delete from _to_revise where name = state ->> 'name' and entity = state ->> 'entity';
        update _runs set input_seqs = '{}', stopped_at_char = null where id = run_id;
        return false;
    end if;
    delete from _to_revise where name = state ->> 'name' and entity = state ->> 'entity' and record_seq = any (shown);
    return true;
end $$;

-- How a keyed run's records compare with the heads that they are to replace.
create or replace function _candidate_set(emit jsonb, entity text, records jsonb) returns jsonb language sql stable as $$
    select jsonb_build_object(
        'effect', case when emit -> 'complete' = 'true' then 'replace' else 'patch' end,
        'coverage', case when emit -> 'complete' = 'true' then 'complete' else 'partial' end,
        'status', case when emit ->> 'review' is null then 'active' else 'draft' end,
        'covered_keys', jsonb_agg(record -> 'key'),
        'divergence', jsonb_agg(jsonb_build_object(
            'collection', emit -> 'collection', 'key', record -> 'key', 'candidate_record_id', record -> 'id',
            'active_record_id', case when head.is_current then head.id end,
            'change', case when record -> 'tombstone' = 'true' then 'removed' when head.is_current is not true then 'added'
                when memseek.with_text(head.content, head.text) @> jsonb_strip_nulls(
                    coalesce(nullif(record -> 'content', 'null'), '{}') || jsonb_strip_nulls(jsonb_build_object('text', record -> 'text')))
                then 'unchanged' else 'changed' end)))
    from jsonb_array_elements(records) as record, _slot_head($2, emit ->> 'collection', record ->> 'key') as head
$$;

create or replace function _draft_records(definition jsonb, state jsonb, drafts jsonb) returns jsonb language plpgsql as $$
declare
    emit constant jsonb := definition -> 'emit';
    source _records;
    draft jsonb;
    written jsonb;
    records jsonb := '[]';
    seen jsonb[] := '{}';
    keys text[] := '{}';
begin
    perform _check_held_reads(definition, state);
    if jsonb_typeof(drafts) is distinct from 'array' or jsonb_array_length(drafts) > (emit -> 'max_records')::integer then
        perform _refuse_draft('records', format('must be a list of at most %s', emit -> 'max_records'));
    end if;
    if emit -> 'driver_key' = 'true' then
        select * into source from _records where seq = (state #> '{driving,0}')::bigint;
        if source.valid_until is not null and not _awaits_repair(source) then
            perform memseek.fail(409, 'stale', 'the record being rewritten was changed meanwhile');
        end if;
    end if;
    for place in 0 .. jsonb_array_length(drafts) - 1 loop
        if jsonb_typeof(drafts -> place) <> 'object' then
            perform _refuse_draft(format('records[%s]', place), 'must be an object');
        end if;
        draft := (drafts -> place) - array(select key from jsonb_each(drafts -> place) where value = 'null');
        continue when draft = any (seen);
        seen := seen || draft;
        if draft ->> 'key' = any (keys) then
            perform _refuse_draft(format('records[%s]', place), 'its key is used twice');
        end if;
        keys := keys || (draft ->> 'key');
        written := _draft_record(draft, emit, state, source, format('records[%s]', place));
        records := records || coalesce(written || jsonb_build_object('id', gen_random_uuid()), '[]');
    end loop;
    if emit -> 'complete' = 'true' and cardinality(keys) < jsonb_array_length(emit -> 'keys') then
        perform _refuse_draft('records', 'there must be exactly one for each of the keys ' || (emit ->> 'keys'));
    end if;
    return records;
end $$;

create or replace function _emit(run_id uuid, definition jsonb, state jsonb, drafts jsonb) returns jsonb language plpgsql as $$
declare
    emit constant jsonb := definition -> 'emit';
    records jsonb := _draft_records(definition, state, drafts);
    summary jsonb := '{"effect": "append", "status": "active"}';
    guarded record;
    live_keys integer;
begin
    if not _finish_revising(run_id, state, records) then
        return '{"repeated": true}';
    end if;
    guarded := _guard_records(emit, state, records);
    guarded.dropped := memseek.as_texts(state -> 'dropped') || guarded.dropped;
    records := guarded.kept;
    if records = '[]' then
        return nullif(jsonb_build_object('dropped', guarded.dropped), '{"dropped": []}');
    elsif records #>> '{0,key}' is not null then
        summary := _candidate_set(emit, state ->> 'entity', records);
    end if;
    perform _ingest(records, null, state ->> 'name', run_id);

    if emit ->> 'max_active_keys' is not null and summary @? '$.divergence[*] ? (@.change == "added")' then
        select count(*) into live_keys from _records
        where entity = state ->> 'entity' and collection = emit ->> 'collection' and key is not null and is_current;
        if live_keys > (emit -> 'max_active_keys')::integer then
            perform _refuse_draft('records', format('that would make %s keys, and the most is %s; reuse a key, or retract one',
                live_keys, emit -> 'max_active_keys'));
        end if;
    end if;
    return jsonb_strip_nulls(jsonb_build_object('dropped', nullif(guarded.dropped, '{}'))) || jsonb_build_object('candidate_set', summary);
end $$;
