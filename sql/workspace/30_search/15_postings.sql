-- Postings: for each term of an entity, the records that hold it.

-- A hit is 43 bits of seq, 8 of the term's count and 12 of the record's length. Lengths past 2,048 are kept in
-- steps of 512, so that scoring a term never needs the record.
create or replace function _hit(seq bigint, counted_term bigint, length integer) returns bigint
language sql immutable as $$
    select ($1 << 20) | (($2 & 255) << 12) | least($3, 2047 + $3 / 512, 4095)
$$;

create or replace function _hit_seq(hit bigint) returns bigint
language sql immutable as $$ select $1 >> 20 $$;

-- BM25's factor for one hit, with k1 = 2. The 30 words added to both lengths take the place of `b`: among
-- one-line messages a few words more mean nothing, and among documents length counts in full.
create or replace function _hit_strength(hit bigint, mean_length double precision) returns double precision
language sql immutable as $$
    select (($1 >> 12) & 255)::float8 / ((($1 >> 12) & 255)::float8
        + (greatest($1 & 4095, (($1 & 4095) - 2047) * 512) + 30)::float8 * 2::float8 / ($2 + 30::float8))
$$;

-- A term with its count, from a record's sorted terms. It is another term, or null, if the record lacks this one.
create or replace function _find_term(terms bigint[], term bigint) returns bigint
language sql immutable as $$ select $1[width_bucket($2 | 255, $1)] $$;

create or replace function _start_postings() returns trigger
language plpgsql security definer set search_path from current as $$
begin
    insert into _posted (entity_id) values (new.entity_id);
    return null;
end $$;

create or replace trigger entity_starts_postings after insert on _entities
for each row execute function _start_postings();

-- Moves an entity's unposted records into blocks. It never waits: if someone else holds the entity's postings,
-- the records stay where search finds them anyway.
create or replace function _post(entity integer) returns void
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_hashagg = on set jit = off as $$
declare
    round bigint;
    moved bigint[];
    moved_length bigint;
    touched bigint[];
begin
    select rounds + 1 into round from _posted where entity_id = entity for no key update skip locked;
    if not found then
        return;
    end if;
    with taken as (delete from _unposted where entity_id = entity returning *)
    select array(select unnest(seqs) from taken), (select coalesce(sum(total_length), 0) from taken)
    into moved, moved_length;

    with added as (
        insert into _postings (entity_id, term, size, hits)
        select entity, counted & ~255::bigint, count(*), array_agg(_hit(seq, counted, length))
        from (select seq, length, unnest(terms) as counted from _indexed where seq = any (moved)) as held
        group by 2 order by 2
        returning term
    )
    select array_agg(term) into touched from added;
    update _posted set records = records + cardinality(moved), total_length = total_length + moved_length, rounds = round
    where entity_id = entity;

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

create or replace function _tick_postings() returns void
language sql as $$
    select _post(entity_id) from _unposted group by entity_id having sum(cardinality(seqs)) >= 32 limit 100;
$$;
