-- Which records a search may return.

-- What a filter's jsonpath is matched against.
create or replace function _filter_document(r _records) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'content', r.content || jsonb_build_object('text', r.text), 'annotations', r.annotations, 'scores', r.scores,
        'collection', r.collection, 'collection_version', r.collection_version,
        'type', r.type, 'key', r.key, 'depth', r.depth)
$$;

-- The entity that a read names. It may be left out only while there is no choice.
create or replace function _named_entities(entity text) returns text[]
language plpgsql stable as $$
declare
    present text[];
begin
    if entity is not null then
        return array[entity];
    end if;
    present := array(select e.entity from _entities e limit 2);
    if cardinality(present) > 1 then
        perform memseek.fail(422, 'entity_required', 'this workspace holds several entities: name the one to read with `entity`');
    end if;
    return present;
end $$;
