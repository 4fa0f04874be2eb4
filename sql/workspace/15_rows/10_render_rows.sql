-- Records as the rows of a prompt. A row is a header, which gives its id, time and kind, and then a body.

-- The scores that the catalog wants shown in rendered rows.
create or replace function _shown_scores() returns text[] language plpgsql stable as $$
begin
    return array(
        select score
        from _definitions,
            lateral (
                select name where spec ->> 'kind' = 'score'
                union all
                select jsonb_object_keys(spec -> 'score_fields') where jsonb_typeof(spec -> 'score_fields') = 'object'
            ) as produced(score)
        where kind = 'processor' and spec -> 'render' = 'true');
end $$;

-- For each collection@version, the properties that a derivation's model sees, as memseek.property_cells takes them.
-- Unless the catalog lists them, they are its typed ones, less ids and what only places a message in its conversation.
create or replace function _shown_properties() returns jsonb language plpgsql stable as $$
begin
    return (
        select jsonb_object_agg(d.name || '@' || d.version, shown.properties)
        from _definitions d, lateral (
            select jsonb_agg(jsonb_build_object('name', name, 'path', path, 'in_text',
                concat(d.spec ->> 'text_projection', d.spec #>> '{defaults,text}') ~ ('\{\{\s*' || regexp_replace(path, '\W', '.', 'g') || '\s*\}\}')
            ) order by name collate "C")
            from (
                select name, name from unnest(memseek.as_texts(d.spec -> 'shown_properties')) as name
                union all
                select field.key, path
                from jsonb_each(d.spec -> 'fields') as field, substring(field.value ->> 'path' from '^content\.(.*)') as path
                where d.spec ->> 'shown_properties' is null and path is not null
                    and path <> all (array_remove(array['session_id', 'ordinal', d.spec #>> '{context,thread}', d.spec #>> '{context,order}'], null))
                    and not coalesce(d.spec #> array['schema', 'properties', path] @? '$.** ? (@.format == "uuid")', false)
            ) as listed (name, path)
            where path not in ('text', 'role', 'speaker')
        ) as shown (properties)
        where d.kind = 'collection' and shown.properties is not null);
end $$;

-- When a claim that the turn's own entity drew from it gave way to one that does not rest on it. A long keyed record is a
-- digest, which drops old evidence without denying it.
create or replace function _claim_superseded_at(turn bigint, owner integer) returns setof timestamptz language sql stable as $$
    select claim.valid_until
    from _citations c, _record_at(c.record_seq) as claim, _record_with(claim.superseded_by) as successor
    where c.cited_seq = turn and claim.entity_id = owner and claim.status = 'active' and (claim.key is null or octet_length(claim.text) <= 300)
        and coalesce(claim.derived_by not in ('answer', 'snapshot'), true) and successor.text <> claim.text
        and not exists (select from _citations kept where kept.record_seq = successor.seq and kept.cited_seq = turn offset 0)
$$;

-- What a reader must know of a record beside its words. `copies` are all the records that its row stands for, if several.
create or replace function _standing_cells(r _records, copies bigint[]) returns text language plpgsql stable as $$
declare
    zone constant interval := _offset_of(r.utc_offset, r.occurred_at, r.entity);
    day constant text := left(memseek.row_time(r.occurred_at, zone), 10);
begin
    return concat((
            select count(*) || ' copies' || coalesce(' since ' || nullif(left(memseek.row_time(min(copy.occurred_at), zone), 10), day), '') || ' | '
            from unnest(copies) as listed (seq), _record_at(listed.seq) as copy having count(*) > 1
        ), (
            select 'claim superseded ' || left(memseek.row_time(max(ended), zone), 10) || ' | '
            from unnest(coalesce(copies, array[r.seq])) as listed (seq), _claim_superseded_at(listed.seq, r.entity_id) as ended
            -- Said again afterwards, it stands again.
            where r.key is null and r.derived_by is null and (listed.seq = r.seq or ended > r.occurred_at)));
end $$;

-- Models miscount days. A keyed record's time does not tell when each of its sentences was written.
create or replace function _dates_in(r _records) returns text language sql stable as $$
    select case when r.key is null and r.derived_by is null then memseek.relative_dates(
        r.text, (memseek.wall_time(r.occurred_at, _offset_of(r.utc_offset, r.occurred_at, r.entity)) at time zone 'UTC')::date) end
$$;

-- `cells` are further ones, each with its bar.
create or replace function _row_body(r _records, words text, cells text, brief boolean default false) returns text
language plpgsql stable as $$
begin
    return memseek.escape_markup(
        memseek.row_cell('key', r.key) || memseek.author_cells(r.content, words, brief) || cells || memseek.row_text(words));
end $$;

create or replace function _kind_cell(r _records) returns text language sql stable as $$
    select r.collection || '/' || memseek.escape_markup(memseek.cell_text(r.type)) || ' | '
$$;

create or replace function _entity_cell(r _records, wanted boolean) returns text language sql stable as $$
    select case when wanted then memseek.escape_markup(memseek.row_cell('entity', r.entity)) else '' end
$$;

-- A row with its whole header.
create or replace function _row(r _records, body text, with_entity boolean default false) returns text language plpgsql stable as $$
begin
    return '[id=' || r.id || '] ' || memseek.row_time(r.occurred_at, _offset_of(r.utc_offset, r.occurred_at, r.entity)) || ' | '
        || _kind_cell(r) || _entity_cell(r, with_entity) || body;
end $$;

-- The body of a record that a read found. `spots` are its own, and `properties` as memseek.property_cells takes them.
create or replace function _found_body(
    r _records, max_chars integer, spots jsonb, properties jsonb, scores text[], cells text, brief boolean
) returns text language plpgsql stable as $$
begin
    return _row_body(r,
        case when r.tombstone then 'retracted' when length(r.text) > max_chars then memseek.excerpt(r.text, spots, max_chars) else r.text end,
        concat(
            case when properties is not null then memseek.property_cells(r.content, r.text, properties) end,
            case when r.scores ?| scores then memseek.score_cells(r.scores, scores) end,
            memseek.row_cell('edge', spots #>> '{0,2}'), cells),
        brief);
end $$;

-- One whole row for each of `seqs`, in that order. `spots` are those of _hits. A derivation reads `with_properties`.
create or replace function _render_rows(
    seqs bigint[], max_chars integer default null, with_properties boolean default false, spots jsonb default null
) returns text[] language plpgsql stable as $$
declare
    shown_scores constant text[] := _shown_scores();
    properties constant jsonb := case when with_properties then _shown_properties() end;
    marked constant boolean := not with_properties and _mixes_entities(seqs);
begin
    return array(
        select _row(r, _found_body(
            r, max_chars, spots -> r.seq::text, properties -> (r.collection || '@' || r.collection_version), shown_scores,
            case when with_properties then memseek.row_cell('dates', _dates_in(r))
                when exists (select from _claim_superseded_at(r.seq, r.entity_id) offset 0) then _standing_cells(r, null) end,
            brief => false), marked)
        from unnest(seqs) with ordinality as wanted (seq, place), _record_at(wanted.seq) as r
        order by wanted.place);
end $$;

-- The references of a derivation's templates that hold rows, or a template's own output. A model's reply never does,
-- whatever it names its members.
create or replace function _laid_out(definition jsonb) returns text[] language sql immutable as $$
    select array(
        select name || '.rendered' from jsonb_object_keys(definition -> 'sources') as name
        union all
        select (task ->> 'id') || case task ->> 'use' when 'search' then '.rendered' else '' end
        from jsonb_array_elements(definition -> 'tasks') as task where task ->> 'use' in ('search', 'template'))
$$;
