-- An entity's document: the present version of each of its keyed records.

create or replace function api_document(
    entity text default null, collections text[] default null, status text default 'active', max_staleness double precision default null
) returns jsonb language plpgsql stable security definer set search_path from current as $$
declare
    most_records constant integer := 5000;
    names constant text[] := coalesce(
        nullif(collections, '{}'), array(select distinct name from _definitions where kind = 'collection'));
    seqs bigint[];
    beliefs jsonb;
    retractions jsonb;
begin
    entity := coalesce(entity, _sole_entity());
    if coalesce(entity, '') = '' then
        perform memseek.fail(422, 'request_schema', 'entity: name whose document to read');
    elsif status is null or status not in ('active', 'draft') then
        perform memseek.fail(422, 'request_schema', 'status: must be active or draft');
    end if;
    perform _require_collections(names);
    seqs := array(select seq from _slot_heads(_read_entity(entity), names, status) limit most_records + 1);
    if cardinality(seqs) > most_records then
        perform memseek.fail(409, 'document_too_large', format(
            'this document has more than %s records: name fewer `collections`, or page through the timeline', most_records));
    end if;
    select
        jsonb_agg(jsonb_build_object(
            'id', r.id, 'collection', r.collection, 'collection_version', r.collection_version, 'key', r.key,
            'type', r.type, 'text', r.text, 'content', memseek.with_text(r.content, r.text), 'run_id', r.run_id,
            'citations', _cited_ids(r.seq), 'status', r.status, 'depth', r.depth, 'ready', _is_ready(r.seq),
            'enrichment_error', _enrichment_error(r.seq),
            'occurred_at', _local_iso(r.utc_offset, r.occurred_at, r.entity), 'created_at', memseek.iso(r.created_at)
        ) order by r.collection, r.key) filter (where not r.tombstone),
        jsonb_agg(jsonb_build_object('collection', r.collection, 'key', r.key, 'id', r.id, 'seq', r.seq)
            order by r.collection, r.key) filter (where r.tombstone)
    into beliefs, retractions
    from _records r where r.seq = any (seqs);
    return jsonb_build_object(
        'entity', entity, 'status', status, 'beliefs', coalesce(beliefs, '[]'), 'retractions', coalesce(retractions, '[]'),
        'freshness', array(
            select entry || jsonb_build_object('stale', entry -> 'dirty' = 'true' and coalesce(
                extract(epoch from now() - (entry ->> 'last_run_at')::timestamptz) > max_staleness, true))
            from jsonb_array_elements(_freshness(case when _may_write(entity) then entity else '' end)) as entry));
end $$;

comment on function api_document is
    'The present version of each keyed record of an entity, with its citations, and how far each derivation has caught up.';
