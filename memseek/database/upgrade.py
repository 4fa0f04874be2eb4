"""`memseek migrate`. Each part is a transaction that notes what is left, so an interrupted run can be repeated."""

import logging
from collections.abc import Callable

import psycopg

from memseek import resources
from memseek.catalog import load_catalog
from memseek.catalog.untrusted import read_as_upload
from memseek.database.catalogs import apply_catalog, stored_catalog
from memseek.database.connections import Connection, connect, explained_errors, function_rows
from memseek.database.indexes import build_field_indexes
from memseek.database.reconcile import reconcile_shared, reconcile_workspace
from memseek.database.release import SHARED_SCHEMA, engine_scripts, release_digest
from memseek.database.schemas import (
    enter_schema,
    find_workspaces,
    giving_way,
    installation,
    is_installed,
    only_row,
    waiting_for,
)
from memseek.errors import MemseekError


def migrate(url: str, starting: Callable[[str], None] = lambda workspace: None) -> list[str]:
    """Returns the schemas that changed. A workspace that fails does not keep the others back."""
    migrated: list[str] = []
    failures: list[MemseekError] = []
    with explained_errors(), connect(url) as connection:
        # Before anything changes: this refuses a workspace of a later release too.
        outdated = _has_outdated_workspace(connection)
        if not is_installed(connection, SHARED_SCHEMA):
            with waiting_for(SHARED_SCHEMA):
                reconcile_shared(url, keep_unwanted=outdated)
            migrated.append(SHARED_SCHEMA)
        for workspace in find_workspaces(connection):
            try:
                if not is_installed(connection, workspace):
                    starting(workspace)
                migrated += [workspace] * migrate_workspace(url, workspace)
            except MemseekError as error:
                if error.code == "definition":
                    detail = f"workspace {workspace} was left as it was; mend its catalog, and publish that: {error}"
                    error = MemseekError(error.code, detail)
                failures.append(error)
            except psycopg.Error as error:
                failures.append(MemseekError("upgrade_failed", f"workspace {workspace}: {error}", 500))
        if failures:
            detail = "\n".join(error.detail for error in failures)
            raise MemseekError(failures[0].code, detail, failures[0].status_code)
        if _has_leftovers(connection):
            with waiting_for(SHARED_SCHEMA):
                reconcile_shared(url, keep_unwanted=False)
    return migrated


def migrate_workspace(url: str, workspace: str) -> bool:
    """Returns whether anything had to be done."""
    with explained_errors(), waiting_for(workspace), connect(url) as connection:
        # Only this part blocks searches.
        if changed := not is_installed(connection, workspace):
            reconcile_workspace(url, workspace)
        changed |= finish_upgrade(connection, workspace)
        build_field_indexes(url, connection, workspace)
        return changed


def finish_upgrade(connection: Connection, workspace: str) -> bool:
    """Follow the bundled catalog, and run the steps that migrations asked for. Writers wait, and searches go on."""
    if not (row := only_row(connection, workspace, "_catalog")):
        return False
    changed = None
    if row["bundled"] in resources.bundled_catalogs():
        catalog = load_catalog(row["bundled"])
        if row["uploaded"]:
            read_as_upload(catalog)
        report = giving_way(apply_catalog)(connection, workspace, catalog)
        for blocker in report["blockers"]:
            message = "Workspace %s keeps its earlier version of %s: %s"
            logging.getLogger("memseek").warning(message, workspace, row["bundled"], blocker)
        changed = None if report["blockers"] else report["verdict"] != "unchanged"
    if changed is None:
        # The compiler may have changed where the SQL files have not.
        changed = (
            giving_way(apply_catalog)(connection, workspace, stored_catalog(row))["verdict"] != "unchanged"
        )
    _call(connection, workspace, "_check_stems")
    while _call(connection, workspace, "_run_upgrade_step"):
        changed = True
    return changed


@giving_way
def _call(connection: Connection, workspace: str, function: str) -> object:
    with connection.transaction():
        enter_schema(connection, workspace)
        connection.execute("set local lock_timeout = '400ms'")
        return function_rows(connection, workspace, function)[0][0]


def _has_outdated_workspace(connection: Connection) -> bool:
    installed = [installation(connection, workspace) for workspace in find_workspaces(connection)]
    return any(row and row["digest"] != release_digest() for row in installed)


def _has_leftovers(connection: Connection) -> bool:
    declared = resources.declared_names(engine_scripts(SHARED_SCHEMA, {}).values())
    installed = installation(connection, SHARED_SCHEMA) or {}
    return any(set(names) - declared[namespace] for namespace, names in installed["objects"].items())
