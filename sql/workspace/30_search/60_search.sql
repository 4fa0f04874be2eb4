-- The columns of `search`. PL/pgSQL cannot have `entity` both as an argument and in a table of results.
create or replace view _search_results as
select null::uuid as id, null::text as collection, null::text as key, null::text as text, null::jsonb as content,
    null::timestamptz as occurred_at, null::float8 as score, null::text as passage, null::jsonb as signals, null::text as entity,
    null::float8 as relevance
where false;

create or replace function search(
    query text, entity text default null, k integer default 10, collections text[] default null,
    filter jsonb default null, as_of timestamptz default null, embedding halfvec default null,
    mode text default 'hybrid', anchor text default null, exhaustive boolean default false, prefix text default null,
    min_relevance double precision default 0
) returns setof _search_results
language plpgsql stable security definer set search_path from current
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    entities constant text[] := case when prefix is null then _listed_entities(array[entity]) end;
    scope _scope;
    boost jsonb;
begin
    if k is null or k not between 1 and 1000 then
        perform memseek.fail(422, 'search_spec', format('k must be from 1 to 1000, not %s', coalesce(k::text, 'null')));
    end if;
    if mode is null or mode not in ('hybrid', 'vector', 'text', 'recent') then
        perform memseek.fail(422, 'search_spec', format('mode must be hybrid, vector, text or recent, not %L', mode));
    end if;
    if min_relevance not between 0 and 1 then
        perform memseek.fail(422, 'search_spec', format('min_relevance must be from 0 to 1, not %s', min_relevance));
    end if;
    if collections is not null then
        perform _require_collections(collections);
    end if;
    scope := _where(_scope_of(entities, nullif(collections, '{}'), as_of => as_of, with_withheld => true), filter);
    if prefix is not null then
        if entity is not null then
            perform memseek.fail(422, 'search_spec', 'give `entity` or `prefix`, not both');
        end if;
        scope := case when exhaustive or anchor is not null then _all_under(scope, prefix)
            else _likely_under(scope, prefix, query, k, mode, embedding) end;
    end if;
    if anchor is not null then
        boost := _near(scope.entities, anchor, weight => 0.2);
    end if;
    return query
    select r.id, r.collection collate "default", r.key collate "default", r.text, memseek.with_text(r.content, r.text),
        r.occurred_at, hit.score, memseek.passage(r.text, hit.spots), hit.signals, r.entity collate "default",
        (hit.signals -> 'relevance')::float8
    from _rank(scope, query, k, mode, embedding, boost, exhaustive, explained => true, spots_beyond => 1000,
            min_relevance => min_relevance) as hit,
        lateral (select * from _records r where r.seq = hit.seq offset 0) as r;
end $$;

comment on function search is
    'The k records of an entity, and of those that it reads, that best match a query, by words, meaning and context. `relevance` is from 0 to 1, and under 0.1 for what is unrelated. `signals` shows how each score was made.';
