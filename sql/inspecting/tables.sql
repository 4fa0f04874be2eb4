-- The application's tables and views: all but PostgreSQL's and Memseek's.
select n.nspname, c.relname, format('%I.%I', n.nspname, c.relname), c.oid, c.relkind = 'p'
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$|memseek$)'
    and not exists (select from pg_class ours where ours.relname = '_records' and ours.relnamespace = n.oid)
