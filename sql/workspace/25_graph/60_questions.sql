-- Questions that the graph answers: a query that names a page, and has a predicate's cue.

create or replace function _bare_name(written text) returns text
language plpgsql immutable as $$
begin
    written := btrim(written, '?!.,;:"“”‘’''()[]*`');
    return case when written like any ('{%''s,%’s}') then left(written, -2) else written end;
end $$;

-- The runs of a query's words that are pages' names: the longest, with none inside another. Failing any, and only if
-- `or_openings`, those that open a few pages' names, as "Maya" does Maya Chen's. `rest` is what clung to the last word.
create or replace function _named_pages(derivation integer, in_entity integer, words text[], grammar jsonb, or_openings boolean)
returns table (first integer, last integer, rest text, keys text[])
language plpgsql stable rows 1 as $$
declare
    known constant jsonb := memseek.function_words();
    longest integer;
    most_pages constant integer := 5;
    written text;
    bare text;
    next_word text;
    wanted text;
begin
    first := 1;
    while first <= cardinality(words) loop
        -- As many words as open some name, in any entity: most open none, and cost one look at the index.
        longest := 0;
        while first + longest <= cardinality(words) loop
            wanted := memseek.fold_name(_bare_name(array_to_string(words[first : first + longest], ' ')));
            exit when starts_with((select name from _page_names where name >= wanted order by name limit 1), wanted) is not true;
            longest := longest + 1;
        end loop;
        for length in reverse longest .. 1 loop
            last := first + length - 1;
            written := array_to_string(words[first : last], ' ');
            bare := _bare_name(written);
            wanted := memseek.fold_name(bare);
            continue when wanted = '' or length = 1 and (known ? wanted or grammar -> 'cues' ? wanted or wanted = 'what') and (first = 1 or wanted = bare);
            if or_openings then
                continue when known ? split_part(wanted, ' ', 1);
                keys := array(
                    select distinct key from (
                        select key from _page_names
                        where name > wanted || ' ' and name < wanted || '!' and entity_id = in_entity and derivation_id = derivation
                        order by name limit 10 * most_pages
                    ) as opened);
            else
                keys := array(
                    select key from (
                        select key, rank, min(rank) over () as best from (
                            select key, rank from _page_names
                            where name = any (array[wanted, memseek.fold_name(written), memseek.fold_name(rtrim(written, '?'))])
                                and entity_id = in_entity and derivation_id = derivation
                            limit 10 * most_pages
                        ) as named
                    ) as ranked where rank = best or best >= 4);
            end if;
            continue when keys = '{}' or cardinality(keys) > most_pages and not or_openings;
            rest := substr(written, strpos(written, bare) + length(bare));
            -- "Acme Airlines" is not Acme.
            next_word := _bare_name(words[last + 1]);
            if (rest = '' and ascii(next_word) between 65 and 90 and upper(next_word) <> next_word and not known ? lower(next_word)
                and not grammar -> 'cues' ? lower(next_word)) is not true
            then
                return next;
            end if;
            first := last;
            exit;
        end loop;
        first := first + 1;
    end loop;
end $$;

-- Whether the page at `link` is the doer in a question's `cue`; null where the wording leaves that open.
create or replace function _asked_as_doer(classes text, link integer, cue jsonb, is_question boolean) returns boolean
language plpgsql immutable as $$
declare
    place constant integer := cue -> 'at';
    between constant text := substr(classes, least(link, place) + 1, abs(link - place) - 1);
    does boolean;
