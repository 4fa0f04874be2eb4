-- Holding database logins to entities. PostgreSQL cannot filter a materialized view, so a held login leaves the
-- reader and writer roles for two that lack those.

create or replace function _held_role(duty text) returns text
language sql stable as $$ select memseek.role_name(current_schema(), 'held_' || duty) $$;

-- Held roles get what the others have of the engine's and the catalog's own objects. The views become security
-- barriers, or a condition in a held login's query could be tried on rows that it may not see, and tell of them in
-- its errors. A barrier keeps conditions on properties from their indexes, so it stands only while a login is held.
create or replace function _grant_held_access() returns void
language plpgsql as $$
declare
    any_held constant boolean := exists (select from _held_logins);
    reader constant text := case when any_held then memseek.ensure_role(current_schema(), 'held_reader') end;
    writer constant text := case when any_held then memseek.ensure_role(current_schema(), 'held_writer') end;
    ours constant text[] := array(
        select name from _compiled union select jsonb_path_query(objects, '$.*[*]') #>> '{}' from _installed);
    statement text;
begin
    for statement in
        with relation as (
            select oid, relname, coalesce('security_barrier=true' = any (reloptions), false) as is_barrier from pg_class
            where relnamespace = quote_ident(current_schema())::regnamespace and relkind = 'v' and relname = any (ours) and relname !~ '^_'
        )
        select format('alter view %I %s', relname, case when any_held then 'set (security_barrier = true)' else 'reset (security_barrier)' end)
        from relation where is_barrier <> any_held
        union all
        select format('grant %I to %I', reader, writer) where not pg_has_role(writer, reader, 'usage')
        union all
        select format('grant usage on schema %I to %I', nspname, reader) from pg_namespace
        where (nspname = 'memseek' or nspname = any (current_schemas(false))) and has_schema_privilege(oid, 'usage with grant option')
            and not has_schema_privilege(reader, oid, 'usage')
        union all
        select format('grant select on _held_role_mark to %I', reader) where not has_table_privilege(reader, '_held_role_mark', 'select')
        union all
        select format('grant select on %I to %I', relname, reader) from relation where not has_table_privilege(reader, oid, 'select')
        union all
        select format('grant insert, update, delete on %I to %I', relname, writer) from relation
        where exists (select from pg_trigger where tgrelid = relation.oid and tgname <> 'read_only')
            and not has_table_privilege(writer, oid, 'insert')
        union all
        select format('grant execute on routine %s to %I', oid::regprocedure, grantee)
        from pg_proc, lateral (select case provolatile when 'v' then writer else reader end) as duty (grantee)
        where any_held and pronamespace = quote_ident(current_schema())::regnamespace and proname = any (ours) and proname !~ '^_'
            and not has_function_privilege(grantee, oid, 'execute')
    loop
        execute statement;
    end loop;
end $$;

create or replace function _published_holds() returns void language sql as $$ select _grant_held_access() $$;

create or replace function _leave_roles(login name) returns void
language plpgsql as $$
declare
    membership record;
begin
    for membership in
        select roleid::regrole as role, grantor::regrole as grantor from pg_auth_members
        where member = (select oid from pg_roles where rolname = login) and pg_get_userbyid(roleid) in (
            select memseek.role_name(current_schema(), duty) from unnest('{reader, writer, held_reader, held_writer}'::text[]) as duty)
    loop
        execute format('revoke %s from %I granted by %s', membership.role, login, membership.grantor);
    end loop;
end $$;

-- These two run with the caller's rights, and only the owner may touch the table.
create or replace function allow(
    login name, entities text[] default null, read_only boolean default null, expires_at timestamptz default null
) returns void language plpgsql set search_path from current as $$
declare
    held _held_logins := (select h from _held_logins h where h.login = $1);
    reads_all constant text := memseek.role_name(current_schema(), 'reader');
begin
    entities := memseek.checked_hold(coalesce(entities, held.entities, '{}'));
    if not exists (select from pg_roles where rolname = login and rolcanlogin) then
        perform memseek.fail(404, 'login_not_found', format(
            'there is no login %s; a hold is on the role that logs in, and not on a group of them', memseek.shown(login)));
    elsif memseek.ensure_role(current_schema(), 'held_reader') is null then
        perform memseek.fail(403, 'forbidden', format(
            'held logins need roles of their own; ask an administrator to run ALTER ROLE %I CREATEROLE', current_user));
    end if;
    -- Left out, it keeps a login that could only read from writing.
    read_only := coalesce(read_only, held.read_only, (
        select bool_or(rolname ~ 'reader$') and not bool_or(rolname ~ 'writer$') from pg_roles
        where rolname in (reads_all, memseek.role_name(current_schema(), 'writer'), _held_role('reader'), _held_role('writer'))
            and pg_has_role(login, oid, 'member')), false);
    insert into _held_logins values ($1, entities, coalesce($4, held.expires_at), read_only)
    on conflict on constraint _held_logins_pkey do update
    set entities = excluded.entities, expires_at = excluded.expires_at, read_only = excluded.read_only;
    perform _grant_held_access(), _leave_roles(login);
    execute format('grant %I to %I', _held_role(case when read_only then 'reader' else 'writer' end), login);
    if login in (select bypassing.login from _bypassing_logins bypassing) then
        perform memseek.fail(409, 'login_not_holdable', format(
            '%s could read every entity all the same: it is a superuser or an owner, or has %s through another role',
            memseek.shown(login), reads_all));
    end if;
end $$;
comment on function allow is
    'Give a database login these entities and no others. A name that ends in / is a prefix. Null keeps what it had.';

create or replace function disallow(login name) returns void
language plpgsql set search_path from current as $$
begin
    delete from _held_logins h where h.login = $1;
    if not found then
        perform memseek.fail(404, 'login_not_found', format('no login %s is held', memseek.shown(login)));
    end if;
    perform _leave_roles(login), _grant_held_access();
end $$;
comment on function disallow is 'End a held login''s access to the workspace.';

-- Held logins that have since been given a way round their hold.
create or replace view _bypassing_logins as
select h.login from _held_logins h join pg_roles login on login.rolname = h.login
where exists (
    select from pg_roles other
    where pg_has_role(login.oid, other.oid, 'member') and has_table_privilege(other.oid, 'daily_activity'::regclass, 'select'));

create or replace view held_logins as
select login::text, entities, expires_at, read_only from _held_logins where exists (table _unheld);
comment on view held_logins is 'The database logins that are held to some entities.';
