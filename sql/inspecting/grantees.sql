-- The roles that hold a privilege on a view or a function.
select distinct grantee::regrole::text
from aclexplode(case when %(is_relation)s
    then (select relacl from pg_class where oid = to_regclass(%(identity)s))
    else (select proacl from pg_proc where oid = to_regprocedure(%(identity)s)) end)
where grantee <> 0
