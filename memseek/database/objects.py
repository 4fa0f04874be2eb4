"""Memseek's functions and views in the current schema, as PostgreSQL's catalogs describe them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from memseek import resources
from memseek.database.connections import Connection
from memseek.database.release import Names, read_scripts


class Object(NamedTuple):
    namespace: str
    kind: str
    oid: int
    name: str
    target: str
    shape: list[str]

    def can_become(self, other: "Object") -> bool:
        return (self.target, self.shape) == (other.target, other.shape[: len(self.shape)])


def ask(connection: Connection, query: str, **parameters: Any) -> list[tuple[Any, ...]]:
    """The rows of a query in sql/inspecting. These are not functions, since they run before any is installed."""
    folder = resources.SQL / "inspecting"
    text = re.sub(r"%(?!\(\w+\)s)", "%%", read_scripts(folder)[folder / f"{query}.sql"])
    cursor = connection.execute(text.encode(), parameters)
    return cursor.fetchall() if cursor.description else []


def find_objects(connection: Connection, names: Names) -> list[Object]:
    return [Object(*row) for row in ask(connection, "objects", **{key: list(names[key]) for key in names})]


def ids(objects: Iterable[Object]) -> dict[str, list[int]]:
    by_namespace: dict[str, list[int]] = {"function": [], "relation": []}
    for found in objects:
        by_namespace[found.namespace].append(found.oid)
    return by_namespace


def run_all(connection: Connection, statements: Iterable[str]) -> None:
    if script := ";\n".join(statements):
        connection.execute(script.encode())


def drop(connection: Connection, objects: Iterable[Object]) -> None:
    run_all(connection, (f"drop {found.kind} if exists {found.target} cascade" for found in objects))
