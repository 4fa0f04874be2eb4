-- Packing what a read found into a budget, for briefs, answers and agents' tools. A row leaves out the time and the kind
-- that the row above gave, and the turns of one conversation stand together.

-- Records of one author that say the same are copies, and have the same mark.
create or replace function _copy_mark(r _records) returns bigint language sql stable as $$
    select case when r.key is not null or octet_length(r.text) > 20000 then r.seq else hash_array_extended(
        array[r.entity, r.collection, r.type, r.content ->> 'role', r.content ->> 'speaker', rtrim(r.text, E' .!\r\n')] collate "C", 0) end
$$;

-- A search's first `k` different hits. The latest copy takes the place of the best, and its signals list them all.
create or replace function _folded(hits _hits, k integer) returns _hits
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
begin
    select array_agg(copies[1]), array_agg(score), array_agg(
        case when cardinality(copies) > 1 then coalesce(hits.signals[best], '{}') || jsonb_build_object('copies', copies) else hits.signals[best] end)
    into hits.seqs, hits.scores, hits.signals from (
        select array_agg(seq) as copies, max(score) as score, min(place) as best from (
            select hit.*, _copy_mark(r) as mark
            from unnest(hits.seqs, hits.scores) with ordinality as hit (seq, score, place), _record_at(hit.seq) as r
            order by mark, r.occurred_at desc, r.seq desc offset 0
        ) as marked
        group by mark order by best limit k
    ) as different;
    return hits;
end $$;

-- How many hits to ask for next, if copies crowded others out of the `found` of `wanted`, and left too few `kept` of `k`.
create or replace function _deeper(k integer, wanted integer, found _hits, kept _hits) returns integer language sql immutable as $$
    select 4 * wanted where cardinality(found.seqs) = wanted and cardinality(kept.seqs) < 0.7 * k and wanted < 5000
$$;

-- A row in parts, as a type. Rows of one `gathering` stand together, and those of one `hour` share a time.
create or replace view _packed_row as
select null::bigint as seq, null::text as label, null::bigint as gathering, null::float8 as turn, null::bigint as turn_before,
    null::text as hour, null::text as moment, null::text as kind, null::text as body
where false;

-- `limits` are the characters that each of the first hits may have.
create or replace function _packed_rows(hits _hits, limits integer[], short_ids boolean, properties jsonb) returns _packed_row[]
language plpgsql stable as $$
declare
    seqs constant bigint[] := hits.seqs[:cardinality(limits)];
    shown_scores constant text[] := _shown_scores();
    marked constant boolean := _mixes_entities(seqs);
begin
    return array(
        select row(
            r.seq, case when short_ids then (select * from _short_id(r.id)) else r.id::text end, i.thread, i.turn, (
                select before.seq from _indexed before where before.thread = i.thread and (before.turn, before.seq) < (i.turn, r.seq)
                order by before.turn desc, before.seq desc limit 1),
            left(local.moment, 13) || right(local.moment, -16), local.moment || ' | ', _kind_cell(r),
            _entity_cell(r, marked) || _found_body(r, limits[hit.place], hits.spots -> r.seq::text, properties, shown_scores,
                case when hits.signals[hit.place] ? 'copies' or exists (select from _claim_superseded_at(r.seq, r.entity_id) offset 0)
                    then _standing_cells(r, memseek.as_texts(hits.signals[hit.place] -> 'copies')::bigint[]) end,
                brief => true))::_packed_row
        from unnest(seqs) with ordinality as hit (seq, place) cross join _record_at(hit.seq) as r
        left join lateral (select thread, turn from _indexed where seq = hit.seq offset 0) as i on true,
            lateral (
                select memseek.row_time(date_trunc('minute', r.occurred_at), coalesce(r.utc_offset, memseek.offset_at(r.occurred_at, timezone)))
                from _entities where entity_id = r.entity_id offset 0) as local (moment)
        order by hit.place);
end $$;

-- The rows as text, and the bytes of each. With `gathered`, a conversation stands where its first row would, in its own
-- order. An empty line parts conversations, and dots stand for turns that are not shown.
create or replace function _lay_out(packed _packed_row[], gathered boolean, out rendered text, out sizes integer[])
language plpgsql stable as $$
begin
    select coalesce(string_agg(line, E'\n' order by position), ''), array_agg(octet_length(line) + 1 order by place) into rendered, sizes
    from (
        select place, row_number() over shown as position, concat(
            case when lag(seq) over shown is null then null
                when gathering is distinct from lag(gathering) over shown then E'\n'
                when gathering is not null and turn_before is distinct from lag(seq) over shown then E'...\n' end,
            '[id=', label, '] ',
            case when (hour, gathering, kind) is distinct from (lag(hour) over shown, lag(gathering) over shown, lag(kind) over shown) then moment end,
            case when kind is distinct from lag(kind) over shown then kind end, body) as line
        from (
            select p.*, p.ordinality as place,
                case when gathered and p.gathering is not null then min(p.ordinality) over (partition by p.gathering) else p.ordinality end as lead
            from unnest(packed) with ordinality as p
        ) as placed
        window shown as (order by lead, turn, seq)
    ) as lines;
