-- Retention: erasing the slots and the events that were retracted long enough ago.

-- The wait counts from when the retraction was written, so that a backdated one can still be undone.
create or replace function apply_retention(name text) returns bigint
language plpgsql security definer set search_path from current as $$
declare
    rule constant jsonb := (_definition('retention', name)).spec;
    kept constant _definitions := _definition('collection', rule ->> 'collection');
    retractions bigint[];
    history bigint[];
begin
    perform _require_unheld('retention');
    retractions := array(
        select seq from _records
        where tombstone and valid_until is null and status = 'active'
            and collection = kept.name and collection_version = kept.version
            and created_at < now() - make_interval(days => (rule -> 'after_days')::integer)
        order by created_at limit (rule -> 'max_pages')::integer);
    perform _lock_entities(array(select distinct entity from _records where seq = any (retractions)));
    -- Read again under the lock: a slot that was written meanwhile is alive.
    history := array(
        with recursive lineage (seq, id) as (
            select seq, id from _records where seq = any (retractions) and key is null
            union
            select r.seq, r.id from lineage join _records r on r.superseded_by = lineage.id
        )
        select seq from lineage
        union
        select _versions_of(entity, collection, key) from _records retraction
        where retraction.seq = any (retractions) and retraction.valid_until is null);
    if history = '{}' then
        return 0;
    end if;
    return (_run_erasure('{}', history, name) -> 'deleted_count')::bigint;
end $$;

comment on function apply_retention is
    'Apply a retention rule now, without waiting for its schedule. Returns how many records were erased.';

create or replace function _tick_retention() returns void language plpgsql as $$
declare
    rule _definitions;
begin
    for rule in select * from _definitions where kind = 'retention' order by name loop
        if _cron_is_due('retention:' || rule.name, rule.spec ->> 'cron') then
            perform apply_retention(rule.name);
        end if;
    end loop;
end $$;
