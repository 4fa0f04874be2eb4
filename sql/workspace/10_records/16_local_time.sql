-- A record's local time: by the offset that it was written with, or else by its entity's zone.

create or replace function _zone_of(name text) returns text
language plpgsql stable as $$
begin
    return (select timezone from _entities where entity = name);
end $$;

create or replace function _offset_of(own interval, moment timestamptz, entity text) returns interval
language sql stable as $$
    select coalesce(own, memseek.offset_at(moment, _zone_of(entity)))
$$;

create or replace function _local_iso(own interval, moment timestamptz, entity text) returns text
language plpgsql stable as $$
begin
    return memseek.local_iso(moment, _offset_of(own, moment, entity));
end $$;

-- The moment that an entity's writer means, null unless the text is ISO 8601, and the offset to keep with it. A time
-- with no zone keeps one too, so that it reads as it was written whatever zone the entity is given later.
create or replace function _read_time(written text, entity text, out moment timestamptz, out utc_offset interval)
language plpgsql stable as $$
begin
    moment := memseek.as_time(written);
    if moment is null then
        return;
    elsif memseek.names_zone(written) then
        utc_offset := memseek.written_offset(written);
    else
        utc_offset := date_trunc('minute', moment - (written::timestamp at time zone coalesce(_zone_of(entity), 'UTC')));
        moment := moment - utc_offset;
    end if;
end $$;
