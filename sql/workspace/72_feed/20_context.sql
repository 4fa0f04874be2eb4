-- Rows for a prompt within a budget, for callers whose catalog has no artifact for it.

-- A section's candidates, best first. They are chosen as a brief's are, so that nothing is shown which one would withhold.
create or replace function _context_candidates(section text, entity text, collections text[], task text) returns _hits
language plpgsql stable as $$
begin
    if section = 'document' then
        return _newest_hits(entity, coalesce(collections, array(
            select name from _definitions where kind = 'collection' and active and spec -> 'searchable' = 'true')), 1000);
    end if;
    return _spec_hits(_checked_spec(jsonb_build_object(
        'k', 100, 'mode', case section when 'search' then 'hybrid' else 'recent' end, 'q', case section when 'search' then task end,
        'scope', jsonb_build_object('entities', array[entity], 'collections', collections))), with_withheld => false);
end $$;

create or replace function api_context(
    task text, budget integer, entity text default null, consumer text default null, collections text[] default null,
    fence_tag text default null, fence_preamble text default null
) returns jsonb language plpgsql stable security definer set search_path from current as $$
declare
    -- No row is shorter than its id and time.
    fewest_row_tokens constant integer := 15;
    fence constant jsonb := case when fence_tag is not null then jsonb_build_object('tag', fence_tag, 'preamble', fence_preamble) end;
    room constant integer := budget - coalesce(memseek.tokens(_fenced(null, fence) || E'\n'), 0);
    feed jsonb;
    part record;
    hits _hits;
    fresh bigint[];
    candidate record;
    spent integer := 0;
    spent_before integer;
    offered bigint[] := '{}';
    seqs bigint[] := '{}';
    seqs_before integer;
    lines text[] := '{}';
    components jsonb := '{}';
    truncated boolean := false;
    rendered text;
begin
    entity := _given_entity(entity);
    if task !~ '\S' or entity = '*' then
        perform memseek.fail(422, 'request_schema', 'name one entity, and a task');
    elsif room < 1 then
        perform memseek.fail(422, 'request_schema', format('budget: %s tokens leave no room for a row', budget));
    elsif fence_preamble is not null and fence_tag is null then
        perform memseek.fail(422, 'request_schema', 'fence_preamble: needs a fence_tag');
    end if;
    perform _checked_spec(jsonb_build_object('fence', fence)), _require_collections(collections);
    feed := case when consumer is not null then api_delta(consumer, entity, collections, "limit" => 100) end;

    -- Each section may fill the budget up to its mark, and so takes what those before it have left.
    for part in
        select * from (values ('document', 0.3), ('search', 0.7), ('recent', case when feed is null then 1 else 0.9 end), ('delta', 1))
            as parts (name, mark)
        where name <> 'delta' or feed is not null
    loop
        if part.name = 'delta' then
            hits := _list_of(
                memseek.as_texts(jsonb_path_query_array(feed, '$.records[*] ? (@.is_current == true && @.withheld == false).seq'))::bigint[],
                feed -> 'truncated' = 'true');
        else
            hits := _context_candidates(part.name, entity, nullif(collections, '{}'), task);
        end if;
        spent_before := spent;
        seqs_before := cardinality(seqs);
        -- One that was committed while the feed waited cannot be seen from here.
        fresh := array(
            select given.seq from unnest(hits.seqs) as given (seq), _record_at(given.seq) where given.seq <> all (seqs)
            limit least((room * part.mark - spent) / fewest_row_tokens + 1, 1000));
        for candidate in
            select seq, line, memseek.tokens(line || E'\n') as tokens
            from unnest(fresh, _render_rows(fresh, 500, spots => hits.spots)) as rendering (seq, line)
        loop
            continue when spent + candidate.tokens > room * part.mark;
            spent := spent + candidate.tokens;
            seqs := seqs || candidate.seq;
            lines := lines || candidate.line;
        end loop;
        offered := offered || hits.seqs;
        truncated := truncated or hits.truncated is true or (hits.unlisted > 0) is true;
        components := components || jsonb_build_object(
            part.name, jsonb_build_object('ids', _record_ids(seqs[seqs_before + 1:]), 'tokens', spent - spent_before));
    end loop;

    if feed is not null then
        -- Short of the first new record that was left out, so that setting the cursor there loses none.
        components := jsonb_set(components, '{delta}', components -> 'delta' || jsonb_build_object(
            'scope_hash', feed -> 'scope_hash',
            'next_cursor', coalesce((select min(seq) - 1 from unnest(hits.seqs) as seq where seq <> all (seqs)), (feed -> 'next_cursor')::bigint)));
    end if;
    rendered := _fenced(array_to_string(lines, E'\n'), fence);
    return jsonb_build_object(
        'entity', entity, 'task', task, 'budget', budget, 'components', components, 'input_record_ids', _record_ids(seqs),
        'rendered', rendered, 'tokens', memseek.tokens(rendered), 'truncated', truncated or not offered <@ seqs);
end $$;

comment on function api_context is 'An entity''s keyed, relevant, recent and unread records, as rows that fit a budget of tokens.';
