-- What a person in psql may use, without the hundreds of functions that are the engine's own.

create or replace view help as
with here as (select relnamespace as oid from pg_class where oid = '_catalog'::regclass),
usable (name, kind, arguments, returns, description) as (
    select p.proname, case p.prokind when 'p' then 'procedure' else 'function' end,
        -- Without the casts on defaults, which only repeat their types.
        replace(regexp_replace(pg_get_function_arguments(p.oid), '(?<=NULL|'')::[^,'']+|\mIN ', '', 'g'), ' DEFAULT ', ' = '),
        regexp_replace(pg_get_function_result(p.oid), '^TABLE\((.*)\)$', '\1'), obj_description(p.oid, 'pg_proc')
    from here join pg_proc p on p.pronamespace = here.oid
    where p.proname !~ '^(_|api_)' and has_function_privilege(p.oid, 'execute')
        -- The others that have no description serve the Python classes.
        and (obj_description(p.oid, 'pg_proc') is not null
            or exists (select from _definitions d where d.kind in ('view', 'artifact') and d.name = p.proname))
    union all
    select c.relname,
        case when exists (select from _definitions d where d.kind = 'collection' and d.name = c.relname) then 'collection' else 'view' end,
        null, (
            select string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', ' order by attnum)
            from pg_attribute where attrelid = c.oid and attnum > 0),
        obj_description(c.oid, 'pg_class')
    from here join pg_class c on c.relnamespace = here.oid
    where c.relname !~ '^_' and c.relkind in ('v', 'm') and has_table_privilege(c.oid, 'select')
)
select name::text collate "C", kind,
    coalesce(description, case when kind = 'collection' then 'Its current records.' end) as description,
    replace(arguments, 'timestamp with time zone', 'timestamptz') as arguments,
    replace(returns, 'timestamp with time zone', 'timestamptz') as returns
from usable
order by kind, name;

comment on view help is 'What you may call and read in this workspace.';
comment on column help.name is 'Of the function or view, in this schema.';
comment on column help.kind is 'collection, function, procedure (which takes CALL) or view.';
comment on column help.description is 'What it is for.';
comment on column help.arguments is 'What it takes, each by name (k => 5) or in order. One with = may be left out.';
comment on column help.returns is 'Its columns, or its type.';
