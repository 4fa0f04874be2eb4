-- An input too long for its source is read in parts, one to a run. A part is a range of characters, from 0;
-- the last has no upper bound.

-- What _read_source would give, for one part of one record.
create or replace function _read_part(record_seq bigint, part int4range, out seqs bigint[], out value jsonb)
language plpgsql stable as $$
declare
    r _records;
    words text;
begin
    select * into r from _records where seq = record_seq;
    words := concat(
        case when lower(part) > 0 then '[...] ' end,
        substr(r.text, lower(part) + 1, coalesce(upper(part), length(r.text)) - lower(part)),
        case when not upper_inf(part) then ' [...]' end);
    seqs := array[record_seq];
    value := jsonb_build_object(
        'rendered', _row(r, _row_body(r, words, concat(
            -- What the text was made from is in one part or another.
            memseek.property_cells(r.content, r.text, coalesce(jsonb_path_query_array(
                _shown_properties() -> (r.collection || '@' || r.collection_version), '$[*] ? (@.in_text == false)'), '[]')),
            memseek.score_cells(r.scores, _shown_scores())))),
        'records', jsonb_set(_source_records(seqs), '{0,content,text}', to_jsonb(words)));
end $$;

-- The part that this run is to read. Null if not even a few sentences would.
create or replace function _next_part(job _jobs, input bigint, max_tokens integer) returns int4range language plpgsql stable as $$
declare
    fewest_chars constant integer := 200;
    start integer;
    rest text;
    size integer := max_tokens * 4;
    tokens integer;
begin
    select p.chars_read, substr(r.text, p.chars_read + 1) into start, rest
    from _pending p join _records r on r.seq = p.record_seq
    where (p.name, p.entity, p.record_seq) = (job.name, job.entity, input);
    loop
        size := case when size < length(rest) then memseek.last_break(left(rest, size)) else length(rest) end;
        tokens := memseek.tokens((_read_part(input, int4range(start, start + size))).value ->> 'rendered');
        exit when tokens <= max_tokens;
        size := size * 0.95 * max_tokens / tokens;
        if size < fewest_chars then
            return null;
        end if;
    end loop;
    return int4range(start, case when size < length(rest) then start + size end);
end $$;
