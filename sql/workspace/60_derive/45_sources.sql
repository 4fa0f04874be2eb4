-- What a derivation's sources read.

-- The records of the scope that have most to do with the inputs: each input's best match, then each one's second...
create or replace function _related_records(
    entity text, scope jsonb, inputs bigint[], most integer, out seqs bigint[], out spots jsonb
) language plpgsql stable as $$
declare
    live constant _scope := _source_scope(scope, entity);
    newest constant bigint[] := array(
        select seq from unnest(_live_in_scope(entity, scope, most + cardinality(inputs) + 1)) as seq
        where seq <> all (inputs) order by seq desc);
begin
    seqs := newest;
    -- With room for all, a search is needed only to find what to show of long ones.
    if cardinality(newest) <= most and not exists (
        select from unnest(newest) as kept (seq), _record_at(kept.seq) as r where octet_length(r.text) > 2000)
    then
        return;
    end if;
    select array_agg(seq), jsonb_object_agg(seq, best) filter (where best is not null) into seqs, spots from (
        select seq, (array_agg(met order by place, score desc))[1] as best from (
            select hit.seq, hit.ordinality as place, hit.score, hit.spots as met
            from _records input, _rank(live, left(input.text, 1000), most + 1, spots_beyond => 2000) with ordinality as hit
            where input.seq = any (inputs) and not input.tombstone and hit.seq <> all (inputs)
            -- Room that the matches leave goes to the newest.
            union all
            select seq, most + 1 + place, 0, null from unnest(newest) with ordinality as recent(seq, place)) as candidates
        group by seq order by min(place), max(score) desc limit most) as chosen;
    seqs := coalesce(seqs, '{}');
end $$;

create or replace function _source_records(seqs bigint[]) returns jsonb language sql stable as $$
    select coalesce(jsonb_agg(jsonb_build_object(
        'id', r.id, 'seq', r.seq, 'collection', r.collection, 'collection_version', r.collection_version, 'entity', r.entity,
        'key', r.key, 'type', r.type, 'status', r.status, 'content', memseek.with_text(r.content, r.text),
        'scores', r.scores, 'occurred_at', _local_iso(r.utc_offset, r.occurred_at, r.entity)) order by place), '[]')
    from unnest(seqs) with ordinality as wanted(seq, place), _record_at(wanted.seq) as r
$$;

