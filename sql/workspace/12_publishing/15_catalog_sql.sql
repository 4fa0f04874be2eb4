-- SQL written in a catalog runs in a SECURITY DEFINER function of a role that can only read this workspace. Inside
-- such a function PostgreSQL refuses to change roles. The role is not the reader itself, whose members could then
-- rewrite the function.

create or replace function _query_role() returns text
language plpgsql as $$
declare
    role_name constant text := memseek.ensure_role(current_schema(), 'query');
begin
    if role_name is null then
        perform memseek.fail(403, 'forbidden', format(
            'SQL in a catalog runs as a role of its own, and this user may not create roles; ask an administrator '
            'to run ALTER ROLE %I CREATEROLE', current_user));
    end if;
    if not pg_has_role(role_name, memseek.role_name(current_schema(), 'reader'), 'usage') then
        execute format('grant %I to %I', memseek.role_name(current_schema(), 'reader'), role_name);
    end if;
    if not pg_has_role(role_name, 'usage') then
        -- By name: the keyword CURRENT_USER in a grant crashes older Supabase servers.
        execute format('grant %I to %I with inherit true, set true', role_name, current_user);
    end if;
    return role_name;
end $$;

-- The query's columns as a function declares them. It is checked against the workspace, and not run.
create or replace function _query_columns(query text) returns text
language plpgsql as $$
declare
    shape constant text := format(E'select * from (\n%s\n) shape limit 0', query);
    single refcursor;
    columns text;
    hint text;
begin
    -- Only a single statement can be a cursor.
    open single for execute 'explain ' || shape using '{}'::jsonb;
    close single;
    execute 'create temporary table _query_shape as ' || shape || ' with no data' using '{}'::jsonb;
    select string_agg(format('%I %s', attname, format_type(atttypid, null)), ', ' order by attnum) into columns
    from pg_attribute where attrelid = 'pg_temp._query_shape'::regclass and attnum > 0;
    drop table pg_temp._query_shape;
    return columns;
exception when undefined_column or undefined_function then
    -- Only the message reaches the catalog's author, and the hint has the nearest name.
    get stacked diagnostics hint = pg_exception_hint;
    raise using errcode = sqlstate, message = concat_ws('. ', sqlerrm, nullif(hint, ''));
end $$;

create or replace function _confine_query_function(name text) returns void
language plpgsql as $$
declare
    owner constant text := _query_role();
begin
    execute format('grant create on schema %I to %I', current_schema(), owner);
    execute format('alter function %I(jsonb) owner to %I', name, owner);
    execute format('revoke create on schema %I from %I', current_schema(), owner);
end $$;

-- The query takes one jsonb argument, $1, whose name marks the function as catalog SQL even where a restore has lost
-- its owner. Its caller may have turned sequential scans off for plans of its own.
create or replace function _create_query_function(name text, query text) returns void
language plpgsql as $$
begin
    execute format(
        'create or replace function %I(_catalog_sql jsonb) returns table (%s) language sql stable security definer '
        'set search_path from current set enable_seqscan = on as %L', name, _query_columns(query), query);
    perform _confine_query_function(name);
end $$;
