-- When a derivation runs. A write only notes its inputs and asks for a job. Conditions that sum or count are
-- judged by that job, which sees every committed write, so two writers cannot each fall short of a threshold.

create or replace view _conditions as
select t.spec ->> 'processor' as derivation, condition.key as kind, t.name || ':' || condition.key as label,
    condition.value as spec, condition.key in ('accumulator', 'census', 'lifecycle') as counts,
    make_interval(secs => greatest((t.spec -> 'debounce_s')::integer, (condition.value -> 'after_s')::integer)) as debounce,
    make_interval(secs => (t.spec -> 'cooldown_s')::integer) as cooldown,
    make_interval(secs => (t.spec -> 'pace_s')::integer) as pace, nullif(t.spec -> 'urgent', 'null') as urgent
from _definitions t, jsonb_each(t.spec) as condition
where t.kind = 'trigger' and jsonb_typeof(condition.value) = 'object' and condition.key <> 'urgent';

-- How a keyed record differs from the version before it: added, changed, removed, or null for not at all.
create or replace function _transition(r _records) returns text language plpgsql stable as $$
declare
    earlier _records;
begin
    select * into earlier from _records where superseded_by = r.id and key = r.key and not tombstone;
    return case
        when earlier.seq is null then case when not r.tombstone then 'added' end
        when r.tombstone then 'removed'
        when (earlier.text, earlier.content) <> (r.text, r.content) then 'changed' end;
end $$;

create or replace function _meets_condition(r _records, kind text, spec jsonb, scope _scope) returns boolean
language sql stable as $$
    select _in_scope(r, scope) and case kind
        when 'changed' then r.key is not null and spec -> 'transitions' ? _transition(r)
        when 'retraction' then r.tombstone
        else true end
$$;

-- What was made of a retracted record goes with it, so a retraction is worth a call only if the catalog says so.
create or replace function _asks_for_retractions(condition _conditions) returns boolean language sql immutable as $$
    select condition.kind = 'retraction' or condition.kind = 'changed' and condition.spec -> 'transitions' ? 'removed'
$$;

-- When that long will have passed since the derivation last ran.
create or replace function _rested_at(condition _conditions, entity text, pause interval) returns timestamptz language plpgsql stable as $$
begin
    return case when pause > '0' then (
        select last_run_at + pause from _progress p where p.entity = $2 and p.name = condition.derivation) end;
end $$;

create or replace function _cooldown_end(condition _conditions, entity text) returns timestamptz language sql stable as $$
    select _rested_at($1, $2, $1.cooldown)
$$;

-- Writes that never pause would put a debounced run off for ever, so it waits ten debounces at the most. An urgent
-- input still waits a second, for the rest of its turn.
create or replace function _ask_for_run(condition _conditions, entity text, urgent boolean default false) returns void language plpgsql as $$
declare
    cooled constant timestamptz := _cooldown_end(condition, entity);
    paced constant timestamptz := greatest(cooled, _rested_at(condition, entity, condition.pace));
begin
    perform _enqueue('derive', condition.derivation, entity, condition.label,
        case when urgent then greatest(clock_timestamp() + interval '1 second', cooled)
            when condition.kind <> 'quiet' then greatest(clock_timestamp() + 10 * condition.debounce, paced) end,
        greatest(clock_timestamp() + condition.debounce, paced));
end $$;

create or replace function _is_within(record_seq bigint, scope jsonb) returns boolean language plpgsql stable as $$
declare
    within constant _scope := _change_scope(scope);
begin
    return (select _in_scope(r, within) from _record_at(record_seq) as r);
end $$;

-- The compiler makes one trigger for each derivation. Its arguments are the name, then the collections watched.
create or replace function _note_derivation_inputs() returns trigger
language plpgsql security definer set search_path from current as $$
declare
    seqs constant bigint[] := array(select seq from added where collection = any (tg_argv[1:]) and valid_until is null);
begin
    if seqs <> '{}' then
        perform _note_inputs(tg_argv[0], seqs);
    end if;
    return null;
end $$;

create or replace function _note_inputs(derivation_name text, seqs bigint[]) returns void
language plpgsql set plan_cache_mode = force_generic_plan as $$
declare
    definition constant jsonb := (select spec from _definitions where kind = 'derivation' and name = derivation_name);
    driver constant jsonb := _driver(definition);
    inputs constant _scope := _change_scope(driver);
    -- A rewrite in place is never its own input.
    ignored_writer constant text := case when definition #> '{emit,driver_key}' = 'true' then derivation_name else '' end;
    conditions constant _conditions[] := array(
        select c from _conditions c where c.derivation = derivation_name and c.kind <> 'cron');
    takes_retractions constant boolean := exists (select from unnest(conditions) as c where _asks_for_retractions(c));
    asked record;
