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

-- The caller holds the entity against writers and erasure.
create or replace function _index_entity_again(e _entities) returns void
language plpgsql set enable_seqscan = off set jit = off as $$
declare
    seqs constant bigint[] := array(select seq from _records where entity = e.entity order by seq);
begin
    update _posted set records = 0, total_length = 0, backlog = 0 where entity_id = e.entity_id;
    delete from _indexed where entity_id = e.entity_id;
    delete from _unposted where entity_id = e.entity_id;
    delete from _recent_postings where entity_id = e.entity_id;
    delete from _postings where entity_id = e.entity_id;
    for place in 1 .. cardinality(seqs) by 500 loop
        perform _index_words(array(select r from unnest(seqs[place:place + 499]) as given (seq), _record_at(given.seq) as r));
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
        if current_setting('memseek.upgrading')::boolean then
            insert into _upgrade_steps values ('_reindex_search') on conflict do nothing;
        else
            perform _reindex_search();
        end if;
    end if;
    update _indexed_with set settings = wanted;
    if not found then
        insert into _indexed_with (settings, server) values (wanted, memseek.major_version());
    end if;
end $$;

-- Stemmers and Unicode's tables come with the server, and change between its major versions. The first release noted
-- no version, and had other rules for words.
create or replace function _check_stems() returns void
language plpgsql as $$
begin
    if exists (select from _indexed_with where server is distinct from memseek.major_version()) then
        delete from _upgrade_steps where step = '_reindex_search';
        insert into _upgrade_steps values ('_stem_again') on conflict do nothing;
        update _indexed_with set server = memseek.major_version();
    end if;
end $$;