begin
    if cue ->> 'class' = 'V' and link > place then
        does := strpos(between, 'y') > 0;
    -- "Who did Acme raise from?" and "Who does Acme get advice from?" are left open.
    elsif cue ->> 'class' = 'V' and is_question and not (cue ? 'asks' and (between <> '' or strpos(substr(classes, place), 'f') > 0)) then
        -- "What did Maya found?", but "Who was Acme founded by?"
        does := strpos(substr(classes, place), 'y') = 0 and (strpos(left(classes, place), 'b') = 0 or cue ->> 'word' like '%ing');
    elsif cue ->> 'class' = 'R' then
        -- "Acme's investors" and "the CTO of Acme", but "Where is Maya an advisor?"
        does := case when link > place or between = '' or between like '''%' then false when between like any ('{%a,%a_,%t,%t_}') then true end;
    elsif cue ->> 'class' = 'D' and link > place then
        does := case when between like any ('{%y,%f}') then true when between like '%p' then false end;
    end if;
    return does <> (cue ? 'inverse');
end $$;

-- What a query asks of one entity's graph: each page that it names, with a predicate and the page's side of it.
-- A null predicate stands for any that the query spells, as a property's name.
create or replace function _asked_relations(derivation _inline_derivations, in_entity integer, query text)
returns table (page text, predicate text, as_doer boolean, role text, weight real)
language plpgsql stable rows 2 as $$
declare
    plan constant jsonb := derivation.plan || '{}';
    grammar constant jsonb := derivation.grammar || '{}';
    words constant text[] := array_remove(string_to_array(translate(query, E'\n\t\r\x01\x05', '     '), ' '), '');
    lowered constant text[] := array_remove(string_to_array(memseek.lowered(memseek.spaced_words(query)), ' '), '');
    is_question constant boolean := lowered && '{who,whom,what,which,where,list,name,show,tell,did,does,do,anyone,many}';
    has_cue constant boolean := grammar -> 'cues' ?| lowered or grammar -> 'patterns' <> '[]';
    marked text[] := words;
    or_openings boolean;
    named record;
    pages jsonb[] := '{}';
    read record;
    cues jsonb[] := '{}';
    cue jsonb;
    link integer := 0;
    nearest integer;
begin
    -- These ask about a relation, and not for its other end.
    if cardinality(words) > 30 or lowered[1] in ('when', 'why', 'how') and lowered[2] <> 'many' then
        return;
    end if;
    foreach or_openings in array '{false,true}'::boolean[] loop
        for named in select * from _named_pages(derivation.derivation_id, in_entity, words, grammar, or_openings) loop
            for n in named.first .. named.last loop
                marked[n] := case when n = named.last then E'\x01' || named.rest else '' end;
            end loop;
            pages := pages || to_jsonb(named.keys);
        end loop;
        exit when pages <> '{}' or not has_cue;
    end loop;
    if pages = '{}' then
        return;
    end if;

    read := memseek.word_classes(array_to_string(marked, ' '), grammar, '{}', asking => is_question);
    foreach cue in array read.found_cues loop
        -- "Who does not work at Acme" is no edge, and "Acme investor update" no role.
        continue when cue ->> 'certainty' = 'denied' or left(read.classes, (cue -> 'at')::integer) like any ('{%!V,%!LV,%!vV}')
            or not is_question and cue ->> 'class' <> 'V' and substr(read.classes, (cue -> 'at')::integer + 1, 1) = 'w';
        cues := cues || cue;
    end loop;
    -- "Who was an investor at Acme" asks for investors, and not for who was there.
    if cardinality(cues) > 1 then
        cues := coalesce((select array_agg(c) from unnest(cues) as c where not c ?| '{asks,certainty}'), cues);
    end if;
    -- One joins a company or a meeting, so the page's edges have to say which predicate is meant.
    foreach cue in array case when is_question then cues else '{}' end loop
        cues := cues || array(
            select cue || other from jsonb_array_elements(grammar #> array['cues', cue ->> 'word']) as other
            where other -> 'predicate' <> cue -> 'predicate' and other -> 'class' = cue -> 'class' and not cue -> 'rest' @> '[["*"]]'
                and memseek.cue_places(lowered, array_position(lowered, cue ->> 'word'), other -> 'rest') is not null);
    end loop;
    for n in 1 .. cardinality(pages) loop
        link := link + strpos(substr(read.classes, link + 1), 'L');
        nearest := (select min(abs(2 * (c -> 'at')::integer + 1 - 2 * link)) from unnest(cues) as c);
        for page in select jsonb_array_elements_text(pages[n]) loop
            return query select page, null::text, null::boolean, null::text, 1::real;
            foreach cue in array cues loop
                continue when cardinality(pages) > 1 and abs(2 * (cue -> 'at')::integer + 1 - 2 * link) > nearest;
                predicate := cue ->> 'predicate';
                role := case when cue ->> 'class' = 'R' then cue ->> 'word' end;
                -- A page rule's edges run from its pages, and prose on other pages has them run the other way.
                as_doer := case when not plan -> 'page_rules' @> jsonb_build_array(jsonb_build_object('predicate', predicate))
                    then _asked_as_doer(read.classes, link, cue, is_question) end;
                weight := 1;
                return next;
                weight := 0.5;
                for predicate in select key from jsonb_each_text(plan -> 'implies') where value = cue ->> 'predicate' loop
                    return next;
                end loop;
            end loop;
        end loop;
    end loop;
end $$;

-- The edges that touch a page, each with its other end and the version of the page that says it: the current ones,
-- or those that held at `as_of`. A null `wanted` means all but mentions.
create or replace function _edges_at(
    derivation text, graph integer, owner integer, page text, as_doer boolean, wanted text, as_of timestamptz
) returns table (seq bigint, predicate text, neighbour text, page_seq bigint)
language plpgsql stable rows 5 as $$
declare
    most constant integer := 1000;
begin
    return query
    (select e.seq, e.predicate collate "default", e.object collate "default", e.cited_seqs[1] from _edges e
    where as_doer is not false and e.subject = page and e.entity_id = owner and e.graph_id = graph
        and coalesce(e.predicate = wanted, e.predicate <> 'mentions') limit most)
    union all
    (select e.seq, e.predicate, e.subject, e.cited_seqs[1] from _edges e
    where as_doer is not true and e.object = page and e.entity_id = owner and e.graph_id = graph
        and coalesce(e.predicate = wanted, e.predicate <> 'mentions') limit most);
    if as_of is not null then
        return query
        select r.seq, r.content ->> 'predicate', r.content ->> case page when r.content ->> 'subject' then 'object' else 'subject' end,
            (select min(cited_seq) from _citations where record_seq = r.seq)
        from _records r
        where r.entity_id = owner and not r.is_current and r.valid_until > as_of and r.derived_by = derivation
            and r.ended_by is distinct from 'person'
            and coalesce(r.content ->> 'predicate' = wanted, r.content ->> 'predicate' <> 'mentions')
            and (as_doer is not false and r.content ->> 'subject' = page or as_doer is not true and r.content ->> 'object' = page)
        limit most;
    end if;
end $$;

-- Whether a query has a predicate's words, or their plural or past: "authors" and "authored" for `author`.
create or replace function _spells(query text, predicate text) returns boolean
language sql stable as $$
    select bool_and(spelt like any (array['% ' || stem || ' %', '% ' || stem || 's %', '% ' || stem || 'd %', '% ' || stem || 'ed %']))
    from concat(' ', replace(memseek.lowered(memseek.spaced_words(query)), '-', ' '), ' ') as spelt, string_to_table(predicate, '_') as word,
        lateral (select case when length(word) > 3 then rtrim(word, 's') else word end) as stems (stem)
$$;

-- _relational_answers for one entity's graph.
create or replace function _answers_in(derivation _inline_derivations, owner _entities, scope _scope, query text)
returns table (seq bigint, strength real, reason jsonb, spot jsonb)
language plpgsql stable rows 5 as $$
declare
    asked constant jsonb := (select jsonb_agg(a) from _asked_relations(derivation, owner.entity_id, query) as a);
    graph integer;
    collections text[];
    cued jsonb;
begin
    if asked is null then
        return;
    end if;
    graph := _linked_graph(derivation);
    collections := memseek.as_texts(derivation.plan -> 'collections');
    cued := derivation.plan -> 'predicates';
    return query
    with stated as (
        select a.page, e.neighbour, said.seq as said_seq, said.key as said_by, edge.id, edge.text, edge.content,
            -- "Who is the CTO" is best answered by a sentence that has that word.
            a.weight + case when strpos(lower(edge.content ->> 'context'), rtrim(a.role, 's')) > 0 then 0.25 else 0 end
                + coalesce((edge.content -> 'confidence')::real, 0.95) / 10 as strength
        from jsonb_to_recordset(asked) as a (page text, predicate text, as_doer boolean, role text, weight real),
            lateral (
                select * from _edges_at(derivation.name, graph, owner.entity_id, a.page, a.as_doer, a.predicate, scope.as_of) as e
                where case when a.predicate is not null then true when not cued ? e.predicate then _spells(query, e.predicate) end
                offset 0
            ) as e,
            _record_at(e.seq) as edge
        left join lateral _record_at(e.page_seq) as said on true
        where (scope.with_withheld or not edge.withheld and said.withheld is not true)
            and (scope.as_of is null or least(edge.effective_at, said.effective_at) <= scope.as_of and coalesce(said.valid_until > scope.as_of, true))
    ), best as (
        -- A page that answers for two of the named ones comes before one that answers for one.
        select distinct on (neighbour) *, sum(s.strength) over (partition by neighbour) as total
        from (select distinct on (neighbour, page) * from stated order by neighbour, page, stated.strength desc, text) as s
        order by neighbour, s.strength desc, text
    )
    select r.seq, best.total::real,
        jsonb_strip_nulls(jsonb_build_object(
            'edge_id', best.id, 'subject', best.content -> 'subject', 'predicate', best.content -> 'predicate',
            'object', best.content -> 'object', 'page', best.said_by, 'context', best.content -> 'context')),
        jsonb_build_array(met.start, met.start + met.length, best.text || coalesce(' (from ' || nullif(best.said_by, best.neighbour) || ')', ''))
    from best, unnest(collections) as c (name), lateral (
            -- The order holds the plan to the index of a slot's versions.
            select r.seq, r.text from _records r
            where r.entity = owner.entity and r.collection = c.name and r.key = best.neighbour collate "C" and r.status = 'active'
                and r.effective_at <= coalesce(scope.as_of, 'infinity') and (r.valid_until is null or r.valid_until > scope.as_of)
            order by r.effective_at desc, r.seq desc limit 1
        ) as r, lateral (
            select greatest(start, 1) as start, case when start > 0 then length(best.content ->> 'context') else 0 end as length
            from strpos(r.text, case when r.seq = best.said_seq then left(best.content ->> 'context', 60) end) as start
        ) as met;
end $$;

-- The pages that a query asks for by a relation, for _rank, which says whether they are in scope. `reason` is the
-- edge, and `spot` its sentence, if the page has it, and then the edge in words.
create or replace function _relational_answers(scope _scope, query text)
returns table (seq bigint, strength real, reason jsonb, spot jsonb)
language plpgsql stable rows 5 as $$
declare
    derivation _inline_derivations;
    owner _entities;
begin
    for derivation in select * from _inline_derivations where plan ->> 'use' = 'extract_relations' and octet_length(query) < 500 loop
        for owner in
            select e.* from unnest(scope.entity_ids) as searched (entity_id), lateral (
                select * from _entities e where e.entity_id = searched.entity_id offset 0) as e
            where (select true from _records r where r.entity = e.entity and r.collection = derivation.plan ->> 'collection' limit 1)
        loop
            return query select * from _answers_in(derivation, owner, scope, query);
        end loop;
    end loop;
end $$;
