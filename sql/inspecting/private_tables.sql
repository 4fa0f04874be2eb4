-- The current schema's tables and types whose names say that they are Memseek's.
select relname from pg_class
where relnamespace = quote_ident(current_schema())::regnamespace and relkind in ('r', 'c') and relname ~ '^_'
