-- Release 0.1.0 did not note who ended a record, and drew no consequences.

-- What people retracted or superseded by id is withdrawn now. A slot that was only edited has been read again since, so
-- what was made of its old version is left to stand.
create or replace function _settle_earlier_decisions() returns void
language plpgsql as $$
declare
    decided bigint[];
    removed bigint[];
begin
    with marked as (
        update _records r set ended_by = 'person' from _records successor
        where successor.id = r.superseded_by and successor.derived_by is null and r.ended_by is null and r.status = 'active'
            and (r.key is null or r.derived_by is not null or successor.tombstone)
        returning r.seq, r.key is null or successor.tombstone as is_removed
    )
    select coalesce(array_agg(seq), '{}'), coalesce(array_agg(seq) filter (where is_removed), '{}') into decided, removed from marked;
    perform _withdraw(removed, _strike(decided));
    delete from _pending p using _records r
    where r.seq = p.record_seq and r.tombstone
        and not exists (select from _conditions c where c.derivation = p.name and _asks_for_retractions(c));
end $$;
