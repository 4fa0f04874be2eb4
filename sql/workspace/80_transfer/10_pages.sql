-- What importing and exporting a folder needs to know. A page's `body` is its file's text, and its `file` is that
-- file's path inside the folder.

-- A slot's latest version that no derivation wrote. Files are compared with this and not with the current
-- version, or every import would undo a model's rewrite of an untouched page, and pay for it again.
create or replace function _last_written(entity text, collection text, key text, with_file boolean default false)
returns setof _records language sql stable as $$
    select * from _records r
    where r.entity = $1 and r.collection = $2 and r.key = $3 and r.status = 'active' and r.derived_by is null
        and (not $4 or r.content ? 'file')
    order by r.effective_at desc, r.seq desc
    limit 1
$$;

-- What a page's file last made of it. Of a page that the first release imported, or that came in an entity's export,
-- only the root is not known.
create or replace function _origin(entity text, collection text, key text)
returns table (seq bigint, root bytea, alone boolean, file text, sha256 text, overruled boolean) language sql stable as $$
    select f.record_seq, f.root, f.alone, f.file, f.sha256, f.overruled
    from _imported_files f where f.entity = $1 and f.collection = $2 and f.key = $3
    union all
    select r.seq, null, false, r.content ->> 'file', memseek.sha256_hex(r.content ->> 'body'), false
    from _last_written($1, $2, $3, with_file => true) r
    limit 1
$$;

-- How each of `files`, {key, file, sha256}, stands to its page. Those for which there is nothing to do are left out.
--   new, changed    the file is to be written
--   same            the page says what the file says, and only its origin is to be noted
--   barred          a person erased or forgot the page that this very file made
--   kept, conflict  someone else wrote the page last; the file has not changed since, or it has
--   corrected       as `kept`, until allow_reimport
create or replace function _file_states(entity text, collection text, root bytea, alone boolean, files jsonb)
returns table (key text, state text, seq bigint, other_root bytea, other_file text)
language sql stable set search_path from current set enable_seqscan = off set jit = off as $$
    select given.key, case
            when found.state not in ('new', 'changed') or not (select _has_marks($1)) then found.state
            when _marked_at($1, variadic _file_mark($2, given.key, given.sha256)) is null then found.state
            when found.state = 'changed' and (origin.overruled or origin.root is null) then 'corrected'
            else 'barred' end,
        last.seq, case when not last.tombstone then nullif(origin.root, $3) end, origin.file
    from jsonb_to_recordset($5) given (key text, file text, sha256 text)
    left join lateral _last_written($1, $2, given.key) last on true
    left join lateral _origin($1, $2, given.key) origin on true,
    lateral (
        select case
            when last.tombstone is not false then 'new'
            -- Its page went on under another name.
            when origin.root is null and (select h.ended_by = 'person' from _head_of($1, $2, given.key, 'active') h) then 'new'
            when last.seq = origin.seq then case when (origin.file, origin.sha256) = (given.file, given.sha256) then 'same' else 'changed' end
            when memseek.sha256_hex(last.content ->> 'body') = given.sha256 then 'same'
            when origin.sha256 is distinct from given.sha256 then 'conflict'
            when origin.overruled and last.content ? 'file' then 'changed'
            else 'kept'
        end
        offset 0
    ) as found (state)
    where (found.state, origin.seq, origin.root, origin.alone) is distinct from ('same', last.seq, $3, $4)
$$;

-- Each of `files`, {key, file, sha256, seq}, made the version `seq`.
create or replace function _note_files(entity text, collection text, root bytea, alone boolean, files jsonb) returns void
language sql set search_path from current as $$
    insert into _imported_files (record_seq, alone, entity, collection, key, root, file, sha256)
    select r.seq, $4, $1, $2, given.key, $3, given.file, given.sha256
    from jsonb_to_recordset($5) given (key text, file text, sha256 text, seq bigint), _record_at(given.seq) r
    where r.seq is not null
    on conflict on constraint _imported_files_pkey do update
    set (record_seq, alone, overruled, root, file, sha256)
        = (excluded.record_seq, excluded.alone, false, excluded.root, excluded.file, excluded.sha256)
$$;

-- As api_ingest. A record's `origin` is its file, with the `seq` that `_file_states` gave: whoever has written the
-- page since then is not overwritten. A retraction leaves no origin.
create or replace function _write_files(entity text, collection text, root bytea, alone boolean, records jsonb) returns jsonb
language plpgsql set search_path from current set enable_seqscan = off set jit = off as $$
declare
    origins constant jsonb := jsonb_path_query_array(records, '$[*].origin');
    result jsonb;
