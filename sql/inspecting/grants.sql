-- What users have granted on the given objects and on their columns.
select o.namespace, o.name::text, o.column_name::text, g.privilege_type,
    case g.grantee when 0 then 'public' else g.grantee::regrole::text end as grantee, g.is_grantable
from (
    select 'function', proname, null::name, proacl, proowner from pg_proc where oid = any (%(function)s::oid[])
    union all
    select 'relation', relname, null, relacl, relowner from pg_class where oid = any (%(relation)s::oid[])
    union all
    select 'relation', relname, attname, attacl, relowner from pg_attribute join pg_class c on c.oid = attrelid
    where c.oid = any (%(relation)s::oid[])
) as o (namespace, name, column_name, acl, owner), aclexplode(o.acl) g
where g.grantee <> o.owner and not (g.grantee = 0 and o.namespace = 'function')
    -- The workspace's own roles get theirs from what each object is.
    and (o.name ~ '^_' or pg_get_userbyid(g.grantee) not in (
        select unnest(array[reader_role, writer_role]) from memseek.workspaces
        where name = current_schema() and reader_role is not null))
