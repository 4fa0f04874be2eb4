-- extract_facts: every declared fact as a row, and one bounded index record for each entity.
-- Callers hold the entity's lock.

-- Returns the entities whose facts changed.
create or replace function _replace_facts(derivation _inline_derivations, added bigint[], removed bigint[])
returns integer[] language plpgsql as $$
declare
    heading constant text := derivation.plan ->> 'heading';
    entity_ids integer[];
begin
    with deleted as (
        delete from _facts where page_seq = any(removed) and derivation_id = derivation.derivation_id returning entity_id
    ), inserted as (
        insert into _facts (page_seq, derivation_id, entity_id, ordinal, page_key, text)
        select r.seq, derivation.derivation_id, r.entity_id, fact.ordinal, r.key, fact.text
        from _records r, memseek.markdown_facts(_page_body(r.text, r.content), heading) fact
        where r.seq = any(added)
        returning entity_id
    ), counted as (
        insert into _fact_counts as counts
        select entity_id, derivation.derivation_id, sum(change)
        from (select entity_id, 1 from inserted union all select entity_id, -1 from deleted) changes (entity_id, change)
        group by entity_id
        on conflict (entity_id, derivation_id) do update set total = counts.total + excluded.total
        returning entity_id
    )
    select coalesce(array_agg(entity_id), '{}') into entity_ids from counted;
    return entity_ids;
end $$;

-- Reads only the facts that fit. Ingest drops an index that would repeat the current one.
create or replace function _index_facts(derivation _inline_derivations, in_entity integer) returns void
language plpgsql as $$
declare
    plan constant jsonb := derivation.plan;
    max_chars constant integer := plan -> 'max_fact_chars';
    entity_name constant text := entity from _entities where entity_id = in_entity;
    declared constant bigint := total from _fact_counts where entity_id = in_entity and derivation_id = derivation.derivation_id;
    index jsonb;
begin
    if coalesce(declared, 0) = 0 then
        delete from _fact_counts where entity_id = in_entity and derivation_id = derivation.derivation_id;
        perform _withdraw('{}', array[seq]) from _records
        where entity = entity_name and collection = plan ->> 'collection' and key = plan ->> 'key' and is_current;
        return;
    end if;
    with first_facts as (
        select page_key, ordinal, page_seq,
            case when length(text) > max_chars then rtrim(left(text, max_chars - 1)) || '…' else text end as text
        from _facts where entity_id = in_entity and derivation_id = derivation.derivation_id
        order by page_key, ordinal, page_seq limit (plan -> 'max_facts')::integer
    ), shown as (
        select * from (select *, dense_rank() over (order by page_key) as page_no from first_facts) numbered
        where page_no <= (plan -> 'max_pages')::integer
    )
    select jsonb_build_object(
        'entity', entity_name, 'collection', plan -> 'collection', 'collection_version', plan -> 'collection_version',
        'type', plan -> 'type', 'key', plan -> 'key',
        'text', (plan ->> 'heading') || string_agg(E'\n' || page_key || ': ' || text, '' order by page_key, ordinal, page_seq),
        'content', jsonb_build_object(
            'facts', jsonb_agg(jsonb_build_object('page_key', page_key, 'text', text) order by page_key, ordinal, page_seq),
            'page_keys', jsonb_agg(distinct page_key),
            'truncated', count(*) < declared,
            'omitted_facts', declared - count(*)
        ) - array(select jsonb_array_elements_text(plan -> 'unwanted_properties')),
        'derived_from', array(select id from _records where seq = any(array(select distinct page_seq from shown))))
    into index from shown;
    perform _ingest(index, derived_by => derivation.name);
end $$;
