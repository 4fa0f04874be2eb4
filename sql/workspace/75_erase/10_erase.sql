-- Erasure: deleting records for good, with the derived records that hold their words.

-- With the feedback on prompts that were rendered for them, and the saved answers to questions about them.
create or replace function _records_of(names text[]) returns bigint[] language plpgsql stable as $$
declare
    answers jsonb;
    askers text[];
begin
    if names = '{}' then
        return '{}';
    end if;
    answers := (_find_definition('conf', 'answers')).spec;
    askers := array(select entity from _entities where reads && names and reads is not null union select answers ->> 'entity');
    return array(
        select seq from _records where entity = any (names)
        union select record_seq from _feedback where entities && names
        union select seq from _records
        where entity = any (askers) and collection = answers ->> 'collection' and derived_by is not null and content -> 'entities' ?| names);
end $$;

-- What the caller named. A name that matches nothing is an error, so that a typo cannot pass for an erasure.
create or replace function _named_for_erasure(entity text, ids uuid[]) returns bigint[] language plpgsql stable as $$
declare
    missing uuid;
begin
    if (entity is null) = (coalesce(cardinality(ids), 0) = 0) then
        perform memseek.fail(422, 'request_schema', 'name what to erase with exactly one of an entity and record ids');
    elsif entity = '' or array_position(ids, null) is not null then
        perform memseek.fail(422, 'request_schema', 'an entity or a record id to erase cannot be empty');
    elsif entity is null then
        missing := (select given from unnest(ids) as given where not exists (select from _records r where id = given and _may_read(r.entity)) limit 1);
        if missing is not null then
            perform memseek.fail(404, 'record_not_found', format('there is no record %s, so nothing was erased', missing));
        end if;
        perform _require_own(r.entity) from _records r where id = any (ids);
        return array(select seq from _records where id = any (ids));
    elsif not _may_read(entity) or not (
        exists (select from _entities e where e.entity = $1)
        or exists (select from _artifact_uses where entities @> array[$1])
        or exists (select from _entities where reads @> array[$1] and reads is not null)
        or exists (select from _runs r where r.entity = $1)
        or exists (select from _pruned_costs c where c.entity = $1)
        or exists (select from _entity_budgets b where b.owner = _salted($1) and b.entity is not null)
        or _records_of(array[$1]) <> '{}'
    ) then
        -- Errors go to the server's log, so this one leaves the name out.
        perform memseek.fail(404, 'entity_not_found', 'there is no entity of that name, so nothing was erased');
    end if;
    return _records_of(array[_require_own(entity)]);
end $$;

-- What `_reached_from` gives once no one can add to it. Writers who got in before the locks are seen by the
-- next look; those who come after find their evidence gone.
create or replace function _lock_reached(whole text[], named bigint[]) returns bigint[] language plpgsql as $$
declare
    seqs bigint[] := _reached_from(named, erasing => true);
    held bigint[];
    owners text[];
begin
    loop
        held := seqs;
        owners := whole || array(select distinct r.entity from _records r where r.seq = any (held));
        perform _lock_out_writers(owners);
        delete from _artifact_uses use
        where use.entities && owners and (use.entities && whole or exists (
            select from unnest(use.input_ids || use.snapshot_id) as shown(id)
            where shown.id in (select r.id from _records r where r.seq = any (held))));
        seqs := _reached_from(array(select unnest(named) union select unnest(_records_of(whole))), erasing => true);
        exit when _without(seqs, held) = '{}';
    end loop;
    return seqs;
end $$;

create or replace function _erasure_summary(seqs bigint[]) returns jsonb language sql stable as $$
    with going as materialized (select entity, collection, count(*) from _records
        where seq = any (seqs) and memseek.among(entity, (select patterns from _seen)) group by 1, 2)
    select jsonb_build_object(
        'deleted_count', (select coalesce(sum(count), 0) from going),
        'affected_entity_count', (select count(distinct entity) from going),
        'collections', (
            select coalesce(jsonb_object_agg(collection, total), '{}')
            from (select collection, sum(count) as total from going group by 1) as totals),
        'erasure_record_id', null, 'views_to_refresh', '[]'::jsonb)
$$;

-- So that no import and no replay brings them back. Retention only finishes what a retraction began, and a file that
-- was pruned may well return. An entity's export holds some of a model's claims too.
create or replace function _mark_erased(whole text[], named bigint[], seqs bigint[], with_files boolean) returns void language plpgsql as $$
begin
    insert into _marks (owner, mark)
    select _salted(r.entity), _salted(variadic r.entity || _replay_mark(r, r.entity = any (whole)))
    from _records r where r.seq = any (seqs) and case when r.derived_by is null then r.seq in (select unnest(named))
        else r.derived_by in (select name from _claiming_derivations) end
    on conflict do nothing;
    perform _mark_file(r) from _records r where with_files and r.seq = any (named) and r.derived_by is null;
    perform _leave_mark(name, 'entity') from unnest(whole) as name;
end $$;

-- Whoever is given the name next is someone else, whose memory nobody was meant to read. Returns those that read them.
create or replace function _stop_sharing(whole text[]) returns text[] language sql as $$
    with readers as (
        update _entities set reads = nullif(array(select name from unnest(reads) as name where name <> all (whole)), '{}')
        where reads && whole and reads is not null returning entity
    )
    select array(select entity from readers)
$$;

-- An entity with no records left goes too, since its name may be personal; one with settings, only if it was named. Above
-- READ COMMITTED, only the foreign key sees the records that were committed since the snapshot. Returns whether a name went.
create or replace function _drop_emptied_entities(names text[], whole text[]) returns boolean language plpgsql as $$
begin
    delete from _entities e
    where e.entity = any (names) and (e.entity = any (whole) or not _has_settings(e))
        and not exists (select from _records r where r.entity = e.entity);
    return found or whole <> '{}';
