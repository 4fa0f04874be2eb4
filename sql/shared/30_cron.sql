-- Five-field cron expressions, in UTC. They are matched here so that pg_cron alone can drive a workspace.

-- The values one field allows. `names` spell the values from `low` upwards.
create or replace function memseek.cron_values(field text, low integer, high integer, names text[] default '{}')
returns integer[] language sql immutable parallel safe as $$
    select array_agg(distinct value)
    from string_to_table(lower(field), ',') as part,
        regexp_match(part, '^(\*|\w+)(?:-(\w+))?(?:/(\d+))?$') as piece,
        lateral (
            select case when piece[1] = '*' then low
                    else coalesce(array_position(names, piece[1]) - 1 + low, piece[1]::integer) end as first,
                coalesce(array_position(names, piece[2]) - 1 + low, piece[2]::integer) as last
        ) as bounds,
        generate_series(
            first,
            coalesce(last, case when piece[1] = '*' or piece[3] is not null then high else first end),
            coalesce(piece[3]::integer, 1)) as value
$$;

-- The last time the expression fired, up to and including `moment`. Null if it never does.
create or replace function memseek.cron_previous(expression text, moment timestamptz) returns timestamptz
language plpgsql immutable parallel safe as $$
declare
    fields text[] := regexp_split_to_array(btrim(expression), '\s+');
    minutes integer[] := memseek.cron_values(fields[1], 0, 59);
    hours integer[] := memseek.cron_values(fields[2], 0, 23);
    days integer[] := memseek.cron_values(fields[3], 1, 31);
    months integer[] := memseek.cron_values(fields[4], 1, 12, '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}');
    weekdays integer[] := memseek.cron_values(fields[5], 0, 7, '{sun,mon,tue,wed,thu,fri,sat}');
    -- As in Vixie cron: when both day fields are restricted, matching either is enough.
    needed integer := case when fields[3] like '*%' or fields[5] like '*%' then 2 else 1 end;
    utc timestamp := moment at time zone 'UTC';
    candidate date;
    fired timestamp;
begin
    -- Two 29ths of February can be eight years apart.
    for days_back in 0 .. 8 * 366 loop
        candidate := utc::date - days_back;
        continue when extract(month from candidate) <> all(months)
            or (extract(day from candidate) = any(days))::integer
                + (array[extract(dow from candidate), extract(isodow from candidate)]::integer[] && weekdays)::integer
                < needed;
        select max(firing) into fired
        from unnest(hours) as hour, unnest(minutes) as minute,
            lateral (select candidate + make_time(hour, minute, 0)) as at(firing)
        where firing <= utc;
        exit when fired is not null;
    end loop;
    return fired at time zone 'UTC';
end $$;
