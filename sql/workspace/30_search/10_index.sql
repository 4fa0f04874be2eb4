-- Makes new records searchable, in the writer's transaction.

create or replace function _stemmer() returns regdictionary
language plpgsql stable as $$
declare
    chosen text := (select spec ->> 'language' from _definitions where kind = 'conf' and name = 'search');
begin
    return 'pg_catalog.' || case chosen when 'simple' then chosen else coalesce(chosen, 'english') || '_stem' end;
end $$;

create or replace function _index_words(added _records[]) returns void
language plpgsql as $$
declare
    stemmer constant regdictionary := _stemmer();
begin
    with indexed as (
        insert into _indexed (seq, entity_id, length, terms, thread, turn, author)
        select r.seq, r.entity_id, counted.length, counted.terms,
            hashtextextended(r.collection || ' ' || (r.content ->> (d.spec #>> '{context,thread}')), r.entity_id),
            case when jsonb_typeof(r.content -> (d.spec #>> '{context,order}')) = 'number'
                then greatest(-1e300, least(1e300, round((r.content -> (d.spec #>> '{context,order}'))::numeric, 9)))::float8
                else date_part('epoch', r.occurred_at) end,
            case when r.content ->> (d.spec #>> '{context,author}') is not null then array(
                select memseek.word_hash(unnest(memseek.words(r.content ->> (d.spec #>> '{context,author}'))))
            ) end
        from unnest(added) as r
        join _definitions d on d.kind = 'collection' and d.name = r.collection and d.version = r.collection_version
        cross join lateral (
            select coalesce(sum(times), 0) as length, coalesce(array_agg(term | least(times, 255)), '{}') as terms
            from (
                select term, count(*) as times
                from (select memseek.term(unnest(memseek.words(r.text)), stemmer) as term) as terms
                where term is not null group by term order by term
            ) as counts
        ) as counted
        where not r.tombstone and d.spec -> 'searchable' is distinct from 'false'
        returning entity_id, seq
    )
    insert into _unposted (entity_id, seqs) select entity_id, array_agg(seq) from indexed group by entity_id;
end $$;

create or replace function _index_records(added _records[], embeddings halfvec[]) returns void
language plpgsql as $$
begin
    perform _index_words(added);
    perform _accept_vectors(added, embeddings);
end $$;
