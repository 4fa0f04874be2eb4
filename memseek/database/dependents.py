"""What others have built on Memseek's objects: noted before those are replaced, and made again if it fell."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psycopg
from psycopg import errors, sql

from memseek.database.connections import Connection
from memseek.database.objects import Object, ask, find_objects, ids, run_all
from memseek.database.release import RELEASE, SHARED_SCHEMA
from memseek.database.schemas import find_workspaces
from memseek.errors import MemseekError


class _Dependent(NamedTuple):
    classid: int
    objid: int
    objsubid: int
    type: str
    identity: str
    definition: str | None
    column_lists: list[str]
    owner: str | None
    finishing: list[str]
    holds_rows: bool


@contextmanager
def keeping_dependents(connection: Connection, schema: str, objects: list[Object]) -> Iterator[None]:
    """Raises if something cannot be made again, so that the transaction ends with nothing lost."""
    quoted = sql.Identifier(schema).as_string()
    [(schema_id,)] = connection.execute("select %s::regnamespace::oid", [quoted])
    # A workspace's index may reach a shared function through one of the workspace's own.
    callers = [schema, *(find_workspaces(connection) if schema == SHARED_SCHEMA else [])]
    grants = ask(connection, "grants", **ids(objects))
    with _qualified_names(connection):
        dependents = [
            _Dependent(*row) for row in ask(connection, "dependents", schema=schema_id, **ids(objects))
        ]
        indexed = dict(ask(connection, "indexed_functions", schemas=callers))
    yield
    _grant_again(connection, grants)
    with _qualified_names(connection):
        _make_again(connection, schema, [d for d in dependents if _has_fallen(connection, d)])
        for index, code in ask(connection, "indexed_functions", schemas=callers):
            if indexed.get(index, code) != code:
                [(name,)] = connection.execute("select %s::oid::regclass::text", [index])
                run_all(connection, [f"reindex index {name}"])


@contextmanager
def _qualified_names(connection: Connection) -> Iterator[None]:
    [(path,)] = connection.execute("show search_path")
    connection.execute("set local search_path = ''")
    yield
    connection.execute("select set_config('search_path', %s, true)", [path])


def _has_fallen(connection: Connection, dependent: _Dependent) -> bool:
    [(identity,)] = connection.execute(
        "select identity from pg_identify_object(%s::oid, %s::oid, %s)", dependent[:3]
    )
    return bool(identity != dependent.identity)


def _make_again(connection: Connection, schema: str, fallen: list[_Dependent]) -> None:
    """In rounds, since one may rest on another."""
    made: list[_Dependent] = []
    while fallen:
        failures = []
        for dependent in fallen:
            if reason := _try_to_make(connection, dependent):
                failures.append((dependent, reason))
            else:
                made.append(dependent)
        if len(failures) == len(fallen):
            listed = "".join(f"\n  {d.type} {d.identity}: {reason}" for d, reason in failures)
            raise MemseekError(
                "upgrade_blocked",
                f"schema {schema} was left as it was, because Memseek {RELEASE} replaces what these are built on, "
                f"and they cannot be made again:{listed}\nWhere a permission is lacking, use a role that has it. "
                "Otherwise drop them, run the command again, and then create them anew.",
                409,
            )
        fallen = [dependent for dependent, _ in failures]
    # Not before every function is back, as a quoted body may call any.
    run_all(connection, (f"refresh materialized view {d.identity}" for d in made if d.holds_rows))


def _try_to_make(connection: Connection, dependent: _Dependent) -> str | None:
    """Returns why it could not."""
    if (definition := dependent.definition) is None:
        return "only views, functions, indexes, constraints and triggers are"
    for columns in filter(None, dependent.column_lists):
        alias = rf"(\)(?: WITH ORDINALITY)? (?:\w+|\"[^\"]+\"))\({re.escape(columns)}(?:, ordinality)?\)"
        definition = re.sub(alias, r"\1", definition)
    try:
        with connection.transaction():
            run_all(connection, [definition])
            if dependent.owner:
                _hand_back(connection, dependent, dependent.owner)
            run_all(connection, dependent.finishing)
    except (errors.LockNotAvailable, errors.DeadlockDetected):
        raise
    except psycopg.Error as error:
        return error.diag.message_primary
    return None


def _hand_back(connection: Connection, dependent: _Dependent, owner: str) -> None:
    """To its owner, and without the grants that a new object gets by default."""
    is_relation = "view" in dependent.type
    run_all(
        connection,
        [f"alter {dependent.type} {dependent.identity} owner to {sql.Identifier(owner).as_string()}"],
    )
    grantees = ask(connection, "grantees", identity=dependent.identity, is_relation=is_relation)
    everyone = ", ".join(["public", *(grantee for (grantee,) in grantees)])
    kind = "table" if is_relation else "routine"
    run_all(connection, [f"revoke all on {kind} {dependent.identity} from {everyone}"])


def _grant_again(connection: Connection, grants: list[tuple[str, str, str | None, str, str, bool]]) -> None:
    """A grant goes by name, so it passes to a function that has gained an argument."""
    names = {
        key: {name for namespace, name, *_ in grants if namespace == key} for key in ("function", "relation")
    }
    objects = find_objects(connection, names)
    for namespace, name, column, privilege, grantee, grantable in sorted(
        set(grants) - set(ask(connection, "grants", **ids(objects))), key=str
    ):
        columns = f"({sql.Identifier(column).as_string()})" if column else ""
        option = "with grant option" * grantable
        for found in objects:
            if (found.namespace, found.name) == (namespace, name):
                kind = "routine" if namespace == "function" else "table"
                with suppress(errors.UndefinedColumn), connection.transaction():
                    run_all(
                        connection,
                        [f"grant {privilege} {columns} on {kind} {found.target} to {grantee} {option}"],
                    )
