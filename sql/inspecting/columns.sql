-- A table's columns: the declared type, the type beneath any domains and arrays, and the place in the primary key.
with recursive unwrapped (number, name, declared, type, is_array, depth) as (
    select attnum, attname, atttypid, atttypid, false, 0 from pg_attribute
    where attrelid = %(table)s::oid and attnum > 0 and not attisdropped
    union all
    select number, name, declared, case t.typtype when 'd' then t.typbasetype else t.typelem end,
        is_array or t.typtype <> 'd', depth + 1
    from unwrapped join pg_type t on t.oid = type where t.typtype = 'd' or t.typcategory = 'A'
)
select distinct on (number) name,
    (select typnamespace::regnamespace || '.' || typname from pg_type where oid = declared),
    -- After a dot, a keyword needs no quotes.
    (select typnamespace::regnamespace || '.'
            || case when typname ~ '^[a-z]+$' then typname else quote_ident(typname) end
        from pg_type where oid = type), is_array,
    (select array_position(conkey, number) from pg_constraint where conrelid = %(table)s::oid and contype = 'p')
from unwrapped order by number, depth desc
