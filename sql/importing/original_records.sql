-- One workspace of the original Memseek, in the order it was written. Its runs are records of `_system`, which a derived
-- record cites beside its evidence.
with own as not materialized (
    select r.*, coalesce(run.content ->> 'processor', run.content ->> 'operation') as writer
    from record r left join record run on run.id = r.run_id
    where r.workspace = %(part)s and r.collection <> '_system'
), progress as (
    select entity, jsonb_object_agg(derivation, high_seq) as reached from (
        select entity, content ->> 'processor' as derivation, max((content ->> 'high_seq')::bigint) as high_seq from record
        where workspace = %(part)s and collection = '_system' and content ->> 'operation' = 'derive' and content ->> 'status' in ('ok', 'noop')
        group by 1, 2 having max((content ->> 'high_seq')::bigint) is not null
    ) as latest group by 1
)
select 'record ' || r.id, jsonb_strip_nulls(jsonb_build_object(
        'id', r.id, 'collection', r.collection, 'collection_version', r.collection_version, 'entity', r.entity, 'key', r.key,
        'type', r.type, 'status', r.status, 'dedupe_key', r.dedupe_key, 'occurred_at', r.occurred_at, 'created_at', r.created_at,
        'tombstone', r.content -> 'tombstone', 'derived_from', cited.ids,
        'moved', jsonb_build_object(
            'derived_by', case when cited.ids is not null then r.writer end,
            -- There the last version written is the current one, whatever its date.
            'replaces', case when r.status = 'active' then jsonb_path_query_array(r.content, 'lax $.supersedes[*]') || coalesce((
                select jsonb_build_array(earlier.id) from record earlier
                where (earlier.workspace, earlier.entity, earlier.collection, earlier.key, earlier.status)
                    = (r.workspace, r.entity, r.collection, r.key, r.status) and earlier.seq < r.seq
                order by earlier.seq desc limit 1), '[]') end,
            'read_by', array(select key from jsonb_each(progress.reached) where value::bigint >= r.seq))))
    || jsonb_build_object('content', r.content, 'scores', r.scores, 'annotations', r.annotations)
from own r left join progress using (entity), lateral (
    -- In place of a link or a fact that is made again here stands the page that it came from.
    select jsonb_agg(distinct evidence.id) as ids
    from own parent, unnest(case when parent.writer = any(%(inline)s) then parent.derived_from else array[parent.id] end) as named (id)
        join own evidence on evidence.id = named.id and coalesce(evidence.writer <> all(%(inline)s), true)
    where parent.id = any(r.derived_from)
) as cited
where coalesce(r.writer <> all(%(inline)s), true)
order by r.seq
