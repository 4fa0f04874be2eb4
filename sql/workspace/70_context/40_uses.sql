-- Uses of an artifact, and the feedback that comes back on them.

-- The reviewed artifact that feedback is about, and the versions of its parts that the rendering showed.
create or replace function _learning_target(manifest jsonb) returns jsonb language plpgsql stable as $$
declare
    spec constant jsonb := (_rendered_artifact(manifest)).spec;
    block constant text := spec #>> '{learning,target_block}';
    owner constant text := memseek.render_text(spec -> 'blocks' -> block #>> '{document,entity}', manifest -> 'parameters');
    target _definitions;
begin
    if coalesce(owner, '') = '' then
        return null;
    end if;
    target := _definition('artifact', spec #>> '{learning,artifact}');
    return (
        select jsonb_build_object(
            'artifact', jsonb_build_object('name', target.name, 'version', target.version), 'entity', owner, 'block', block,
            'heads', coalesce(jsonb_agg(jsonb_build_object(
                'collection', r.collection, 'key', r.key, 'record_id', r.id, 'run_id', r.run_id
            ) order by r.collection, r.key), '[]'),
            'base_run_id', case when count(distinct r.run_id) = 1 and count(r.run_id) = count(*) then min(r.run_id::text) end)
        from _records r where r.id = any (_listed(manifest -> 'blocks' -> block -> 'ids')::uuid[]));
end $$;

create or replace function _use_json(use _artifact_uses) returns jsonb language sql stable as $$
    select jsonb_build_object(
        'id', use.id, 'artifact', use.artifact, 'render_sha256', use.render_sha256,
        'learning_target', use.learning_target, 'snapshot_id', use.snapshot_id,
        'telemetry', jsonb_build_object(
            'memseek.use.id', use.id, 'memseek.artifact.name', use.artifact -> 'name',
            'memseek.artifact.version', use.artifact -> 'version', 'memseek.artifact.render_sha256', use.render_sha256),
        'created_at', memseek.iso(use.created_at), 'expires_at', memseek.iso(use.expires_at),
        'expired', use.expires_at <= now())
$$;

create or replace function api_use_artifact(name text, parameters jsonb default '{}', snapshot boolean default false)
returns jsonb language plpgsql security definer set search_path from current as $$
declare
    rendering constant record := _render_artifact(name, parameters);
    manifest constant jsonb := rendering.manifest;
    inputs constant uuid[] := coalesce(_listed(manifest -> 'input_record_ids'), '{}');
    target constant jsonb := _learning_target(manifest);
    use _artifact_uses;
begin
    insert into _artifact_uses (snapshot_id, artifact, render_sha256, learning_target, entities, input_ids)
    values (
        case when snapshot then (_store_snapshot(rendering.rendered, manifest)).id end,
        manifest -> 'artifact', manifest ->> 'rendered_sha256', target,
        array(
            select entity from (
                select r.entity from _records r where r.id = any (inputs)
                union values (manifest #>> '{parameters,entity}'), (target ->> 'entity'), (_sole_entity())
            ) as named where entity is not null and _may_read(entity)),
        inputs)
    returning * into use;
    return _use_json(use) || jsonb_build_object(
        'content', rendering.rendered,
        'render', jsonb_build_object('tokens', manifest -> 'tokens', 'truncated', manifest -> 'truncated'));
end $$;

comment on function api_use_artifact is 'Render an artifact and note the use, so that feedback can name it.';

create or replace function _artifact_use(use_id uuid) returns _artifact_uses language plpgsql stable as $$
declare
    use _artifact_uses;
begin
    select * into use from _artifact_uses where id = use_id;
    -- A held caller's own uses are those that drew on one of its entities, and on none that it may not read.
    if not found or _held_to() is not null and (select bool_or(_may_write(name)) and bool_and(_may_read(name)) from unnest(use.entities) as name) is not true then
        perform memseek.fail(404, 'artifact_use_not_found', format('there is no artifact use %s', use_id));
    end if;
    return use;
end $$;

create or replace function api_artifact_use(id uuid) returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    return _use_json(_artifact_use(id));
end $$;

create or replace function api_feedback(
    id uuid, kind text, source text, score double precision default null, label text default null,
    comment text default null, expected text default null, actual_excerpt text default null,
    dedupe_key text default null, execution_refs jsonb default null
) returns jsonb language plpgsql security definer set search_path from current as $$
declare
    kinds constant text[] := '{thumbs_up,thumbs_down,correction,task_success,task_failure,exception,evaluation}';
    sources constant text[] := '{end_user,operator,evaluator,application}';
    setting constant jsonb := (_definition('conf', 'feedback')).spec;
    refs constant jsonb := coalesce(nullif(execution_refs, 'null'), '[]');
    evidence constant jsonb := jsonb_strip_nulls(jsonb_build_object(
        'comment', comment, 'expected', expected, 'actual_excerpt', actual_excerpt));
    violation constant text := case
        when kind is null or kind <> all (kinds) then 'kind: must be one of ' || array_to_string(kinds, ', ')
        when source is null or source <> all (sources) then 'source: must be one of ' || array_to_string(sources, ', ')
        when score not between 0 and 1 then 'score: must be from 0 to 1'
        when jsonb_typeof(refs) <> 'array' then 'execution_refs: must be a list'
        when jsonb_array_length(refs) > 8 then 'execution_refs: at most 8 are taken'
        when jsonb_array_length(refs) > jsonb_array_length(jsonb_path_query_array(
            refs, '$[*] ? (@.system.type() == "string" && @.id.type() == "string")'))
            then 'execution_refs: each needs a `system` and an `id`' end;
    use _artifact_uses;
    subject text;
    owner text;
    stored record;
    stored_seq bigint;
begin
    if violation is not null then
        perform memseek.fail(422, 'request_schema', violation);
    end if;
    -- An erasure that is removing the use finishes first, or else waits and then finds this feedback.
    perform from _artifact_uses u where u.id = $1 for key share;
    use := _artifact_use(id);
    if use.expires_at <= now() then
        perform memseek.fail(410, 'artifact_use_expired', format(
            'artifact use %s expired at %s', id, memseek.iso(use.expires_at)));
    elsif not exists (select from _definitions d where d.kind = 'collection' and d.name = setting ->> 'collection' and d.active) then
        perform memseek.fail(422, 'learning_signals_unavailable', format(
            'feedback is kept in the collection %s, which this catalog lacks: add it, or set feedback.collection',
            setting ->> 'collection'));
    end if;
    subject := coalesce(use.learning_target #>> '{artifact,name}', use.artifact ->> 'name');
    owner := case when setting -> 'under_target' = 'true' then use.learning_target ->> 'entity' end;
    owner := coalesce(owner, 'artifact:' || subject);
    -- Or one user could rewrite the procedure that all of them follow.
    if not _may_write(owner) then
        owner := (select min(name) from unnest(use.entities) as name where _may_write(name));
    end if;
    select * into stored from _ingest(jsonb_build_array(jsonb_set(jsonb_strip_nulls(jsonb_build_object(
        'collection', setting -> 'collection', 'entity', owner, 'type', kind, 'dedupe_key', dedupe_key,
        'text', concat_ws(E'\n',
            format('%s on %s, from %s', kind, subject, source), 'Score: ' || score, 'Label: ' || label,
            'Comment: ' || comment, 'Expected: ' || expected, 'Actual: ' || actual_excerpt),
        'content', jsonb_build_object(
            'signal', jsonb_build_object('kind', kind, 'source', source, 'score', score, 'label', label),
            'evidence', evidence, 'execution_refs', refs))),
        '{content,artifact_use}', _use_json(use) - '{telemetry,created_at,expires_at,expired}'::text[])));
    stored_seq := (_record(stored.id)).seq;
    insert into _feedback
    select stored_seq, use.entities, case when evidence <> '{}' then use.input_ids
        else array(select (head ->> 'record_id')::uuid from jsonb_array_elements(use.learning_target -> 'heads') as head) end
    on conflict do nothing;
    return jsonb_build_object(
        'record_id', stored.id, 'duplicate', stored.duplicate, 'ready', _is_ready(stored_seq),
        'collection', setting -> 'collection', 'entity', owner, 'type', kind, 'artifact_use', _use_json(use));
end $$;

comment on function api_feedback is 'Record how a use of an artifact turned out.';

-- An expired use stays a while, so that late feedback is told why it is refused.
create or replace function _tick_artifact_uses() returns void language sql as $$
    delete from _artifact_uses where expires_at < now() - interval '30 days';
$$;
