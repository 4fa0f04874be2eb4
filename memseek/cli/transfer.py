"""Commands that bring records in and take them out."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from memseek.cli.common import Workspace, database_to_install, database_url, say
from memseek.cli.naming import name_models
from memseek.cli.reports import left_out, remainder, reporting, tally
from memseek.importers.report import Report

if TYPE_CHECKING:
    from memseek.importers.folder_import import FolderOptions
    from memseek.importers.workspace import ModelCalls

app = typer.Typer()
Collection = Annotated[
    str | None, typer.Option("--collection", "-c", help="The collection, if the catalog leaves a doubt.")
]


@app.command("import")
def import_command(
    given: Annotated[
        str, typer.Argument(metavar="PATH", help="A folder, a file, - for a pipe, or a postgresql:// URL.")
    ],
    workspace: Annotated[
        str | None,
        typer.Option(
            "--workspace",
            "-w",
            envvar="MEMSEEK_WORKSPACE",
            help="The workspace. [default: main; for Engram, task_memory]",
        ),
    ] = None,
    entity: Annotated[
        str | None,
        typer.Option("--entity", "-e", help="Whose memory, for records that do not say. [default: me]"),
    ] = None,
    collection: Collection = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Retract what came from files that are gone.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Leave out what this matches, as in .gitignore; repeatable."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let files replace what someone has written in their pages.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on, and follow each change to the files.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
    ] = False,
    part: Annotated[
        str | None,
        typer.Option("--from", help="Which of a database's workspaces or tables, if it has several."),
    ] = None,
    history: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="mem0's history.db, for its earlier texts."),
    ] = None,
) -> None:
    """Import markdown, documents, JSON Lines, a chat export, an exported workspace or another memory's database.

    Documents are .pdf, .docx, .pptx, .html, .txt, .csv, .tsv, .eml, .msg, .srt and .vtt files. Chats are ChatGPT's,
    Claude's, Claude Code's and Slack's. Databases are the original Memseek's, Engram's and mem0's, and are only read.

    Importing twice adds nothing. What cannot be read is named and skipped, and the exit status is then 1.
    """
    from memseek.importers.folder_import import FolderOptions
    from memseek.importers.importing import import_path, json_files_of
    from memseek.settings import without_driver

    if (source_url := without_driver(given)).startswith(("postgresql://", "postgres://")):
        if entity or collection or prune or exclude or overwrite or watch:
            raise typer.BadParameter("a database takes only --workspace, --from, --history and --dry-run")
        from memseek.importers.databases import find_source, import_database

        source = find_source(source_url, part)
        move_in = partial(import_database, url=source_url, source=source, history=history)
        _import(database_to_install(), workspace or source.usual_workspace, move_in, dry_run=dry_run)
    path, workspace = Path(given), workspace or "main"
    if part or history:
        raise typer.BadParameter("--from and --history are for a postgresql:// URL")
    if given != "-" and not path.exists():
        raise typer.BadParameter(f"Path {given!r} does not exist.", param_hint="'PATH'")
    if watch and (dry_run or json_files_of(path)):
        raise typer.BadParameter("it is for markdown and documents, without --dry-run", param_hint="--watch")
    options = FolderOptions(prune, overwrite, exclude or ())
    url = database_to_install()
    if watch:
        name_models(url, workspace)
        _watch(url, workspace, path, entity, collection, options)
        return
    read = partial(import_path, path=path, entity=entity, collection=collection, **options._asdict())
    _import(url, workspace, read, dry_run=dry_run)


def _import(url: str, workspace: str, work: Callable[..., None], *, dry_run: bool) -> NoReturn:
    from memseek.importers.workspace import open_workspace

    named = name_models(url, workspace)
    with open_workspace(url, workspace) as target, reporting("Importing") as report:
        if dry_run:
            report.note_change = lambda verb, name: say(f"would {verb} {name}")
        work(target, report=report, dry_run=dry_run)
        status = target.client.status()["status"] if report.written and not dry_run else []
    # An archive brings its own catalog.
    name_models(url, workspace, unless=named)
    _say_imported(report, workspace, "Would import" if dry_run else "Imported")
    if any((row["topic"], row["state"]) == ("worker", "problem") for row in status):
        say("They can be found by their words now, and by meaning after `memseek worker --drain`.")
    if target.model_calls:
        say(_estimate(target.model_calls))
    say(left_out(report))
    raise typer.Exit(1 if report.skipped else 0)


def _watch(
    url: str, workspace: str, path: Path, entity: str | None, collection: str | None, options: "FolderOptions"
) -> None:
    from memseek.importers.folder_import import FolderImport
    from memseek.importers.importing import DEFAULT_ENTITY
    from memseek.importers.watching import Watch
    from memseek.importers.workspace import open_workspace

    @contextmanager
    def start(report: Report) -> Iterator[FolderImport]:
        with open_workspace(url, workspace) as target:
            yield FolderImport(target, path, entity or DEFAULT_ENTITY, collection, report, options)

    @contextmanager
    def one_round(is_first: bool) -> Iterator[Report]:
        if is_first:
            with reporting("Importing") as report:
                yield report
            _say_imported(report, workspace, "Imported")
            say(left_out(report))
        else:
            changes: list[str] = []
            yield Report(
                partial(say, error=True),
                note_change=lambda verb, name: changes.append(f"{time.strftime('%X')} {verb} {name}"),
            )
            for change in changes:
                say(change)

    with suppress(KeyboardInterrupt):
        Watch(path, start, one_round, partial(say, error=True)).run()


def _say_imported(report: Report, workspace: str, verb: str) -> None:
    whose = f" for entity {report.default_entity}" if report.default_entity else ""
    say(f"{verb} {tally(report, 'record')}{whose} into workspace {workspace}{remainder(report)}")
    if report.erased:
        say(
            f"To import those too, first run `memseek allow-reimport --entity {report.default_entity or 'E'}`."
        )


def _estimate(readers: Sequence["ModelCalls"]) -> str:
    _, calls, fewest, most = zip(*readers, strict=True)
    each = ", ".join(f"{reader.name} ({reader.calls:,})" for reader in readers)
    return (
        f"With a chat model, that starts about {sum(calls):,} calls, with {sum(fewest):,} to {sum(most):,} prompt "
        f"tokens: {each}.\nThe higher figure allows for one more short call for each memory found.\n"
        "Not counted: replies, retries, embeddings, and derivations that read what those write."
    )


@app.command("export")
def export_command(
    path: Annotated[Path, typer.Argument(help="A folder, a .jsonl or .jsonl.gz file, or - for a pipe.")],
    workspace: Workspace = "main",
    entity: Annotated[str | None, typer.Option("--entity", "-e", help="Only this entity.")] = None,
    collection: Collection = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that are there.")] = False,
) -> None:
    """Export markdown to a folder, or the whole workspace to a file.

    A file holds the catalog, history, citations and vectors. With --entity, only that entity's records.
    """
    from memseek.importers.archive import export_entity, export_workspace
    from memseek.importers.folder_export import export_folder
    from memseek.importers.json_files import STANDARD_STREAM
    from memseek.importers.workspace import open_workspace

    is_file = path == STANDARD_STREAM or path.suffix in (".jsonl", ".ndjson", ".gz")
    if path.suffix in (".json", ".zip", ".csv"):
        raise typer.BadParameter(
            "name a folder, or a file that ends in .jsonl or .jsonl.gz", param_hint="PATH"
        )
    if is_file and collection:
        raise typer.BadParameter("it is for exporting to a folder", param_hint="--collection")
    with open_workspace(database_url(), workspace) as source, reporting("Exporting") as report:
        if not is_file:
            export_folder(source, path, entity, collection, report, overwrite=overwrite)
        elif entity:
            export_entity(source, path, entity, report, overwrite=overwrite)
        else:
            export_workspace(source, path, report, overwrite=overwrite)
    exported = tally(report, "record" if is_file else "file")
    say(f"Exported {exported} to {path}{remainder(report)}", error=path == STANDARD_STREAM)
    if report.left_out.total() > report.skipped:
        say(left_out(report))
    raise typer.Exit(1 if report.skipped else 0)
