-- Following citations and replacements back from a record.

-- What people and applications wrote, among these records and behind them. The walk stops at each: its author
-- answers for its words, whatever it cites.
create or replace function _roots_of(seqs bigint[]) returns setof _records
language sql stable as $$
    with recursive behind (seq, is_root) as (
        select r.seq, r.derived_by is null from unnest($1) as given (seq), _record_at(given.seq) as r
        union
        select r.seq, r.derived_by is null
        from behind, lateral (select cited_seq from _citations where record_seq = behind.seq offset 0) as c, _record_at(c.cited_seq) as r
        where not behind.is_root
    )
    select r.* from behind, _record_at(behind.seq) as r where is_root
$$;

-- What a claim rests on outside its collection, counting its earlier versions and all that was merged into it,
-- except for those in `apart`.
create or replace function _evidence_behind(claim _records, apart bigint[] default '{}') returns bigint[]
language plpgsql stable as $$
begin
    return array(
        with recursive own (seq, id) as (
            select claim.seq, claim.id
            union
            select v.seq, v.id from _records v
            where v.entity = claim.entity and v.collection = claim.collection and v.key = claim.key and v.seq < claim.seq
            union
            select r.seq, r.id from own, lateral (
                (select seq from _records where superseded_by = own.id offset 0)
                union all
                (select cited_seq from _citations where record_seq = own.seq offset 0)
            ) as earlier, _record_at(earlier.seq) as r
            where r.collection = claim.collection and not r.is_current and r.seq <> all (apart)
        )
        select distinct r.seq
        from own, lateral (select cited_seq from _citations where record_seq = own.seq offset 0) as c, _record_at(c.cited_seq) as r
        where r.collection <> claim.collection or r.is_current);
end $$;

-- These records, and the earlier versions and merged records that models replaced on the way to them.
create or replace function _with_replaced(seqs bigint[]) returns bigint[]
language plpgsql stable as $$
begin
    return array(
        with recursive lineage (seq, id) as (
            select r.seq, r.id from unnest(seqs) as given (seq), _record_at(given.seq) as r
            union
            select r.seq, r.id
            from lineage, lateral (select seq, id from _records where superseded_by = lineage.id and ended_by is null offset 0) as r
        )
        select seq from lineage);
end $$;

-- What holds now in a record's place, if anything does.
create or replace function _present_version(r _records) returns _records
language plpgsql stable as $$
begin
    if r.valid_until is not null then
        r := case when r.key is null then _latest_successor(r) else _slot_head(r.entity, r.collection, r.key) end;
    end if;
    return case when r.is_current then r end;
end $$;
