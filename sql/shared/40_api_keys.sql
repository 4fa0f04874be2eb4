-- API keys. These functions run with the caller's rights, and only the owner may touch the table. They take
-- hashes, so that a key is in no statement that the server might log.

create or replace function memseek._require_workspace(workspace text) returns void
language sql stable as $$
    select memseek.fail(404, 'workspace_not_found', format(
        'there is no workspace %s; create it with `memseek create-workspace` or `memseek publish`', $1))
    where not exists (select from memseek.workspaces where name = $1);
$$;

create or replace function memseek._add_key(
    id text, key_hash bytea, workspace text, read_only boolean, name text, entities text[], expires_at timestamptz
) returns void language sql as $$
    select memseek._require_workspace($3);
    select memseek.fail(422, 'request_schema', format('the key would have expired already, at %s', memseek.iso($7))) where $7 <= now();
    insert into memseek.api_keys (id, key_hash, workspace, read_only, name, entities, expires_at)
    values ($1, $2, $3, $4, $5, memseek.checked_hold($6), $7);
$$;

create or replace function memseek._list_keys(workspace text) returns jsonb
language sql stable as $$
    select memseek._require_workspace($1);
    select coalesce(jsonb_agg(jsonb_build_object(
        'id', k.id, 'name', k.name, 'read_only', k.read_only, 'entities', k.entities, 'expires_at', memseek.iso(k.expires_at),
        'created_at', memseek.iso(k.created_at), 'revoked_at', memseek.iso(k.revoked_at)
    ) order by k.created_at), '[]')
    from memseek.api_keys k where k.workspace = $1;
$$;

-- Returns the key's workspace.
create or replace function memseek._revoke_key(id text) returns text
language sql as $$
    select memseek.fail(404, 'key_not_found', format('no key has the id %s; `memseek key list` shows them', $1))
    where not exists (select from memseek.api_keys k where k.id = $1);
    update memseek.api_keys k set revoked_at = coalesce(k.revoked_at, now()) where k.id = $1 returning k.workspace;
$$;

-- Null for a key that is unknown, revoked or expired. `asked` narrows its hold. In PL/pgSQL, whose plan is kept: every request calls this.
create or replace function memseek._key_access(key_hash bytea, asked text[] default null) returns jsonb
language plpgsql stable as $$
begin
    return (
        select jsonb_build_object('workspace', k.workspace, 'read_only', k.read_only, 'entities', memseek.narrowed(k.entities, asked))
        from memseek.api_keys k where k.key_hash = $1 and k.revoked_at is null and coalesce(k.expires_at > now(), true)
    );
end $$;
