-- The `embed` job: records' text in, vectors of its chunks out. The job with no name takes all records in
-- turn. A record that the model refuses is set aside for a job named by its id, which can die or wait alone.

-- The chunks of a record that have their vectors and lie in a span of its text, in order.
create or replace function _embedded_spans(seq bigint, space_id integer, span int4range) returns table (starts integer[], ends integer[])
language sql stable as $$
    select coalesce(array_agg(v.start order by v.start), '{}'), coalesce(array_agg(v.start + v.length order by v.start), '{}')
    from _vectors v where v.seq = $1 and v.space_id = $2 and int4range(v.start, v.start + v.length) && $3
$$;

create or replace function _texts_to_embed(most_records integer, most_chars integer)
returns table (seq bigint, start integer, text text, is_end boolean, starts integer[], ends integer[])
language plpgsql set search_path from current set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
    space constant integer := (select space_id from _target_space);
begin
    for seq, start in
        select u.seq, u.done_chars from _unembedded u where not u.set_aside and not u.may_reuse order by u.done_chars, u.seq desc
        limit most_records
    loop
        text := (select substr(r.text, start + 1, most_chars + 1) from _records r where r.seq = _texts_to_embed.seq);
        continue when text is null;
        is_end := length(text) <= most_chars;
        select * into starts, ends from _embedded_spans(seq, space, int4range(start, start + length(text)));
        return next;
        most_chars := most_chars - length(text);
        -- What is left must hold at least a whole chunk.
        exit when most_chars < 2000;
    end loop;
end $$;

create or replace function _text_set_aside(record_id uuid) returns table (seq bigint, text text, starts integer[], ends integer[])
language sql stable set search_path from current as $$
    select r.seq, r.text, embedded.*
    from _records r join _unembedded u using (seq), _target_space s, _embedded_spans(r.seq, s.space_id, '(,)') as embedded
    where r.id = $1 and u.set_aside;
$$;

-- Those of these records that are not being erased, which now cannot be until this transaction ends.
-- It never waits, so it cannot deadlock with an erasure.
create or replace function _lock_records(seqs bigint[]) returns bigint[]
language sql as $$
    select array(select seq from _records where seq = any ($1) for key share skip locked);
$$;

-- `progress` has an entry {seq, done_chars, finished, refused} for each record; the arrays, one for each chunk.
-- Returns whether anything moved.
create or replace function _store_vectors(
    job_id uuid, token uuid, space_id integer, progress jsonb,
    seqs bigint[], starts integer[], lengths integer[], embeddings halfvec[]
) returns boolean
language plpgsql set search_path from current set enable_seqscan = off set jit = off as $$
declare
    held bigint[];
    finished bigint[];
    aside record;
begin
    if not _lock_space(job_id, token, $3) then
        return true;
    end if;
    held := _lock_records(array(select (entry ->> 'seq')::bigint from jsonb_array_elements(progress -> 'records') entry));
    insert into _vectors (seq, entity_id, space_id, start, length, embedding)
    select chunk.seq, i.entity_id, $3, chunk.start, chunk.length, chunk.embedding
    from unnest(seqs, starts, lengths, embeddings) as chunk (seq, start, length, embedding)
    join _indexed i using (seq)
    where chunk.seq = any (held) and l2_norm(chunk.embedding) > 0
    order by chunk.seq, chunk.start
    on conflict do nothing;

    with reported as (
        select * from jsonb_to_recordset(progress -> 'records')
            as (seq bigint, done_chars integer, finished boolean, refused boolean)
        where seq = any (held)
    ), completed as (
        delete from _unembedded u using reported r
        where u.seq = r.seq and r.finished and not r.refused and (u.set_aside or not u.refused)
        returning u.seq
    ), advanced as (
        update _unembedded u set done_chars = r.done_chars, refused = u.refused or r.refused
        from reported r
        where u.seq = r.seq and not u.set_aside and u.seq not in (select seq from completed)
    )
    select array_agg(r.seq order by r.seq) filter (where r.finished) into finished from reported r;

    for aside in
        update _unembedded u set set_aside = true from _records r
        where u.seq = any (finished) and not u.set_aside and r.seq = u.seq
        returning r.id, r.entity
    loop
        perform _enqueue('embed', aside.id::text, aside.entity, 'refused');
    end loop;
    perform _queue_words(finished);
    return cardinality(held) > 0;
end $$;

-- For a job that stops early to give other workspaces their turn.
create or replace function _continue_job(kind text) returns void
language sql set search_path from current as $$
    select _enqueue($1, reason => 'continue');
$$;

create or replace function _erase_vectors(entities text[], ids uuid[]) returns void
language sql as $$
    delete from _job_requests where kind = 'embed' and name = any ($2::text[]);
    delete from _jobs where kind = 'embed' and name = any ($2::text[]);
$$;

-- The last of the entities' records, up to seq `up_to`, that a worker is about to give a vector. Null if there is none,
-- or so many that a reader should not wait for them.
create or replace function _awaiting_vectors(owners text[], collections text[], up_to bigint) returns bigint
language plpgsql stable set search_path from current set plan_cache_mode = force_generic_plan as $$
declare
    due constant bigint[] := array(
        select r.seq from (
            (select seq from _unembedded where not set_aside order by done_chars, seq desc limit 2000)
            union
            (select unnest(seqs) from _unread_words order by batch desc limit 2000)
        ) as waiting, _record_at(waiting.seq) as r
        where r.entity = any(owners) and coalesce(r.collection = any(collections), true) and coalesce(r.seq <= up_to, true) order by r.seq desc);
begin
    if cardinality(due) not between 1 and 1000 or not exists (
        select from _all_jobs where kind in ('embed', 'embed_words') and (state in ('enqueued', 'running') and waiting_for is null
            -- Anyone's erasure puts the job off, as a rule for a moment.
            or waiting_for = 'erasure' and run_after < clock_timestamp() + interval '2 seconds'))
    then
        return null;
    end if;
    return due[1];
end $$;
