-- What importing and exporting a folder of markdown needs to know. A page's `body` is its file's text, and
-- its `file` is that file's path inside the folder.

-- A slot's latest version that no derivation wrote. Files are compared with this and not with the current
-- version, or every import would undo a model's rewrite of an untouched page, and pay for it again.
create or replace function _last_written(entity text, collection text, key text)
returns table (content jsonb, tombstone boolean) language sql stable as $$
    select r.content, r.tombstone
    from _records r
    where r.entity = $1 and r.collection = $2 and r.key = $3 and r.status = 'active' and r.derived_by is null
    order by r.effective_at desc, r.seq desc
    limit 1
$$;

-- Those of `pages`, each {key, file, sha256}, that are new or differ from what was last written. One is
-- `barred` if a person erased, forgot or corrected the page that this very text made.
create or replace function _changed_pages(entity text, collection text, pages jsonb)
returns table (key text, barred boolean) language sql stable set search_path from current as $$
    select page.key, case when (select _has_marks($1))
        then _marked_at($1, variadic _file_mark($2, page.key, page.sha256)) is not null else false end
    from jsonb_to_recordset($3) page (key text, file text, sha256 text)
    left join lateral _last_written($1, $2, page.key) stored on true
    where stored.content ->> 'file' is distinct from page.file
        or memseek.sha256_hex(stored.content ->> 'body') is distinct from page.sha256
$$;

-- The current pages that came from a file, which are all that --prune may retract.
create or replace function _imported_pages(entity text, collection text, after_key text, max_rows integer)
returns setof text language sql stable set search_path from current as $$
    select head.key
    from _records head
    where head.entity = $1 and head.collection = $2 and head.key > $3 and head.is_current
        and (select stored.content ? 'file' from _last_written($1, $2, head.key) stored)
    order by head.key
    limit $4
$$;

-- With no entity, the workspace's only one.
create or replace function _open_pages(wanted_entity text, wanted_collection text)
returns refcursor language plpgsql stable set search_path from current as $$
declare
    only_entity text := coalesce(wanted_entity, _only_entity());
    opened refcursor;
begin
    open opened no scroll for
        select key, content ->> 'file', _page_body(text, content)
        from _records
        where entity = only_entity and collection = wanted_collection and key is not null and is_current
        order by key;
    return opened;
end $$;
