-- All that rests on the given objects, however indirectly, and is not Memseek's own in this schema, with the
-- statements that make it again (null where there are none). Run with an empty search path, for qualified names.
with recursive ours (classid, objid) as (
    select 'pg_proc'::regclass::oid, unnest(%(function)s::oid[])
    union all select 'pg_class'::regclass::oid, unnest(%(relation)s::oid[])
), reached (classid, objid, objsubid) as (
    select classid, objid, 0 from ours
    union
    select case when rule.oid is null then d.classid else 'pg_class'::regclass::oid end, coalesce(rule.ev_class, d.objid), d.objsubid
    from reached r
    join pg_depend d on (d.refclassid, d.refobjid) = (r.classid, r.objid) and r.objsubid = 0
    left join pg_rewrite rule on d.classid = 'pg_rewrite'::regclass and rule.oid = d.objid and rule.rulename = '_RETURN'
), theirs as (
    select r.classid, r.objid, r.objsubid from reached r
    where (r.classid, r.objid) not in (table ours)
        -- Row types and the like come and go with what they are part of.
        and (r.classid = 'pg_attrdef'::regclass or not exists (
            select from pg_depend where (classid, objid) = (r.classid, r.objid) and deptype = 'i'
                and (refclassid, refobjid) <> (r.classid, r.objid)))
        -- A publish puts its own triggers back on an application's tables.
        and not exists (
            select from pg_trigger t join pg_proc p on p.oid = t.tgfoid
            where r.classid = 'pg_trigger'::regclass and t.oid = r.objid and p.oid = any (%(function)s::oid[]) and p.proname ~ '^_')
        and not exists (
            select from pg_depend d join pg_class home on d.refclassid = 'pg_class'::regclass and home.oid = d.refobjid
            where (d.classid, d.objid) = (r.classid, r.objid) and d.deptype in ('a', 'i')
                and home.relnamespace = %(schema)s::oid and (home.relname ~ '^_' or home.oid = any (%(relation)s::oid[]))
                and case d.classid
                    when 'pg_trigger'::regclass then false
                    when 'pg_class'::regclass then (select relname ~ '^_' from pg_class where oid = d.objid)
                    else home.relkind = 'r' end)
), described as (
    select t.*, o.type, o.identity, c.relkind, c.relispopulated, coalesce(c.relowner, p.proowner) as owner,
        coalesce(c.relacl, p.proacl, acldefault(case when p.oid is null then 'r' else 'f' end::"char", coalesce(c.relowner, p.proowner))) as acl,
        case
            when c.relkind = 'v' then format('create view %s %s as %s', o.identity, options, rtrim(pg_get_viewdef(c.oid), ';'))
            when c.relkind = 'm' then format('create materialized view %s %s %s as %s with no data', o.identity, options,
                (select 'tablespace ' || quote_ident(spcname) from pg_tablespace where oid = c.reltablespace),
                rtrim(pg_get_viewdef(c.oid), ';'))
            when c.relkind = 'i' then pg_get_indexdef(c.oid)
            when p.prokind <> 'a' then pg_get_functiondef(p.oid)
            when o.type = 'trigger' then pg_get_triggerdef(t.objid)
            when o.type = 'table constraint' then (
                select format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
                from pg_constraint where oid = t.objid)
        end as definition
    from theirs t cross join pg_identify_object(t.classid, t.objid, t.objsubid) o
    left join pg_class c on t.classid = 'pg_class'::regclass and c.oid = t.objid and t.objsubid = 0
    left join pg_proc p on t.classid = 'pg_proc'::regclass and p.oid = t.objid,
    lateral (select 'with (' || array_to_string(c.reloptions, ', ') || ')') as given (options)
    where o.schema is distinct from 'pg_toast'
)
select classid, objid, objsubid, type, identity, definition,
    -- A definition names a function's columns by position. Left out, they are found by name, wherever they have moved.
    array(
        select coalesce(
            (select string_agg(quote_ident(attname), ', ' order by attnum) from pg_attribute
             where attrelid = (select typrelid from pg_type where oid = f.prorettype) and attnum > 0 and not attisdropped),
            (select string_agg(quote_ident(name), ', ' order by place)
             from unnest(f.proargnames, f.proargmodes) with ordinality as a (name, mode, place) where mode in ('o', 'b', 't')), '')
        from pg_depend d join pg_proc f on d.refclassid = 'pg_proc'::regclass and f.oid = d.refobjid
        where (d.classid, d.objid) = (x.classid, x.objid)
            or d.classid = 'pg_rewrite'::regclass and d.objid in (select oid from pg_rewrite where ev_class = x.objid)
    ) as column_lists,
    case when relkind is distinct from 'i' then pg_get_userbyid(owner) end as owner,
    array(
        select format('grant %s %s on %s %s to %s %s', g.privilege_type, granted.columns,
            case when relkind is null then 'routine' else 'table' end, identity,
            case g.grantee when 0 then 'public' else g.grantee::regrole::text end, case when g.is_grantable then 'with grant option' end)
        from (
            select acl, null where relkind is distinct from 'i'
            union all select attacl, format('(%I)', attname) from pg_attribute where attrelid = x.objid and relkind is not null
        ) as granted (acl, columns), aclexplode(granted.acl) g
    ) || array(
        select format('comment on %s %s is %L', case when d.objsubid > 0 then 'column' else replace(o.type, 'table ', '') end, o.identity, d.description)
        from pg_description d, pg_identify_object(d.classoid, d.objoid, d.objsubid) o where (d.classoid, d.objoid) = (x.classid, x.objid)
    ) || array(
        select format('alter %s %s alter %s set statistics %s', type, identity,
            case relkind when 'i' then attnum::text else quote_ident(attname) end, attstattarget)
        from pg_attribute where attrelid = x.objid and relkind in ('i', 'm') and attnum > 0 and attstattarget >= 0
    ) || array(
        select format('alter table %s %s trigger %I', tgrelid::regclass,
            case tgenabled when 'D' then 'disable' when 'A' then 'enable always' else 'enable replica' end, tgname)
        from pg_trigger where type = 'trigger' and oid = x.objid and tgenabled <> 'O'
    ) as finishing,
    coalesce(relkind = 'm' and relispopulated, false) as holds_rows
from described x order by objid
