-- API keys. These functions run with the caller's rights, and only the owner may touch the table. They take
-- hashes, so that a key is in no statement that the server might log.

create or replace function memseek._require_workspace(workspace text) returns void
language sql stable as $$
    select memseek.fail(404, 'workspace_not_found', format(
        'there is no workspace %s; create it with `memseek create-workspace` or `memseek publish`', $1))
    where not exists (select from memseek.workspaces where name = $1);
$$;

create or replace function memseek._add_key(id text, key_hash bytea, workspace text, read_only boolean, name text)
returns void
language sql as $$
    select memseek._require_workspace($3);
    insert into memseek.api_keys (id, key_hash, workspace, read_only, name) values ($1, $2, $3, $4, $5);
$$;

create or replace function memseek._list_keys(workspace text) returns jsonb
language sql stable as $$
    select memseek._require_workspace($1);
    select coalesce(jsonb_agg(jsonb_build_object(
        'id', k.id, 'name', k.name, 'read_only', k.read_only,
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

-- Null for a key that is unknown or revoked. In PL/pgSQL, whose plan is kept: every request calls this.
create or replace function memseek._key_access(key_hash bytea) returns jsonb
language plpgsql stable as $$
begin
    return (
        select jsonb_build_object('workspace', k.workspace, 'read_only', k.read_only)
        from memseek.api_keys k where k.key_hash = $1 and k.revoked_at is null
    );
end $$;
