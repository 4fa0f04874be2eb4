-- What a derivation does with the records that it has already read, once its definition has changed.

create or replace function api_rebind_cursor(name text, entity text default null, policy text default null) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    derivation constant jsonb := (_definition('derivation', name)).spec;
    driver constant jsonb := _driver(derivation);
    scope _scope;
    seqs bigint[] := '{}';
begin
    if policy is null or policy not in ('reset', 'carry') then
        perform memseek.fail(422, 'request_schema', format('policy: %s is not reset or carry', memseek.shown(policy)));
    elsif derivation ->> 'inline_plan' is not null or driver ->> 'kind' <> 'changes' then
        perform memseek.fail(422, 'processor_kind', format(
            '%s keeps no track of what it has read: only model derivations that read `changes` do', name));
    end if;
    entity := _require_own(entity);
    perform _require_entity(entity);
    if policy = 'reset' then
        scope := _source_scope(driver);
        seqs := array(
            select r.seq from _records r
            where r.entity = $2 and r.collection = any (scope.collections) and r.derived_by is distinct from $1 and _in_scope(r, scope));
        perform _queue_inputs('derive', name, seqs, 'rebind');
    end if;
    return jsonb_build_object('derivation', name, 'entity', entity, 'policy', policy, 'queued', cardinality(seqs));
end $$;

comment on function api_rebind_cursor is
    'reset has a derivation read an entity''s present records again. carry leaves them read, as a publish does.';
