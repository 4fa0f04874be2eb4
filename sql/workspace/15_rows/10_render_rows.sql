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

-- One rendered row for each of `seqs`, in that order, labelled with its id. `spots` are those of _hits.
create or replace function _render_rows(
    seqs bigint[], max_chars integer default null, with_properties boolean default false, spots jsonb default null
) returns text[] language plpgsql stable as $$
declare
    shown text[] := _shown_scores();
    properties constant jsonb := case when with_properties then _shown_properties() end;
    marked constant boolean := not with_properties and _mixes_entities(seqs);
begin
    return array(
        select memseek.render_row(
            r.id::text, r.occurred_at, r.collection, r.type, r.key,
            case when r.tombstone then 'retracted' else r.text end, r.content, r.scores, shown, max_chars,
            properties -> (r.collection || '@' || r.collection_version), _offset_of(r.utc_offset, r.occurred_at, r.entity),
            case when marked then r.entity end, spots -> r.seq::text)
        from unnest(seqs) with ordinality as wanted(seq, place)
        -- OFFSET keeps this an index lookup, even under a plan that was cached while the table was small.
        cross join lateral (select * from _records r where r.seq = wanted.seq offset 0) as r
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

-- The leading rows that fit. Long texts are cut to excerpts, down to 500 characters, before any row is left out,
-- and go below that only if there would otherwise be no row at all.
create or replace function _fit_rows(
    seqs bigint[], max_tokens integer, spots jsonb, out rendered text, out shown bigint[], out shortened bigint[]
) language plpgsql stable as $$
declare
    max_chars integer := 500;
    rendered_rows text[] := _render_rows(seqs, max_chars, spots => spots);
    fitting integer := memseek.rows_that_fit(rendered_rows, max_tokens);
    lengths constant integer[] := array(
        select (select length(r.text) from _records r where r.seq = wanted) from unnest(seqs) as wanted);
    least_bytes constant bigint := octet_length(array_to_string(rendered_rows, E'\n'));
    spare bigint := max_tokens::bigint * 4 - least_bytes;
    trial integer;
    trial_rows text[];
begin
    while fitting = cardinality(seqs) loop
        -- The length at which the texts would take up what is spare, were each character a byte.
        select least(max((spare + max_chars * longer - shorter_chars) / sharing), max(length)) into trial from (
            select length, count(*) over () as longer, count(*) over () - row_number() over by_length + 1 as sharing,
                sum(length) over by_length - length as shorter_chars
            from unnest(lengths) as length where length > max_chars window by_length as (order by length rows unbounded preceding)
        ) as cut;
        exit when (trial > max_chars) is not true;
        trial_rows := _render_rows(seqs, trial, spots => spots);
        if memseek.rows_that_fit(trial_rows, max_tokens) = fitting then
            max_chars := trial;
            rendered_rows := trial_rows;
            exit;
        end if;
        spare := floor(least(spare, (select sum(least(length, trial) - max_chars) from unnest(lengths) as length where length > max_chars))
            * 0.98 * (max_tokens::bigint * 4 - least_bytes) / (octet_length(array_to_string(trial_rows, E'\n')) - least_bytes));
    end loop;
    while fitting = 0 and lengths[1] > max_chars / 2 and max_chars > 125 loop
        max_chars := max_chars / 2;
        rendered_rows := _render_rows(seqs[:1], max_chars, spots => spots);
        fitting := memseek.rows_that_fit(rendered_rows, max_tokens);
    end loop;
    rendered := array_to_string(rendered_rows[:fitting], E'\n');
    shown := seqs[:fitting];
    shortened := array(select seq from unnest(shown, lengths[:fitting]) as kept(seq, length) where length > max_chars);
end $$;
