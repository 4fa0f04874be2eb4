-- Times as the clock on someone's wall showed them. A null offset, or a null zone, is UTC.

-- In whole minutes: only times before standard zones had seconds.
create or replace function memseek.offset_at(moment timestamptz, zone text) returns interval
language sql immutable parallel safe
return case when isfinite(moment) then date_trunc('minute', (moment at time zone zone) - (moment at time zone 'UTC')) end;

-- The moment at which a clock in UTC would show the same.
create or replace function memseek.wall_time(moment timestamptz, utc_offset interval) returns timestamptz
language sql stable parallel safe
return coalesce(moment + utc_offset, moment);

-- No zone is further from UTC than this, nor is any offset that PostgreSQL reads.
create or replace function memseek.widest_offset() returns interval
language sql immutable parallel safe
return interval '16 hours';

create or replace function memseek.offset_text(utc_offset interval) returns text
language sql stable parallel safe
return case when utc_offset > '0' then to_char(utc_offset, '+HH24:MI') when utc_offset < '0' then to_char(-utc_offset, '-HH24:MI') else 'Z' end;

create or replace function memseek.local_iso(moment timestamptz, utc_offset interval) returns text
language sql stable parallel safe
return rtrim(memseek.iso(memseek.wall_time(moment, utc_offset)), 'Z') || memseek.offset_text(utc_offset);

-- Text that gives a record this moment and this offset of its own.
create or replace function memseek.as_written(moment timestamptz, utc_offset interval) returns text
language sql stable parallel safe
return replace(memseek.local_iso(moment, utc_offset), 'Z', case when utc_offset is null then 'Z' else '+00:00:00' end);

-- The rest take text that memseek.as_time accepts.
create or replace function memseek.names_zone(written text) returns boolean
language sql immutable parallel safe
return substr(written, 11) ~* '[zc+-]';

-- Null for Z and +00:00, which programs write wherever their users are. With seconds, zero is meant.
create or replace function memseek.written_offset(written text) returns interval
language sql stable parallel safe
return case when right(written, 9) = '+00:00:00' then interval '0' when right(written, 1) <> 'Z' then
    nullif(date_trunc('minute', written::timestamp - (written::timestamptz at time zone 'UTC')), '0') end;

-- A timestamptz turns into JSON with the session's offset, which says nothing of whoever the record is about.
create or replace function memseek.without_offset(written jsonb) returns jsonb
language sql stable parallel safe
return coalesce(case when memseek.names_zone(written #>> '{}') then to_jsonb(memseek.iso(memseek.as_time(written #>> '{}'))) end, written);