end $$;

-- The limits, each raised by the same amount, so that texts of these lengths take `spare` more characters.
create or replace function _raised(limits integer[], lengths integer[], spare bigint) returns integer[] language sql immutable as $$
    select array(select bound + coalesce(raise, 0) from unnest(limits) as bound) from (
        select least(max((spare - shorter) / sharing), max(rest))::integer as raise from (
            select rest, count(*) over () - row_number() over by_rest + 1 as sharing, sum(rest) over by_rest - rest as shorter
            from (select length - bound as rest from unnest(lengths, limits) as cut (length, bound) where length > bound) as longer
            window by_rest as (order by rest rows unbounded preceding)
        ) as shares
    ) as found
$$;

-- The leading hits that fit. Hits with scores are a search's, and the rest a list, which keeps its order. Long texts are
-- cut to excerpts before any row is left out, and get more as far as there is room. `properties` are shown as cells.
create or replace function _fit_rows(
    hits _hits, max_tokens integer, short_ids boolean, properties jsonb default null,
    out rendered text, out shown bigint[], out shortened bigint[]
) language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    budget constant bigint := max_tokens::bigint * 4;
    ranked constant boolean := hits.scores is not null;
    lengths integer[];
    limits integer[];
    packed _packed_row[];
    laid record;
    fitting integer;
    excess bigint;
    spare bigint;
    trial integer[];
    trial_text text;
begin
    -- A page needs room for its title and heading, and a text that has no spots is shown whole.
    -- Rows that cannot fit by their texts alone are never rendered.
    select coalesce(array_agg(length), '{}'), coalesce(array_agg(bound), '{}') into lengths, limits from (
        select length, bound, place, sum(15 + least(length, bound - 60)) over (order by place) as least_bytes
        from unnest(hits.seqs[:budget / 15 + 1]) with ordinality as hit (seq, place), lateral (
            select length(r.text), case when not ranked then 500 when place <= 3 then greatest(500, least(budget / 20, 2000))::integer
                when r.key is not null or octet_length(r.text) <= 500 then 500 else 280 end
            from _record_at(hit.seq) as r offset 0) as sized (length, bound)
    ) as summed
    where least_bytes <= budget or place = 1;
    packed := _packed_rows(hits, limits, short_ids, properties);
    fitting := cardinality(packed);
    loop
        laid := _lay_out(packed[:fitting], ranked);
        excess := octet_length(laid.rendered) - budget;
        exit when excess <= 0;
        if fitting = 1 and least(limits[1], lengths[1]) > 125 then
            limits[1] := greatest(least(limits[1], lengths[1]) / 2, 125);
            packed := _packed_rows(hits, limits[:1], short_ids, properties);
            continue;
        end if;
        loop
            excess := excess - laid.sizes[fitting];
            fitting := fitting - 1;
            exit when excess <= 0 or fitting <= 1;
        end loop;
    end loop;
    rendered := laid.rendered;

    spare := -excess;
    while fitting = cardinality(hits.seqs) loop
        trial := _raised(limits, lengths, spare);
        exit when trial = limits;
        trial_text := (_lay_out(_packed_rows(hits, trial, short_ids, properties), ranked)).rendered;
        if octet_length(trial_text) <= budget then
            limits := trial;
            rendered := trial_text;
            exit;
        end if;
        -- A character may be several bytes.
        spare := floor(0.98 * -excess / (octet_length(trial_text) - octet_length(rendered))
            * (select sum(least(length, raised) - least(length, bound)) from unnest(lengths, trial, limits) as cut (length, raised, bound)));
    end loop;
    shown := coalesce(hits.seqs[:fitting], '{}');
    shortened := array(select seq from unnest(shown, lengths[:fitting], limits[:fitting]) as kept (seq, length, bound) where length > bound);
end $$;

-- Records in the order given, as hits.
create or replace function _list_of(seqs bigint[], truncated boolean default false) returns _hits language plpgsql immutable as $$
declare
    hits _hits;
begin
    hits.seqs := seqs;
    hits.truncated := truncated;
    return hits;
end $$;
