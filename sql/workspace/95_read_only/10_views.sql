-- PostgreSQL passes writes through a view of one table. Grants stop every role but the owner, who is the usual user of
-- psql, and whose DELETE on `records` would remove rows behind the back of versions, postings and erasure.

create or replace function _refuse_write() returns trigger
language plpgsql as $$
begin
    perform memseek.fail(409, 'immutable', concat_ws('; ', tg_table_name || ' is read-only', tg_argv[0]));
    return null;
end $$;

create or replace trigger read_only instead of insert or update or delete on records
for each row execute function _refuse_write('write to the view of a collection, or call ingest() or erase()');

create or replace trigger read_only instead of insert or update or delete on runs
for each row execute function _refuse_write();

create or replace trigger read_only instead of insert or update or delete on erasures
for each row execute function _refuse_write();

create or replace trigger read_only instead of insert or update or delete on held_logins
for each row execute function _refuse_write('call allow() or disallow()');
