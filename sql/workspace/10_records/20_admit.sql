-- Validation of one incoming record, before anything stored is consulted. `place` says which, for messages.

create or replace function _refuse(place text, field text, reason text, code text default 'request_schema')
returns boolean language sql stable as $$
    select memseek.fail(422, code, concat(place, '.' || field, ': ', reason))
$$;

create or replace function _admit_name(given jsonb, field text, longest integer, place text) returns text
language plpgsql stable as $$
declare
    name text := given ->> field;
begin
    if jsonb_typeof(given -> field) <> 'string' and name is not null then
        perform _refuse(place, field, 'must be a string, not ' || jsonb_typeof(given -> field));
    elsif length(name) > longest or btrim(name) = '' then
        perform _refuse(place, field, format('must have 1 to %s characters; it has %s', longest, length(btrim(name))));
    end if;
    return name;
end $$;

create or replace function _admit_id(written text, field text, place text) returns uuid
language plpgsql stable as $$
begin
    if written is null or not pg_input_is_valid(written, 'uuid') then
        perform _refuse(place, field, memseek.shown(written) || ' is not a record id', 'invalid_id');
    end if;
    return written::uuid;
end $$;

-- One id stands for a list of one.
create or replace function _admit_ids(given jsonb, field text, place text) returns uuid[]
language plpgsql stable as $$
begin
    return (
        select array_agg(distinct _admit_id(listed #>> '{}', field, place))
        from jsonb_path_query(given -> field, 'lax $[*]') as listed
    );
end $$;

create or replace function _admit_object(given jsonb, field text, place text) returns jsonb
language plpgsql stable as $$
begin
    if jsonb_typeof(given -> field) not in ('object', 'null') then
        perform _refuse(place, field, 'must be an object, not ' || jsonb_typeof(given -> field));
    -- JSON readers recurse, and one record too deep for them would spoil every reply that it is in.
    elsif given -> field @? 'strict $.**{101}' and current_setting('memseek.any_depth', true) is distinct from 'on' then
        perform _refuse(place, field, 'is nested more than 100 levels deep', 'record_too_deep');
    end if;
    return coalesce(nullif(given -> field, 'null'), '{}');
end $$;

-- The record's content with its text and defaults, valid against the collection's schema.
create or replace function _admit_content(given jsonb, collection _definitions, key text, place text) returns jsonb
language plpgsql stable as $$
declare
    content jsonb := _admit_object(given, 'content', place);
    words jsonb := nullif(given -> 'text', 'null');
    violation text;
begin
    if words <> content -> 'text' then
        perform _refuse(place, 'text', 'differs from content.text; send one, or the same in both', 'text_mismatch');
    elsif words is not null then
        content := jsonb_set(content, '{text}', words);
    end if;
    if octet_length(content ->> 'text') > 32 * 2 ^ 20 or pg_column_size(content) > 64 * 2 ^ 20 then
        perform _refuse(place, null, 'is over the limit of 32 MiB of text and 64 MiB in all', 'record_too_large');
    end if;
    content := _shape_content(collection.name, collection.version, key, content);
    if jsonb_typeof(content -> 'text') is distinct from 'string' or btrim(content ->> 'text', E' \t\r\n') = '' then
        perform _refuse(place, 'text', concat('is required, as a string that is not blank', ', or else each value in '
            || coalesce(collection.spec ->> 'text_projection', collection.spec #>> '{defaults, text, -1}')), 'text_required');
    end if;
    violation := _content_violation(collection.name, collection.version, content);
    if violation is not null then
        perform memseek.fail(422, 'content_schema', format('%s (%s): %s', place, collection.name, violation));
    end if;
    return content;
end $$;

-- Whatever else was written to such a collection would make it differ from its table.
create or replace function _require_unfollowed(collection text, place text) returns void
language plpgsql stable as $$
declare
    followed constant jsonb := (select spec from _definitions where kind = 'table' and name = collection);
begin
    if followed is not null then
        perform memseek.fail(409, 'follows_table', format('%s: collection %s follows the table %I.%I; change the row there',
            place, collection, followed ->> 'schema', followed ->> 'name'));
    end if;
end $$;

-- With no collection named, a catalog's only one is meant, or else the one called main.
create or replace function _admit_collection(given jsonb, place text) returns _definitions
language plpgsql stable as $$
declare
    reference text := given ->> 'collection';
    collection _definitions;
begin
    if reference is null then
        select case count(*) when 1 then min(name) else 'main' end into reference
        from _definitions where kind = 'collection' and active;
    end if;
    reference := concat(reference, '@' || (given ->> 'collection_version'));
    collection := _find_definition('collection', reference);
    if collection.name is null then
        perform _require_catalog();
        perform _refuse(place, 'collection', format('%s; %s',
            case when given ->> 'collection' is null then 'is required' else 'none is named ' || memseek.shown(reference) end,
            _known_names('collection')), 'collection');
    end if;
    perform _require_unfollowed(collection.name, place);
    return collection;
end $$;

-- Writers of one dedupe key agree on its id without asking each other, so each can be told the id before it is stored.
create or replace function _new_id(entity text, dedupe_key text) returns uuid
language sql as $$
    select case when dedupe_key is null then gen_random_uuid()
        -- With the version and variant digits of a random one.
        else overlay(overlay(_salted('id', entity, dedupe_key)::text placing '4' from 15) placing '8' from 20)::uuid end
$$;

create or replace function _admit_time(given jsonb, field text, place text) returns timestamptz
language plpgsql stable as $$
declare
    moment constant timestamptz := memseek.as_time(given ->> field);
begin
    if moment is null then
        perform _refuse(place, field, format(
            '%s is not an ISO 8601 time, such as 2026-03-01T09:30:00Z', memseek.shown(given ->> field)));
    end if;
    return moment;
end $$;

create or replace function _admit(given jsonb, collection _definitions, place text, derived_by text, run_id uuid)
returns _admitted language plpgsql as $$
declare
    fields constant text[] := '{collection, entity, text, type, key, content, occurred_at, dedupe_key, derived_from,
        supersedes, expected_id, tombstone, embedding, status, scores, annotations, collection_version, id, captured_at, modified_at}';
    admitted _admitted;
    written record;
    own_time text;
    r _records;
begin
    if given - fields <> '{}' then
        perform _refuse(place, left(min(unknown), 80), format(
            'is not a field of a record (%s); properties go inside content', array_to_string(fields, ', ')))
        from jsonb_object_keys(given - fields) as unknown;
    end if;
    r.collection := collection.name;
    r.collection_version := collection.version;
    r.derived_by := derived_by;
    r.run_id := run_id;

    r.entity := _admit_name(given, 'entity', 255, place);
    if r.entity is null or r.entity = '*' then
        perform _refuse(place, 'entity', 'is required, and cannot be *');
    end if;
    r.type := coalesce(_admit_name(given, 'type', 64, place), collection.spec ->> 'default_type', 'record');
    r.status := coalesce(given ->> 'status', 'active');
    if r.status not in ('active', 'draft') then
        perform _refuse(place, 'status', memseek.shown(r.status) || ' is neither active nor draft');
    end if;
    if jsonb_typeof(given -> 'tombstone') not in ('boolean', 'null') then
        perform _refuse(place, 'tombstone', 'must be true or false');
    end if;
    r.tombstone := given @> '{"tombstone": true}';

    if given ->> 'dedupe_key' is not null then
        r.dedupe_key := _admit_name(given, 'dedupe_key', 256, place);
    end if;
    r.id := case when given ->> 'id' is null then _new_id(r.entity, r.dedupe_key) else _admit_id(given ->> 'id', 'id', place) end;
    if given ->> 'key' is not null then
        -- With the entity and the collection, a key has to fit one index entry.
        r.key := _admit_name(given, 'key', 1024, place);
        if octet_length(r.key) > 1024 then
            perform _refuse(place, 'key', 'is over the limit of 1,024 bytes');
        elsif collection.spec ->> 'mode' = 'event' then
            perform _refuse(place, 'key', format('%s holds events, which have no key', r.collection), 'record_mode');
        end if;
    elsif collection.spec ->> 'mode' = 'keyed' then
        perform _refuse(place, 'key', format('is required, because %s is keyed', r.collection), 'record_mode');
    end if;
    -- Most times are in UTC, and have no offset to work out.
    if right(given ->> 'occurred_at', 1) = 'Z' or right(given ->> 'occurred_at', 6) = '+00:00' then
        r.occurred_at := _admit_time(given, 'occurred_at', place);
    elsif given ->> 'occurred_at' is not null then
        written := _read_time(given ->> 'occurred_at', r.entity);
        r.occurred_at := coalesce(written.moment, _admit_time(given, 'occurred_at', place));
        r.utc_offset := written.utc_offset;
    end if;
    if given ->> 'captured_at' is not null then
        admitted.captured_at := _admit_time(given, 'captured_at', place);
    end if;
    if given ->> 'expected_id' is not null then
        admitted.expected_id := _admit_id(given ->> 'expected_id', 'expected_id', place);
        if r.key is null then
            perform _refuse(place, 'expected_id', 'needs a key', 'record_mode');
        end if;
    end if;
    if given -> 'derived_from' <> 'null' then
        admitted.derived_from := _admit_ids(given, 'derived_from', place);
    end if;
    if given -> 'supersedes' <> 'null' then
        admitted.supersedes := _admit_ids(given, 'supersedes', place);
        if r.status = 'draft' and admitted.supersedes is not null then
            perform _refuse(place, 'supersedes', 'a draft cannot supersede anything');
        end if;
    end if;
    if given -> 'embedding' <> 'null' then
        begin
            admitted.embedding := given ->> 'embedding';
        exception when data_exception or program_limit_exceeded then
            perform _refuse(place, 'embedding', 'must be a list of finite numbers, each below 65,504');
        end;
    end if;

    r.scores := '{}';
    r.annotations := '{}';
    if given ?| '{scores, annotations}' then
        r.scores := _admit_object(given, 'scores', place);
        r.annotations := _admit_object(given, 'annotations', place);
        if r.scores @? 'strict $.* ? (@.type() != "number")' then
            perform _refuse(place, 'scores', 'must map names to numbers');
        end if;
    end if;

    if r.tombstone then
        if r.key is null and admitted.supersedes is null then
            perform _refuse(place, 'tombstone', 'needs a key, or the ids that it supersedes', 'tombstone');
        elsif given ->> 'text' <> '' or not '{"text": "", "tombstone": true}' @> _admit_object(given, 'content', place) then
            perform _refuse(place, 'tombstone', 'cannot have text or content', 'tombstone');
        end if;
        r.text := '';
        r.content := '{"tombstone": true}';
    else
        if (derived_by is not null or run_id is not null) and admitted.derived_from is null then
            perform _refuse(place, 'derived_from', 'a derived record must cite its evidence', 'citation_required');
        end if;
        r.content := _admit_content(given, collection, r.key, place);
        r.text := r.content ->> 'text';
        r.content := r.content - 'text';
    end if;

    if r.key is not null then
        own_time := case when r.occurred_at is null and _is_page(collection, r.key, r.content) then _time_of_page(r.key, r.content) end;
        admitted.holds_from := case when given ->> 'modified_at' is not null then _admit_time(given, 'modified_at', place) end;
        if r.occurred_at is null and coalesce(own_time, given ->> 'modified_at') is not null then
            written := _read_time(coalesce(own_time, given ->> 'modified_at'), r.entity);
            r.occurred_at := written.moment;
            r.utc_offset := written.utc_offset;
            -- That time is what it is about. It holds from when it is stored.
            admitted.holds_from := 'infinity';
        end if;
    end if;

    admitted.record := r;
    admitted.place := place;
    return admitted;
end $$;
