-- Rebuilding the word index from the records.

create or replace function _reindex_search() returns void
language plpgsql as $$
declare
    batch _records[];
    last_seq bigint := 0;
begin
    -- Writers and erasure wait; searches go on reading the old postings.
    lock table _records in share mode;
    lock table _posted in exclusive mode;
    delete from _indexed;
    delete from _unposted;
    delete from _recent_postings;
    delete from _postings;
    update _posted set records = 0, total_length = 0, backlog = 0;
    loop
        batch := array(select r from _records r where r.seq > last_seq order by r.seq limit 500);
        exit when cardinality(batch) = 0;
        perform _index_words(batch);
        last_seq := batch[cardinality(batch)].seq;
    end loop;
end $$;

-- A new collection has no records yet, so only a changed setting calls for a rebuild.
create or replace function _published_search() returns void
language plpgsql as $$
declare
    wanted constant jsonb := jsonb_build_object('stemmer', _stemmer()) || (
        select coalesce(jsonb_object_agg(name || '@' || version, jsonb_build_array(spec -> 'searchable', spec -> 'context')), '{}')
        from _definitions where kind = 'collection');
begin
    if exists (select from _indexed_with, jsonb_each(settings) as used where wanted -> used.key <> used.value) then
        perform _reindex_search();
    end if;
    delete from _indexed_with;
    insert into _indexed_with values (wanted);
end $$;