begin
    perform _lock_entities(array[$1]);
    if exists (
        select from jsonb_to_recordset(origins) given (key text, seq bigint)
        where given.seq is distinct from (select last.seq from _last_written($1, $2, given.key) last)
    ) then
        perform memseek.fail(409, 'revision_conflict', 'its page was written while it was being read; import it again');
    end if;
    result := api_ingest((
        select jsonb_agg(record - 'origin' || jsonb_build_object('entity', $1, 'collection', $2, 'key', record #> '{origin,key}') order by place)
        from jsonb_array_elements(records) with ordinality as given (record, place)));
    perform _note_files($1, $2, root, alone, jsonb_agg(origin || jsonb_build_object('seq', last.seq)))
    from jsonb_array_elements(origins) as origin, _last_written($1, $2, origin ->> 'key') last
    where not last.tombstone;
    delete from _imported_files f
    where f.entity = $1 and f.collection = $2 and f.key = any (array(
        select jsonb_path_query(records, '$[*] ? (@.tombstone == true).origin.key') #>> '{}'));
    return result;
end $$;

-- Each of `moves`, {old_key, key, file, modified_at}, carries a page on under its file's new name, with whatever
-- someone wrote in it. Returns the old keys of those whose new key was free.
create or replace function _move_pages(entity text, collection text, root bytea, moves jsonb) returns setof text
language plpgsql set search_path from current set enable_seqscan = off set jit = off as $$
#variable_conflict use_variable
begin
    perform _lock_entities(array[entity]);
    select coalesce(jsonb_agg(move || jsonb_build_object(
        'is_edited', (select last.seq from _last_written(entity, collection, head.key) last) <> origin.seq,
        'record', jsonb_strip_nulls(jsonb_build_object(
            'entity', entity, 'collection', collection, 'key', move -> 'key', 'supersedes', head.id, 'modified_at', move -> 'modified_at'
        )) || jsonb_build_object(
            'content', jsonb_set(_own_content(head), '{file}', move -> 'file', create_if_missing => false)))), '[]')
    into moves
    from jsonb_array_elements(moves) as move, _head_of(entity, collection, move ->> 'old_key', 'active') head,
        _origin(entity, collection, head.key) origin
    where head.is_current and (select h.is_current from _head_of(entity, collection, move ->> 'key', 'active') h) is not true;

    perform _ingest(jsonb_path_query_array(moves, '$[*].record'));
    delete from _imported_files f
    where f.entity = entity and f.collection = collection and f.key = any (array(select jsonb_path_query(moves, '$[*].key') #>> '{}'));
    return query
    update _imported_files f
    set key = move.key, file = move.file, root = root, alone = false, record_seq = case when move.is_edited then f.record_seq
        else (select last.seq from _last_written(entity, collection, move.key) last) end
    from jsonb_to_recordset(moves) move (old_key text, key text, file text, is_edited boolean)
    where f.entity = entity and f.collection = collection and f.key = move.old_key
    returning move.old_key;
end $$;

-- `file` is null for a folder.
create or replace function _import_roots(entity text, collection text)
returns table (root bytea, file text) language sql stable set search_path from current as $$
    select distinct f.root, case when f.alone then f.file end from _imported_files f where f.entity = $1 and f.collection = $2
$$;

-- The current pages that came from a root and whose keys start with `prefix`, a few at a time.
create or replace function _imported_pages(entity text, collection text, root bytea, prefix text, after_key text, max_rows integer)
returns table (key text, file text, sha256 text, seq bigint, is_edited boolean)
language sql stable set search_path from current set enable_seqscan = off set enable_sort = off set jit = off as $$
    select f.key, f.file, f.sha256, last.seq, last.seq <> f.record_seq
    from _imported_files f, _last_written($1, $2, f.key) last
    where f.entity = $1 and f.collection = $2 and f.key > $5 and f.key >= $4 and f.key < $4 || U&'\+10FFFF'
        and f.root = $3 and (select h.is_current from _head_of($1, $2, f.key, 'active') h)
    order by f.key
    limit $6
$$;

-- The current pages that came from a file in a root that is not known. Those that were first written at one moment
-- came from one folder.
create or replace function _rootless_pages(entity text, collection text)
returns table (key text, file text, sha256 text, seq bigint, is_edited boolean, written_at timestamptz)
language sql stable set search_path from current set jit = off as $$
    select head.key, origin.file, origin.sha256, last.seq, last.seq <> origin.seq, (
        select r.created_at from _records r where r.entity = $1 and r.collection = $2 and r.key = head.key order by r.revision limit 1)
    from (
        select r.key from _records r where r.entity = $1 and r.collection = $2 and r.key is not null and r.is_current
        except select f.key from _imported_files f where f.entity = $1 and f.collection = $2
    ) as head, _origin($1, $2, head.key) origin, _last_written($1, $2, head.key) last
$$;

-- The files of these pages turn out to be in `root`.
create or replace function _set_root(entity text, collection text, root bytea, keys text[]) returns void
language sql set search_path from current set enable_seqscan = off set jit = off as $$
    insert into _imported_files (record_seq, alone, entity, collection, key, root, file, sha256)
    select origin.seq, false, $1, $2, given, $3, origin.file, origin.sha256 from unnest($4) as given, _origin($1, $2, given) origin
    on conflict on constraint _imported_files_pkey do update set root = excluded.root, alone = false
$$;

-- The first release dated a page at its import. `file_times` has its file's time, by key.
create or replace function _date_by_files(entity text, collection text, file_times jsonb) returns void
language sql set search_path from current set enable_seqscan = off set jit = off as $$
    select _reread_pages(d, array_agg(head.seq), $3)
    from jsonb_object_keys($3) as given, _head_of($1, $2, given, 'active') head
    join _definitions d on (d.kind, d.name, d.version) = ('collection', head.collection, head.collection_version)
    group by d
$$;

create or replace function _page_bodies(entity text, collection text, keys text[])
returns table (key text, body text) language sql stable set search_path from current as $$
    select r.key, r.content ->> 'body' from unnest($3) as given, _last_written($1, $2, given) r
$$;

-- With no entity, the workspace's only one. Each page comes with where it was imported from, if it was.
create or replace function _open_pages(wanted_entity text, wanted_collection text)
returns refcursor language plpgsql stable set search_path from current as $$
declare
    only_entity text := coalesce(wanted_entity, _only_entity());
    opened refcursor;
begin
    open opened no scroll for
        select r.entity, r.key, coalesce(r.content ->> 'file', origin.file), _page_body(r.text, r.content), origin.root, origin.sha256,
            (select seq from _last_written(r.entity, r.collection, r.key))
        from _records r left join lateral _origin(r.entity, r.collection, r.key) origin on true
        where r.entity = only_entity and r.collection = wanted_collection and r.key is not null and r.is_current
        order by r.key;
    return opened;
end $$;
