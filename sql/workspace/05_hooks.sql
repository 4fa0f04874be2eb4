-- A feature joins in on an occasion by having a function with that occasion's prefix: _tick_*, _published_*,
-- _reindex_*, _after_reading_*(entity, inputs) or _erase_*(entities, ids).

-- In name order.
create or replace function _hooks(prefix text, argument_count integer default 0) returns setof regproc
language sql stable as $$
    select oid::regproc from pg_proc
    -- A range, since LIKE with a parameter would read every workspace's functions.
    where proname > $1::name and proname < ($1 || '~')::name and pronargs = $2
        and pronamespace = (select oid from pg_namespace where nspname = current_schema())
    order by proname;
$$;

create or replace function _run_hooks(prefix text) returns void
language plpgsql as $$
declare
    hook regproc;
begin
    for hook in select _hooks(prefix) loop
        execute format('select %s()', hook);
    end loop;
end $$;

create or replace function _run_hooks(prefix text, whose anyelement, which anycompatible) returns void
language plpgsql as $$
declare
    hook regproc;
begin
    for hook in select _hooks(prefix, 2) loop
        execute format('select %s($1, $2)', hook) using whose, which;
    end loop;
end $$;
