-- Postings: for each term of an entity, the records that hold it.

-- BM25 needs one thing of a record: its length over the term's count. A hit packs that, in sixteenths, under the
-- seq. The 30 words added to every length take the place of `b`: among one-line messages a few words more mean
-- nothing, and among documents length counts in full.
create or replace function _hit(seq bigint, counted_term bigint, length integer) returns bigint
language sql immutable as $$
    select ($1 << 20) | least(($3 + 30::bigint) * 16 / ($2 & 255), 1048575)
$$;

create or replace function _hit_seq(hit bigint) returns bigint
language sql immutable as $$ select $1 >> 20 $$;

-- BM25's k1, which is 2, over the mean length in the units of a hit.
create or replace function _damping(mean_length double precision) returns double precision
language sql immutable as $$ select 2 / (($1 + 30) * 16) $$;

create or replace function _hit_score(hit bigint, weight double precision, damping double precision) returns double precision
language sql immutable as $$ select $2 / (1 + ($1 & 1048575)::float8 * $3) $$;

-- A term with its count, from a record's sorted terms. It is another term, or null, if the record lacks this one.
create or replace function _find_term(terms bigint[], term bigint) returns bigint
language sql immutable as $$ select $1[width_bucket($2 | 255, $1)] $$;

create or replace function _bucket(term bigint) returns integer
language sql immutable as $$ select ($1 >> 58)::integer $$;

create or replace function _recent_hits(entity_ids integer[], term bigint) returns setof bigint
language sql stable as $$
    select unnest(p.hits[width_bucket($2 - 1, p.terms) + 1 : width_bucket($2, p.terms)])
    from _recent_postings p where p.entity_id = any ($1) and p.bucket = _bucket($2)
$$;

create or replace function _start_postings() returns trigger
language plpgsql security definer set search_path from current as $$
begin
    insert into _posted (entity_id) values (new.entity_id);
    return null;
end $$;

create or replace trigger entity_starts_postings after insert on _entities
for each row execute function _start_postings();

-- Moves an entity's unposted records on. It never waits: if someone else holds the entity's postings, the records
-- stay where search finds them anyway.
create or replace function _post(entity integer) returns void
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    moved bigint[];
    moved_length bigint;
    waiting integer;
begin
    perform from _posted where entity_id = entity for no key update skip locked;
    if not found then
        return;
    end if;
    with taken as (delete from _unposted where entity_id = entity returning *)
    select array(select unnest(seqs) from taken), (select coalesce(sum(total_length), 0) from taken)
    into moved, moved_length;

    insert into _recent_postings (entity_id, bucket, terms, hits)
    select entity, _bucket(counted), array_agg(counted & ~255::bigint order by counted),
        array_agg(_hit(seq, counted, length) order by counted)
    from (select seq, length, unnest(terms) as counted from _indexed where seq = any (moved)) as held
    group by 2;
    -- A search reads one row of each such set for each of its words, and long texts make long rows.
    update _posted set records = records + cardinality(moved), total_length = total_length + moved_length,
        backlog = backlog + 1 + moved_length / 16000
    where entity_id = entity returning backlog into waiting;
    if waiting >= 16 then
        perform _make_blocks(entity);
    end if;
end $$;

-- Turns an entity's recent postings into one block for each term. The caller holds its row of _posted.
create or replace function _make_blocks(entity integer) returns void
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_hashagg = on set jit = off
set work_mem = '32MB' as $$
declare
    touched bigint[];
    round bigint;
begin
    with taken as (
        delete from _recent_postings where entity_id = entity returning terms, hits
    ), added as (
        insert into _postings (entity_id, term, size, hits)
        select entity, term, count(*), array_agg(hit)
        from (select unnest(terms) as term, unnest(hits) as hit from taken) as held
        group by term order by term
        returning term
    )
    select array_agg(term) into touched from added;
    update _posted set backlog = 0, rounds = rounds + 1 where entity_id = entity returning rounds into round;

    -- Looking only at this round's terms merges a term about as often as it is written. Blocks of 500 hits are
    -- left alone, so the work per record does not grow with the entity.
    if round % 16 = 0 then
        with scattered as (
            delete from _postings
            where ctid = any (array(
                select unnest(blocks)
                from unnest(touched) as t (term), lateral (
                    select array_agg(p.ctid) as blocks from _postings p
                    where p.entity_id = entity and p.term = t.term and p.size < 500 having count(*) >= 12
                ) as small
            ))
            returning term, hits
        )
        insert into _postings (entity_id, term, size, hits)
        select entity, term, count(*), array_agg(hit)
        from (select term, unnest(hits) as hit from scattered) as held group by term;
    end if;
end $$;

-- What writers left half done, so that searches have less to gather. Only a large entity's terms fill blocks.
create or replace function _tick_postings() returns void
language sql as $$
    select _post(entity_id) from _unposted group by entity_id having sum(cardinality(seqs)) >= 32 limit 100;
    select _make_blocks(entity_id) from (
        select entity_id from _posted where records > 10000 and backlog >= 4 limit 10 for no key update skip locked
    ) as large;
$$;
