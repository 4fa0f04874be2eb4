"""The pages that earlier imports left in one collection of one entity."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memseek.importers.workspace import Workspace

PAGE_SIZE = 2000


class Root(NamedTuple):
    folder: Path
    # The name of a file that was imported by itself.
    file: str | None = None


class Page(NamedTuple):
    key: str
    file: str
    sha256: str
    # Of its latest version, leaving aside a model's.
    seq: int
    # Someone has written it since its file did.
    is_edited: bool


class StoredPages(NamedTuple):
    workspace: Workspace
    entity: str
    collection: str

    def rows(self, function: str, *arguments: Any) -> list[tuple[Any, ...]]:
        given = (os.fsencode(value) if isinstance(value, Path) else value for value in arguments)
        return self.workspace.rows(function, self.entity, self.collection, *given)

    def roots(self) -> list[Root]:
        return [Root(Path(os.fsdecode(folder)), file) for folder, file in self.rows("_import_roots")]

    def under(self, folder: Path, prefix: str = "") -> Iterator[Page]:
        """Those of a root whose keys start with `prefix`."""
        rows = self.rows("_imported_pages", folder, prefix, "", PAGE_SIZE)
        yield from map(Page._make, rows)
        while len(rows) == PAGE_SIZE:
            rows = self.rows("_imported_pages", folder, prefix, rows[-1][0], PAGE_SIZE)
            yield from map(Page._make, rows)
