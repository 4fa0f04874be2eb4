-- Take every table of the current schema, and the views in memseek.views, or fail soon with lock_not_available.
-- Every wait that others queue behind is shorter than the deadlock timeout, so it is the upgrade that gives way.
do $$
declare
    space constant oid := quote_ident(current_schema())::regnamespace;
    tables constant regclass[] := array(
        select oid from pg_class where relnamespace = space and relkind = 'r' and (relname ~ '^_' or current_schema() = 'memseek')
            -- Where the triggers on an application's tables leave their rows meanwhile.
            and relname <> '_waiting_rows'
        order by oid);
    wanted regclass[] := tables || current_setting('memseek.views')::oid[]::regclass[];
    relation regclass;
begin
    -- This holds up no one but autovacuum, which steps aside only for a wait that outlasts that timeout.
    set local lock_timeout = '3s';
    execute format('lock table %s in share update exclusive mode', array_to_string(tables, ', '));
    set local lock_timeout = '400ms';
    if current_schema() <> 'memseek' then
        perform _hold_writers();
    end if;
    -- A reader that holds one relation and waits for another of ours will never let go. So that one is asked for
    -- first in the next round, until the first is the one that readers begin with.
    for round in 1..10 loop
        begin
            foreach relation in array wanted loop
                -- LOCK on a view would also lock whatever it reads, in any schema.
                execute format(case when relation = any (tables) then 'lock table %s' else 'alter view %s reset (check_option)' end, relation);
                set local lock_timeout = '50ms';
            end loop;
            set local lock_timeout = '400ms';
            return;
        exception when lock_not_available then
            exit when relation = wanted[1];
            wanted := relation || array_remove(wanted, relation);
        end;
    end loop;
    raise lock_not_available;
end $$
