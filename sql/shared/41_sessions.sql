-- Signing in to the explorer. A browser keeps a session's token and never a key: it would send its cookies to any
-- other server on the same host, and a token opens only the explorer, for a while.

create or replace function memseek._add_link(token_hash bytea, workspace text) returns void
language sql as $$
    select memseek._require_workspace($2);
    insert into memseek.sessions values ($1, $2, null, true, now() + interval '10 minutes');
$$;

-- `secret_hash` is of a key, or of a link, which is used up. Null if it is neither.
create or replace function memseek._open_session(secret_hash bytea, token_hash bytea) returns boolean
language sql as $$
    delete from memseek.sessions where expires_at <= now();
    with link as (delete from memseek.sessions s where s.token_hash = $1 and is_link returning workspace)
    insert into memseek.sessions
    select $2, workspace, key_hash, false, now() + interval '12 hours'
    from (select workspace, null::bytea from link union all select memseek._key_access($1) ->> 'workspace', $1) as opener (workspace, key_hash)
    where workspace is not null
    returning true;
$$;

-- As _key_access. A session ends with its key.
create or replace function memseek._session_access(token_hash bytea) returns jsonb
language plpgsql stable as $$
begin
    return (
        select case when s.key_hash is null then jsonb_build_object('workspace', s.workspace, 'read_only', false, 'entities', null)
            else memseek._key_access(s.key_hash) end
        from memseek.sessions s where s.token_hash = $1 and not s.is_link and s.expires_at > now());
end $$;

create or replace function memseek._close_session(token_hash bytea) returns void
language sql as $$
    delete from memseek.sessions s where s.token_hash = $1;
$$;
