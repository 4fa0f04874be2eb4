create or replace function search(
    query text, entity text default null, k integer default 10, collections text[] default null,
    filter jsonb default null, as_of timestamptz default null, embedding halfvec default null,
    mode text default 'hybrid', anchor text default null, exhaustive boolean default false
) returns table (
    id uuid, collection text, key text, text text, content jsonb, occurred_at timestamptz,
    score double precision, passage text, signals jsonb
)
language plpgsql stable security definer set search_path from current
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    entities constant text[] := _named_entities(entity);
    scope _scope;
    boost jsonb;
begin
    if k is null or k not between 1 and 1000 then
        perform memseek.fail(422, 'search_spec', format('k must be from 1 to 1000, not %s', coalesce(k::text, 'null')));
    end if;
    if mode is null or mode not in ('hybrid', 'vector', 'text', 'recent') then
        perform memseek.fail(422, 'search_spec', format('mode must be hybrid, vector, text or recent, not %L', mode));
    end if;
    if collections is not null then
        perform _require_collections(collections);
    end if;
    scope := _where(_scope_of(entities, nullif(collections, '{}'), as_of => as_of, with_withheld => true), filter);
    if anchor is not null then
        boost := _anchor_boost(entities, anchor, graph => null, depth => 2, weight => 0.2, max_nodes => 100);
    end if;
    return query
    select r.id, r.collection collate "default", r.key collate "default", r.text, memseek.with_text(r.content, r.text),
        r.occurred_at, hit.score, hit.passage, hit.signals
    from _rank(scope, query, k, mode, embedding, boost, exhaustive, explained => true) as hit,
        lateral (select * from _records r where r.seq = hit.seq offset 0) as r;
end $$;

comment on function search is
    'The k records of one entity that best match a query, by words, meaning and context. `signals` shows how each score was made.';
