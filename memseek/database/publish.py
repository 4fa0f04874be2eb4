"""Publishing a catalog: one transaction that checks it against the workspace and installs what differs."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import psycopg
from psycopg import errors, sql
from psycopg.types.json import Jsonb
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random

from memseek.catalog import Catalog, parse_catalog
from memseek.catalog.changes import Change, changed_properties, changes_between, reinterpretations
from memseek.catalog.models.catalog import Definition
from memseek.catalog.untrusted import read_as_upload
from memseek.compiler import compile_catalog
from memseek.database import install
from memseek.database.connections import Connection, connect, explained_errors, function_rows
from memseek.database.requirements import prepare_server
from memseek.errors import MemseekError

Report = dict[str, Any]


def publish(url: str, workspace: str, catalog: Catalog, *, dry_run: bool = False) -> Report:
    """Create the workspace if it is missing. A dry run does all the same checks, and keeps nothing."""
    install.check_workspace_name(workspace)
    # What cannot be compiled should not leave an empty workspace behind.
    compile_catalog(catalog)
    if not dry_run:
        install.install_workspace(url, workspace)
    with explained_errors(), connect(url) as connection:
        if not install.is_installed(connection, workspace):
            if workspace in install.find_workspaces(connection):
                detail = f"workspace {workspace} is from another release; run `memseek migrate` first"
                raise MemseekError("migration_needed", detail, 409)
            with connection.transaction(force_rollback=True):
                prepare_server(connection)
            return _report(workspace, catalog, changes_between([], catalog.definitions()), [], loaded=False)
        try:
            report = _publish(connection, workspace, catalog, dry_run)
        except errors.LockNotAvailable as error:
            detail = f"a long transaction is using workspace {workspace}; publish again when it has ended"
            raise MemseekError("busy", detail, 409) from error
    if report["blockers"] and not dry_run:
        raise MemseekError("catalog_incompatible", "\n".join(report["blockers"]), 409, compatibility=report)
    return report


def migrate(url: str) -> list[str]:
    """Bring everything up to this release, one workspace a transaction. Returns the schemas that changed."""
    migrated = [install.SHARED_SCHEMA] if install.install_shared(url) else []
    with explained_errors(), connect(url) as connection:
        for workspace in install.find_workspaces(connection):
            changed = install.install_workspace(url, workspace)
            query = sql.SQL("select files, package_name || '@' || package_version, uploaded from {}")
            stored = connection.execute(query.format(sql.Identifier(workspace, "_catalog")))
            # This release's compiler may write other SQL for the same catalog, which was vetted when published.
            for files, package, uploaded in stored:
                catalog = parse_catalog(files, trusted=True, package=package)
                if uploaded:
                    read_as_upload(catalog)
                changed |= publish(url, workspace, catalog)["verdict"] != "unchanged"
            migrated += [workspace] if changed else []
    return migrated


@retry(
    retry=retry_if_exception_type((errors.LockNotAvailable, errors.DeadlockDetected)),
    wait=wait_random(0.05, 0.4),
    stop=stop_after_delay(60),
    reraise=True,
)
def _publish(connection: Connection, workspace: str, catalog: Catalog, dry_run: bool) -> Report:
    def call(function: str, *arguments: Any) -> Any:
        [(value,)] = function_rows(connection, workspace, function, *arguments)
        return value

    with connection.transaction():
        install.enter_schema(connection, workspace)
        # Shorter than the deadlock timeout, so that the publish gives way and no writer has to.
        connection.execute("set local lock_timeout = '400ms'")
        state = call("_publish_state")
        objects = [
            {
                "kind": o.kind,
                "name": o.name,
                "source": o.source,
                "script": o.script,
                "digest": _digest(o.statements),
            }
            for o in compile_catalog(catalog, state["columns"])
        ]
        definitions = list(catalog.definitions())
        catalog_hash = _digest([catalog.files, definitions, objects])
        if catalog_hash == state["catalog_hash"]:
            report = _report(workspace, catalog, [], [], loaded=not dry_run)
            return report | {"verdict": "unchanged", "catalog_hash": catalog_hash}

        call("_hold_writers")
        if call("_publish_state") != state:
            raise errors.LockNotAvailable("another publish came first")
        changes = changes_between((Definition(**row) for row in state["definitions"]), definitions)
        edited = [change for change in changes if change.kind == "collection" and change.before]
        stored = call("_stored_rows") if edited else {}
        documents = [definition._asdict() for definition in definitions]
        package = Jsonb(catalog.package.spec())
        call(
            "_replace_catalog",
            package,
            catalog_hash,
            Jsonb(catalog.files),
            catalog.uploaded,
            Jsonb(documents),
        )
        blockers = call("_replace_compiled", Jsonb(objects))
        for change in edited:
            if change.name in stored:
                blockers += _blockers(call, change, stored[change.name])

        loaded = not (dry_run or blockers)
        report = _report(workspace, catalog, changes, blockers, loaded=loaded)
        report |= {"catalog_hash": catalog_hash, "stored_rows": stored}
        if not loaded:
            raise psycopg.Rollback
        call("_finish_publish")
    return report


def _blockers(call: Callable[..., Any], change: Change, stored: int) -> list[str]:
    """Why the stored records of this collection version stand in the way, with the way forward."""
    name, version = change.name.split("@")
    holding = f"collection {change.name} holds {stored:,} record{'s' * (stored != 1)}"
    if not change.before or not change.after:
        return [f"{holding}, and the catalog leaves it out. Keep it there, or erase its records first"]
    reasons = list(reinterpretations(change.before, change.after))
    if not reasons and (properties := changed_properties(change.before, change.after)):
        reasons = list(filter(None, [call("_first_misfit", name, int(version), properties)]))
    way_forward = f"Leave it as it was, and add the new shape beside it as version {int(version) + 1}"
    return [f"{holding}, and {'; '.join(reasons)}. {way_forward}"] if reasons else []


def _report(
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
