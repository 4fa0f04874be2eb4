"""A workspace from an export: its rows go into the tables of the release that wrote it, which are then migrated."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from memseek.catalog import parse_catalog
from memseek.database.connections import connect, explained_errors, function_rows
from memseek.database.indexes import build_field_indexes
from memseek.database.install import install_shared
from memseek.database.reconcile import refilling
from memseek.database.release import SHARED_SCHEMA
from memseek.database.schemas import check_workspace_name
from memseek.database.upgrade import finish_upgrade


def restore(url: str, workspace: str, header: Mapping[str, Any], batches: Iterable[tuple[str, str]]) -> None:
    """All or nothing. A batch is a table's name and a JSON array of its rows."""
    check_workspace_name(workspace)
    # A catalog that a client uploaded is held to the same rules here.
    catalog = parse_catalog(
        header["files"], trusted=not header.get("uploaded"), package=header.get("package"), vetted=True
    )
    described = {
        "_catalog": [
            {
                "only_row": True,
                "package_name": catalog.package.name,
                "package_version": catalog.package.version,
                "catalog_hash": "",
                "files": catalog.files,
                "uploaded": catalog.uploaded,
                "bundled": header.get("bundled"),
                "published_at": "now",
            }
        ],
        "_definitions": [definition._asdict() for definition in catalog.definitions()],
    }
    install_shared(url)
    with explained_errors():
        with refilling(url, workspace, catalog, header.get("revision", "0001")) as connection:
            filled: set[str] = set()
            for table, rows in chain(((name, json.dumps(rows)) for name, rows in described.items()), batches):
                function_rows(connection, SHARED_SCHEMA, "_restore_rows", table, rows, table not in filled)
                filled.add(table)
            function_rows(connection, SHARED_SCHEMA, "_finish_restore", list(filled))
        with connect(url) as connection:
            finish_upgrade(connection, workspace)
            build_field_indexes(url, connection, workspace)
            function_rows(connection, workspace, "refresh_views", True)
