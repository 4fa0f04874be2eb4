-- `use: sql`: a catalog's SELECT over the changed records, whose rows become cited records.
-- Callers hold the entity's lock.

-- `result` is one row of the query. Columns that are not a record's own fields are content properties.
create or replace function _record_from_row(derivation _inline_derivations, in_entity text, result jsonb, changed_ids jsonb)
returns jsonb language plpgsql stable as $$
declare
    plan constant jsonb := derivation.plan;
    citations constant jsonb := jsonb_path_query_array(result, 'lax $.citations[*] ? (@ != null)');
    key constant jsonb := coalesce(result -> 'key', case when jsonb_array_length(plan -> 'keys') = 1 then plan #> '{keys, 0}' end);
begin
    if not changed_ids ?| array(select jsonb_array_elements_text(citations)) then
        perform memseek.fail(422, 'citation_required', 'every row must cite a changed record in its `citations` column');
    elsif plan -> 'keys' <> '[]' and not coalesce(plan -> 'keys' @> key, false) then
        perform memseek.fail(422, 'record_mode', format('the key %s is not one of `emit.keys`', coalesce(key, 'null')));
    end if;
    return jsonb_build_object(
        'entity', in_entity, 'collection', plan -> 'collection', 'collection_version', plan -> 'collection_version',
        'type', plan -> 'type', 'key', key, 'derived_from', citations,
        'occurred_at', memseek.without_offset(result -> 'occurred_at'),
        'content', coalesce(nullif(result -> 'content', 'null'), '{}') || coalesce((
            select jsonb_object_agg(name, value)
            from jsonb_each(result - '{citations, key, occurred_at, content}'::text[]) columns (name, value)
            where value <> 'null'), '{}'));
end $$;

create or replace function _run_sql_task(derivation _inline_derivations, added bigint[], removed bigint[]) returns void
language plpgsql as $$
declare
    batch record;
    records jsonb;
    outdated bigint[];
    code text;
    unshared constant text := current_setting('memseek.unshared', true);
begin
    perform set_config('memseek.unshared', 'on', true);
    for batch in
        select r.entity, jsonb_object_agg(r.id, true) as ids, jsonb_agg(jsonb_build_object(
            'id', r.id, 'entity', r.entity, 'collection', r.collection, 'key', r.key, 'type', r.type, 'text', r.text,
            'content', memseek.with_text(r.content, r.text), 'occurred_at', r.occurred_at) order by r.seq) as changed
        from _records r where r.seq = any(added) group by r.entity
    loop
        execute format('select jsonb_agg(_record_from_row($1, $2, to_jsonb(result.*), $3)) from %I($4) result',
            derivation.plan ->> 'function')
        into records using derivation, batch.entity, batch.ids, batch.changed;
        if _has_marks(batch.entity) then
            select jsonb_agg(record) into records from jsonb_array_elements(records) as record
            where not _is_rejected(derivation, batch.entity, _shape_content(
                record ->> 'collection', (record -> 'collection_version')::integer, record ->> 'key', record -> 'content') ->> 'text');
        end if;
        if records is not null then
            perform _ingest(records, derived_by => derivation.name);
        end if;
    end loop;
    -- The transaction is the writer's own, and may go on to read.
    perform set_config('memseek.unshared', coalesce(unshared, ''), true);
    -- Last, so that a keyed output has been replaced by its next version, and not merely ended.
    if removed <> '{}' then
        outdated := array(
            select output.seq from _citations c, lateral (
                select seq from _records where seq = c.record_seq and derived_by = derivation.name and is_current offset 0
            ) output where c.cited_seq = any(removed));
        perform _retire(outdated, null);
        perform _withdraw_outputs(outdated);
    end if;
exception when data_exception or cardinality_violation or sqlstate 'MS422' then
    get stacked diagnostics code = constraint_name;
    perform memseek.fail(422, coalesce(nullif(code, ''), 'derivation'), format('derivation %s: %s', derivation.name, sqlerrm));
end $$;
