-- Records that were stored before a derivation or a processor was published.

-- Writers wait while a catalog is published, so every later record meets the new triggers.
create or replace function _published_derivations() returns void language plpgsql as $$
declare
    names constant text[] := array(
        select name from _worker_derivations
        union all select name from _definitions where kind = 'processor' and spec ->> 'source' = 'llm');
begin
    delete from _pending where name <> all (names);
    delete from _progress where name <> all (names);
    delete from _backfilled where name <> all (names);
    delete from _to_revise where name <> all (names);
    delete from _pending p using _worker_derivations d, _change_scope(d.driver) as scope, _records r
    where p.name = d.name and r.seq = p.record_seq and _in_scope(r, scope) is not true;
    delete from _coverage c
    where not exists (select from _worker_derivations d where d.name = c.name and d.driver -> 'collections' ? c.collection);
    insert into _coverage
    select name, jsonb_array_elements_text(driver -> 'collections'), (select coalesce(max(seq), 0) from _records)
    from _worker_derivations where driver ->> 'kind' = 'changes'
    on conflict do nothing;
end $$;

-- Makes the oldest `most` records that a derivation or processor has missed pending, and says how many.
create or replace function _queue_missed(
    name text, backfill_id uuid, entity text, collection text, version integer, most integer
) returns bigint language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
    processor constant jsonb := (_find_definition('processor', name)).spec;
    scope _scope;
    seqs bigint[];
begin
    if processor is not null then
        seqs := array(
            select seq from _records r
            where ($4 is null or r.collection = $4) and ($5 is null or r.collection_version = $5) and _lacks_annotation(r, processor)
                and not exists (select from _pending p where p.record_seq = r.seq and p.name = $1)
            order by seq limit most);
        insert into _backfilled select unnest(seqs), $2, $1
        on conflict on constraint _backfilled_pkey do update set backfill_id = excluded.backfill_id;
        perform _process(processor, seqs, 'backfill');
        return cardinality(seqs);
    end if;
    scope := _source_scope(_driver((_definition('derivation', name)).spec));
    with missed as (
        insert into _backfilled
        select r.seq, $2, $1 from _coverage c join _records r on r.collection = c.collection and r.seq <= c.since_seq
        where c.name = $1 and c.since_seq > 0 and _in_scope(r, scope)
            and ($3 is null or r.entity = $3) and ($4 is null or r.collection = $4) and ($5 is null or r.collection_version = $5)
            and r.derived_by is distinct from $1
            and not exists (select from _backfilled b where b.record_seq = r.seq and b.name = $1)
        order by r.seq limit most
        on conflict do nothing
        returning record_seq
    )
    select coalesce(array_agg(record_seq), '{}') into seqs from missed;
    perform _queue_inputs('derive', name, seqs, 'backfill');
    return cardinality(seqs);
end $$;

create or replace view backfills as
select b.id, b.processor, b.collection, b.collection_version as version, b.max_rows,
    case when b.cancelled_at is not null then 'cancelled' when remaining > 0 then 'running' else 'done' end as state,
    b.queued, remaining, failed, b.created_at
from _backfills b, lateral (
    select count(*) filter (where p.failed_job is null) as remaining, count(p.failed_job) as failed
    from _backfilled f join _pending p using (record_seq, name) where f.backfill_id = b.id) as progress
where exists (table _unheld);

comment on view backfills is 'Each backfill, with how many records it queued, and how many of those remain or were set aside.';

create or replace function api_backfill(id uuid) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    backfill backfills;
begin
    select * into backfill from backfills b where b.id = $1;
    if not found then
        perform memseek.fail(404, 'backfill_not_found', format('there is no backfill %s', id));
    end if;
    return to_jsonb(backfill) || jsonb_build_object('created_at', memseek.iso(backfill.created_at),
        'scanned', backfill.queued - backfill.remaining, 'annotated', backfill.queued - backfill.remaining - backfill.failed);
end $$;

create or replace function api_backfills() returns jsonb
language sql stable security definer set search_path from current as $$
    select jsonb_build_object('backfills', array(select api_backfill(id) from backfills order by created_at desc))
$$;

create or replace function api_start_backfill(
    processor text, collection text default null, version integer default null, max_rows integer default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    annotator constant jsonb := (_find_definition('processor', processor)).spec;
    read jsonb := annotator #> '{input,collections}';
    started constant uuid := gen_random_uuid();
    derivation jsonb;
begin
    perform _require_unheld('a backfill');
    if annotator is null then
        derivation := (_definition('derivation', processor)).spec;
        read := _driver(derivation) -> 'collections';
    end if;
    if derivation ->> 'inline_plan' is not null or _driver(derivation) ->> 'kind' <> 'changes'
        or annotator ->> 'kind' = 'embedding' or annotator ->> 'source' = 'client'
    then
        perform memseek.fail(422, 'processor_kind', format(
            '%s needs no backfill: only model derivations that read `changes`, and llm and constant processors, miss records', processor));
    elsif not read ? collection then
        perform memseek.fail(422, 'collection', format('%s reads %s, not %s', processor, read, memseek.shown(collection)));
    elsif max_rows < 1 then
        perform memseek.fail(422, 'request_schema', format('max_rows: must be 1 or more, not %s', max_rows));
    elsif collection is not null and version is not null then
        perform _definition('collection', collection || '@' || version);
    end if;
    insert into _backfills (id, processor, collection, collection_version, max_rows, queued)
    values (started, $1, $2, $3, $4, _queue_missed($1, started, null, $2, $3, $4));
    return api_backfill(started);
end $$;

comment on function api_start_backfill is 'Queue the stored records that a newly published derivation or processor has not read.';

-- What a run has already taken is left to finish. The rest can be backfilled again later.
create or replace function api_cancel_backfill(id uuid) returns jsonb
language plpgsql security definer set search_path from current as $$
begin
    perform _require_unheld('a backfill');
    with withdrawn as (
        delete from _pending p using _backfilled f
        where f.backfill_id = $1 and (p.record_seq, p.name) = (f.record_seq, f.name)
            and p.record_seq not in (select unnest(r.input_seqs) from _run_states s join _runs r on r.id = s.run_id)
        returning p.record_seq
    )
    delete from _backfilled where backfill_id = $1 and record_seq in (select record_seq from withdrawn);
    update _backfills b set cancelled_at = now() where b.id = $1 and found;
    return api_backfill($1);
end $$;
