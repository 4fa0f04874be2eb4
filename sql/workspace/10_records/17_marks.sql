-- Marks: how something that a person removed is known again, with none of its words kept.

create or replace function _salted(variadic parts text[]) returns uuid
language plpgsql stable as $$
begin
    return encode(substr(sha256((select uuid_send(salt) from _salt) || convert_to(to_json(parts)::text, 'UTF8')), 1, 16), 'hex');
end $$;

create or replace function _leave_mark(entity text, variadic parts text[]) returns void
language plpgsql as $$
begin
    insert into _marks (owner, mark) values (_salted(entity), _salted(variadic entity || parts))
    on conflict (owner, mark) do update set marked_at = excluded.marked_at;
end $$;

-- Null if there is no such mark.
create or replace function _marked_at(entity text, variadic parts text[]) returns timestamptz
language plpgsql stable as $$
declare
    its_owner constant uuid := _salted(entity);
    its_mark constant uuid := _salted(variadic entity || parts);
begin
    return (select marked_at from _marks where owner = its_owner and mark = its_mark);
end $$;

-- Most entities have none, which spares each of their records the hashing.
create or replace function _has_marks(entity text) returns boolean
language plpgsql stable as $$
declare
    its_owner uuid;
begin
    if not exists (select from _marks) then
        return false;
    end if;
    its_owner := _salted(entity);
    return exists (select from _marks where owner = its_owner);
end $$;

-- What a record is known by when it is sent again. Once its whole entity has gone, an application may well number
-- new records as it did the old, so there the text counts too.
create or replace function _replay_mark(r _records, with_entity boolean) returns text[]
language sql stable as $$
    select array['record', coalesce(r.dedupe_key, r.id::text), case when with_entity then r.text end]
$$;

create or replace function _claim_mark(collection text, words text) returns text[]
language sql immutable as $$
    select array['claim', collection, lower(btrim(words, E' .\n') collate "C") collate "default"]
$$;

-- A file is known by its bytes, wherever it is moved to. Only an empty one needs its name.
create or replace function _file_mark(collection text, key text, sha256 text) returns text[]
language sql immutable as $$
    select array['file', collection, case when sha256 = memseek.sha256_hex('') then key end, sha256]
$$;

-- So that importing its file again, as it was, does not undo what a person did to this page.
create or replace function _mark_file(r _records) returns void
language plpgsql as $$
declare
    digest text;
begin
    if r.key is null then
        return;
    end if;
    update _imported_files f set overruled = f.overruled or f.record_seq = r.seq
    where f.entity = r.entity and f.collection = r.collection and f.key = r.key and f.record_seq <= r.seq
    returning f.sha256 into digest;
    digest := coalesce(digest, case when r.content ? 'file' then memseek.sha256_hex(r.content ->> 'body') end);
    if digest is not null then
        perform _leave_mark(r.entity, variadic _file_mark(r.collection, r.key, digest));
    end if;
end $$;

create or replace function _was_erased(incoming _admitted) returns boolean
language plpgsql stable as $$
declare
    r constant _records := incoming.record;
begin
    return coalesce(_marked_at(r.entity, variadic _replay_mark(r, false)), _marked_at(r.entity, variadic _replay_mark(r, true))) is not null
        or incoming.captured_at is not null and coalesce(incoming.captured_at <= _marked_at(r.entity, 'entity'), false);
end $$;

create or replace function allow_reimport(entity text default null) returns bigint
language sql security definer set search_path from current as $$
    select _require_own($1);
    delete from _conversations where owner = (select _salted(_given_entity($1)));
    with lifted as (delete from _marks where owner = (select _salted(_given_entity($1))) returning 1) select count(*) from lifted
$$;
comment on function allow_reimport is
    'Let what was erased from an entity, and the files of pages that were changed or forgotten by hand, be imported again.';

create or replace function api_allow_reimport(entity text default null) returns jsonb
language sql security definer set search_path from current as $$
    select jsonb_build_object('entity', _given_entity($1), 'lifted', allow_reimport($1))
$$;
