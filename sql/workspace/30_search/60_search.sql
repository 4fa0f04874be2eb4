create or replace function search(
    query text, entity text default null, k integer default 10, collections text[] default null,
    filter jsonb default null, as_of timestamptz default null, embedding halfvec default null,
    mode text default 'hybrid', anchor text default null
) returns table (
    id uuid, collection text, key text, text text, content jsonb, occurred_at timestamptz,
    score double precision, passage text, signals jsonb
)
language plpgsql stable security definer set search_path from current as $$
begin
    return query
    select r.id, r.collection collate "default", r.key collate "default", r.text,
        r.content || jsonb_build_object('text', r.text), r.occurred_at, hit.score, hit.passage, hit.signals
    from _rank(_named_entities(entity), query, k, mode, collections, as_of => as_of, embedding => embedding)
        with ordinality as hit
    join _records r on r.seq = hit.seq
    order by hit.ordinality;
end $$;
