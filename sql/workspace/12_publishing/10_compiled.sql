-- Replacing what the compiler made, touching only what differs.

-- The names by which DROP knows an object: none if it is missing, several for an overloaded function.
create or replace function _drop_targets(kind text, object_name text) returns setof text
language sql stable as $$
    select oid::regprocedure::text from pg_proc
    where kind = 'function' and proname = object_name::name and pronamespace = quote_ident(current_schema())::regnamespace
    union all
    select format('%I on _records', tgname) from pg_trigger
    where kind = 'trigger' and tgrelid = '_records'::regclass and tgname = object_name::name
    union all
    select oid::regclass::text from pg_class
    where relname = object_name::name and relnamespace = quote_ident(current_schema())::regnamespace
        and relkind::text = '{"view": "v", "materialized view": "m", "index": "i", "type": "c"}'::jsonb ->> kind
$$;

-- What falls with it is either compiled too, and so made again, or a user's, and so stops the publish.
create or replace function _drop_compiled(kind text, object_name text) returns void
language plpgsql set client_min_messages = warning as $$
declare
    target text;
begin
    for target in select _drop_targets(kind, object_name) loop
        execute format('drop %s %s cascade', kind, target);
    end loop;
end $$;

-- Users' own views and functions that are built on compiled ones.
create or replace function _users_dependents() returns table (dependent text, built_on text)
language sql stable as $$
    with ours (classid, objid, name) as (
        select 'pg_class'::regclass, c.oid, o.name from _compiled o join pg_class c on c.relname = o.name::name
        where c.relnamespace = quote_ident(current_schema())::regnamespace
        union all
        select 'pg_proc'::regclass, p.oid, o.name from _compiled o join pg_proc p on p.proname = o.name::name
        where p.pronamespace = quote_ident(current_schema())::regnamespace
    )
    select distinct pg_describe_object(theirs.classid, theirs.objid, 0), ours.name
    from ours
    join pg_depend d on d.refclassid = ours.classid and d.refobjid = ours.objid and d.deptype = 'n'
    left join pg_rewrite rule on d.classid = 'pg_rewrite'::regclass and rule.oid = d.objid,
    lateral (
        select case when rule.oid is null then d.classid else 'pg_class'::regclass::oid end, coalesce(rule.ev_class, d.objid)
    ) theirs (classid, objid)
    where d.classid <> 'pg_trigger'::regclass and (theirs.classid, theirs.objid) not in (select classid::oid, objid from ours)
$$;

create or replace function _install_compiled(kind text, object_name text, source text, script text) returns void
language plpgsql as $$
begin
    if kind in ('view', 'function') then
        begin
            execute script;
            if (select count(*) from _drop_targets(kind, object_name)) = 1 then
                return;
            end if;
        exception when invalid_table_definition or invalid_function_definition or ambiguous_function
            or duplicate_function or duplicate_table or duplicate_object
        then
            null;  -- Its columns or arguments have changed too much for it to be replaced.
        end;
    end if;
    perform _drop_compiled(kind, object_name);
    execute script;
exception when syntax_error_or_access_rule_violation or data_exception or feature_not_supported then
    perform memseek.fail(422, 'definition', format('%s: %s %s: %s', source, kind, object_name, sqlerrm));
end $$;

-- Takes [{kind, name, source, script, digest}] in order. Returns a sentence for each user's object that was lost.
create or replace function _replace_compiled(objects jsonb) returns text[]
language plpgsql as $$
declare
    before constant jsonb := (select jsonb_agg(d) from _users_dependents() d);
    wanted record;
begin
    perform _drop_compiled(c.kind, c.name) from _compiled c
    where not objects @> jsonb_build_array(jsonb_build_object('kind', c.kind, 'name', c.name))
    order by c.position desc;

    for wanted in
        select o.*, c.digest as installed_digest
        from rows from (jsonb_to_recordset(objects) as (kind text, name text, source text, script text, digest text))
            with ordinality as o
        left join _compiled c using (kind, name)
        order by o.ordinality
    loop
        if wanted.digest is distinct from wanted.installed_digest
            or not exists (select from _drop_targets(wanted.kind, wanted.name))
        then
            perform _install_compiled(wanted.kind, wanted.name, wanted.source, wanted.script);
        end if;
    end loop;

    delete from _compiled;
    insert into _compiled (kind, name, position, digest)
    select o ->> 'kind', o ->> 'name', position, o ->> 'digest'
    from jsonb_array_elements(objects) with ordinality as listed (o, position);

    return array(
        select format('%s is built on %s, which this catalog removes or reshapes; drop it, publish, and create it again',
            dependent, built_on)
        from (
            select * from jsonb_to_recordset(before) as (dependent text, built_on text)
            except select * from _users_dependents()
        ) lost order by 1
    );
end $$;
