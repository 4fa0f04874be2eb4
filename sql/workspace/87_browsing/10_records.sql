-- Looking through an entity's records, and around one of them.

create or replace function api_browse(
    entity text default null, collection text default null, filter jsonb default null, as_of timestamptz default null,
    with_past boolean default false, "limit" integer default 50, before_seq bigint default null
) returns jsonb language plpgsql stable security definer set search_path from current set jit = off as $$
declare
    owner constant text := _read_entity(entity);
    named constant text[] := nullif(array[collection], '{NULL}');
    scope _scope;
    seqs bigint[];
begin
    perform _require_collections(named);
    scope := _where(
        _scope_of(array[owner], named, as_of => as_of, with_superseded => with_past, with_withheld => true), nullif(filter, '{}'));
    seqs := case when scope.conditions is not null then _candidates(scope, 1000, scan => false) end;
    -- Collection by collection, because that is the order of the index.
    execute format($query$
        select array(
            select newest.seq from unnest($2) as c (name), lateral (
                select r.seq from %s and r.collection = c.name and r.seq < $4 and coalesce(r.effective_at <= $7, true) and _in_scope(r, $3)
                order by r.seq desc limit $5) as newest
            order by 1 desc limit $5)
        $query$, case when seqs is not null then 'unnest($6) as few (seq), _record_at(few.seq) as r where true' else concat_ws(' and ',
            '_records r where r.entity = $1[1]', case when _is_present(scope) then 'r.is_current' end,
            (select string_agg(condition, ' and ') from _narrowings(scope))) end)
    into seqs using scope.entities, coalesce(named, array(select distinct name::text from _definitions where kind = 'collection')),
        scope, coalesce(before_seq, 9223372036854775807), _page_size("limit"), seqs, as_of;
    return _page('records', _cards(seqs), "limit");
end $$;
comment on function api_browse is 'An entity''s records in brief, the last written first.';

create or replace function api_cards(ids uuid[]) returns jsonb
language plpgsql stable security definer set search_path from current set jit = off as $$
begin
    if cardinality(ids) > 1000 then
        perform _refuse('ids', null, 'must be at most 1000');
    end if;
    return jsonb_build_object('records', _cards(_seqs_of(to_jsonb(ids))));
end $$;
comment on function api_cards is 'These records in brief and in this order, without any that is erased or that the caller may not read.';

create or replace function api_entity(entity text default null) returns jsonb
language plpgsql stable security definer set search_path from current set jit = off as $$
declare
    owner constant text := _read_entity(entity);
begin
    return jsonb_build_object('may_change', _may_write(owner), 'counts', (
        select coalesce(jsonb_object_agg(name, current), '{}') from (
            select r.collection, count(*) from _records r where r.entity = owner and r.is_current group by 1) as counted (name, current)));
end $$;
comment on function api_entity is 'How many current records an entity has in each collection.';

-- The versions are newest first, and start a few after the record's own, so that any can be reached from any other.
create or replace function api_lineage(id uuid, "limit" integer default 20, before_seq bigint default null) returns jsonb
language plpgsql stable security definer set search_path from current set jit = off as $$
declare
    asked constant _records := _record(id);
    latest constant _records := _latest_successor(asked);
    seen constant text[] := (select patterns from _seen);
    versions bigint[];
    version_ids uuid[];
    last_word bigint;
    first integer;
begin
    -- A draft that could still replace the current version stands above it.
    select array_agg(seq order by status = 'draft' and seq > current_seq desc nulls last, is_current desc, effective_at desc, seq desc),
        (array_agg(seq order by status = 'draft', is_current desc, effective_at desc, seq desc))[1], array_agg(v.id order by seq)
    into versions, last_word, version_ids
    from (
        select r.seq, r.id, r.status, r.is_current, r.effective_at, max(r.seq) filter (where r.is_current) over () as current_seq
        from (
            select _versions_of(latest.entity, latest.collection, latest.key)
            union select _versions_of(asked.entity, asked.collection, asked.key)
            union select l.seq from lineage($1) as l where asked.key is null
        ) as version (seq), _record_at(version.seq) as r
        where r.entity = asked.entity) as v;
    first := greatest(array_position(versions, asked.seq) - 5, 1);
    return _page('derived', _cards(array(
            select record_seq from _citations where cited_seq = asked.seq and record_seq < coalesce(before_seq, 9223372036854775807)
                and (seen is null or (select memseek.among(r.entity, seen) from _record_at(record_seq) as r))
            order by record_seq desc limit _page_size("limit"))), "limit")
        || jsonb_build_object('record', _card(asked), 'versions', _cards(versions[first : first + 11]), 'version_ids', version_ids,
            'latest', (_cards(array[last_word]))[1], 'may_change', _may_write(asked.entity));
end $$;
comment on function api_lineage is 'A record in brief, with its versions and the records that cite it.';

-- What a record says about a claim that cites it: the part of its text that has most of the claim's words, and those words.
create or replace function _support(r _records, claim text) returns jsonb
language plpgsql stable as $$
declare
    most_chars constant integer := 500;
    stemmer constant regdictionary := _stemmer(r.entity);
    shown text := _page_body(r.text, r.content);
begin
    if length(shown) > most_chars then
        shown := memseek.excerpt(shown, nullif((_spots_of_words(lower(shown), array(
            select (word, null, null, length(word), null)::_query_word from (select distinct unnest(memseek.words(claim))) as said (word)
            where memseek.term(word, stemmer) is not null order by length(word) desc, word))).spots, '[]'), most_chars);
    end if;
    return jsonb_build_object('excerpt', shown, 'matched', _matched_words(shown, claim, stemmer));
end $$;

create or replace function api_evidence(id uuid, "limit" integer default 100) returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    return _page('records', array(
        select (
            select _card(r) || jsonb_build_object('depth', node.depth) || coalesce((
                -- An edge says little, and has the sentence that it was read from.
                select _support(r, left(coalesce(claim.content ->> 'context', claim.text), 1500)) from _record_with(node.cited_by) as claim), '{}')
            from _records r where r.id = node.id)
        from explain($1, _page_size("limit")) as node), "limit") - 'next_before_seq';
end $$;
comment on function api_evidence is 'The tree that explain gives, with each record in brief and the part of it that bears on its claim.';

-- A draft waits until it is promoted, or is overtaken by another or by a change to its slot.
create or replace function api_drafts(entity text default null, "limit" integer default 50, before_seq bigint default null) returns jsonb
language plpgsql stable security definer set search_path from current set jit = off as $$
begin
    return _page('drafts', array(
        select _record_json(v) || jsonb_build_object('current', (
            select jsonb_build_object('id', head.id, 'text', head.text, 'content', head.content)
            from _head_of(v.entity, v.collection, v.key, 'active') as head where head.is_current))
        from (
            select r.seq from _records r
            where not r.is_current and r.valid_until is null and r.status = 'draft' and r.ended_by is null
                and r.entity = coalesce($1, r.entity) and r.seq < coalesce(before_seq, 9223372036854775807)
                and memseek.among(r.entity, (select patterns from _own))
                and not exists (select from _head_of(r.entity, r.collection, r.key, 'active') as head where head.seq > r.seq)
                and not exists (select from _records copy where copy.entity = r.entity and copy.dedupe_key = 'promoted:' || r.id)
            order by r.seq desc limit _page_size("limit")
        ) as waiting join _listed_records v using (seq)
        order by v.seq desc
    ), "limit");
end $$;
comment on function api_drafts is 'The drafts that wait for review, newest first, each with the record that it would replace.';
