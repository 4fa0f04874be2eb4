-- extract_relations: pages to links, and links to edge records. Callers hold the entity's lock.
-- `offset 0` keeps a lateral subquery a lookup by index, whatever the planner guesses about table sizes.

create or replace function _add_links(derivation _inline_derivations, pages bigint[]) returns _page_link_ends[]
language plpgsql as $$
declare
    cues constant jsonb := derivation.plan -> 'cues';
    context_chars constant integer := derivation.plan -> 'context_chars';
    bare_folders constant text := derivation.plan ->> 'dir_pattern';
    ends _page_link_ends[];
begin
    with inserted as (
        insert into _links (
            page_seq, derivation_id, entity_id, ordinal, near_rank, loosest_rank, match_rank, expects_page,
            subject, object, near, name, target, syntax, page_type, predicate, context, candidates)
        select r.seq, derivation.derivation_id, r.entity_id, link.ordinal, l.near_rank, l.loosest_rank, found.match_rank,
            l.expects_page, r.key, found.object, l.near, l.name, link.target, link.syntax, r.page_type, link.predicate,
            link.context, found.candidates
        from (
                -- Once a page: each look into its content unpacks the whole of it.
                select seq, entity_id, key, _page_body(text, content) as body, left(lower(content ->> 'type'), 64) as page_type
                from _records where seq = any(pages) offset 0
            ) r,
            lateral (
                select distinct on (target collate "C", syntax, predicate, defined_as) *
                from memseek.markdown_links(r.body, cues, context_chars)
                    with ordinality links (syntax, target, defined_as, predicate, context, ordinal)
                where greatest(octet_length(target), octet_length(defined_as)) <= 1024
                    and (syntax <> 'bare' or bare_folders is null or split_part(target, '/', 1) ~ bare_folders)
                order by target collate "C", syntax, predicate, defined_as, ordinal
            ) link,
            _lookups_of_link(r.key, link.syntax, link.target, link.defined_as) l,
            _resolve_link(derivation.derivation_id, r.entity_id, link.target, l.near, l.near_rank, l.name, l.loosest_rank) found
        returning entity_id, subject, object
    )
    select array_agg(inserted::_page_link_ends) into ends from inserted where object is not null;
    return ends;
end $$;

-- Resolves again the links that these names, gained or lost, could bear on. Returns the ends that changed.
create or replace function _redirect_links(derivation integer, names _page_name[]) returns _page_link_ends[]
language plpgsql as $$
declare
    ends _page_link_ends[];
begin
    with changed as (
        select entity_id, name, min(rank) as rank from unnest(names) group by 1, 2
    ), affected as materialized (
        select distinct link.* from changed, lateral (
            select l.ctid as place, l.entity_id, l.subject, l.object, l.target, l.near, l.near_rank, l.name, l.loosest_rank
            from _links l
            where l.name = changed.name and l.entity_id = changed.entity_id and l.derivation_id = derivation
                and l.match_rank >= 10 * changed.rank
            union all
            select l.ctid, l.entity_id, l.subject, l.object, l.target, l.near, l.near_rank, l.name, l.loosest_rank
            from _links l
            where l.near = changed.name and l.entity_id = changed.entity_id and l.derivation_id = derivation
                and l.match_rank > l.near_rank and changed.rank <= 3
            offset 0
        ) link
    ), resolved as materialized (
        select a.place, a.entity_id, a.subject, a.object as old_object, found.*
        from affected a, _resolve_link(derivation, a.entity_id, a.target, a.near, a.near_rank, a.name, a.loosest_rank) found
    ), updated as (
        update _links l set match_rank = r.match_rank, object = r.object, candidates = r.candidates
        from resolved r
        where l.ctid = r.place and (l.match_rank, l.object, l.candidates) is distinct from (r.match_rank, r.object, r.candidates)
    )
    select array_agg((entity_id, subject, either)::_page_link_ends) into ends
    from resolved, unnest(array[old_object, object]) either
    where old_object is distinct from object and either is not null;
    return ends;
end $$;

-- A link whose sentence has no cue may still be typed by the kind of page that it is on.
create or replace function _page_rule_predicate(rules jsonb, page_type text, subject text, object text) returns text
language plpgsql immutable as $$
begin
    for i in 0 .. jsonb_array_length(rules) - 1 loop
        if rules -> i -> 'page_types' ?| array[page_type, lower(split_part(subject, '/', 1))]
            and starts_with(lower(object), rules -> i ->> 'target_prefix')
        then
            return rules -> i ->> 'predicate';
        end if;
    end loop;
    return null;
end $$;

-- Lets edges that a new version of their page states again cite that version, so that an edit stores only those that
-- changed, and no current edge rests on a version that may be erased.
create or replace function _move_citations(edges bigint[], pages bigint[]) returns void
language plpgsql as $$
begin
    -- As ranges these can only be lookups, whatever the size of the tables when they were planned.
    update _citations c set cited_seq = moved.page from unnest(edges, pages) as moved (edge, page)
    where c.record_seq between moved.edge and moved.edge;
    update _edges e set cited_seqs = array[moved.page] from unnest(edges, pages) as moved (edge, page)
    where e.seq between moved.edge and moved.edge;
end $$;

-- Makes the edge records between these ends equal to the links between them.
create or replace function _reconcile_edges(derivation _inline_derivations, ends _page_link_ends[]) returns void
language plpgsql as $$
declare
    graph constant integer := _linked_graph(derivation);
    rules constant jsonb := derivation.plan -> 'page_rules';
    emit_mentions constant boolean := derivation.plan -> 'emit_mentions';
    unwanted constant text[] := array(select jsonb_array_elements_text(derivation.plan -> 'unwanted_properties'));
    marked constant integer[] := array(
        select entity_id from _entities where entity_id = any (array(select distinct entity_id from unnest(ends))) and _has_marks(entity));
    outdated bigint[];
    missing _derived_event[];
    restated bigint[];
    restating bigint[];
