-- Statements that leave the given objects resting on nothing, so that a migration meets only tables, and dropping
-- one object takes no other of ours along, nor what users have built on that other.
select format('drop trigger %I on %s', tgname, tgrelid::regclass)
from pg_trigger join pg_class c on c.oid = tgrelid
where tgfoid = any (%(function)s::oid[]) and c.relnamespace = quote_ident(current_schema())::regnamespace
    and (c.relname ~ '^_' or c.oid = any (%(relation)s::oid[]))
union all
select format('create or replace view %s as select %s', c.oid::regclass, string_agg(
    concat('null::', format_type(atttypid, atttypmod), ' collate ' || nullif(attcollation, 0)::regcollation, ' as ', quote_ident(attname)),
    ', ' order by attnum))
from pg_class c join pg_attribute on attrelid = c.oid and attnum > 0
where c.oid = any (%(relation)s::oid[]) and c.relkind = 'v' group by c.oid
union all
-- A comment would outlive the release that wrote it.
select format('comment on %s %s is null', o.type, o.identity)
from pg_description d, pg_identify_object(d.classoid, d.objoid, 0) o
where d.classoid = 'pg_proc'::regclass and d.objoid = any (%(function)s::oid[])
