"""Seeing to it that a database or a workspace is this release's. Most calls find that it is, and load no more."""

import logging
from contextlib import suppress

from psycopg import errors

from memseek.database.connections import connect, explained_errors
from memseek.database.release import RELEASE, SHARED_SCHEMA
from memseek.database.schemas import check_workspace_name, installation, is_installed
from memseek.errors import MemseekError


def install_shared(url: str) -> None:
    """All workspaces stand on this schema, so they are migrated with it."""
    if _is_current(url, SHARED_SCHEMA):
        return
    # Imported here because Alembic and the compiler take a second to load.
    from memseek.database.upgrade import migrate

    try:
        migrate(url)
    except MemseekError as error:
        if not _is_current(url, SHARED_SCHEMA):
            raise
        logging.getLogger("memseek").warning("Not every workspace could be migrated: %s", error)


def install_workspace(url: str, workspace: str) -> bool:
    """Create the workspace if it is missing, or bring it up to date. Returns whether anything had to be done."""
    check_workspace_name(workspace)
    install_shared(url)
    if _is_current(url, workspace):
        return False
    from memseek.database.upgrade import migrate_workspace

    return migrate_workspace(url, workspace)


def require_this_release(url: str) -> None:
    """For a caller that does not migrate. An earlier release's SQL cannot say that it is out of date."""
    # Only an owner may read what is installed, and only an owner could migrate.
    with explained_errors(), connect(url) as connection, suppress(errors.InsufficientPrivilege):
        installed = installation(connection, SHARED_SCHEMA)
        if installed and installed["release"] != RELEASE:
            detail = f"the database is of Memseek {installed['release']}, and this is {RELEASE}"
            raise MemseekError("migration_needed", f"{detail}; take a backup and run `memseek migrate`", 409)


def _is_current(url: str, schema: str) -> bool:
    with explained_errors(), connect(url) as connection:
        return is_installed(connection, schema)
