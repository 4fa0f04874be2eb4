-- A record in brief, for lists that people read. Its size is bounded, whatever the record's.

-- Null for a record that is no page.
create or replace function _page_title(r _records) returns text
language plpgsql stable as $$
begin
    return left(coalesce(nullif(r.content ->> 'title', r.key),
        (memseek.markdown_names(left(_page_body(r.text, r.content), 4000), coalesce(r.content -> 'properties', '{}'))).title, r.key), 200)
    from _definitions d
    where (d.kind, d.name, d.version) = ('collection', r.collection, r.collection_version) and r.key is not null
        and (_is_page(d, r.key, r.content) or d.spec -> 'markdown' = 'true' and d.spec #> '{schema,properties}' ? 'body');
end $$;

create or replace function _card(r _records) returns jsonb
language plpgsql stable as $$
declare
    most_chars constant integer := 500;
    -- Unpacked once.
    content constant jsonb := r.content || '{}';
    title constant text := _page_title(r);
    is_page constant boolean := title is not null;
    opening constant text := left(_page_body(r.text, case when is_page then content end), 4000);
    words constant text := case when is_page then memseek.page_prose(opening) else opening end;
begin
    return jsonb_build_object(
        'id', r.id, 'seq', r.seq, 'entity', r.entity, 'collection', r.collection, 'key', r.key, 'status', r.status,
        'is_current', r.is_current, 'tombstone', r.tombstone, 'withheld', r.withheld, 'ended_by', r.ended_by, 'derived_by', r.derived_by,
        'occurred_at', _local_iso(r.utc_offset, r.occurred_at, r.entity), 'created_at', memseek.iso(r.created_at),
        'title', title, 'text', left(words, most_chars), 'text_truncated', length(words) > most_chars,
        'author', left(coalesce(content ->> (
            select spec #>> '{context,author}' from _definitions d where (d.kind, d.name, d.version) = ('collection', r.collection, r.collection_version)
        ), content ->> 'speaker', content ->> 'role'), 128),
        'citation_count', (select count(*) from _citations where record_seq = r.seq),
        'properties', (
            select coalesce(jsonb_object_agg(key, value), '{}') from (
                select * from jsonb_each(content - case when is_page then '{body,title}' else '{}' end::text[])
                where jsonb_typeof(value) not in ('object', 'null') and not value @? 'lax $[*] ? (@.type() == "object")'
                    and length(value::text) <= 100 limit 12) as short));
end $$;

-- In the order given, without those that the caller may not read.
create or replace function _cards(seqs bigint[]) returns jsonb[]
language plpgsql stable as $$
begin
    return array(
        select (select _card(r) from _records r where r.seq = given.seq)
        from unnest(seqs) with ordinality as given (seq, place), _record_at(given.seq) as listed
        where memseek.among(listed.entity, (select patterns from _seen)) order by place);
end $$;
