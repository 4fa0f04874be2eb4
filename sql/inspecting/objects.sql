-- The functions, views, types and tables of the current schema that have one of the given names.
-- CREATE OR REPLACE can turn one into another whose shape begins with its own.
with named as (
    select 'function' as namespace, 'routine' as kind, p.oid, p.proname as name,
        format('%I.%I(%s)', current_schema(), p.proname, oidvectortypes(p.proargtypes)) as target,
        -- Whether it can write is part of the shape, because its grants follow from that.
        array[p.prokind::text, pg_get_function_identity_arguments(p.oid), coalesce(pg_get_function_result(p.oid), ''),
              (p.provolatile = 'v')::text] || array_fill('default'::text, array[p.pronargdefaults]) as shape
    from pg_proc p
    where p.pronamespace = quote_ident(current_schema())::regnamespace and p.proname = any (%(function)s::name[])
    union all
    select 'relation', ('{"v": "view", "m": "materialized view", "c": "type", "r": "table"}'::jsonb ->> c.relkind::text),
        c.oid, c.relname, format('%I.%I', current_schema(), c.relname),
        array[c.relkind::text] || case c.relkind
            -- These two cannot be replaced at all: the first is kept if it is the same, and the second never is.
            when 'm' then array[pg_get_viewdef(c.oid) || columns::text]
            when 'c' then array[c.oid::text]
            else columns end
    from pg_class c, lateral (
        select array_agg(format('%I %s %s', attname, format_type(atttypid, atttypmod), attcollation) order by attnum)
        from pg_attribute where attrelid = c.oid and attnum > 0
    ) as listed (columns)
    where c.relnamespace = quote_ident(current_schema())::regnamespace and c.relkind in ('v', 'm', 'c', 'r')
        and c.relname = any (%(relation)s::name[])
)
-- Functions first, since their targets name types.
select namespace, kind, oid, name::text, target, shape from named order by namespace, oid
