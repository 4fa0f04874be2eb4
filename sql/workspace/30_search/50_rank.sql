-- The one ranking function. Null `collections` or `types` means all of them.
create or replace function _rank(
    entities text[], query text, k integer, mode text default 'hybrid',
    collections text[] default null, types text[] default null,
    status text default 'active', versions text default 'current', as_of timestamptz default null,
    occurred_after timestamptz default null, occurred_before timestamptz default null,
    filter jsonpath default null, embedding halfvec default null, boost jsonb default null,
    exhaustive boolean default false
) returns table (
    seq bigint, score double precision, similarity double precision, text_match double precision,
    signals jsonb, passage text
)
language sql stable as $$
    select r.seq, coalesce(m.words, 0) + coalesce(v.similarity, 0), v.similarity, m.words, '{}'::jsonb, left(r.text, 1000)
    from _records r
    join _indexed i on i.seq = r.seq
    cross join lateral (
        select nullif(count(*), 0)::float8 as words from unnest(i.terms) t
        where $4 in ('hybrid', 'text')
            and t & ~255::bigint = any (array(select memseek.term(unnest(memseek.words($2)), _stemmer())))
    ) m
    cross join lateral (
        select max(1 - (v.embedding <=> $13)) as similarity
        from _vectors v join _spaces s using (space_id) where v.seq = r.seq and s.active and $4 in ('hybrid', 'vector')
    ) v
    where r.entity = any ($1) and ($5 is null or r.collection = any ($5)) and ($6 is null or r.type = any ($6))
        and ($7 = 'all' or r.status = $7)
        and case when $9 is not null then r.effective_at <= $9 and (r.valid_until is null or r.valid_until > $9)
            else $8 = 'all' or r.valid_until is null end
        and ($10 is null or r.occurred_at > $10) and ($11 is null or r.occurred_at < $11)
        and ($12 is null or _filter_document(r) @@ $12)
        and ($4 = 'recent' or m.words is not null or v.similarity is not null)
    order by 2 desc, r.occurred_at desc, r.seq desc
    limit $3
$$;
