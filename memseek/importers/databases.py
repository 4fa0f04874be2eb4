"""Moving in from the database of the original Memseek, of Engram or of mem0. Their tables are only read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg import IsolationLevel, sql
from psycopg.types.json import set_json_loads

from memseek import resources
from memseek.catalog import load_catalog, parse_catalog
from memseek.database.connections import Connection, connect, explained_errors
from memseek.errors import MemseekError
from memseek.importers.mem0_history import with_history
from memseek.importers.report import Entry, Report
from memseek.importers.workspace import Spec, Workspace
from memseek.importers.writer import BATCH_ITEMS, Writer
from memseek.sdk import exact_json

PROGRAMS = {"original": "the original Memseek", "engram": "Engram", "mem0": "mem0"}
_BUNDLED = {"engram": "task_memory", "mem0": "agent_memory"}
_NEEDED = {"engram": ("memories", "tasks", "sessions"), "mem0": ("memories",)}


class Source(NamedTuple):
    """What one import reads: a workspace of the original, Engram's tables, or a table of mem0's."""

    program: str
    part: str
    # The catalog that the original has stored, if it has.
    package: str | None = None
    files: dict[str, str] | None = None

    @property
    def usual_workspace(self) -> str:
        """The one that `Memory` opens, or the one that everything else does."""
        return _BUNDLED["engram"] if self.program == "engram" else "main"

    def query(self, job: str) -> sql.SQL | sql.Composed:
        text = _script(f"{self.program}_{job}")
        return text.format(part=sql.Identifier(self.part)) if self.program == "mem0" else text


def programs_in(url: str) -> list[str]:
    with _reading(url) as connection:
        return list(dict.fromkeys(PROGRAMS[program] for program, _ in connection.execute(_script("find"))))


def find_source(url: str, part: str | None) -> Source:
    sources = []
    with _reading(url) as connection:
        for program, table in connection.execute(_script("find")).fetchall():
            if program == "original":
                sources += [Source(program, *row) for row in connection.execute(_script("original_parts"))]
            else:
                sources.append(Source(program, table or program))
    chosen = [source for source in sources if part in (None, source.part)]
    if len(chosen) == 1:
        return chosen[0]
    if not sources:
        detail = (
            "that database has nothing of the original Memseek, Engram or mem0 on its search path; "
            "for another schema, end the URL with ?options=-csearch_path%3DSCHEMA"
        )
        raise MemseekError("source_not_found", detail, 404)
    names = ", ".join(f"{source.part} ({PROGRAMS[source.program]})" for source in sources)
    raise MemseekError("request_schema", f"choose what to import with --from: {names}")


def import_database(
    workspace: Workspace,
    url: str,
    source: Source,
    report: Report,
    *,
    history: Path | None = None,
    dry_run: bool = False,
) -> None:
    if history and source.program != "mem0":
        raise MemseekError("request_schema", f"--history is for mem0, and this is {PROGRAMS[source.program]}")
    with workspace.rehearsal() if dry_run else nullcontext():
        # Before the source is opened: it may be this very database, where building an index waits for every snapshot.
        _ensure_catalog(workspace, source, report)
        arguments = {"part": source.part, "inline": workspace.rows("_inline_derivation_names")[0][0]}
        with _reading(url) as connection, connection.cursor("records") as rows:
            report.left_out.update(dict(connection.execute(source.query("left_out"), arguments).fetchall()))
            rows.itersize = BATCH_ITEMS
            rows.execute(source.query("records"), arguments)
            entries: Iterable[Entry] = (Entry(*row) for row in rows)
            if source.program == "mem0":
                entries = with_history(entries, history, report)
            Writer(partial(_ingest, workspace, report), report).write(entries)


def _ensure_catalog(workspace: Workspace, source: Source, report: Report) -> None:
    bundled = _BUNDLED.get(source.program)
    if workspace.has_catalog():
        held = {spec["name"] for spec in workspace.client.call("collections")["collections"]}
        if not held.issuperset(_NEEDED.get(source.program, ())):
            detail = f"workspace {workspace.name} is not on {bundled}; name a new one with --workspace"
            raise MemseekError("catalog_incompatible", detail, 409)
        return
    if bundled:
        catalog = load_catalog(bundled)
    elif source.files:
        # Whoever held a key there could upload it, so it may no more name an address or hold SQL than an upload here.
        try:
            catalog = parse_catalog(source.files, trusted=False, package=source.package)
        except MemseekError as error:
            advice = f"Run `memseek publish FOLDER --workspace {workspace.name}` with that catalog, and import again."
            raise MemseekError(error.code, f"{error.detail}\n{advice}") from None
    else:
        detail = (
            f"the original's workspace {source.part} reads its catalog from files; "
            f"run `memseek publish FOLDER --workspace {workspace.name}` with them first"
        )
        raise MemseekError("no_catalog", detail, 409)
    workspace.publish(catalog, f"the catalog {bundled or source.package}", report.say)


def _ingest(workspace: Workspace, report: Report, records: list[Spec]) -> Spec:
    [(result,)] = workspace.rows("_ingest_moved", exact_json.write(records).decode())
    report.left_out["resting on what was erased or refused"] += len(result["unfounded"])
    for index in result["changed"]:
        report.unchanged -= 1
        reason = "it has been changed there since it was imported; change it here too"
        report.skip(f"record {records[index]['id']}", reason, "changed since the last import")
    report.show_progress(report.written + report.unchanged, None)
    return dict(result)


@contextmanager
def _reading(url: str) -> Iterator[Connection]:
    """One snapshot, in a transaction that cannot write."""
    with explained_errors(), connect(url) as connection:
        connection.isolation_level, connection.read_only = IsolationLevel.REPEATABLE_READ, True
        set_json_loads(_read_json, connection)
        with connection.transaction():
            # A policy that would hide rows is then an error, and not a silent gap.
            connection.execute(
                "set local row_security = off; set local timezone = 'UTC'; set local datestyle = 'ISO'"
            )
            try:
                yield connection
            except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn) as error:
                detail = f"{error.diag.message_primary}; run that program's own migrations, and import again"
                raise MemseekError("source_outdated", detail, 409) from None


def _read_json(written: str | bytes) -> Any:
    return exact_json.read_reply(written if isinstance(written, str) else written.decode())


def _script(name: str) -> sql.SQL:
    return sql.SQL((resources.SQL / "importing" / f"{name}.sql").read_text(encoding="utf-8"))
