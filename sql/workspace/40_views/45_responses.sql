-- A search spec's hits as the API returns them.

-- Field name -> path, for the `fields` that a spec returns.
create or replace function _projected_paths(spec jsonb) returns jsonb
language plpgsql stable as $$
declare
    collections constant text[] := _spec_collections(spec);
    name text;
    field jsonb;
    paths jsonb := '{}';
begin
    for name in select jsonb_array_elements_text(spec -> 'fields') loop
        field := _field(name, collections);
        if field is null or field -> 'project' = 'false' then
            perform memseek.fail(422, 'search_spec', format(
                'fields: %s is not a field that these collections can return', memseek.shown(name)));
        end if;
        paths := paths || jsonb_build_object(name, field -> 'path');
    end loop;
    return paths;
end $$;

-- The words of a text that are forms of a query's, as the index spells them: in lower case and without accents.
create or replace function _matched_words(shown text, query text, stemmer regdictionary) returns text[]
language sql stable as $$
    select array(
        select word from (select distinct unnest(memseek.words(shown))) as distinct_words (word)
        where memseek.term(word, stemmer) in (select memseek.term(asked, stemmer) from unnest(memseek.words(query)) as asked) order by 1)
$$;

-- What a hit shows of its record. Statement by statement, so that nothing is computed unless it was asked for.
create or replace function _shown_of_hit(
    r _records, query text, spots jsonb, signals jsonb, included text[], paths jsonb, annotations text[]
) returns jsonb language plpgsql stable as $$
declare
    longest_text constant integer := 2000;
    shown jsonb := '{}';
    name text;
