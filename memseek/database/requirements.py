"""What Memseek needs of a server, checked with messages that say what to do."""

import psycopg
from psycopg import errors

from memseek.database.connections import Connection
from memseek.database.objects import ask
from memseek.database.release import version_numbers
from memseek.errors import MemseekError

OLDEST_POSTGRESQL = 16
OLDEST_PGVECTOR = (0, 8)
SOUND_PGVECTOR = (0, 8, 4)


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
    if not (installed := ask(connection, "pgvector")):
        _create_pgvector(connection)
        return prepare_server(connection)
    [(schema, version, usable, grant)] = installed
    if version_numbers(version) < OLDEST_PGVECTOR:
        raise _unsuitable(
            f"this database has pgvector {version}, and Memseek needs 0.8 or later. Install a newer one on the "
            "server, then run ALTER EXTENSION vector UPDATE"
        )
    if not usable:
        raise _unsuitable(
            f"pgvector is in a schema that this user cannot use; ask an administrator to run {grant}"
        )
    return str(schema)


def server_warning(url: str) -> str | None:
    """What is wrong with a server that Memseek can still use. One that does not answer is the caller's to report."""
    try:
        with psycopg.connect(url, connect_timeout=5) as connection:
            query = "select default_version from pg_available_extensions where name = 'vector'"
            (version,) = connection.execute(query).fetchone() or (None,)
    except psycopg.Error:
        return None
    if version and OLDEST_PGVECTOR <= version_numbers(version) < SOUND_PGVECTOR:
        return (
            f"this server has pgvector {version}. Before 0.8.4, vacuum can damage an HNSW index, which an entity "
            "gets at 10,000 vectors. Upgrade pgvector."
        )
    return None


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