begin
    for asked in
        with tests as materialized (
            select label, kind, spec, _change_scope(spec) as scope from unnest(conditions) where not counts
        ), written as (
            select r.seq, r.id, left(r.text, 4000) as opening, r.entity, r.tombstone, _in_scope(r, inputs) and (takes_retractions or not r.tombstone) as is_input,
                array(select label from tests where _meets_condition(r, kind, spec, scope)) as fired_by
            from _records r where r.seq = any (seqs) and r.derived_by is distinct from ignored_writer
        ), noted as (
            insert into _pending (name, entity, record_seq, fired_by)
            select derivation_name, entity, seq, fired_by from written where is_input and driver ->> 'kind' <> 'stale_citations'
            on conflict do nothing
        ), explained as (
            insert into _to_revise (name, entity, record_seq, causes)
            select derivation_name, entity, retracted.seq, array[retracted.seq]
            from written, lateral (select seq from _records where superseded_by = written.id and not tombstone offset 0) as retracted
            where is_input and tombstone and driver ->> 'kind' = 'changes'
            on conflict do nothing
        )
        select place, entity, bool_or(case when opening ~* ((conditions[place]).urgent ->> 'pattern')
            then _is_within(seq, (conditions[place]).urgent) end) as urgent
        from generate_subscripts(conditions, 1) as place, written
        where (conditions[place]).counts or is_input and (conditions[place]).label = any (fired_by)
        group by place, entity
    loop
        perform _ask_for_run(conditions[asked.place], asked.entity, asked.urgent);
    end loop;
end $$;

create or replace function _accumulated(derivation text, entity text, metric jsonb) returns numeric language sql stable as $$
    select case coalesce(metric ->> 'aggregate', 'sum')
        when 'sum' then sum(number) when 'avg' then avg(number) when 'max' then max(number) when 'min' then min(number)
        when 'count' then count(value) when 'distinct_count' then count(distinct value) end
    from _pending p, _record_at(p.record_seq) as r,
        lateral (select case
            when metric = '"count"' then '1'
            when metric ->> 'annotation' is null then r.scores -> coalesce(metric ->> 'scorer', metric #>> '{}')
            else r.annotations -> (metric ->> 'annotation') #> string_to_array(metric ->> 'path', '.') end) as measured(value),
        memseek.as_numeric(value) as number
    where p.name = $1 and p.entity = $2 and p.failed_job is null and r.valid_until is null
$$;

-- Whether the condition holds for an entity that has pending inputs.
create or replace function _condition_holds(condition _conditions, entity text) returns boolean language plpgsql stable as $$
declare
    spec constant jsonb := condition.spec;
    threshold constant numeric := coalesce(spec ->> 'threshold', spec ->> 'total_records');
    total numeric;
begin
    case condition.kind
    when 'accumulator' then
        total := _accumulated(condition.derivation, entity, spec -> 'metric');
        return case spec ->> 'comparison' when 'lte' then total <= threshold else total >= threshold end;
    when 'census' then
        return cardinality(_live_in_scope(entity, spec, threshold::integer)) >= threshold;
    when 'lifecycle' then
        return spec -> 'first_record' = 'true'
                and not exists (select from _progress p where p.entity = $2 and p.name = condition.derivation)
            or threshold is not null and threshold <= (
                select count(*) from (
                    select from _records r, _change_scope(_driver((_definition('derivation', condition.derivation)).spec)) as scope
                    where r.entity = $2 and _in_scope(r, scope) limit threshold) as history);
    else
        return exists (
            select from _pending p
            where p.name = condition.derivation and p.entity = $2 and p.failed_job is null and condition.label = any (p.fired_by));
    end case;
end $$;

-- The conditions that call for a run now. One that is still cooling down asks again for later.
create or replace function _fired_conditions(derivation_name text, entity text) returns text[] language plpgsql as $$
declare
    condition _conditions;
    fired text[] := '{}';
begin
    for condition in select * from _conditions where derivation = derivation_name and kind <> 'cron' loop
        continue when _condition_holds(condition, entity) is not true;
        if _cooldown_end(condition, entity) > clock_timestamp() then
            perform _enqueue('derive', derivation_name, entity, condition.label, _cooldown_end(condition, entity));
        else
            fired := fired || condition.label;
        end if;
    end loop;
    return fired;
end $$;

create or replace function _tick_derivations() returns void language plpgsql as $$
declare
    condition _conditions;
    definition jsonb;
    driver jsonb;
begin
    for condition in select * from _conditions where kind = 'cron' loop
        definition := (_definition('derivation', condition.derivation)).spec;
        continue when definition ->> 'inline_plan' is not null or not _cron_is_due(condition.label, condition.spec ->> 'expr');
        driver := _driver(definition);
        perform _enqueue('derive', condition.derivation, e.entity, condition.label, _cooldown_end(condition, e.entity))
        from _entities e
        where case
            when driver ->> 'kind' = 'stale_citations' then exists (select from _stale_heads(driver, e.entity))
            when condition.spec ->> 'entities' = 'any' and _live_in_scope(e.entity, driver, 1) <> '{}' then true
            else exists (
                select from _pending p where p.name = condition.derivation and p.entity = e.entity and p.failed_job is null) end;
    end loop;
end $$;
