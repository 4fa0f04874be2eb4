-- Taking erased records out of the word index.

create or replace function _unindex_erased() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off
-- Planned with the arrays in hand, `= any` is a hash lookup and not a walk through the array.
set plan_cache_mode = force_custom_plan as $$
declare
    erased_entity integer;
    seqs_gone bigint[];
    terms_gone bigint[];
    hits_gone bigint[];
    lengths_gone integer[];
    unposted_gone bigint[];
begin
    for erased_entity in select distinct entity_id from erased order by 1 loop
        -- An UPDATE, so that under REPEATABLE READ blocks made since our snapshot fail us and are not missed.
        update _posted set rounds = rounds where entity_id = erased_entity;
        with removed as (
            delete from _indexed where seq = any (array(select seq from erased where entity_id = erased_entity))
            returning seq, length, terms
        )
        select array_agg(seq), array_agg(length), array(select distinct unnest(terms) & ~255::bigint from removed),
            array(select distinct _hit(seq, unnest(terms), length) from removed limit 21)
        into seqs_gone, lengths_gone, terms_gone, hits_gone from removed;
        continue when seqs_gone is null;

        with taken as (
            delete from _unposted where entity_id = erased_entity returning seqs
        ), waiting as (
            select seq, (select length from _indexed i where i.seq = w.seq) as length
            from (select unnest(seqs) as seq from taken) as w
        ), kept as (
            insert into _unposted (entity_id, total_length, seqs)
            select erased_entity, sum(length), array_agg(seq) from waiting where length is not null having count(*) > 0
        )
        select array_agg(seq) into unposted_gone from waiting where length is null;

        update _posted p set records = p.records - gone.records, total_length = p.total_length - gone.total_length
        from (
            select count(*) as records, coalesce(sum(length), 0) as total_length
            from unnest(seqs_gone, lengths_gone) as g (seq, length) where seq not in (select unnest(unposted_gone))
        ) as gone
        where p.entity_id = erased_entity;

        with taken as (
            delete from _postings
            where ctid = any (array(
                select block from (
                    select ctid as block, unnest(hits) as hit from _postings
                    where entity_id = erased_entity and term = any (terms_gone)
                        -- Looking for a few hits in a block is many times quicker than taking it apart.
                        and (cardinality(hits_gone) > 20 or hits_gone && hits)
                ) as held
                where _hit_seq(hit) = any (seqs_gone) group by block
            ))
            returning ctid as block, term, hits
        )
        insert into _postings (entity_id, term, size, hits)
        select erased_entity, term, count(*), array_agg(hit)
        from (select block, term, unnest(hits) as hit from taken) as held
        where _hit_seq(hit) <> all (seqs_gone) group by block, term;

        with taken as (
            delete from _recent_postings
            where entity_id = erased_entity and ctid = any (array(
                select block from (
                    select ctid as block, unnest(hits) as hit from _recent_postings
                    where entity_id = erased_entity and bucket = any (array(select distinct _bucket(unnest(terms_gone))))
                ) as held
                where _hit_seq(hit) = any (seqs_gone) group by block
            ))
            returning ctid as block, bucket, terms, hits
        )
        insert into _recent_postings (entity_id, bucket, terms, hits)
        select erased_entity, bucket, array_agg(term order by term, hit), array_agg(hit order by term, hit)
        from (select block, bucket, unnest(terms) as term, unnest(hits) as hit from taken) as held
        where _hit_seq(hit) <> all (seqs_gone) group by block, bucket;

        delete from _word_vectors w
        where w.entity_id = erased_entity and w.term = any (terms_gone)
            and (select true from _postings p where p.entity_id = erased_entity and p.term = w.term limit 1) is null
            and (select true from _recent_hits(array[erased_entity], w.term) limit 1) is null
            and w.term not in (
                select unnest(terms) & ~255::bigint from _indexed
                where seq = any (array(select unnest(seqs) from _unposted where entity_id = erased_entity))
            );
    end loop;
    return null;
end $$;

create or replace trigger erasure_reaches_search after delete on _records
referencing old table as erased for each statement execute function _unindex_erased();
