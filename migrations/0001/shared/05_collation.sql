-- Letter case by Unicode's rules, whatever the database's locale. Some builds of PostgreSQL have no ICU.
do $$
declare
    candidates constant name[] := '{und-x-icu, pg_c_utf8, C.utf8, en_US.utf8, en_US.UTF-8}';
begin
    execute (
        select format('create collation unicode from %I', collname) from pg_collation
        where collname = any (candidates) order by array_position(candidates, collname) limit 1);
end $$;
