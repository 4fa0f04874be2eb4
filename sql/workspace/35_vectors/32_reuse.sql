-- A new version takes a copy of the vectors of its unchanged chunks, so erasing the old version takes none from it.

-- Each record with the nearest version before it that has vectors, if there is one. The texts are left out where they are equal.
create or replace function _reusable_vectors(most_records integer)
returns table (seq bigint, earlier_seq bigint, text text, earlier_text text, starts integer[], lengths integer[], is_renamed boolean)
language plpgsql set search_path from current set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    space constant integer := (select space_id from _target_space);
    room bigint := 4 * 2 ^ 20;
    r _records;
    earlier _records;
begin
    for r in
        select stored.* from (select u.seq from _unembedded u where u.may_reuse order by u.seq desc limit most_records) as due, _record_at(due.seq) as stored
    loop
        earlier := r;
        for step in 1 .. 100 loop
            select * into earlier from _records e where e.superseded_by = earlier.id and e.entity = r.entity order by e.seq desc limit 1;
            select array_agg(v.start order by v.start), array_agg(v.length order by v.start) into starts, lengths
            from _vectors v where v.seq = earlier.seq and v.space_id = space;
            exit when earlier.seq is null or starts is not null;
        end loop;
        seq := r.seq;
        earlier_seq := earlier.seq;
        text := case when starts is not null then nullif(r.text, earlier.text) end;
        earlier_text := case when text is not null then earlier.text end;
        is_renamed := case when earlier.key <> r.key then coalesce(earlier.content -> 'body' = r.content -> 'body', false) else false end;
        return next;
        room := room - coalesce(octet_length(text) + octet_length(earlier_text), 0);
        exit when room < 0;
    end loop;
end $$;

-- `copies` has an entry {seq, start, length, earlier_seq, earlier_start} for each chunk. Returns whether anything moved.
create or replace function _reuse_vectors(job_id uuid, token uuid, space_id integer, seqs bigint[], copies jsonb) returns boolean
language plpgsql set search_path from current set enable_seqscan = off set jit = off as $$
declare
    held bigint[];
begin
    if not _lock_space(job_id, token, $3) then
        return true;
    end if;
    held := _lock_records(seqs || array(select distinct jsonb_path_query(copies, '$.chunks[*].earlier_seq')::bigint));
    insert into _vectors (seq, entity_id, space_id, start, length, embedding)
    select chunk.seq, v.entity_id, $3, chunk.start, chunk.length, v.embedding
    from jsonb_to_recordset(copies -> 'chunks') as chunk (seq bigint, start integer, length integer, earlier_seq bigint, earlier_start integer),
        lateral (select * from _vectors v where (v.seq, v.space_id, v.start) = (chunk.earlier_seq, $3, chunk.earlier_start) offset 0) as v
    where array[chunk.seq, chunk.earlier_seq] <@ held
    order by chunk.seq, chunk.start
    on conflict do nothing;
    update _unembedded set may_reuse = false where seq = any (held) and seq = any (seqs);
    return found;
end $$;

-- A renamed page keeps the vector of its first chunk, which was made with the old name in it. Erasing that name has it made again.
create or replace function _embed_again_without_old_name() returns trigger
language plpgsql security definer set search_path from current set enable_seqscan = off set jit = off as $$
begin
    if not exists (select from erased where key is not null and superseded_by is not null) or not (select makes_vectors from _embedding_model) then
        return null;
    end if;
    with recursive later (old_key, key, seq, superseded_by) as (
        select erased.key, r.key, r.seq, r.superseded_by from erased, _record_with(erased.superseded_by) as r
        union
        select later.old_key, r.key, r.seq, r.superseded_by from later, _record_with(later.superseded_by) as r
    ), dropped as (
        delete from _vectors where seq = any (array(select seq from later where key <> old_key)) and start = 0 returning seq
    )
    insert into _unembedded (seq) select distinct seq from dropped on conflict (seq) do update set done_chars = 0;
    if found then
        perform _enqueue('embed');
    end if;
    return null;
end $$;

create or replace trigger erasure_reaches_reused_vectors after delete on _records
referencing old table as erased for each statement execute function _embed_again_without_old_name();
