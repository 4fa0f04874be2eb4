-- Dates that a query names. They are ranges of memseek.wall_time, so a day is the same range in every zone.

-- The day, month or year so numbered. Null if there is none.
create or replace function memseek.period(year integer, month integer, day integer) returns tstzrange
language plpgsql immutable parallel safe as $$
declare
    start timestamp;
begin
    if year < 1 or month not between 1 and 12 then
        return null;
    end if;
    start := make_date(year, coalesce(month, 1), 1) + coalesce(day, 1) - 1;
    if date_part('month', start) <> month then
        return null;
    end if;
    return tstzrange(start at time zone 'UTC', (start + case
        when day is not null then interval '1 day' when month is not null then '1 month' else '1 year'
    end) at time zone 'UTC');
end $$;

-- Reads 2023-05-03, 3/5/2023 (both ways), 3.5.2023, 2023年5月3日, May 3rd 2023, 3 of May, May 2023, in May, in 2023,
-- yesterday and last week, month or year. A date with no year stands for each year from `first_year` to `last_year`.
create or replace function memseek.named_periods(query text, first_year integer, last_year integer, today date)
returns tstzrange[]
language plpgsql immutable parallel safe as $$
declare
    months constant jsonb := '{"jan": 1, "january": 1, "feb": 2, "february": 2, "mar": 3, "march": 3, "apr": 4,
        "april": 4, "may": 5, "jun": 6, "june": 6, "jul": 7, "july": 7, "aug": 8, "august": 8, "sep": 9, "sept": 9,
        "september": 9, "oct": 10, "october": 10, "nov": 11, "november": 11, "dec": 12, "december": 12}';
    tokens constant text[] := array(
        select (regexp_matches(
            regexp_replace(lower(translate(query, '年月', '--') collate "C"), '(?<=[0-9])(?:st|nd|rd|th)\M|\m(?:of|the)\M', '', 'g'),
            '[0-9]+(?:[-/.][0-9]+)*|[a-z]+', 'g'))[1]);
    periods tstzrange[] := '{}';
    token text;
    parts integer[];
    day integer;
    year integer;
    after integer;
    read_up_to integer := 0;
    start timestamp;
begin
    for i in 1 .. cardinality(tokens) loop
        token := tokens[i];
        continue when i <= read_up_to;
        if months ? token then
            after := i + 1;
            day := null;
            if tokens[after] ~ '^[0-9]{1,2}$' then
                day := tokens[after];
                after := after + 1;
            elsif tokens[i - 1] ~ '^[0-9]{1,2}$' then
                day := tokens[i - 1];
            end if;
            year := case when tokens[after] ~ '^[0-9]{4}$' then tokens[after] end;
            read_up_to := after - (year is null)::integer;
            -- Alone, "may" and "march" are verbs, and April and June are people.
            if coalesce(day, year) is not null or tokens[i - 1] in ('in', 'during', 'last', 'this', 'early', 'mid', 'late') then
                periods := periods || array(
                    select memseek.period(y, (months -> token)::integer, day)
                    from generate_series(coalesce(year, greatest(first_year, last_year - 50)), coalesce(year, last_year)) as y);
            end if;
        elsif token ~ '^[0-9]{4}\.(?:[0-9]+|[0-9]\.[0-9]+)$' then
            -- A version, such as 2024.3 or 2024.3.1.
            continue;
        elsif token ~ '^[0-9]{1,4}(?:[-/.][0-9]{1,4}){0,2}$' then
            parts := string_to_array(translate(token, '/.', '--'), '-');
            if parts[1] between 1900 and 2200 and (parts[2] is not null or tokens[i - 1] in ('in', 'during', 'from', 'summer', 'winter', 'spring', 'autumn', 'fall')) then
                periods := periods || memseek.period(parts[1], parts[2], parts[3]);
            elsif parts[3] between 1900 and 2200 then
                periods := periods || memseek.period(parts[3], parts[2], parts[1])
                    || case when strpos(token, '.') = 0 then memseek.period(parts[3], parts[1], parts[2]) end;
            elsif parts[2] between 1900 and 2200 then
                periods := periods || memseek.period(parts[2], parts[1], null);
            end if;
        elsif token = 'yesterday' or tokens[i - 1] = 'last' and token in ('week', 'month', 'year') then
            token := replace(token, 'yesterday', 'day');
            start := date_trunc(token, today::timestamp);
            periods := periods || tstzrange((start - ('1 ' || token)::interval) at time zone 'UTC', start at time zone 'UTC');
        end if;
    end loop;
    return array_remove(periods, null);
end $$;
