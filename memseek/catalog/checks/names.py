"""Collections, views and artifacts become SQL objects, whose names must be free."""

from functools import cache
from pathlib import Path

import yaml

from memseek.catalog.errors import nearest, shown
from memseek.catalog.models.base import Model, Versioned
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.inline_tasks import SqlConfig
from memseek.catalog.sql_text import checked_select
from memseek.resources import SQL, declared_names

LONGEST_SQL_NAME = 63


@cache
def _built_in(with_memory: bool) -> dict[str, set[str]]:
    listed = yaml.safe_load(Path(__file__).with_name("reserved_names.yaml").read_bytes())
    reserved = {namespace: set(names) for namespace, names in listed.items()}
    if with_memory:
        library = declared_names(path.read_text(encoding="utf-8") for path in SQL.glob("memory/*.sql"))
        reserved = {namespace: names | library[namespace] for namespace, names in reserved.items()}
    return reserved


def check(catalog: Catalog) -> None:
    built_in = _built_in(catalog.memory is not None)
    claims: list[tuple[str, Versioned, str]] = [("relation", c, "collection") for c in catalog.collections]
    claims += [("relation", view, "view") for view in catalog.views if view.kind == "sql"]
    claims += [("function", view, "view") for view in catalog.views]
    claims += [("function", artifact, "artifact") for artifact in catalog.artifacts]
    holders: dict[tuple[str, str], str] = {}
    for namespace, part, kind in claims:
        name = f"the {kind} {shown(part.name)}"
        if len(part.name) > LONGEST_SQL_NAME:
            part.fail(
                "schema", f"{name} has a name longer than PostgreSQL's {LONGEST_SQL_NAME} characters", "name"
            )
        if part.name in built_in[namespace]:
            part.fail("duplicate", f"{name} has the name of a built-in SQL {namespace}; rename it", "name")
        if (holder := holders.setdefault((namespace, part.name), kind)) != kind:
            part.fail("duplicate", f"{name} would have the same SQL name as the {holder}; rename one", "name")
    for derivation in catalog.derivations:
        if key := (derivation.inline_plan or {}).get("key"):
            taken = ("relation", key) in holders or key in built_in["relation"]
            if taken or key.startswith("_") or len(key.encode()) > LONGEST_SQL_NAME:
                message = (
                    f"the key {shown(key)} also names the SQL view of all facts, and that name is not free"
                )
                derivation.emit.fail("duplicate", message, "keys")
            holders["relation", key] = "view"
    relations = {name for namespace, name in holders if namespace == "relation"} | built_in["relation"]
    _check_tables(catalog, relations)


def _check_tables(catalog: Catalog, relations: set[str]) -> None:
    """Only a near miss is refused: the SQL may also read views that the operator made."""
    queries: list[tuple[Model, str, str, set[str]]] = [
        (v, "sql", v.sql, relations) for v in catalog.views if v.sql
    ]
    for derivation in catalog.derivations:
        if isinstance(config := derivation.tasks[0].with_, SqlConfig):
            queries.append((config, "query", config.query, relations | {derivation.driver_name}))
    for owner, key, query, known in queries:
        for table in sorted(checked_select(query, owner, key).tables):
            if nearest(table, known, cutoff=0.85):
                owner.require_known("collection or view", table, known, key)
