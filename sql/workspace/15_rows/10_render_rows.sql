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

-- One rendered row for each of `seqs`, in that order, labelled with its id.
create or replace function _render_rows(seqs bigint[], max_chars integer default null)
returns text[] language plpgsql stable as $$
declare
    shown text[] := _shown_scores();
begin
    return array(
        select memseek.render_row(
            r.id::text, r.occurred_at, r.collection, r.type, r.key,
            case when r.tombstone then 'retracted' else r.text end, r.content, r.scores, shown, max_chars)
        from unnest(seqs) with ordinality as wanted(seq, place)
        -- OFFSET keeps this an index lookup, even under a plan that was cached while the table was small.
        cross join lateral (select * from _records r where r.seq = wanted.seq offset 0) as r
        order by wanted.place);
end $$;
