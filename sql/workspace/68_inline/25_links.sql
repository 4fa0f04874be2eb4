-- extract_relations: pages to links, and links to edge records. Callers hold the entity's lock.
-- `offset 0` keeps a lateral subquery a lookup by index, whatever the planner guesses about table sizes.

-- The ends of every edge that a link could make.
create or replace function _ends_of_link(entity_id integer, subject text, object text, predicate text, doer text)
returns _page_link_ends[] language sql immutable as $$
    select case
        when object is null then '{}'
        when predicate is null then array[(entity_id, subject, object)::_page_link_ends]
        else array[(entity_id, subject, object)::_page_link_ends, (entity_id, coalesce(doer, object), case when doer is null then subject else object end)::_page_link_ends]
    end
$$;

-- Where one link does something to another, the second holds a copy of the page that the first leads to. Brings those
-- copies up to date with `links`, and returns the ends that changed.
create or replace function _follow_doers(derivation integer, links _links[]) returns _page_link_ends[]
language plpgsql as $$
declare
    ends _page_link_ends[];
begin
    with stale as materialized (
        select done.*, d.object as doer, d.object_kind as doer_kind
        from (
                select distinct on (page_seq, link) page_seq, syntax || ':' || target collate "C" as link, object, object_kind
                from unnest(links) order by page_seq, link, ordinal
            ) d, lateral (
                select l.ctid as place, l.entity_id, l.object, l.doer as old_doer from _links l
                where l.page_seq = d.page_seq and l.doer_link = d.link and l.derivation_id = derivation
                offset 0
            ) done
    ), updated as (
        update _links l set doer = s.doer, doer_kind = s.doer_kind from stale s where l.ctid = s.place
    )
    select array_agg((entity_id, either, object)::_page_link_ends) into ends
    from stale, unnest(array[old_doer, doer]) either where either is not null and object is not null;
    return ends;
end $$;

create or replace function _add_links(derivation _inline_derivations, pages bigint[]) returns _page_link_ends[]
language plpgsql as $$
declare
    -- Fetched once.
    grammar constant jsonb := derivation.grammar || '{}';
    called constant jsonb := derivation.plan -> 'called';
    context_chars constant integer := derivation.plan -> 'context_chars';
    bare_folders constant text := derivation.plan ->> 'dir_pattern';
    ends _page_link_ends[];
    with_doers _links[];
begin
    with inserted as (
        insert into _links (
            page_seq, derivation_id, entity_id, ordinal, near_rank, loosest_rank, match_rank, expects_page,
            subject, object, near, name, target, syntax, page_type, context, candidates,
            predicate, link_does, doer_link, certainty, subject_kind, object_kind)
        select r.seq, derivation.derivation_id, r.entity_id, link.ordinal, l.near_rank, l.loosest_rank, found.match_rank,
            l.expects_page, r.key, found.object, l.near, l.name, link.target, link.syntax, r.page_type, link.context, found.candidates,
            link.predicate, link.link_does, link.doer, link.certainty, r.kind, found.kind
        from (
                -- Once a page: each look into its content unpacks the whole of it.
                select seq, entity_id, key, body, _page_type(content, body) as page_type, named.kind, _own_words(called -> coalesce(named.kind, ''), named.names) as own
                from _records, lateral (select _page_body(text, content) as body offset 0) as page, lateral (
                    select min(kind) as kind, (array_agg(split_part(name, '/', -1)))[:20] as names from _page_names
                    where page_seq = seq and derivation_id = derivation.derivation_id and rank <> 4
                ) as named
                where seq = any(pages) offset 0
            ) r,
            lateral (
                select distinct on (target collate "C", syntax, defined_as, predicate, link_does, doer collate "C", certainty) *
                from memseek.markdown_links(r.body, context_chars, grammar, r.own)
                where greatest(octet_length(target), octet_length(defined_as), octet_length(doer)) <= 1024
                    and (syntax <> 'bare' or bare_folders is null or split_part(target, '/', 1) ~ bare_folders)
                order by target collate "C", syntax, defined_as, predicate, link_does, doer collate "C", certainty, ordinal
            ) link,
            _lookups_of_link(r.key, link.syntax, link.target, link.defined_as) l,
            _resolve_link(derivation.derivation_id, r.entity_id, link.target, l.near, l.near_rank, l.name, l.loosest_rank) found
        returning *
    )
    select array(select unnest(_ends_of_link(entity_id, subject, object, predicate, null)) from inserted),
        array(select i::_links from inserted i where object is not null and page_seq in (select page_seq from inserted where doer_link is not null))
    into ends, with_doers;
    return case when with_doers = '{}' then ends else ends || _follow_doers(derivation.derivation_id, with_doers) end;
