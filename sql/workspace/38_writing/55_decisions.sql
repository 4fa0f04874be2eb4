-- A person's decisions about a stored record. Each is written as a record that replaces it; 65_withdrawal
-- draws the consequences, whichever way such a record came in.

-- The fields that make a record take the place of `r`, and fail if another has done so meanwhile.
create or replace function _replacing(r _records) returns jsonb
language sql stable as $$
    select jsonb_build_object('collection', r.collection, 'entity', r.entity, 'key', r.key, 'type', r.type)
        || case when r.key is null
            -- An event keeps its place in time, and in its conversation.
            then jsonb_build_object('supersedes', r.id, 'occurred_at', memseek.iso(r.occurred_at))
            else jsonb_build_object('expected_id', r.id) end
$$;

create or replace function _retraction_of(r _records) returns jsonb
language sql stable as $$
    select _replacing(r) - 'occurred_at' || jsonb_build_object('collection_version', r.collection_version, 'tombstone', true)
$$;

-- A record's evidence stands for as long as its words do.
create or replace function _correction_of(r _records, content jsonb) returns jsonb
language sql stable as $$
    select _replacing(r) || jsonb_build_object(
        'content', _without_outdated(r, content),
        'derived_from', case when content ->> 'text' = r.text then nullif(_cited_ids(r.seq), '{}') end)
$$;

-- What the author wrote. An edit starts from that: a note that a derivation with `keep_source` added would otherwise
-- become the author's own words, which nothing withdraws. Values that templates gave are left to be worked out afresh.
create or replace function _own_content(r _records) returns jsonb
language plpgsql stable as $$
declare
    earlier _records;
    content jsonb;
begin
    while r.derived_by is not null and (_find_definition('derivation', r.derived_by)).spec #> '{emit,keep_source}' = 'true' loop
        select * into earlier from _records where superseded_by = r.id and key = r.key;
        exit when not found;
        r := earlier;
    end loop;
    content := memseek.with_text(r.content, r.text);
    return content - array(
        select templated.name
        from _definitions d, lateral (select jsonb_object_keys(d.spec -> 'defaults') union select 'text') as templated (name)
        where (d.kind, d.name, d.version) = ('collection', r.collection, r.collection_version)
            and content -> templated.name = _shape_content(d.name, d.version, r.key, content - templated.name) -> templated.name);
end $$;

-- Content that says `words`. Where a template makes the text, they go into the property that made most of it, as a
-- page's body does; the old words would otherwise stay there.
create or replace function _reworded(r _records, content jsonb, words text) returns jsonb
language plpgsql stable as $$
declare
    main record;
begin
    select key, split_part(r.text, value #>> '{}', 1) as opening into main
    from jsonb_each(content), _definition('collection', r.collection || '@' || r.collection_version) as d,
        coalesce(d.spec ->> 'text_projection', d.spec #>> '{defaults,text,0}') as template,
        strpos(replace(template, ' ', ''), '{{' || key || '}}') as place
    where not content ? 'text' and jsonb_typeof(value) = 'string' and place > 0
    order by key = 'body' desc, length(value #>> '{}') desc, place desc limit 1;
    if not found then
        return content || jsonb_build_object('text', words);
    end if;
    -- Someone who edits the text as it was shown sends its title along.
    return content || jsonb_build_object(
        main.key, case when starts_with(words, main.opening) then substr(words, length(main.opening) + 1) else words end);
end $$;

-- The record as it is once nobody else can change it.
create or replace function _locked_record(id uuid) returns _records
language plpgsql as $$
begin
    perform _lock_entities(array[_require_own((_record(id)).entity)]);
    return _record(id);
end $$;

create or replace function _require_current(r _records) returns void
language plpgsql stable as $$
declare
    latest constant _records := _latest_successor(r);
begin
    if not r.is_current then
        perform memseek.fail(409, 'revision_conflict', format('record %s %s', r.id, case
            when r.status = 'draft' then 'is a draft, which no default read shows'
            when latest.is_current then format('has been replaced; the current one is %s', latest.id)
            else 'is no longer remembered; write a new record if it should be' end));
    end if;
end $$;

create or replace function correct(id uuid, text text, content jsonb default null) returns uuid
language plpgsql security definer set search_path from current as $$
declare
    r constant _records := _locked_record(id);
    changed jsonb;
    correction uuid;
begin
    perform _require_current(r);
    if jsonb_typeof(content) <> 'object' then
        perform _refuse('content', null, 'must be an object of the properties to change');
    elsif text !~ '\S' or text is null and coalesce(content, '{}') = '{}' then
        perform _refuse('text', null, 'is required, and cannot be blank; to remove the record, forget it', 'text_required');
    end if;
    changed := case when text is null then _own_content(r) else _reworded(r, _own_content(r), text) end || coalesce(content, '{}');
    changed := changed - array(select key from jsonb_each(content) where value = 'null');
    if _shape_content(r.collection, r.collection_version, r.key, changed) = memseek.with_text(r.content, r.text) then
        return r.id;
    end if;
    perform _mark_file(r);
    select stored.id into correction
    from _ingest(_correction_of(r, changed) || jsonb_build_object('collection_version', r.collection_version)) as stored;
    return correction;
end $$;
comment on function correct(uuid, text, jsonb) is
    'Replace a record''s text, and any properties in `content`. What models made of the old one is withdrawn. Returns the new id.';

create or replace function forget(id uuid) returns void
language plpgsql security definer set search_path from current as $$
declare
    r constant _records := _locked_record(id);
begin
    -- Forgetting twice is harmless, so that a caller can try again.
    if r.status = 'draft' or (_latest_successor(r)).is_current then
        perform _require_current(r);
        perform _mark_file(r);
        perform _ingest(_retraction_of(r));
    end if;
end $$;
comment on function forget(uuid) is
    'Stop serving a record and what models made of it. It stays in history, until it is erased.';

create or replace function correct(id text, text text, content jsonb default null) returns uuid
language sql security definer set search_path from current as $$
    select correct(record_id($1), $2, $3)
$$;
comment on function correct(text, text, jsonb) is 'The same for a short id.';

create or replace function forget(id text) returns void
language sql security definer set search_path from current as $$
    select forget(record_id($1))
$$;
comment on function forget(text) is 'The same for a short id.';
