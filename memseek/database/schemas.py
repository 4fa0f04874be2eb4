"""Finding Memseek's schemas, reading what is installed in one, and working inside it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psycopg import errors, sql
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random_exponential

from memseek.database.connections import Connection
from memseek.database.release import FIRST_RELEASE, SHARED_SCHEMA, refuse_later, release_digest
from memseek.database.requirements import prepare_server
from memseek.errors import MemseekError

_RESERVED = re.compile(r"public|memseek|information_schema|pg_.*")
_WORKSPACE_NAME = re.compile(r"[a-z][a-z0-9_-]{0,47}")

# For a transaction with a short lock_timeout: whoever queues behind it is never held up for long.
giving_way = retry(
    retry=retry_if_exception_type((errors.LockNotAvailable, errors.DeadlockDetected)),
    wait=wait_random_exponential(0.1, max=4),
    stop=stop_after_delay(60),
    reraise=True,
)


@contextmanager
def waiting_for(schema: str) -> Iterator[None]:
    try:
        yield
    except errors.LockNotAvailable as error:
        detail = f"a long transaction is using schema {schema}; try again when it has ended"
        raise MemseekError("busy", detail, 409) from error


def check_workspace_name(workspace: str) -> None:
    if not _WORKSPACE_NAME.fullmatch(workspace):
        raise MemseekError(
            "workspace_name",
            f"{workspace!r} cannot name a workspace: use up to 48 lower-case letters, digits, _ and -, "
            "starting with a letter",
        )
    if _RESERVED.fullmatch(workspace):
        raise MemseekError("workspace_name", f"{workspace!r} is a reserved schema name; choose another")


def find_workspaces(connection: Connection) -> list[str]:
    """By their tables and not the list, so that one restored from a dump of its schema is found too."""
    rows = connection.execute(
        "select schemaname from pg_tables where tablename in ('_records', '_installed') "
        "group by 1 having count(*) = 2 order by 1"
    )
    return [name for (name,) in rows]


def only_row(connection: Connection, schema: str, table: str) -> dict[str, Any] | None:
    """With whichever columns the table has, in the release that made it."""
    name = sql.Identifier(schema, table)
    if connection.execute("select to_regclass(%s)", [name.as_string()]).fetchone() == (None,):
        return None
    row = connection.execute(sql.SQL("select to_jsonb(only_one) from {} only_one").format(name)).fetchone()
    return row[0] if row else None


def installation(connection: Connection, schema: str) -> dict[str, Any] | None:
    """The schema's row of `_installed`. Raises if a later release wrote it."""
    if installed := only_row(connection, schema, "_installed"):
        what = "this database" if schema == SHARED_SCHEMA else f"workspace {schema}"
        refuse_later(installed.setdefault("release", FIRST_RELEASE), what)
    return installed


def is_installed(connection: Connection, schema: str) -> bool:
    installed = installation(connection, schema)
    if not installed or installed["digest"] != release_digest():
        return False
    if schema == SHARED_SCHEMA:
        return True
    try:
        with connection.transaction():
            faults = sql.SQL("table {}").format(sql.Identifier(schema, "_access_faults"))
            return not connection.execute(faults).rowcount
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