begin
    foreach name in array included loop
        shown := jsonb_set(shown, array[name], coalesce(case name
            when 'text' then to_jsonb(memseek.excerpt(r.text, spots, longest_text))
            when 'collection' then to_jsonb(r.collection)
            when 'entity' then to_jsonb(r.entity)
            when 'key' then to_jsonb(r.key)
            when 'occurred_at' then to_jsonb(_local_iso(r.utc_offset, r.occurred_at, r.entity))
            when 'created_at' then to_jsonb(memseek.iso(r.created_at))
            when 'content' then memseek.with_text(r.content, r.text)
            when 'passage' then to_jsonb(memseek.passage(r.text, spots))
            when 'excerpt' then to_jsonb(memseek.excerpt(r.text, spots, 500))
            when 'matched' then to_jsonb(_matched_words(memseek.excerpt(r.text, spots, 500), query, _stemmer(r.entity)))
            when 'signals' then signals
            when 'scores' then r.scores
            when 'collection_version' then to_jsonb(r.collection_version)
            when 'type' then to_jsonb(r.type)
            when 'status' then to_jsonb(r.status)
            when 'depth' then to_jsonb(r.depth)
            when 'run_id' then to_jsonb(r.run_id)
        end, 'null'));
    end loop;
    if shown ? 'text' and length(r.text) > longest_text then
        shown := shown || '{"text_truncated": true}';
    end if;
    if spots #> '{0,2}' is not null then
        shown := jsonb_set(shown, '{edge}', spots #> '{0,2}');
    end if;
    if paths is not null then
        shown := shown || jsonb_build_object('fields', (
            select jsonb_object_agg(path.key, _filter_document(r) #> string_to_array(path.value, '.'))
            from jsonb_each_text(paths) as path));
    end if;
    if annotations is not null then
        shown := shown || jsonb_build_object('annotations', (
            select jsonb_object_agg(wanted, r.annotations -> wanted) from unnest(annotations) as wanted));
    end if;
    return shown;
end $$;

-- Rows between the tags of a spec's `fence`, if it has one.
create or replace function _fenced(rendered text, fence jsonb) returns text language sql stable as $$
    select case when jsonb_typeof(fence) = 'object' then concat_ws(E'\n', fence ->> 'preamble',
        format('<%s untrusted="true">', coalesce(fence ->> 'tag', 'records')), nullif(rendered, ''), format('</%s>', coalesce(fence ->> 'tag', 'records')))
        else rendered end
$$;

-- The response to a checked spec, whose hits are `matches`.
create or replace function _spec_response(spec jsonb, matches _hits) returns jsonb
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    rendered_tokens constant integer := 16000;
    included constant text[] := coalesce(_listed(spec -> 'include'), '{text,collection,key,occurred_at}');
    annotations constant text[] := _listed(spec -> 'annotations');
    paths constant jsonb := case when spec -> 'fields' <> '[]' then _projected_paths(spec) end;
    hit record;
    shown jsonb;
    hits jsonb[] := '{}';
    truncated boolean := coalesce(matches.truncated, false);
    rendered_rows text[];
    fitting integer;
    rendered text;
begin
    for hit in
        select *, max(score) over () as best, least(min(score) over (), 0) as floor,
            bool_or((stored).entity <> spec #>> '{scope,entities,0}') over () is not false as needs_entity
        from unnest(matches.seqs, matches.scores, matches.signals, matches.source_ranks)
            with ordinality as found (seq, score, signals, source_ranks, rank),
            lateral (select r from _records r where r.seq = found.seq offset 0) as kept (stored)
        order by rank
    loop
        shown := jsonb_build_object('id', (hit.stored).id, 'rank', hit.rank, 'rank_score', hit.score, 'score',
            case when hit.best = hit.floor then 1 else (hit.score - hit.floor) / (hit.best - hit.floor) end,
            'relevance', hit.signals -> 'relevance');
        if hit.needs_entity then
            shown := jsonb_set(shown, '{entity}', to_jsonb((hit.stored).entity));
        end if;
        if hit.source_ranks is not null then
            shown := jsonb_set(shown, '{source_ranks}', hit.source_ranks);
        end if;
        hits := array_append(hits, shown || _shown_of_hit(
            hit.stored, spec ->> 'q', matches.spots -> hit.seq::text, hit.signals, included, paths, annotations));
    end loop;
    if spec -> 'render' = 'true' or spec ? 'fence' then
        rendered_rows := _render_rows(coalesce(matches.seqs, '{}'), 500, spots => matches.spots);
        fitting := memseek.rows_that_fit(rendered_rows, rendered_tokens);
        truncated := truncated or fitting < cardinality(rendered_rows);
        rendered := _fenced(array_to_string(rendered_rows[:fitting], E'\n'), spec -> 'fence');
    end if;
    return jsonb_build_object(
        'hits', hits, 'rendered', rendered, 'truncated', truncated,
        'ranking', jsonb_build_object('kind', case when spec ? 'sources' then 'rrf' else _source_mode(spec, spec) end))
        || case when spec ? 'graph_boost' then jsonb_build_object('graph_boost', spec -> 'graph_boost') else '{}' end;
end $$;

-- The response to a spec as a caller gives it.
create or replace function _search_response(given jsonb) returns jsonb
language plpgsql stable as $$
declare
    spec constant jsonb := _checked_spec(given);
begin
    return _spec_response(spec, _spec_hits(spec, with_withheld => true));
end $$;

create or replace function api_search(spec jsonb) returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    return _search_response(spec);
end $$;

create or replace function api_quick_search(
    q text, entity text default null, collection text default null, k integer default 20, prefix text default null,
    min_relevance double precision default null
) returns jsonb language plpgsql stable security definer set search_path from current as $$
begin
    return _search_response(jsonb_build_object(
        'q', q, 'mode', 'hybrid', 'k', k, 'min_relevance', min_relevance, 'render', true,
        'include', '["text", "collection", "entity"]'::jsonb,
        'scope', jsonb_build_object(
            'entities', array_remove(array[entity], null), 'entity_prefix', prefix, 'collections', string_to_array(collection, ','))));
end $$;
