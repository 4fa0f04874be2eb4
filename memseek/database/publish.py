"""Publishing a catalog, with whatever installing or migrating it needs first."""

from memseek import resources
from memseek.catalog import Catalog
from memseek.catalog.changes import changes_between
from memseek.database import install
from memseek.database.catalogs import Report, apply_catalog, new_report, taken_names
from memseek.database.connections import connect, explained_errors
from memseek.database.indexes import build_field_indexes
from memseek.database.reconcile import publish_with_engine
from memseek.database.release import engine_scripts
from memseek.database.requirements import prepare_server
from memseek.database.schemas import (
    check_workspace_name,
    giving_way,
    installation,
    is_installed,
    waiting_for,
)
from memseek.database.tables import Progress, take_existing_rows, with_live_tables
from memseek.database.upgrade import finish_upgrade
from memseek.errors import MemseekError


def publish(
    url: str, workspace: str, catalog: Catalog, *, dry_run: bool = False, progress: Progress | None = None
) -> Report:
    """Create the workspace if it is missing. A dry run does all the same checks, and keeps nothing."""
    check_workspace_name(workspace)
    catalog = with_live_tables(url, catalog)
    # First, as what cannot be compiled should not leave an empty workspace behind.
    engine = resources.declared_names(engine_scripts(workspace, taken_names(catalog)).values())
    mends = not dry_run and not _install(url, workspace)
    with explained_errors(), connect(url) as connection:
        installed = installation(connection, workspace)
        if not installed:
            with connection.transaction(force_rollback=True):
                prepare_server(connection)
            return new_report(
                workspace, catalog, changes_between([], catalog.definitions()), [], loaded=False
            )
        if not mends and not is_installed(connection, workspace):
            detail = f"workspace {workspace} is from another release; run `memseek migrate` first"
            raise MemseekError("migration_needed", detail, 409)
        with waiting_for(workspace):
            if not mends and engine == {
                namespace: set(names) for namespace, names in installed["objects"].items()
            }:
                report = giving_way(apply_catalog)(connection, workspace, catalog, dry_run=dry_run)
            else:
                report = publish_with_engine(url, workspace, catalog, dry_run=dry_run)
                if report["loaded"]:
                    finish_upgrade(connection, workspace)
        if not (dry_run or report["blockers"]):
            build_field_indexes(url, connection, workspace)
    if report["blockers"] and not dry_run:
        raise MemseekError("catalog_incompatible", "\n".join(report["blockers"]), 409, compatibility=report)
    if catalog.followed and not dry_run:
        take_existing_rows(url, workspace, progress)
    return report


def _install(url: str, workspace: str) -> bool:
    """False if the stored catalog no longer compiles, so that the upgrade has to be made with its successor."""
    try:
        install.install_workspace(url, workspace)
    except MemseekError as error:
        if error.code != "definition":
            raise
        return False
    return True
