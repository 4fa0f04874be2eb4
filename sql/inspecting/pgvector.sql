-- Where pgvector is installed, whether this role may use that schema, and the grant that would let it.
select nspname, extversion, has_schema_privilege(n.oid, 'usage'),
    format('GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)
from pg_extension join pg_namespace n on n.oid = extnamespace
where extname = 'vector'
