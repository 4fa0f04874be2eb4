-- A page is renamed by a version under its new key that supersedes the last one under its old key.

-- The versions of a slot and, for a page, those that it had under earlier keys.
create or replace function _versions_of(entity text, collection text, key text) returns setof bigint
language sql stable as $$
    with recursive versions (seq, id) as (
        select r.seq, r.id from _records r where r.entity = $1 and r.collection = $2 and r.key = $3 collate "C"
        union
        select earlier.* from versions, lateral (
            select r.seq, r.id from _records r where r.superseded_by = versions.id and r.collection = $2 and r.key is not null
                and (r.tombstone or r.content ? 'body') offset 0) as earlier
        where exists (select from _definitions d where d.kind = 'collection' and d.name = $2 and d.spec -> 'markdown' = 'true')
    )
    select seq from versions
$$;
