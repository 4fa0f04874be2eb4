"""Installing a catalog in a workspace: one transaction that checks it, and changes what differs."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import psycopg
from psycopg import errors
from psycopg.types.json import Jsonb

from memseek import resources
from memseek.catalog import Catalog, parse_catalog
from memseek.catalog.changes import Change, changed_properties, changes_between, reinterpretations
from memseek.catalog.loading import read_files
from memseek.catalog.models.catalog import Definition
from memseek.catalog.untrusted import read_as_upload
from memseek.compiler import compile_catalog
from memseek.database.connections import Connection, function_rows
from memseek.database.release import Names
from memseek.database.schemas import enter_schema

Report = dict[str, Any]


def stored_catalog(row: Mapping[str, Any]) -> Catalog:
    """From a row of `_catalog`. It was vetted when it was published."""
    catalog = parse_catalog(
        row["files"], trusted=True, vetted=True, package=f"{row['package_name']}@{row['package_version']}"
    )
    if row["uploaded"]:
        read_as_upload(catalog)
    return catalog


def taken_names(catalog: Catalog | None) -> Names:
    objects = compile_catalog(catalog) if catalog else []
    return {
        "function": {o.name for o in objects if o.kind == "function"},
        "relation": {o.name for o in objects if o.kind in ("view", "materialized view", "type")},
    }


def bundled_name(catalog: Catalog) -> str | None:
    name = catalog.package.name
    return name if name in resources.bundled_catalogs() and catalog.files == read_files(name) else None


def compiled(
    catalog: Catalog, installed_columns: Mapping[str, Sequence[str]]
) -> tuple[list[dict[str, str]], list[Definition], str]:
    """What `_replace_compiled` and `_replace_catalog` are given: the objects, the definitions, and the hash of all."""
    objects = [
        {
            "kind": o.kind,
            "name": o.name,
            "source": o.source,
            "script": o.script,
            "digest": _digest(o.statements),
        }
        for o in compile_catalog(catalog, installed_columns)
    ]
    definitions = list(catalog.definitions())
    return objects, definitions, _digest([catalog.files, definitions, objects])


def apply_catalog(
    connection: Connection,
    workspace: str,
    catalog: Catalog,
    *,
    dry_run: bool = False,
    upgrading: bool = False,
) -> Report:
    """`upgrading` says that it is the stored catalog, which the records fit, and whose dependents are kept."""

    def call(function: str, *arguments: Any) -> Any:
        [(value,)] = function_rows(connection, workspace, function, *arguments)
        return value

    with connection.transaction():
        enter_schema(connection, workspace)
        # Shorter than the deadlock timeout, so that the publish gives way and no writer has to.
        connection.execute("set local lock_timeout = '400ms'")
        state = call("_publish_state")
        objects, definitions, catalog_hash = compiled(catalog, state["columns"])
        if catalog_hash == state["catalog_hash"]:
            report = new_report(workspace, catalog, [], [], loaded=not dry_run)
            return report | {"verdict": "unchanged", "catalog_hash": catalog_hash}

        call("_hold_writers")
        if call("_publish_state") != state:
            raise errors.LockNotAvailable("another publish came first")
        changes = changes_between((Definition(**row) for row in state["definitions"]), definitions)
        edited = [
            change for change in changes if change.kind == "collection" and change.before and not upgrading
        ]
        stored = call("_stored_rows") if edited else {}
        documents = [definition._asdict() for definition in definitions]
        package = Jsonb(catalog.package.spec())
        bundled = state["bundled"] if upgrading else bundled_name(catalog)
        call(
            "_replace_catalog",
            package,
            catalog_hash,
            Jsonb(catalog.files),
            catalog.uploaded,
            bundled,
            Jsonb(documents),
        )
        blockers = call("_replace_compiled", Jsonb(objects))
        blockers += call("_table_faults") if catalog.followed and not upgrading else []
        for change in edited:
            if change.name in stored:
                blockers += _blockers(call, change, stored[change.name])

        loaded = upgrading or not (dry_run or blockers)
        report = new_report(workspace, catalog, changes, blockers, loaded=loaded)
        report |= {"catalog_hash": catalog_hash, "stored_rows": stored}
        if not loaded:
            raise psycopg.Rollback
        call("_finish_publish", upgrading)
    return report


def _blockers(call: Callable[..., Any], change: Change, stored: int) -> list[str]:
    """Why the stored records of this collection version stand in the way, with the way forward."""
    name, version = change.name.split("@")
    holding = f"collection {change.name} holds {stored:,} record{'s' * (stored != 1)}"
    if not change.before or not change.after:
        return [
            f"{holding}, and the catalog leaves it out. Keep it there, publish in another workspace, "
            "or erase its records first"
        ]
    reasons = list(reinterpretations(change.before, change.after))
    if not reasons and (properties := changed_properties(change.before, change.after)):
        reasons = list(filter(None, [call("_first_misfit", name, int(version), properties)]))
    way_forward = f"Leave it as it was, and add the new shape beside it as version {int(version) + 1}"
    return [f"{holding}, and {'; '.join(reasons)}. {way_forward}"] if reasons else []


def new_report(
    workspace: str, catalog: Catalog, changes: list[Change], blockers: list[str], *, loaded: bool
) -> Report:
    return {
        "workspace": workspace,
        "package": {"name": catalog.package.name, "version": catalog.package.version},
        "catalog_hash": None,
        "files": sorted(catalog.files),
        "loaded": loaded,
        "verdict": "reinterpreting" if blockers else "additive",
        "publishable": not blockers,
        "stored_rows": {},
        # Records are immutable, so no publish rewrites one.
        "rewritten_records": 0,
        "rewrites": [],
        "notes": [],
        "changes": [{"kind": c.kind, "name": c.name, "change": c.verb} for c in changes],
        "blockers": blockers,
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
