"""An entity's current keyed records as a folder of markdown files."""

import os
from pathlib import Path, PurePosixPath

from psycopg.types.json import Jsonb

from memseek.errors import MemseekError
from memseek.importers.documents import is_document
from memseek.importers.folder_files import digest, file_path, is_markdown, key_of
from memseek.importers.report import Report
from memseek.importers.stored_pages import Root, StoredPages
from memseek.importers.workspace import DOCUMENTS, Workspace
from memseek.importers.writer import batches


def export_folder(
    workspace: Workspace,
    folder: Path,
    entity: str | None,
    named: str | None,
    report: Report,
    *,
    overwrite: bool,
) -> None:
    collection = workspace.collection(DOCUMENTS, named)["name"]
    root = folder.resolve()
    in_step = []
    with workspace.snapshot():
        for done, row in enumerate(workspace.stream("_open_pages", entity, collection)):
            report.show_progress(done, None)
            entity, key, file, body, came_from, imported, seq = row
            name = file if file and is_markdown(file) and key_of(file) == key else f"{key}.md"
            is_converted = bool(file) and is_document(file)
            is_home = came_from == os.fsencode(root)
            try:
                # Its text never takes the original's name, and is of no use beside it.
                if is_converted and os.path.lexists(file_path(root, file)):
                    report.left_out["pages whose documents are there"] += 1
                    continue
                _write(root, name, body.encode(), report, overwrite, imported if is_home else None)
            except (OSError, ValueError) as error:
                kind = "in conflict" if isinstance(error, FileExistsError) else "not written"
                report.skip(name, getattr(error, "strerror", None) or str(error), kind)
                continue
            sha256 = digest(body.encode())
            if not is_converted and (came_from is None or (is_home and sha256 != imported)):
                in_step.append({"key": key, "file": name, "sha256": sha256, "seq": seq})
    if not (report.written or report.unchanged or report.left_out):
        whose = f"entity {entity}" if entity else f"workspace {workspace.name}"
        raise MemseekError("entity_not_found", f"{whose} has nothing in {collection}", 404)
    # An edit of these files then goes on from what an agent wrote, and is no conflict with it.
    if entity and in_step and Root(root) in (pages := StoredPages(workspace, entity, collection)).roots():
        for batch in batches(in_step):
            pages.rows("_note_files", root, False, Jsonb(batch))


def _write(root: Path, name: str, body: bytes, report: Report, overwrite: bool, imported: str | None) -> None:
    """`imported` is the digest that this very file had when it was imported: that text is in the page's history."""
    path = file_path(root, name)
    # Anyone who can write a record chooses its key, and hidden folders such as .git hold programs' settings.
    if any(part.startswith(".") for part in PurePosixPath(name).parts) or not path.resolve().is_relative_to(
        root
    ):
        raise ValueError("its key leads out of the folder, or into a hidden one")
    if path.exists():
        there = path.read_bytes()
        if there == body:
            report.unchanged += 1
            return
        if not overwrite and digest(there) != imported:
            raise FileExistsError(
                "it has changed since it was imported; import it, or --overwrite replaces it"
                if imported
                else "a different file is there already; --overwrite replaces it"
            )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body)
    report.written += 1
