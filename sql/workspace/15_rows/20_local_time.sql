-- The local time in what a model is told, and in what it writes.

-- The offset at `moment` of the first of the entities that tells: by its zone, or else by its latest records.
create or replace function _present_offset(entities text[], moment timestamptz default now()) returns interval
language plpgsql stable as $$
begin
    return (
        select told from unnest(entities[:20]) with ordinality as given (name, place),
            lateral (select entity_id, timezone from _entities where entity = name offset 0) as e,
            lateral (select coalesce(memseek.offset_at(moment, e.timezone), (
                select utc_offset from (
                    select i.utc_offset from _indexed i where i.entity_id = e.entity_id and i.occurred_at <= moment
                    order by i.occurred_at desc limit 20
                ) as latest
                where utc_offset <> '0' limit 1)) as told offset 0) as found
        where told is not null order by place limit 1);
end $$;

-- The time that a model gave a record. It read its evidence in local time, so that is what it means where it names no
-- zone, and by midnight in UTC it means the date.
create or replace function _draft_time(written text, cited _records[], entity text) returns text
language plpgsql stable as $$
declare
    own interval;
begin
    written := regexp_replace(written, 'T00:00(:00(\.0+)?)?(Z|\+00:00)$', '');
    if memseek.as_time(written) is null or memseek.names_zone(written) then
        return written;
    end if;
    -- Where the zone agrees with the evidence, it also knows when summer time begins.
    select case when r.utc_offset is distinct from memseek.offset_at(r.occurred_at, _zone_of($3)) then r.utc_offset end into own
    from unnest(cited) as r order by r.occurred_at desc limit 1;
    return coalesce(memseek.as_written(memseek.as_time(written) - own, own), written);
end $$;
