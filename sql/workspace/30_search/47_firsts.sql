-- The pages that a query asks for outright. They come before whatever only matches it, and pass any floor.

-- By seq, those in scope whose title, alias or file name is the query, or else those that answer it by a relation.
-- Each has its `strength`, its `reason` and perhaps a `spot`.
create or replace function _firsts(scope _scope, query text) returns jsonb
language plpgsql stable as $$
declare
    bare constant text := nullif(memseek.fold_name(btrim(query, E' \t\r\n"“”„«»[]?？')), '');
    firsts jsonb;
begin
    select jsonb_object_agg(seq, jsonb_build_object('strength', strength, 'reason', '{"name": true}'::jsonb) order by strength)
    into firsts from (
        -- A title that is also the file's name is listed only as that.
        select r.seq, case when n.rank = 5 or memseek.fold_name(r.content ->> 'title') = n.name then 1 when n.rank = 6 then 0.8 else 0.6 end
        from _page_names n, _record_at(n.page_seq) as r
        where n.name in (bare, bare || '?', nullif(memseek.fold_name(query), '')) and n.entity_id = any (scope.entity_ids)
            and _in_scope(r, scope)
        limit 1000
    ) as named (seq, strength);
    if firsts is null then
        select jsonb_object_agg(a.seq, to_jsonb(a) - 'seq') into firsts
        from _relational_answers(scope, query) as a, _record_at(a.seq) as r where _in_scope(r, scope);
    end if;
    return firsts;
end $$;
