"""A workspace as JSON Lines: a header with its catalog, one line for each stored row, and a closing line."""

import gzip
import json
import os
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any, cast

from memseek.database.release import FIRST_RELEASE, refuse_later
from memseek.errors import MemseekError
from memseek.importers.json_files import STANDARD_STREAM
from memseek.importers.report import Entry, Report
from memseek.importers.workspace import Workspace
from memseek.importers.writer import batches
from memseek.sdk import exact_json

FORMAT_KEY = "memseek_export"
# The first release would put a later one's rows in its own tables, so it has to be told that they differ.
FORMAT_VERSION = 2
SETTINGS_KEY = "memseek_entity"


def export_workspace(workspace: Workspace, path: Path, report: Report, *, overwrite: bool) -> None:
    with workspace.snapshot(), _output(path, overwrite) as output:
        [(catalog,)] = workspace.rows("_archived_catalog")
        header = {FORMAT_KEY: FORMAT_VERSION, **catalog}
        output.write(f"{json.dumps(header)}\n".encode())
        rows = 0
        for (table,) in workspace.rows("_archived_tables"):
            for (row,) in workspace.stream("_open_table", table):
                output.write(f'{{"table":{json.dumps(table)},"row":{row}}}\n'.encode())
                rows += 1
                report.written += table == "_records"
                report.show_progress(rows, None)
        output.write(f"{json.dumps({'rows': rows})}\n".encode())


def export_entity(workspace: Workspace, path: Path, entity: str, report: Report, *, overwrite: bool) -> None:
    """What was written for one entity, as ordinary records for any workspace with the same catalog."""
    with workspace.snapshot(), _output(path, overwrite) as output:
        for (settings,) in workspace.rows("_exported_settings", entity):
            output.write(f"{json.dumps({SETTINGS_KEY: settings})}\n".encode())
        for (record,) in workspace.stream("_open_written_records", entity):
            output.write(f"{record}\n".encode())
            report.written += 1
            report.show_progress(report.written, None)


def restore_workspace(workspace: Workspace, header: Entry, lines: Iterable[Entry], report: Report) -> None:
    """All or nothing, and only into a workspace that holds no records."""
    # Imported here because only a restore needs Alembic and the compiler.
    from memseek.database.restore import restore

    refuse_later(str(header.value.get("release", FIRST_RELEASE)), header.place, "unreadable")
    if header.value[FORMAT_KEY] not in (1, FORMAT_VERSION) or not isinstance(header.value.get("files"), dict):
        raise MemseekError("unreadable", f"{header.place}: the export's first line is damaged")
    counts: Counter[str] = Counter()

    def in_batches() -> Iterator[tuple[str, str]]:
        for table, rows in groupby(_checked_rows(lines, report), key=lambda row: row[0]):
            for batch in batches((row for _, row in rows), len):
                counts[table] += len(batch)
                yield table, f"[{','.join(batch)}]"

    if workspace.is_rehearsal:
        deque(in_batches(), maxlen=0)
    else:
        restore(workspace.url, workspace.name, header.value, in_batches())
    report.written = counts["_records"]


def _checked_rows(lines: Iterable[Entry], report: Report) -> Iterator[tuple[str, str]]:
    rows = 0
    for _, line in lines:
        if line == {"rows": rows}:
            return
        if report.skipped or line.keys() != {"table", "row"}:
            break
        rows += 1
        yield line["table"], exact_json.write(line["row"]).decode()
    raise MemseekError(
        "unreadable", f"the export is cut short or damaged after line {rows + 1}; nothing was imported"
    )


@contextmanager
def _output(path: Path, overwrite: bool) -> Iterator[IO[bytes]]:
    """The file is private, and appears only once it is complete."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        return
    if path.exists() and not overwrite:
        raise MemseekError("file_exists", f"{path} exists already; --overwrite replaces it", 409)
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
            try:
                if path.suffix == ".gz":
                    with gzip.GzipFile("", "wb", 1, cast(Any, draft)) as compressed:
                        yield cast(IO[bytes], compressed)
                else:
                    yield draft
                draft.flush()
                os.fsync(draft)
                Path(draft.name).replace(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise MemseekError("unwritable", f"cannot write {path}: {error.strerror}") from error
