"""What Memseek needs of a server, checked with messages that say what to do."""

from psycopg import errors, sql

from memseek.database.connections import Connection
from memseek.errors import MemseekError

OLDEST_POSTGRESQL = 16
OLDEST_PGVECTOR = (0, 8)
EXTENSIONS = ("vector", "pg_trgm", "unaccent")


def prepare_server(connection: Connection) -> list[str]:
    """Check the server, create the extensions that are missing, and return the schemas that hold them."""
    major = connection.info.server_version // 10_000
    if major < OLDEST_POSTGRESQL:
        raise _unsuitable(
            f"this server runs PostgreSQL {major}, and Memseek needs {OLDEST_POSTGRESQL} or later. Upgrade it, "
            "or unset MEMSEEK_DATABASE_URL and DATABASE_URL to use the managed local database"
        )
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise _unsuitable(f"this database is encoded in {encoding}; create one with ENCODING 'UTF8'")
    return list(dict.fromkeys(_extension_schema(connection, name) for name in EXTENSIONS))


def _extension_schema(connection: Connection, name: str) -> str:
    installed = connection.execute(
        "select nspname, extversion from pg_extension join pg_namespace n on n.oid = extnamespace "
        "where extname = %s",
        [name],
    ).fetchone()
    if installed is None:
        _create_extension(connection, name)
        return _extension_schema(connection, name)
    schema, version = installed
    if name == "vector" and tuple(map(int, version.split(".")[:2])) < OLDEST_PGVECTOR:
        raise _unsuitable(
            f"this database has pgvector {version}, and Memseek needs 0.8 or later. Install a newer one on the "
            "server, then run ALTER EXTENSION vector UPDATE"
        )
    return str(schema)


def _create_extension(connection: Connection, name: str) -> None:
    # pgvector goes where users will look for its types; the others are ours alone.
    schema = sql.SQL("" if name == "vector" else "schema memseek")
    try:
        connection.execute(sql.SQL("create extension {} {}").format(sql.Identifier(name), schema))
    except (errors.FeatureNotSupported, errors.UndefinedFile) as error:
        package = "pgvector 0.8 or later" if name == "vector" else "PostgreSQL's contrib modules"
        raise _unsuitable(f"the server lacks the {name} extension. Install {package} on it") from error
    except errors.InsufficientPrivilege as error:
        raise _unsuitable(f"ask an administrator to run CREATE EXTENSION {name} in this database") from error


def _unsuitable(detail: str) -> MemseekError:
    return MemseekError("database_unsuitable", detail, 503)