begin
    with pairs as materialized (
        select distinct * from unnest(ends) where subject <> object
    ), wanted as (
        select distinct on (entity_id, subject, object, predicate) entity_id, page_seq,
            (select depth + 1 from _records where seq = page_seq) as depth,
            concat_ws(' ', subject, predicate, object) as text,
            jsonb_build_object(
                'subject', subject, 'object', object, 'predicate', predicate, 'context', context,
                'link_source', case syntax when 'wikilink' then 'wikilink-resolved' when 'bare' then 'bare-slug' else syntax end,
                'confidence', case predicate when 'mentions' then 0.6 when cued then 0.95 else 0.8 end
            ) - unwanted as content
        from pairs p, lateral (
            select l.page_seq, l.ordinal, l.syntax, l.context, l.predicate as cued,
                coalesce(l.predicate, _page_rule_predicate(rules, l.page_type, l.subject, l.object), 'mentions') as predicate
            from _links l
            where l.subject = p.subject and l.entity_id = p.entity_id and l.derivation_id = derivation.derivation_id
                and l.object = p.object
            offset 0
        ) link
        where (emit_mentions or predicate <> 'mentions') and not case when entity_id = any (marked) then _is_rejected(
            derivation, (select entity from _entities e where e.entity_id = p.entity_id), concat_ws(' ', subject, predicate, object))
            else false end
        order by entity_id, subject, object, predicate, page_seq, ordinal
    ), stored as (
        select edge.* from pairs p, lateral (
            select e.seq from _edges e
            where e.subject = p.subject and e.entity_id = p.entity_id and e.graph_id = graph and e.object = p.object
            offset 0
        ) e, lateral (
            select r.seq, r.entity_id, r.depth, r.text, r.content,
                (select min(cited_seq) from _citations where record_seq = r.seq) as page_seq
            from _records r where r.seq = e.seq and r.derived_by = derivation.name
            offset 0
        ) edge
    )
    select array_agg(stored.seq) filter (where wanted.page_seq is null),
        array_agg((wanted.page_seq, text, content)::_derived_event) filter (where stored.seq is null),
        array_agg(stored.seq) filter (where wanted.page_seq <> stored.page_seq),
        array_agg(wanted.page_seq) filter (where wanted.page_seq <> stored.page_seq)
    into outdated, missing, restated, restating
    from wanted full join stored using (entity_id, depth, text, content);

    if restated is not null then
        perform _move_citations(restated, restating);
    end if;
    if outdated is not null then
        perform _retire(outdated, null);
    end if;
    if missing is not null then
        perform _append_derived(derivation, missing);
    end if;
    if outdated is not null then
        perform _withdraw_outputs(outdated);
    end if;
end $$;

create or replace function _linked_graph(derivation _inline_derivations) returns integer
language plpgsql stable as $$
begin
    return graph_id from _graphs
    where collection = derivation.plan ->> 'collection'
        and fields = '{"subject": "subject", "object": "object", "predicate": "predicate"}';
end $$;

create or replace function _update_links(derivation _inline_derivations, added bigint[], removed bigint[]) returns void
language plpgsql as $$
declare
    lost _page_name[];
    gained _page_name[];
    ends _page_link_ends[];
begin
    if removed <> '{}' then
        with names as (
            delete from _page_names where page_seq = any(removed) and derivation_id = derivation.derivation_id
            returning entity_id, name, rank, key, page_seq
        ), links as (
            delete from _links where ctid = any(array(
                select link.place from names n, lateral (
                    select l.ctid as place from _links l
                    where l.subject = n.key and l.entity_id = n.entity_id and l.derivation_id = derivation.derivation_id
                        and l.page_seq = n.page_seq
                    offset 0
                ) link where n.rank = 1))
            returning entity_id, subject, object
        )
        select array(select (entity_id, name, rank, key)::_page_name from names),
            array(select links::_page_link_ends from links where object is not null)
        into lost, ends;
    end if;
    gained := _add_page_names(derivation.derivation_id, added);
    -- An edit keeps most names, so the links to a hub are not looked at when it is saved.
    ends := ends || _redirect_links(derivation.derivation_id, array(
        (select n from unnest(lost) n except select n from unnest(gained) n)
        union all
        (select n from unnest(gained) n except select n from unnest(lost) n)));
    perform _reconcile_edges(derivation, ends || _add_links(derivation, added));
end $$;

create or replace view unresolved_links as
select e.entity, l.subject, l.target,
    case when l.candidates is null then 'missing' else 'ambiguous' end as reason,
    coalesce(l.candidates, '{}') as candidates,
    (array_agg(l.context order by l.ordinal))[1] as context
from _links l join _entities e using (entity_id)
where l.object is null and l.expects_page and memseek.among(e.entity, (select patterns from _seen))
group by e.entity, l.subject, l.target, l.candidates;
comment on view unresolved_links is 'Links on current pages that lead to no page, or to several.';
comment on column unresolved_links.subject is 'The key of the page that holds the link.';
comment on column unresolved_links.target is 'The link as written, without its label and heading.';
comment on column unresolved_links.reason is 'missing or ambiguous.';
comment on column unresolved_links.candidates is 'Up to 20 keys that match an ambiguous link equally well.';
comment on column unresolved_links.context is 'The sentence around the link.';
