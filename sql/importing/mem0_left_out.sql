select 'vectors, which are made again', count(vector) from {part}
union all
select 'expiry dates that have yet to come', count(*) from {part} where (payload ->> 'expiration_date')::date >= current_date
union all
select 'tables that index names', count(*) from pg_class where relname = %(part)s || '_entities' and pg_table_is_visible(oid)