-- The records of a source that must be read whole, and one more if there are too many.
create or replace function _whole_source(entity text, source jsonb) returns bigint[] language plpgsql stable as $$
begin
    if source ->> 'kind' <> 'record' then
        return _live_in_scope(entity, source,
            least((source ->> 'max_records')::integer + 1, (source #>> '{window,recent}')::integer));
    end if;
    return array(
        select seq from _records r
        where r.entity = $1 and r.collection = source ->> 'collection' and r.key = source ->> 'key'
            and r.status = source ->> 'status' and r.valid_until is null and not r.tombstone
            and coalesce(r.type = source ->> 'type', true)
            and coalesce(r.collection_version = (source ->> 'collection_version')::integer, true));
end $$;

-- The inputs that are not the driver's `background`.
create or replace function _foreground(inputs bigint[], driver jsonb) returns bigint[] language plpgsql stable as $$
declare
    background constant _scope := case when driver ->> 'background' is not null then _change_scope(driver -> 'background') end;
begin
    return case when driver ->> 'background' is null then inputs else array(
        select r.seq from unnest(inputs) with ordinality as given (seq, place), _record_at(given.seq) as r
        where _in_scope(r, background) is not true order by place) end;
end $$;

-- The foreground, and the background that asks what the next input may answer. A small model takes whatever it is shown for a fact.
create or replace function _inputs_to_show(inputs bigint[], driver jsonb) returns bigint[] language plpgsql stable as $$
declare
    foreground constant bigint[] := _foreground(inputs, driver);
begin
    return case when foreground = inputs then inputs else array(
        select r.seq from unnest(inputs) with ordinality as given (seq, place), _record_at(given.seq) as r
        where r.seq = any (foreground) or inputs[place + 1] = any (foreground) and r.text ~ '[?？]' and not memseek.is_small_talk(r.text)
        order by place) end;
end $$;

-- `room` is how many more records the run may see, and `target` the collection that it writes.
-- `rendered` and `records` are what templates can name.
create or replace function _read_source(
    name text, source jsonb, scope jsonb, inputs bigint[], room integer, with_records boolean, target text,
    out seqs bigint[], out value jsonb
) language plpgsql stable as $$
declare
    entity constant text := scope ->> 'entity';
    kind constant text := source ->> 'kind';
    most constant integer := greatest(least((source ->> 'max_records')::integer, room), 0);
    response jsonb;
    wanted bigint[];
    spots jsonb;
    fitted record;
begin
    if kind in ('changes', 'stale_citations') then
        wanted := _inputs_to_show(inputs, source);
    elsif kind = 'recent' then
        wanted := array(
            select seq from unnest(_live_in_scope(entity, source, most, coalesce(inputs[1], 9223372036854775807))) as seq
            order by seq desc);
    elsif kind = 'related' then
        select * into wanted, spots from _related_records(entity, source, inputs, most);
    elsif kind = 'view' then
        select * into response, spots from _run_view(source ->> 'view', memseek.render_json(source -> 'params', scope));
        wanted := (_seqs_of(response -> 'input_record_ids'))[:most];
    else
        wanted := _whole_source(entity, source);
    end if;
    if kind in ('recent', 'related', 'view', 'snapshot') then
        wanted := _fit_for_context(wanted, target);
    end if;
    fitted := _whole_rows(wanted, (source ->> 'max_tokens')::integer, case when kind in ('view', 'recent', 'related') then 2000 end, spots);
    if kind in ('changes', 'stale_citations') and fitted.seqs <> wanted then
        perform memseek.fail(422, 'input_too_large', format(
            'the input does not fit the max_tokens of the source %s: %s', name, source -> 'max_tokens'));
    elsif kind in ('current', 'record') and cardinality(wanted) - room between 1 and cardinality(inputs) - 1 then
        -- Fewer inputs would leave room for it.
        perform memseek.fail(422, 'limit', format('the source %s does not fit beside the inputs in max_visible_records', name));
    elsif kind in ('snapshot', 'current', 'record') and (fitted.seqs <> wanted or cardinality(wanted) > most) then
        perform memseek.fail(422, 'source_overflow', format(
            'the source %s must be read whole, and has more than %s records or %s tokens; raise its limits or the run''s',
            name, most, source -> 'max_tokens'));
    elsif kind = 'recent' then
        fitted := _whole_rows(array(select seq from unnest(fitted.seqs) as seq order by seq), (source ->> 'max_tokens')::integer, 2000);
    end if;
    seqs := fitted.seqs;
    value := jsonb_build_object('rendered', fitted.rendered, 'records', case
        when not with_records then null
        when kind = 'view' and response -> 'hits' <> '[]' then _hits_among(response -> 'hits', seqs)
        else _source_records(seqs) end);
end $$;

create or replace function _hits_among(hits jsonb, seqs bigint[]) returns jsonb language sql stable as $$
    select coalesce(jsonb_agg(hit order by place), '[]')
    from jsonb_array_elements(hits) with ordinality as listed(hit, place) where (hit ->> 'id')::uuid in (select unnest(_record_ids(seqs)))
$$;

-- The run's state with every source read: `scope` for templates; `read`, and those of them that had `ended`
-- already; and `held`, the reads that must still be true when it commits.
create or replace function _read_sources(definition jsonb, state jsonb) returns jsonb language plpgsql stable as $$
declare
    inputs constant bigint[] := memseek.as_texts(state -> 'inputs');
    templates constant text := definition ->> 'tasks';
    checkpoint constant bigint := (select last_value from _record_seq);
    scope jsonb := jsonb_build_object('entity', state -> 'entity', 'run', jsonb_build_object(
        'now', memseek.local_iso(date_trunc('second', clock_timestamp()), _present_offset(array[state ->> 'entity'])),
        'checkpoint', checkpoint, 'source_ids', '[]'::jsonb));
    read bigint[] := '{}';
    held jsonb := '{}';
    source record;
    result record;
    driving bigint[] := inputs;
    shown bigint[];
    withdrawn constant record := _withdrawn_rows(definition, state ->> 'entity');
begin
    for source in
        select key as name, value as spec, value ->> 'kind' as kind from jsonb_each(definition -> 'sources')
        -- What has to be whole goes before what can be cut.
        order by key <> definition ->> 'driver_name', value ->> 'kind' not in ('current', 'record'), key
    loop
        if source.name = definition ->> 'driver_name' and state ->> 'part' is not null then
            result := _read_part(inputs[1], (state ->> 'part')::int4range);
        else
            result := _read_source(source.name, source.spec, scope, case source.kind when 'recent' then shown else driving end,
                (definition #>> '{limits,max_visible_records}')::integer - cardinality(read),
                strpos(templates, source.name) > 0 and templates ~ (source.name || '(\.records|\s*\}\})'),
                definition #>> '{emit,collection}');
        end if;
        if source.name = definition ->> 'driver_name' and withdrawn.rendered is not null then
            result.value := jsonb_set(result.value, '{rendered}',
                to_jsonb(concat_ws(E'\n', withdrawn.rendered, nullif(result.value ->> 'rendered', ''))));
        end if;
        scope := scope || jsonb_build_object(source.name, result.value);
        read := array(select unnest(read) union select unnest(result.seqs));
        if source.name = definition ->> 'driver_name' then
            shown := result.seqs;
            driving := _foreground(shown, source.spec);
            if strpos(templates, 'run.source_ids') > 0 then
                scope := jsonb_set(scope, '{run,source_ids}', jsonb_path_query_array(_source_records(driving), '$[*].id'));
            end if;
        elsif source.kind in ('current', 'record') then
            held := held || jsonb_build_object(source.name, result.seqs);
        end if;
    end loop;
    read := array(select unnest(read) union select unnest(withdrawn.retracted || withdrawn.outdated));
    return state || jsonb_build_object(
        'retracted', withdrawn.retracted, 'outdated', withdrawn.outdated, 'ended', _ended_among(read),
        'scope', scope, 'read', read, 'driving', driving, 'held', held, 'checkpoint', checkpoint, 'task', 0, 'retrieved', 0);
end $$;
