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

-- For those of the records that are of one collection version.
create or replace function _index_collection(added _records[], collection_name text, version_number integer) returns void
language plpgsql as $$
declare
    usual constant regdictionary := _stemmer();
    context jsonb;
    says_who text[];
    due integer[];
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
            r.entity_id, counted.length, counted.terms,
            strpos(r.text, '?') > 0 or strpos(r.text, '？') > 0,
            _thread_key(r.entity_id, r.collection, r.content ->> (context ->> 'thread')),
            case jsonb_typeof(r.content -> (context ->> 'order'))
                when 'number' then greatest(-1e300, least(1e300, round((r.content -> (context ->> 'order'))::numeric, 9)))::float8
                else date_part('epoch', r.occurred_at) end,
            case when r.content ?| says_who then _author_terms(r.content, context, stemmer) end
        from unnest(added) as r, lateral (
            select timezone, coalesce(_stemmer_named(language), usual) as stemmer from _entities where entity_id = r.entity_id offset 0
        ) as e, _counted_terms(r.text, stemmer) as counted
        where r.collection = collection_name and r.collection_version = version_number and not r.tombstone
        returning entity_id, seq, length
    ), queued as (
        insert into _unposted (entity_id, total_length, seqs)
        select entity_id, sum(length), array_agg(seq) from indexed group by entity_id
        returning *
    )
    select array_agg(entity_id) into due
    from queued, lateral (
        select coalesce(sum(cardinality(seqs)), 0) as records, coalesce(sum(total_length), 0) as total_length
        from _unposted where entity_id = queued.entity_id
    ) as earlier
    -- Up to here, reading the records themselves adds little to a search. A large entity can wait for more, which
    -- makes fewer and fuller blocks.
    where greatest(earlier.records + cardinality(queued.seqs), (earlier.total_length + queued.total_length) / 200)
        >= (select least(512, greatest(128, p.records / 20)) from _posted p where p.entity_id = queued.entity_id);

    -- At a stricter isolation level, two writers that both post would cost one its transaction. tick() does it then.
    if due is not null and current_setting('transaction_isolation') = 'read committed' then
        perform _post(unnest(due));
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

create or replace function _index_records(added _records[], embeddings halfvec[]) returns void
language plpgsql as $$
begin
    perform _index_words(added);
    perform _accept_vectors(added, embeddings);
end $$;