end $$;

-- Resolves again the links that these names, gained or lost, could bear on. Returns the ends that changed.
create or replace function _redirect_links(derivation integer, names _page_name[]) returns _page_link_ends[]
language plpgsql as $$
declare
    ends _page_link_ends[];
    moved _links[];
begin
    with changed as (
        select entity_id, name, min(rank) as rank from unnest(names) group by 1, 2
    ), affected as materialized (
        select distinct link.* from changed, lateral (
            select l.ctid as place, l.entity_id, l.object, l.object_kind, l.target, l.near, l.near_rank, l.name, l.loosest_rank
            from _links l
            where l.name = changed.name and l.entity_id = changed.entity_id and l.derivation_id = derivation
                and l.match_rank >= 10 * changed.rank
            union all
            select l.ctid, l.entity_id, l.object, l.object_kind, l.target, l.near, l.near_rank, l.name, l.loosest_rank
            from _links l
            where l.near = changed.name and l.entity_id = changed.entity_id and l.derivation_id = derivation
                and l.match_rank > l.near_rank and changed.rank <= 3
            offset 0
        ) link
    ), resolved as materialized (
        select a.place, a.object as old_object, a.object_kind as old_kind, found.*
        from affected a, _resolve_link(derivation, a.entity_id, a.target, a.near, a.near_rank, a.name, a.loosest_rank) found
    ), updated as (
        update _links l set match_rank = r.match_rank, object = r.object, object_kind = r.kind, candidates = r.candidates
        from resolved r
        where l.ctid = r.place
            and (l.match_rank, l.object, l.object_kind, l.candidates) is distinct from (r.match_rank, r.object, r.kind, r.candidates)
        returning l as link, r.old_object, (r.old_object, r.old_kind) is distinct from (r.object, r.kind) as has_moved
    )
    select array(
            select unnest(_ends_of_link((link).entity_id, (link).subject, either, (link).predicate, (link).doer))
            from updated, unnest(array[old_object, (link).object]) either where has_moved),
        array(select link from updated where has_moved and (
            select true from _links l where l.page_seq = (link).page_seq and l.doer_link is not null limit 1))
    into ends, moved;
    return case when moved = '{}' then ends else ends || _follow_doers(derivation, moved) end;
end $$;

-- Whether pages of these kinds can stand in a relation that is `between` such pairs. A page of no known kind may be any,
-- unless `surely`, which asks for the first pair.
create or replace function _kinds_fit(pairs jsonb, subject_kind text, object_kind text, surely boolean) returns boolean
language plpgsql immutable as $$
begin
    for n in 0 .. case when surely then 0 else jsonb_array_length(pairs) - 1 end loop
        if coalesce(pairs -> n ->> 0 = subject_kind, not surely) and coalesce(pairs -> n ->> 1 = object_kind, not surely) then
            return true;
        end if;
    end loop;
    return false;
end $$;

-- The edges that a link makes: the one that its sentence states, if the pages' types allow it, and always one from its
-- page to its target.
create or replace function _edges_of_link(l _links, rules jsonb, pairs jsonb, property_predicates jsonb)
returns table (subject text, predicate text, object text, confidence numeric)
language plpgsql immutable rows 1 as $$
declare
    is_hint constant boolean := l.certainty in ('hint', 'loose') is true;
    page_types constant text[] := array[l.page_type, l.subject_kind, memseek.lowered(split_part(l.subject, '/', 1))];
    kinds text[];
    ruled text;
