-- Each index that calls a function of the given schemas, with a digest of all the code that its entries come from.
-- PostgreSQL records no dependency for a call inside a quoted body, so those are found by name.
with recursive calls (index_id, function_id) as (
    select d.objid, p.oid
    from pg_proc p
    join pg_depend d on (d.refclassid, d.refobjid, d.classid) = ('pg_proc'::regclass, p.oid, 'pg_class'::regclass)
    join pg_index i on i.indexrelid = d.objid
    where p.pronamespace in (select oid from pg_namespace where nspname = any (%(schemas)s::name[]))
    union
    select calls.index_id, callee.oid
    from calls join pg_proc caller on caller.oid = calls.function_id
    join pg_proc callee on callee.provolatile = 'i' and callee.pronamespace in (caller.pronamespace, 'memseek'::regnamespace)
        and strpos(coalesce(pg_get_function_sqlbody(caller.oid), caller.prosrc), callee.proname || '(') > 0
)
select index_id, md5(string_agg(coalesce(pg_get_function_sqlbody(p.oid), p.prosrc), ' ' order by p.proname, p.pronargs))
from calls join pg_proc p on p.oid = function_id group by index_id
