-- Makes new records searchable, in the writer's transaction.

create or replace function _stemmer_named(language text) returns regdictionary
language sql stable as $$
    select ('pg_catalog.' || case $1 when 'simple' then $1 else $1 || '_stem' end)::regdictionary
$$;

-- The entity's, or else the workspace's.
create or replace function _stemmer(owner text default null) returns regdictionary
language plpgsql stable as $$
declare
    chosen text;
begin
    if owner is not null then
        chosen := (select language from _entities where entity = owner);
    end if;
    if chosen is null then
        chosen := (select d.spec ->> 'language' from _definitions d where d.kind = 'conf' and d.name = 'search');
    end if;
    return _stemmer_named(coalesce(chosen, 'english'));
end $$;

-- A text's terms in order, each with its count in the low byte, and how many there are with repeats.
create or replace function _counted_terms(text text, stemmer regdictionary) returns table (terms bigint[], length bigint)
language sql immutable as $$
    select coalesce(array_agg(term | least(times, 255)), '{}'), coalesce(sum(times::integer), 0)
    from (
        select term, count(*) as times
        from (select memseek.term(word, $2) as term from (select unnest(memseek.words(unnest(memseek.pieces($1)))) as word) as words offset 0) as terms
        where term is not null group by term order by term
    ) as counts
$$;

create or replace function _thread_key(entity_id integer, collection text, thread text) returns bigint
language sql immutable as $$
    select hashtextextended(collection || ' ' || thread, entity_id)
$$;

-- The terms of the author's name, and 1 if the author is the person that "I" means in a query.
create or replace function _author_terms(content jsonb, context jsonb, stemmer regdictionary) returns bigint[]
language plpgsql stable as $$
declare
    terms bigint[] := '{}';
    word text;
begin
    if content ? (context ->> 'author') then
        foreach word in array coalesce(memseek.words(left(content ->> (context ->> 'author'), 1000)), '{}') loop
            terms := array_append(terms, memseek.term(word, stemmer));
        end loop;
    end if;
    return array_remove(terms || case when content @> (context -> 'first_person') then 1::bigint end, null);
end $$;

-- Up to here, reading the records themselves adds little to a search. A large entity can wait for more, which makes
-- fewer and fuller blocks.
create or replace function _post_if_due(entity_ids integer[]) returns void
language plpgsql as $$
begin
    -- At a stricter isolation level, two writers that both post would cost one its transaction. tick() does it then.
    if current_setting('transaction_isolation') = 'read committed' then
        perform _post(unnest(array(
            select written from unnest(entity_ids) as written
            where (select greatest(sum(cardinality(seqs)), sum(total_length) / 200) from _unposted where entity_id = written)
                >= (select least(512, greatest(128, p.records / 20)) from _posted p where p.entity_id = written))));
    end if;
end $$;

-- The entry of the version that this one replaces, if only its properties differ, as when a ticket is closed.
create or replace function _indexed_before(successor_id uuid, words text) returns _indexed
language plpgsql stable as $$
begin
    return (
        select (select i from _indexed i where i.seq = r.seq) from _records r
        where r.superseded_by = successor_id and r.text = words limit 1);
end $$;

-- For those of the records that are of one collection version.
create or replace function _index_collection(added _records[], collection_name text, version_number integer) returns void
language plpgsql as $$
declare
    usual constant regdictionary := _stemmer();
    context jsonb;
    says_who text[];
    entity_ids integer[];
    longest bigint;
begin
    select spec -> 'context' into context from _definitions
    where kind = 'collection' and name = collection_name and version = version_number and spec -> 'searchable' = 'true';
    if not found then
        return;
    elsif context <> 'null' then
        says_who := array(select jsonb_object_keys(nullif(context -> 'first_person', 'null'))) || (context ->> 'author');
    end if;

    with indexed as (
        insert into _indexed (seq, occurred_at, utc_offset, entity_id, length, terms, asks, thread, turn, author)
        select r.seq, r.occurred_at, coalesce(r.utc_offset, memseek.offset_at(r.occurred_at, e.timezone)),
            r.entity_id, coalesce((same.entry).length, counted.length), coalesce((same.entry).terms, counted.terms),
            strpos(r.text, '?') > 0 or strpos(r.text, '？') > 0,
            _thread_key(r.entity_id, r.collection, r.content ->> (context ->> 'thread')),
            case jsonb_typeof(r.content -> (context ->> 'order'))
                when 'number' then greatest(-1e300, least(1e300, round((r.content -> (context ->> 'order'))::numeric, 9)))::float8
                else date_part('epoch', r.occurred_at) end,
            case when r.content ?| says_who then _author_terms(r.content, context, stemmer) end
        from unnest(added) as r, lateral (
            select timezone, coalesce(_stemmer_named(language), usual) as stemmer from _entities where entity_id = r.entity_id offset 0
        ) as e, lateral (select case when r.revision > 1 then _indexed_before(r.id, r.text) end as entry offset 0) as same,
            _counted_terms(case when (same.entry).seq is null then r.text end, stemmer) as counted
        where r.collection = collection_name and r.collection_version = version_number and not r.tombstone
        returning entity_id, seq, length
    ), queued as (
        insert into _unposted (entity_id, total_length, seqs)
        select entity_id, sum(length), array_agg(seq) from indexed group by entity_id
        returning entity_id, total_length
    )
    select array_agg(entity_id), max(total_length) into entity_ids, longest from queued;
    -- Looking reads all that an entity has unposted, so of short records written alone, only about one in eight does.
    if cardinality(added) > 1 or longest > 200 or hashint8(added[1].seq) & 7 = 0 then
        perform _post_if_due(entity_ids);
    end if;
end $$;

create or replace function _index_words(added _records[]) returns void
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_hashagg = off set jit = off as $$
begin
    if cardinality(added) > 1 then
        perform _index_collection(added, collection, collection_version)
        from (select distinct collection, collection_version from unnest(added) where not tombstone) as used;
    elsif not added[1].tombstone then
        perform _index_collection(added, added[1].collection, added[1].collection_version);
    end if;
end $$;