begin
    for n in 0 .. jsonb_array_length(rules) - 1 loop
        continue when not rules -> n -> 'page_types' ?| page_types;
        -- What a page rule runs from its page stays so, however it is worded.
        if rules -> n ->> 'predicate' = l.predicate then
            l.link_does := false;
        end if;
        if starts_with(lower(l.object), rules -> n ->> 'target_prefix')
            and (rules -> n ->> 'target_type' is null or rules -> n ->> 'target_type' = l.object_kind)
            and (rules -> n ->> 'predicate', 'denied') is distinct from (l.predicate, l.certainty)
        then
            ruled := coalesce(ruled, rules -> n ->> 'predicate');
        end if;
    end loop;

    if l.certainty = 'property' then
        predicate := case when property_predicates = 'null' or property_predicates ? l.predicate then l.predicate end;
        subject := l.subject;
        object := l.object;
    elsif l.predicate is not null and l.certainty is distinct from 'denied' and (l.doer_link is null or l.doer is not null) then
        subject := case when l.link_does then l.object else coalesce(l.doer, l.subject) end;
        object := case when l.link_does then l.subject else l.object end;
        kinds := case when l.link_does then array[l.object_kind, l.subject_kind]
            else array[case when l.doer is null then l.subject_kind else l.doer_kind end, l.object_kind] end;
        if pairs is null or _kinds_fit(pairs, kinds[1], kinds[2], is_hint) then
            predicate := l.predicate;
        elsif l.certainty in ('label', 'loose') and l.doer is null and _kinds_fit(pairs, kinds[2], kinds[1], is_hint) then
            predicate := l.predicate;
            select object, subject into subject, object;
        end if;
    end if;
    if predicate is not null then
        confidence := case when is_hint then 0.8 else 0.95 end;
        return next;
    end if;
    if predicate is null or subject <> l.subject or ruled <> predicate and l.certainty = 'property' then
        subject := l.subject;
        predicate := coalesce(ruled, 'mentions');
        object := l.object;
        confidence := case when ruled is null then 0.6 else 0.8 end;
        return next;
    end if;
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

-- Makes the edge records between these ends equal to what the links say. Of several pages that state one edge, it cites
-- the surest, and then its subject's own.
create or replace function _reconcile_edges(derivation _inline_derivations, ends _page_link_ends[]) returns void
language plpgsql as $$
declare
    graph constant integer := _linked_graph(derivation);
    rules constant jsonb := derivation.plan -> 'page_rules';
    between_kinds constant jsonb := derivation.plan -> 'between';
    property_predicates constant jsonb := derivation.plan -> 'property_predicates';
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
                'confidence', confidence
            ) - unwanted as content
        from pairs p, lateral (
            select (l).page_seq, (l).subject as page, (l).ordinal, (l).syntax, (l).context, (l).predicate is not null and (l).doer_link is null as is_cued,
                edge.predicate collate "C", edge.confidence
            from (
                    select l from _links l
                    where l.subject = p.subject and l.entity_id = p.entity_id and l.derivation_id = derivation.derivation_id
                        and l.object = p.object
                    union all
                    select l from _links l
                    where l.subject = p.object and l.entity_id = p.entity_id and l.derivation_id = derivation.derivation_id
                        and l.object = p.subject and l.predicate is not null
                    union all
                    select l from _links l
                    where l.doer = p.subject and l.entity_id = p.entity_id and l.derivation_id = derivation.derivation_id
                        and l.object = p.object
                    offset 0
                ) as saying, _edges_of_link(l, rules, between_kinds -> (l).predicate, property_predicates) as edge
            where edge.subject = p.subject and edge.object = p.object
            offset 0
        ) link
        where (predicate <> 'mentions' or emit_mentions and not (
            -- One cue of a link may come to nothing where another types it.
            is_cued and exists (
                select from _links l, _edges_of_link(l, rules, between_kinds -> l.predicate, property_predicates) as edge
                where l.subject = p.subject and l.entity_id = p.entity_id and l.derivation_id = derivation.derivation_id and l.object = p.object
                    and l.ordinal = link.ordinal and edge.subject = p.subject and edge.predicate <> 'mentions' offset 0)))
            and not case when entity_id = any (marked) then _is_rejected(
            derivation, (select entity from _entities e where e.entity_id = p.entity_id), concat_ws(' ', subject, predicate, object))
            else false end
        order by entity_id, subject, object, predicate, confidence desc, page <> subject, page, page_seq, ordinal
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
            returning entity_id, name, rank, key, kind, page_seq
        ), links as (
            delete from _links where ctid = any(array(
                select link.place from names n, lateral (
                    select l.ctid as place from _links l
                    where l.subject = n.key and l.entity_id = n.entity_id and l.derivation_id = derivation.derivation_id
                        and l.page_seq = n.page_seq
                    offset 0
                ) link where n.rank = 1))
            returning _ends_of_link(entity_id, subject, object, predicate, doer) as link_ends
        )
        select array(select (entity_id, name, rank, key, kind)::_page_name from names), array(select unnest(link_ends) from links)
        into lost, ends;
    end if;
    gained := _add_page_names(derivation, added);
    -- An edit keeps most names, and the page's kind, so the links to a hub are not looked at when it is saved.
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
