-- What a run must not read, and what it is shown of withdrawn records. 65_withdrawal decides both.

create or replace function _is_struck(record_seq bigint, collection text) returns boolean language sql stable as $$
    select exists (select from _struck s where s.record_seq = $1 and s.collection = $2)
$$;

-- Those of `seqs` that a derivation which writes to `collection` may be shown beside its inputs, in the same order.
create or replace function _fit_for_context(seqs bigint[], collection text) returns bigint[] language plpgsql stable as $$
begin
    return array(
        select r.seq from unnest(seqs) with ordinality as given (seq, place), _record_at(given.seq) as r
        where not r.withheld and not _is_struck(r.seq, $2) order by place);
end $$;

create or replace function _ended_among(seqs bigint[]) returns bigint[] language plpgsql stable as $$
begin
    return array(select r.seq from unnest(seqs) as given (seq), _record_at(given.seq) as r where r.valid_until is not null);
end $$;

-- The rows that follow a run's inputs: first what was `retracted`, then the derivation's own `outdated` records that
-- rested on it. Together they get the room that the inputs have.
create or replace function _withdrawn_rows(
    definition jsonb, entity text, out retracted bigint[], out outdated bigint[], out rendered text
) language plpgsql stable as $$
declare
    seqs bigint[];
    own boolean[];
    rendered_rows text[];
    fitting integer;
begin
    select array_agg((r).seq), array_agg(is_own), array_agg(_row(r, _row_body(r, case when is_own
        then memseek.cut_middle('outdated; write it again, without what is retracted: ' || (r).text, 32000)
        else memseek.cut_middle('retracted; leave this out of everything: ' || (r).text, 2000) end, '')))
    into seqs, own, rendered_rows
    from (
        select r, r.collection = definition #>> '{emit,collection}' and r.derived_by = w.name is true as is_own
        from _to_revise w, _record_at(w.record_seq) as r
        where w.name = definition ->> 'name' and w.entity = $2 and r.valid_until is not null
        order by is_own, r.seq desc limit 50
    ) as shown;
    fitting := memseek.rows_that_fit(rendered_rows, (_driver(definition) ->> 'max_tokens')::integer);
    select coalesce(array_agg(seq) filter (where not is_own), '{}'), coalesce(array_agg(seq) filter (where is_own), '{}')
    into retracted, outdated from unnest(seqs[:fitting], own[:fitting]) as kept (seq, is_own);
    rendered := nullif(array_to_string(rendered_rows[:fitting], E'\n'), '');
end $$;

-- A derivation that revises goes after those whose outputs it reads, or it would be called again for each of them.
create or replace function _waits_for_revision(definition jsonb, entity text) returns boolean language plpgsql stable as $$
begin
    return exists (
        select from _worker_derivations earlier
        where _driver(definition) -> 'collections' ? (earlier.spec #>> '{emit,collection}')
            and not earlier.driver -> 'collections' ? (definition #>> '{emit,collection}')
            and _has_revision(earlier.name, $2));
end $$;

create or replace function _has_revision(name text, entity text) returns boolean language sql stable as $$
    select exists (
        select from _pending p where p.name = $1 and p.entity = $2 and p.failed_job is null and 'revision' = any (p.fired_by))
$$;

create or replace function _wake_revisions(entity text) returns void language plpgsql as $$
begin
    perform _enqueue('derive', d.name, $1, 'revision') from _worker_derivations d where _has_revision(d.name, $1);
end $$;
