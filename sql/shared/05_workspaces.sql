-- Roles belong to the whole server, so their names carry the database's. With an underscore in that, the plain
-- form could be another's too: database a_b with workspace c, and a with b_c.
create or replace function memseek.role_name(workspace text, duty text) returns text
language sql stable
return (
    select case
        when octet_length(whole) <= 63 and strpos(current_database(), '_') = 0 then whole
        else concat_ws('_', left(workspace, 36), left(encode(digest, 'hex'), 16), duty)
    end
    from concat_ws('_', current_database(), workspace, duty) as whole,
        sha256(convert_to(current_database() || '/' || workspace, 'UTF8')) as digest
);

-- The role's name, or null if it is missing and this user may not create roles.
create or replace function memseek.ensure_role(workspace text, duty text) returns text
language plpgsql as $$
declare
    name constant text := memseek.role_name(workspace, duty);
begin
    if not exists (select from pg_roles where rolname = name) then
        execute format('create role %I', name);
    end if;
    return name;
exception when insufficient_privilege then
    return null;
end $$;

create or replace function memseek.register_workspace(workspace text) returns void
language plpgsql as $$
declare
    reader constant text := memseek.ensure_role(workspace, 'reader');
    writer constant text := memseek.ensure_role(workspace, 'writer');
    needed record;
begin
    if not pg_has_role(writer, reader, 'usage') and pg_has_role(reader, 'member with admin option') then
        execute format('grant %I to %I', reader, writer);
    end if;
    for needed in
        select nspname from pg_namespace
        where (nspname = 'memseek' or nspname = any(current_schemas(false)))
            and has_schema_privilege(oid, 'usage with grant option')
            and not has_schema_privilege(reader, oid, 'usage')
    loop
        execute format('grant usage on schema %I to %I', needed.nspname, reader);
    end loop;
    insert into memseek.workspaces (name, reader_role, writer_role, release)
    select workspace, reader, writer, release from memseek._installed
    on conflict (name) do update set reader_role = reader, writer_role = writer, release = excluded.release;
end $$;

-- Access follows from what an object is: a leading underscore is the owner's alone, a function that cannot
-- write is the reader's, and the rest is the writer's.
create or replace function memseek.grant_access(workspace text) returns void
language plpgsql as $$
declare
    statement text;
begin
    for statement in
        with space as (
            select n.oid, w.reader_role, w.writer_role
            from memseek.workspaces w join pg_namespace n on n.nspname = w.name
            where w.name = workspace
        ), routine as (
            select p.oid, p.proname, p.proowner, coalesce(p.proacl, acldefault('f', p.proowner)) as granted,
                case p.provolatile when 'v' then s.writer_role else s.reader_role end as grantee
            from space s join pg_proc p on p.pronamespace = s.oid
            where pg_has_role(p.proowner, 'usage')
        ), relation as (
            select c.oid, s.reader_role, s.writer_role
            from space s join pg_class c on c.relnamespace = s.oid
            where c.relkind in ('v', 'm') and c.relname !~ '^_' and pg_has_role(c.relowner, 'usage')
        )
        select format('revoke execute on routine %s from public', string_agg(oid::regprocedure::text, ', '))
        from routine where granted @> makeaclitem(0, proowner, 'execute', false) having count(*) > 0
        union all
        select format('grant execute on routine %s to %I', string_agg(oid::regprocedure::text, ', '), grantee)
        from routine
        where proname !~ '^_' and not granted @> makeaclitem(to_regrole(quote_ident(grantee)), proowner, 'execute', false) group by grantee
        union all
        select format('grant select on %s to %I', oid::regclass, reader_role)
        from relation where not has_table_privilege(reader_role, oid, 'select')
        union all
        select format('grant insert, update, delete on %s to %I', oid::regclass, writer_role)
        from relation
        where exists (select from pg_trigger where tgrelid = relation.oid and tgname <> 'read_only')
            and not has_table_privilege(writer_role, oid, 'insert')
    loop
        execute statement;
    end loop;
end $$;

create or replace function memseek.major_version() returns integer
language sql stable
return current_setting('server_version_num')::integer / 10000;
