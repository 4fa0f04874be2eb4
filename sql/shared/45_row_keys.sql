-- The values in a composite key, which is a row as PostgreSQL prints it: (7,"a ""b""") holds 7 and a "b".
create or replace function memseek.key_parts(key text) returns text[]
language sql immutable strict parallel safe
return array(
    select coalesce(regexp_replace(part[1], '(["\\])\1', '\1', 'g'), part[2])
    from regexp_matches(key, '[(,](?:"((?:[^"]|"")*)"|([^",)]+))', 'g') as part);
