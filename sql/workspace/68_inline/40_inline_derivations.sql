-- Derivations that need no model run in the writer's transaction. The compiler puts _derive_inline on _records
-- for each, and the derivation's `inline_plan` says what it does.

-- Whether a person has corrected, forgotten or erased an output in these words.
create or replace function _is_rejected(derivation _inline_derivations, entity text, words text) returns boolean
language sql stable as $$
    select _marked_at(entity, variadic _claim_mark(derivation.plan ->> 'collection', words)) is not null
$$;

-- Appends events that each cite one record. The engine made them, with their entities held, and they can repeat and
-- replace nothing, so of all that _store checks only the collection's schema is left.
create or replace function _append_derived(derivation _inline_derivations, events _derived_event[]) returns void
language plpgsql as $$
declare
    event record;
    r _records;
    batch _records[] := '{}';
    seqs bigint[] := '{}';
    cited_seqs bigint[] := '{}';
    violation text;
begin
    r.collection := derivation.plan ->> 'collection';
    r.collection_version := derivation.plan -> 'collection_version';
    r.type := derivation.plan ->> 'type';
    r.derived_by := derivation.name;
    r.status := 'active';
    r.tombstone := false;
    r.is_current := true;
    r.scores := '{}';
    r.annotations := '{}';
    r.created_at := clock_timestamp();
    r.occurred_at := r.created_at;
    r.effective_at := r.created_at;
    for event in
        select e.*, cited.*, row_number() over (order by e.cited_seq, e.text collate "C") as n
        from unnest(events) e, lateral (
            select entity, entity_id, key, depth, case when utc_offset is not null and _zone_of(entity) is null then utc_offset end as utc_offset
            from _records where seq = e.cited_seq offset 0) cited
    loop
        violation := _content_violation(r.collection, r.collection_version, memseek.with_text(event.content, event.text));
        if violation is not null then
            perform memseek.fail(422, 'content_schema', format(
                'derivation %s, from %s (%s): %s', derivation.name, memseek.shown(event.key), r.collection, violation));
        end if;
        r.seq := nextval('_record_seq');
        r.id := gen_random_uuid();
        r.entity := event.entity;
        r.entity_id := event.entity_id;
        r.depth := event.depth + 1;
        r.utc_offset := event.utc_offset;
        r.text := event.text;
        r.content := event.content;
        batch := array_append(batch, r);
        seqs := array_append(seqs, r.seq);
        cited_seqs := array_append(cited_seqs, event.cited_seq);
        if event.n % 2500 = 0 or event.n = cardinality(events) then
            perform _insert_records(batch, '{}', seqs, cited_seqs);
            batch := '{}';
            seqs := '{}';
            cited_seqs := '{}';
        end if;
    end loop;
end $$;

-- `added` are sources that became current, and `removed` those that no longer are.
create or replace function _apply_changes(derivation _inline_derivations, added bigint[], removed bigint[]) returns void
language plpgsql as $$
begin
    case derivation.plan ->> 'use'
    when 'extract_relations' then
        perform _update_links(derivation, added, removed);
    when 'extract_facts' then
        perform _index_facts(derivation, entity_id) from unnest(_replace_facts(derivation, added, removed)) entity_id;
    when 'sql' then
        perform _run_sql_task(derivation, added, removed);
    end case;
end $$;

-- Edges and fact indexes that went along with an erased record, while their pages remain, are made again.
create or replace function _restore_outputs(derivation _inline_derivations, erased _records[]) returns void
language plpgsql as $$
begin
    case derivation.plan ->> 'use'
    when 'extract_relations' then
        perform _reconcile_edges(derivation, array(
            select (entity_id, content ->> 'subject', content ->> 'object')::_page_link_ends from unnest(erased)));
    when 'extract_facts' then
        perform _index_facts(derivation, entity_id) from (select distinct entity_id from unnest(erased)) entities;
    else
    end case;
end $$;

-- Its arguments are the derivation's name, then the collections that it reads. The plans that these statements cache
-- must stay lookups by index when a table outgrows its statistics, as it does in the middle of an import.
create or replace function _derive_inline() returns trigger
language plpgsql security definer set search_path from current
set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    derivation _inline_derivations;
    added bigint[] := '{}';
    removed bigint[];
    entities text[];
    erased _records[];
    sources _scope;
begin
    if tg_op = 'INSERT' then
        -- Any record can supersede a source, whatever its own collection.
        select array_agg(ended.seq) into removed from new_rows r, lateral (
            select seq from _records where superseded_by = r.id and collection = any(tg_argv[1 :]) offset 0) ended;
        if removed is null and not exists (select from new_rows where collection = any(tg_argv[1 :])) then
            return null;
        end if;
    elsif tg_op = 'UPDATE' then
        -- A successor that is not stored yet will bring its predecessor along, so that an edit is one change.
        select array_agg(seq) into removed from new_rows r
        where collection = any(tg_argv[1 :]) and not is_current
            and (superseded_by is null or (select true from _records where id = r.superseded_by));
        added := array(
            select seq from new_rows where collection = any(tg_argv[1 :]) and is_current
            except select seq from old_rows where is_current);
        if removed is null and added = '{}' then
            return null;
        end if;
    else
        select array_agg(seq) into removed from old_rows where collection = any(tg_argv[1 :]) and is_current;
        erased := array(select r::_records from old_rows r where derived_by = tg_argv[0] and is_current);
    end if;

    select * into derivation from _inline_derivations where name = tg_argv[0];
    -- In the middle of a publish. Its last step derives everything.
    if not found then
        return null;
    end if;
    if tg_op = 'INSERT' or added <> '{}' then
        sources := _read_scope(derivation.plan, null, null, with_withheld => true);
        select coalesce(array_agg(seq), '{}'), array_agg(distinct entity) into added, entities from new_rows r
        where _in_scope(r::_records, sources) and (tg_op = 'INSERT' or seq = any(added));
        perform _lock_entities(entities);
    end if;
    if added <> '{}' or removed is not null then
        perform _apply_changes(derivation, added, coalesce(removed, '{}'));
    end if;
    if erased <> '{}' then
        perform _restore_outputs(derivation, erased);
    end if;
    return null;
end $$;
