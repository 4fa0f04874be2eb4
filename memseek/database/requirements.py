"""What Memseek needs of a server, checked with messages that say what to do."""

from psycopg import errors

from memseek.database.connections import Connection
from memseek.errors import MemseekError

OLDEST_POSTGRESQL = 16
OLDEST_PGVECTOR = (0, 8)


def prepare_server(connection: Connection) -> str:
    """Check the server, create pgvector if it is missing, and return the schema that holds it."""
    major = connection.info.server_version // 10_000
    if major < OLDEST_POSTGRESQL:
        raise _unsuitable(
            f"this server runs PostgreSQL {major}, and Memseek needs {OLDEST_POSTGRESQL} or later. Upgrade it, "
            "or unset MEMSEEK_DATABASE_URL and DATABASE_URL to use the managed local database"
        )
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise _unsuitable(f"this database is encoded in {encoding}; create one with ENCODING 'UTF8'")
    installed = connection.execute(
        "select nspname, extversion, has_schema_privilege(n.oid, 'usage'), "
        "format('GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user) "
        "from pg_extension join pg_namespace n on n.oid = extnamespace where extname = 'vector'"
    ).fetchone()
    if installed is None:
        _create_pgvector(connection)
        return prepare_server(connection)
    schema, version, usable, grant = installed
    if tuple(map(int, version.split(".")[:2])) < OLDEST_PGVECTOR:
        raise _unsuitable(
            f"this database has pgvector {version}, and Memseek needs 0.8 or later. Install a newer one on the "
            "server, then run ALTER EXTENSION vector UPDATE"
        )
    if not usable:
        raise _unsuitable(
            f"pgvector is in a schema that this user cannot use; ask an administrator to run {grant}"
        )
    return str(schema)


def _create_pgvector(connection: Connection) -> None:
    try:
        connection.execute("create extension vector schema public")
    except (errors.FeatureNotSupported, errors.UndefinedFile) as error:
        raise _unsuitable(
            "the server lacks the vector extension. Install pgvector 0.8 or later on it"
        ) from error
    except errors.InsufficientPrivilege as error:
        raise _unsuitable("ask an administrator to run CREATE EXTENSION vector in this database") from error


def _unsuitable(detail: str) -> MemseekError:
    return MemseekError("database_unsuitable", detail, 503)
