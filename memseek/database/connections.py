"""Opening a connection, and turning PostgreSQL's errors into Memseek's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors, sql

from memseek.errors import MemseekError

Connection = psycopg.Connection[tuple[Any, ...]]

# Prepared statements do not survive PgBouncer's transaction mode, and a lone function call gains nothing by one.
CONNECTION_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "prepare_threshold": None,
    "client_encoding": "utf8",
}
_ENGINE_CALL = re.compile(r"\.(api)?_")
RETRYABLE = (errors.SerializationFailure, errors.DeadlockDetected)


def connect(url: str) -> Connection:
    with explained_errors():
        return psycopg.connect(url, **CONNECTION_OPTIONS)


def function_rows(
    connection: Connection, schema: str, function: str, *arguments: Any
) -> list[tuple[Any, ...]]:
    placeholders = sql.SQL(", ").join(sql.Placeholder() * len(arguments))
    query = sql.SQL("select * from {}({})").format(sql.Identifier(schema, function), placeholders)
    return connection.execute(query, arguments).fetchall()


def call_once(url: str, schema: str, function: str, *arguments: Any) -> list[tuple[Any, ...]]:
    """A function's rows, over a connection of their own."""
    with explained_errors(), connect(url) as connection:
        return function_rows(connection, schema, function, *arguments)


@contextmanager
def explained_errors() -> Iterator[None]:
    """Raise a MemseekError for each database error that the caller can do something about."""
    try:
        yield
    except psycopg.Error as error:
        if explained := _explain(error):
            raise explained from error
        raise


def _explain(error: psycopg.Error) -> MemseekError | None:
    state = error.sqlstate or ""
    message = error.diag.message_primary or str(error).strip()
    if state.startswith("MS"):
        return MemseekError(error.diag.constraint_name or "refused", message, int(state[2:]))
    if isinstance(error, errors.InvalidSchemaName):
        return MemseekError("workspace_not_found", f"{message}; create it with `memseek publish`", 404)
    if (
        isinstance(error, errors.UndefinedFunction)
        and not error.diag.context
        and _ENGINE_CALL.search(message)
    ):
        detail = f"{message}: the database is of another release than this program; run `memseek migrate`"
        return MemseekError("migration_needed", detail, 409)
    if isinstance(error, errors.InsufficientPrivilege):
        advice = "; only the workspace's owner may do this" if "function _" in message else ""
        return MemseekError("forbidden", message + advice, 403)
    if isinstance(error, errors.ReadOnlySqlTransaction):
        return MemseekError("read_only", f"{message}; send writes to the primary server", 403)
    if isinstance(error, errors.QueryCanceled):
        return MemseekError("timeout", message, 504)
    if isinstance(error, RETRYABLE):
        return MemseekError("busy", f"{message}; nothing was written, so try again", 409)
    # Classes 22 and 54: a value that PostgreSQL cannot read, or one past its own limits.
    if isinstance(error, psycopg.DataError) or state.startswith("54"):
        return MemseekError("request_schema", message)
    if isinstance(error, psycopg.OperationalError):
        return MemseekError("database_unavailable", f"the database is unavailable: {message}", 503)
    if isinstance(error, psycopg.ProgrammingError) and not state:
        return MemseekError(
            "database_url", "the database URL should look like postgresql://user@host:5432/name"
        )
    return None