exception when foreign_key_violation then
    if whole <> '{}' then
        raise serialization_failure using message = 'the entity was written to after this transaction began; erase it again';
    end if;
    return false;
end $$;

-- Erases the `whole` entities and the `named` records. Tables that are not tied to _records by a key or a trigger
-- clean up in a function _erase_<topic>(entities, ids).
create or replace function _run_erasure(whole text[], named bigint[], retention text default null) returns jsonb
language plpgsql set plan_cache_mode = force_custom_plan set jit = off as $$
declare
    seqs constant bigint[] := _lock_reached(whole, named);
    summary constant jsonb := _erasure_summary(seqs);
    of_whole constant bigint[] := _records_of(whole);
    claims constant bigint[] := _without(named, of_whole);
    lost constant bigint[] := _unended_among(_without(seqs, claims || of_whole));
    revived constant bigint[] := _replaced_by_lost(lost, seqs, claims || of_whole);
    quoting constant bigint[] := _strike(claims);
    entities text[];
    ids uuid[];
    collections text[];
    erasure uuid;
    -- What rests on a shared entity goes from those that read it too.
    hold constant text[] := _release_hold();
begin
    perform _mark_erased(whole, claims || of_whole, seqs, with_files => retention is null);
    perform _forget_readings(seqs);
    perform _queue_revisions(lost, _unended_among(claims), seqs, revived, erasing => true);
    select array_agg(distinct r.entity), coalesce(array_agg(r.id), '{}'), array_agg(distinct r.collection)
    into entities, ids, collections
    from _records r where r.seq = any (seqs);
    -- A record that a person wrote stays, and loses its citation.
    delete from _citations where cited_seq = any (seqs);
    -- One statement, so that the triggers which rebuild links and indexes see only what is left.
    delete from _records where seq = any (seqs);
    perform _run_hooks('_erase_', entities || whole, ids);
    perform _revive(revived);
    perform _withdraw('{}', _without(quoting, seqs));
    perform _refresh_at_commit(collections, _drop_emptied_entities(
        entities || whole || case when whole <> '{}' then _stop_sharing(whole) end, whole));
    insert into _erasures (deleted_count, affected_entity_count, retention)
    values (cardinality(ids), coalesce(cardinality(entities), 0), retention)
    returning id into erasure;
    perform _resume_hold(hold);
    return summary || jsonb_build_object('erasure_record_id', erasure, 'views_to_refresh',
        case when _held_to() is null then _users_materialized_views() else '{}' end);
end $$;

-- The first `most` of `seqs` that the caller may see, those that it named first.
create or replace function _going(asked bigint[], seqs bigint[], most integer default null)
returns table (id uuid, owner text, collection text, key text, text text, named boolean)
language sql stable as $$
    select r.id, r.entity collate "default", r.collection collate "default", r.key collate "default", r.text, going.named
    from (
        select seq, true from unnest(asked) as seq union all select seq, false from unnest(_without(seqs, asked)) as seq order by 2 desc, 1
    ) as going (seq, named), _record_at(going.seq) as r
    where memseek.among(r.entity, (select patterns from _seen))
    order by going.named desc, going.seq limit most
$$;

create or replace function erasure_preview(entity text default null, ids uuid[] default null)
returns table (id uuid, owner text, collection text, key text, text text, named boolean)
language plpgsql stable security definer set search_path from current as $$
declare
    asked constant bigint[] := _named_for_erasure(entity, ids);
begin
    return query select * from _going(asked, _reached_from(asked, erasing => true));
end $$;

comment on function erasure_preview is
    'The records that erase would delete: those named, then the derived records that hold their words.';

create or replace function api_erase(entity text default null, record_ids uuid[] default null, dry_run boolean default false)
returns jsonb language plpgsql security definer set search_path from current as $$
declare
    most_listed constant integer := 100;
    named constant bigint[] := _named_for_erasure(entity, record_ids);
    seqs bigint[];
    summary jsonb;
begin
    if dry_run is null then
        perform memseek.fail(422, 'request_schema', 'dry_run: must be true or false');
    elsif not dry_run then
        return _run_erasure(array_remove(array[entity], null), named) || '{"dry_run": false, "index_delete_job_id": null}';
    end if;
    seqs := _reached_from(named, erasing => true);
    summary := _erasure_summary(seqs);
    return summary || jsonb_build_object(
        'dry_run', true, 'truncated', (summary -> 'deleted_count')::bigint > most_listed,
        'records', array(
            select jsonb_build_object(
                'id', p.id, 'entity', p.owner, 'collection', p.collection, 'key', p.key,
                'text', memseek.cut_middle(p.text, 200), 'named', p.named)
            from _going(named, seqs, most_listed) as p));
end $$;

create or replace function erase(entity text default null, ids uuid[] default null, dry_run boolean default false)
returns table (
    deleted_count bigint, affected_entity_count integer, collections jsonb, erasure_record_id uuid, views_to_refresh text[]
) language sql security definer set search_path from current as $$
    select * from jsonb_to_record(api_erase($1, $2, $3)) as summary(
        deleted_count bigint, affected_entity_count integer, collections jsonb, erasure_record_id uuid, views_to_refresh text[])
$$;

comment on function erase is
    'Delete an entity, or some records, for good, with the derived records that hold their words.';

create or replace view erasures as
select id, erased_at, deleted_count, affected_entity_count, retention from _erasures where exists (table _unheld);

comment on view erasures is 'When something was erased and how much, but not what or whose.';
