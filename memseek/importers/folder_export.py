"""An entity's current keyed records as a folder of markdown files."""

import os
from pathlib import Path, PurePosixPath

from memseek.errors import MemseekError
from memseek.importers.documents import is_document
from memseek.importers.folder_files import file_path, is_markdown, key_of
from memseek.importers.report import Report
from memseek.importers.workspace import DOCUMENTS, Workspace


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
    with workspace.snapshot():
        for done, (key, file, body) in enumerate(workspace.stream("_open_pages", entity, collection)):
            report.show_progress(done, None)
            name = file if file and is_markdown(file) and key_of(file) == key else f"{key}.md"
            try:
                # Its text never takes the original's name, and is of no use beside it.
                if file and is_document(file) and os.path.lexists(file_path(root, file)):
                    report.left_out["pages whose documents are there"] += 1
                    continue
                _write(root, name, body.encode(), report, overwrite)
            except (OSError, ValueError) as error:
                report.skip(name, getattr(error, "strerror", None) or str(error))
    if not (report.written or report.unchanged or report.left_out):
        whose = f"entity {entity}" if entity else f"workspace {workspace.name}"
        raise MemseekError("entity_not_found", f"{whose} has nothing in {collection}", 404)


def _write(root: Path, name: str, body: bytes, report: Report, overwrite: bool) -> None:
    path = file_path(root, name)
    # Anyone who can write a record chooses its key, and hidden folders such as .git hold programs' settings.
    if any(part.startswith(".") for part in PurePosixPath(name).parts) or not path.resolve().is_relative_to(
        root
    ):
        raise ValueError("its key leads out of the folder, or into a hidden one")
    if path.exists():
        if path.read_bytes() == body:
            report.unchanged += 1
            return
        if not overwrite:
            raise ValueError("a different file is there already; --overwrite replaces it")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body)
    report.written += 1
