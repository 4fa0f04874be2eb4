-- Evidence for a question.

-- The wording of a question says what it is after well enough for the evidence, which is the same for all.
create or replace function _question_intent(question text) returns text
language sql immutable as $$
    select case
        when question ~* '\m(history|over time|evolved?|how (has|have|did) .* changed?|all (the )?changes)\M' then 'lineage'
        when question ~* '\m(before|previous(ly)?|used to|earlier|original(ly)?|former(ly)?|old)\M' then 'historical'
        when question ~* '^\W*when\M|\m(what happened|what did (i|we|you) (say|do|ask|discuss|talk)|yesterday|last (week|month))\M' then 'event'
        else 'current' end
$$;

create or replace function memory_recall(
    question text, agent_id text, user_id text default null, question_date timestamptz default null,
    "limit" integer default 10, all_users boolean default false
) returns jsonb language plpgsql stable security definer set search_path from current as $$
declare
    -- An old revision may be the one that matches; its lineage's current revision is then the evidence.
    -- An episode counts for half, as it may be no more than the same question asked before.
    evidence constant memory_item[] := array(
        select (array_agg(latest))[1]
        from memory_search(_require_text('question', question), agent_id, user_id, "limit", include_superseded => true, all_users => all_users)
                with ordinality as hit,
            memory_current(hit.memory_id) as latest
        where latest.status = 'active'
        group by latest.memory_id
        order by max(hit.score * case latest.memory_type when 'episodic' then 0.5 else 1 end) desc, min(hit.ordinality));
    best constant memory_item := evidence[1];
    previous constant memory_item[] := array(
        select earlier from unnest(evidence[:1]) as item, memory_lineage(item.memory_id) as earlier where earlier.status <> 'active');
begin
    return jsonb_build_object(
        'intent', _question_intent(question), 'current', case when best.memory_id is not null then best end,
        'previous', previous, 'when_changed', case when cardinality(previous) > 0 then best.valid_from end,
        'evidence', evidence,
        'events', array(select task_search_events(
            question, agent_id, user_id, until => question_date + interval '1 day', "limit" => "limit", all_users => all_users)));
end $$;
comment on function memory_recall is 'Evidence for a question: the current fact, what it replaced and when, and dated events.';
