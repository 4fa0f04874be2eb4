-- An entity's settings: whose memory it reads, its time zone and its language.

-- The zone as the server spells it. PostgreSQL would also take PST, which knows no summer, and read +02:00 as west.
create or replace function _admit_timezone(name text) returns text
language plpgsql set timezone = 'UTC' as $$
begin
    if name !~* '^(utc|etc/gmt[+-]\d\d?|[a-z]+(/[a-z_-]+){1,2})$' then
        raise invalid_parameter_value;
    end if;
    return set_config('timezone', name, true);
exception when invalid_parameter_value then
    perform memseek.fail(422, 'request_schema', format(
        'timezone: %s is not the name of a time zone, such as Europe/Berlin or UTC', memseek.shown(name)));
    return null;
end $$;

create or replace function _admit_language(name text) returns text
language plpgsql stable as $$
declare
    known constant text[] := array(
        select replace(dictname, '_stem', '') from pg_ts_dict where dictnamespace = 'pg_catalog'::regnamespace order by 1);
begin
    if lower(name collate "C") <> all (known) then
        perform memseek.fail(422, 'request_schema', format(
            'language: %s is not one of %s', memseek.shown(name), array_to_string(known, ', ')));
    end if;
    return lower(name collate "C");
end $$;

create or replace function _admit_reads(entity text, reads text[]) returns text[]
language plpgsql stable as $$
begin
    if cardinality(reads) > 50 or exists (
        select from unnest(reads) as name where coalesce(btrim(name), '') = '' or right(name, 1) in ('*', '/') or length(name) > 255)
    then
        perform memseek.fail(422, 'request_schema', 'reads: takes up to 50 whole names of entities, and no prefix or wildcard');
    end if;
    return nullif(array(select distinct name from unnest(reads) as name where name <> entity order by 1), '{}');
end $$;

create or replace function _settings_json(e _entities) returns jsonb language sql immutable as $$
    select jsonb_build_object('entity', e.entity, 'reads', coalesce(e.reads, '{}'), 'timezone', e.timezone, 'language', e.language)
$$;

create or replace function configure_entity(
    entity text default null, reads text[] default null, timezone text default null, language text default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    zone constant text := case when timezone <> '' then _admit_timezone(timezone) end;
    tongue constant text := case when language <> '' then _admit_language(language) end;
    stored _entities;
    wanted _entities;
begin
    entity := _require_own(entity);
    if reads is not null then
        perform _require_unheld('changing whose memory an entity reads');
    end if;
    if coalesce(btrim(entity), '') in ('', '*') or length(entity) > 255 then
        perform memseek.fail(422, 'request_schema', 'entity: must have 1 to 255 characters, and cannot be *');
    end if;
    -- As a write does, this waits out a publish.
    lock table _catalog in row share mode;
    -- The index depends on these two, so a change waits for plain appends too, which _lock_entities lets by.
    perform from _entities e
    where e.entity = $1 and ($3 is not null and e.timezone is distinct from zone or $4 is not null and e.language is distinct from tongue)
    for update;
    if found and current_setting('transaction_isolation') <> 'read committed' then
        perform memseek.fail(409, 'isolation_level',
            'change a time zone or a language at isolation level READ COMMITTED, where no record that is being written is missed');
    end if;
    perform _lock_entities(array[entity]);
    select * into stored from _entities e where e.entity = $1;
    wanted := stored;
    if reads is not null then
        wanted.reads := _admit_reads(entity, reads);
    end if;
    if timezone is not null then
        wanted.timezone := zone;
    end if;
    if language is not null then
        wanted.language := tongue;
    end if;
    update _entities e set reads = wanted.reads, timezone = wanted.timezone, language = wanted.language where e.entity = $1;
    if coalesce(_stemmer_named(wanted.language), _stemmer()) <> coalesce(_stemmer_named(stored.language), _stemmer()) then
        perform _stem_entity_again(wanted);
    elsif wanted.timezone is distinct from stored.timezone then
        update _indexed i set utc_offset = memseek.offset_at(i.occurred_at, wanted.timezone)
        where i.entity_id = stored.entity_id and (select r.utc_offset is null from _records r where r.seq = i.seq);
    end if;
    perform _drop_entities_made_in_vain(array[entity]);
    return _settings_json(wanted);
end $$;
comment on function configure_entity is
    'Set whose memory an entity reads, its time zone and its language. Null keeps a setting, and an empty one clears it.';

create or replace function api_configure_entity(
    entity text default null, reads text[] default null, timezone text default null, language text default null
) returns jsonb language sql security definer set search_path from current as $$
    select configure_entity($1, $2, $3, $4)
$$;
