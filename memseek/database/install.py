"""Bringing the shared schema and each workspace up to this release: migrate tables, replace functions."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from psycopg import errors, sql

from memseek import resources
from memseek.database.connections import Connection, connect, explained_errors
from memseek.database.requirements import prepare_server
from memseek.errors import MemseekError

SHARED_SCHEMA = "memseek"
_RESERVED = re.compile(r"public|memseek|information_schema|pg_.*")
_WORKSPACE_NAME = re.compile(r"[a-z][a-z0-9_-]{0,47}")
_INSTALL_LOCK = 0x6D656D7365656B  # "memseek"


def check_workspace_name(workspace: str) -> None:
    if not _WORKSPACE_NAME.fullmatch(workspace):
        raise MemseekError(
            "workspace_name",
            f"{workspace!r} cannot name a workspace: use up to 48 lower-case letters, digits, _ and -, "
            "starting with a letter",
        )
    if _RESERVED.fullmatch(workspace):
        raise MemseekError("workspace_name", f"{workspace!r} is a reserved schema name; choose another")


def install_shared(url: str) -> bool:
    """Returns whether anything had to be done."""
    return _install(url, SHARED_SCHEMA)


def install_workspace(url: str, workspace: str) -> bool:
    """Create the workspace if it is missing, or bring it up to date. Returns whether anything had to be done."""
    check_workspace_name(workspace)
    install_shared(url)
    return _install(url, workspace)


def find_workspaces(connection: Connection) -> list[str]:
    """By their tables and not the list, so that one restored from a dump of its schema is found too."""
    rows = connection.execute(
        "select schemaname from pg_tables where tablename in ('_records', '_installed') "
        "group by 1 having count(*) = 2 order by 1"
    )
    return [name for (name,) in rows]


def is_installed(connection: Connection, schema: str) -> bool:
    query = sql.SQL("select digest = {} from {}").format(
        _release_digest(), sql.Identifier(schema, "_installed")
    )
    if schema != SHARED_SCHEMA:
        query += sql.SQL(" where not exists (table {})").format(sql.Identifier(schema, "_access_faults"))
    try:
        with connection.transaction():
            return connection.execute(query).fetchone() == (True,)
    except errors.UndefinedTable:
        return False


def enter_schema(connection: Connection, schema: str) -> None:
    """Set this transaction's search path to the one that the schema's functions are pinned to."""
    path = dict.fromkeys([schema, prepare_server(connection), "pg_temp"])
    connection.execute(
        sql.SQL("set local search_path = {}").format(sql.SQL(", ").join(map(sql.Identifier, path)))
    )
    # Functions call each other across files, and some call ones that the compiler writes later.
    connection.execute("set local check_function_bodies = off")


def _install(url: str, schema: str) -> bool:
    with explained_errors():
        with connect(url) as connection:
            if is_installed(connection, schema):
                return False
        with _migrated(url, schema) as connection:
            _run_scripts(connection, resources.SQL / _scope(schema))
            connection.execute("delete from _installed")
            connection.execute("insert into _installed values (%s)", [_release_digest()])
            if schema != SHARED_SCHEMA:
                connection.execute("select _mend_access()")
    return True


@contextmanager
def _migrated(url: str, schema: str) -> Iterator[Connection]:
    """One transaction in which the schema exists and its tables are this release's."""
    # Imported here because they take half a second, and most calls find nothing to do.
    from alembic import command, config, util
    from sqlalchemy import NullPool, create_engine

    with connect(url) as connection:
        connection.autocommit = False
        engine = create_engine("postgresql+psycopg://", creator=lambda: connection, poolclass=NullPool)
        with engine.begin() as transaction:
            connection.execute("select pg_advisory_xact_lock(%s)", [_INSTALL_LOCK])
            _create_schema(connection, schema)
            settings = config.Config()
            settings.set_main_option("script_location", str(resources.MIGRATIONS).replace("%", "%%"))
            settings.attributes.update(
                connection=transaction,
                schema=schema,
                run_scripts=lambda revision: _run_scripts(
                    connection, resources.MIGRATIONS / revision / _scope(schema)
                ),
            )
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                detail = f"schema {schema} was written by a later release of Memseek; upgrade this one"
                raise MemseekError("database_newer", detail, 409) from error
            yield connection


def _create_schema(connection: Connection, schema: str) -> None:
    tables = connection.execute("select tablename from pg_tables where schemaname = %s", [schema]).fetchall()
    if tables and ("_installed",) not in tables:
        raise MemseekError("workspace_name", f"schema {schema} holds tables that are not Memseek's", 409)
    # CREATE SCHEMA IF NOT EXISTS would ask for the right to create one even where an administrator has made it.
    if not connection.execute("select from pg_namespace where nspname = %s", [schema]).rowcount:
        connection.execute(sql.SQL("create schema {}").format(sql.Identifier(schema)))
    enter_schema(connection, schema)


def _scope(schema: str) -> str:
    return "shared" if schema == SHARED_SCHEMA else "workspace"


def _run_scripts(connection: Connection, folder: Path) -> None:
    for script in sorted(folder.rglob("*.sql")):
        try:
            connection.execute(script.read_bytes())
        except errors.Error as error:
            error.add_note(f"while running {script}")
            raise


@cache
def _release_digest() -> str:
    digest = hashlib.sha256()
    for script in sorted([*resources.SQL.rglob("*.sql"), *resources.MIGRATIONS.rglob("*.sql")]):
        digest.update(script.read_bytes())
    return digest.hexdigest()
