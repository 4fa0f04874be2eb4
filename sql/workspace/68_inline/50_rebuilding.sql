-- Deriving links, facts and SQL tasks' outputs again from the stored records: on request, and when a catalog changes them.

create or replace function _forget_sources(derivation integer, entity_ids integer[]) returns void
language sql as $$
    delete from _links where derivation_id = derivation and entity_id = any(entity_ids);
    delete from _page_names where derivation_id = derivation and entity_id = any(entity_ids);
    delete from _facts where derivation_id = derivation and entity_id = any(entity_ids);
    delete from _fact_counts where derivation_id = derivation and entity_id = any(entity_ids);
$$;

-- Derives one entity's outputs from its current records alone. Edges and fact indexes that were right are kept.
create or replace function _derive_entity(derivation _inline_derivations, target _entities) returns void
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
    plan constant jsonb := derivation.plan;
    sources constant _scope := _read_scope(plan, null, null, with_withheld => true);
    batch bigint[];
    ends _page_link_ends[];
begin
    perform _retire(array(
        select seq from _records
        where entity = target.entity and derived_by = derivation.name and is_current and (
            plan ->> 'use' = 'sql' or key is distinct from plan ->> 'key' or (collection, collection_version, type)
                <> (plan ->> 'collection', (plan -> 'collection_version')::integer, plan ->> 'type'))), null);
    for batch in
        select array_agg(seq) from (
            select seq, row_number() over (order by seq) as n from _records r
            where entity = target.entity and collection = any(sources.collections) and _in_scope(r, sources)
        ) numbered group by n / 500 order by n / 500
    loop
        if plan ->> 'use' = 'extract_facts' then
            perform _replace_facts(derivation, batch, '{}');
        else
            perform _apply_changes(derivation, batch, '{}');
        end if;
    end loop;

    if plan ->> 'use' = 'extract_facts' then
        perform _index_facts(derivation, target.entity_id);
    elsif plan ->> 'use' = 'extract_relations' then
        for ends in
            select array_agg((entity_id, subject, object)::_page_link_ends) from (
                select entity_id, content ->> 'subject' as subject, content ->> 'object' as object, row_number() over () as n
                from _records
                where entity = target.entity and collection = plan ->> 'collection' and derived_by = derivation.name and is_current
            ) edges group by n / 5000
        loop
            perform _reconcile_edges(derivation, ends);
        end loop;
    end if;
end $$;

create or replace function _derive_again(derivation _inline_derivations, entities text[]) returns void
language plpgsql as $$
begin
    perform _lock_entities(entities);
    perform _forget_sources(derivation.derivation_id, array(select entity_id from _entities where entity = any(entities)));
    perform _derive_entity(derivation, e) from _entities e where entity = any(entities);
end $$;

create or replace function rebuild_derived(derivation text default null, entity text default null) returns void
language plpgsql security definer set search_path from current as $$
declare
    entities constant text[] := array(select e.entity from _entities e where (e.entity = $2 or $2 is null) and _may_write(e.entity));
begin
    if derivation is not null and (_definition('derivation', derivation)).spec ->> 'inline_plan' is null then
        perform memseek.fail(422, 'processor_kind', format(
            '%s is run by the worker; only derivations that run in the writer''s transaction can be rebuilt', derivation));
    end if;
    perform _derive_again(d, entities)
    from (select * from _inline_derivations where name = $1 or $1 is null order by derivation_id) d;
end $$;
comment on function rebuild_derived is
    'Derives links, facts and `use: sql` outputs again from current records: by default all of them, for every entity.';

create or replace function _reindex_graph() returns void
language plpgsql as $$
begin
    lock table _records in share row exclusive mode;
    perform _mirror_graph(graph_id) from _graphs;
    perform _derive_again(d, array(select entity from _entities)) from _inline_derivations d where plan ->> 'use' <> 'sql';
end $$;

-- A derivation that is new or changed catches up with the stored records. One that is gone takes its outputs along.
create or replace function _published_graph() returns void
language plpgsql as $$
declare
    derivation _inline_derivations;
    declared record;
begin
    -- An upgrade shuts out searches, so the links are read again by a step that comes after it.
    if current_setting('memseek.upgrading', true) = 'true' then
        update _inline_derivations d set plan = (spec -> 'inline_plan') || '{"outdated": true}',
            grammar = memseek.grammar(spec #> '{inline_plan, cues}')
        from _definitions
        where kind = 'derivation' and _definitions.name = d.name and spec -> 'inline_plan' <> d.plan;
        if found then
            insert into _upgrade_steps values ('_published_graph') on conflict do nothing;
        end if;
    end if;
    for derivation in
        delete from _inline_derivations d
        where not exists (
            select from _definitions where kind = 'derivation' and name = d.name
                and spec -> 'inline_plan' = case current_setting('memseek.upgrading', true) when 'true' then d.plan - 'outdated' else d.plan end)
        returning *
    loop
        lock table _records in share row exclusive mode;
        perform _forget_sources(derivation.derivation_id, array(select entity_id from _entities));
        if (_find_definition('derivation', derivation.name)).spec ->> 'inline_plan' is null then
            perform _retire(array(select seq from _records where derived_by = derivation.name and is_current), null);
        end if;
    end loop;
    perform _register_graphs();
    for declared in
        select name, spec -> 'inline_plan' as plan from _definitions
        where kind = 'derivation' and spec ->> 'inline_plan' is not null and name not in (select name from _inline_derivations)
        order by name
    loop
        lock table _records in share row exclusive mode;
        insert into _inline_derivations select coalesce(max(derivation_id), 0) + 1, declared.name, declared.plan, memseek.grammar(declared.plan -> 'cues')
        from _inline_derivations returning * into derivation;
        perform _derive_again(derivation, array(select entity from _entities));
    end loop;
end $$;
