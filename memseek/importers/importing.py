"""Telling what a path holds, and importing it."""

from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from memseek.errors import MemseekError
from memseek.importers.archive import FORMAT_KEY, SETTINGS_KEY, restore_workspace
from memseek.importers.chat_import import new_messages
from memseek.importers.chats import CHATGPT, CLAUDE, ChatFormat
from memseek.importers.claude_code import CLAUDE_CODE
from memseek.importers.documents import is_document
from memseek.importers.folder_files import Folder, is_markdown, kind_of_file
from memseek.importers.folder_import import FolderImport, FolderOptions
from memseek.importers.json_files import CONVERSATION_FILES, read_objects
from memseek.importers.records import read_records, with_dedupe_keys
from memseek.importers.report import Entry, Report
from memseek.importers.slack import CHANNEL_LISTS, SLACK
from memseek.importers.workspace import CONVERSATION, DOCUMENTS, Shape, Workspace, taken_by
from memseek.importers.writer import Writer

CHAT_FORMATS = (CHATGPT, CLAUDE, CLAUDE_CODE, SLACK)
DEFAULT_ENTITY = "me"


def import_path(
    workspace: Workspace,
    path: Path,
    report: Report,
    *,
    entity: str | None = None,
    collection: str | None = None,
    dry_run: bool = False,
    **folder_options: Any,
) -> None:
    """`entity` and `collection` are for records that name none of their own."""
    options = FolderOptions(**folder_options)
    json_files = json_files_of(path)
    with workspace.rehearsal() if dry_run else nullcontext():
        if not json_files:
            # A subfolder that has been emptied may have pages to prune.
            if path.is_dir() and not (options.prune and workspace.has_catalog()):
                Folder(path, "", options.exclude).require_pages()
            FolderImport(workspace, path, entity or DEFAULT_ENTITY, collection, report, options).run()
        elif any(options):
            detail = (
                f"--prune, --exclude and --overwrite are for markdown and documents, and {path} holds neither"
            )
            raise MemseekError("request_schema", detail)
        else:
            if path.is_dir() and json_files != [path]:
                others = {
                    file for depth in ("[!.]*", "[!.]*/[!.]*") for file in path.glob(depth) if file.is_file()
                }
                report.left_out.update(kind_of_file(file.name) for file in others.difference(json_files))
            _import_json(workspace, path, json_files, entity, collection, report)


def json_files_of(path: Path) -> list[Path]:
    """None for markdown and documents."""
    if not path.is_dir():
        is_page = is_markdown(path.name) or is_document(path.name)
        is_json_lines = (
            path.suffix == ".txt" and path.is_file() and _first_object(path).keys() & {"text", "content"}
        )
        return [] if is_page and not is_json_lines else [path]
    # An unzipped export, one Claude Code project, or the folder of all its projects.
    if any((path / name).is_file() for name in CHANNEL_LISTS) and SLACK.recognises(_first_object(path)):
        return [path]
    for patterns, formats in (
        ((CONVERSATION_FILES, "Conversations_*.zip", "*/Conversations_*.zip"), CHAT_FORMATS),
        (("*.jsonl", "[!.]*/*.jsonl"), [CLAUDE_CODE]),
    ):
        files = sorted(file for pattern in patterns for file in path.glob(pattern))
        if chats := [file for file in files if _chat_format(_first_object(file), formats)]:
            return chats
    return []


def _import_json(
    workspace: Workspace,
    path: Path,
    json_files: list[Path],
    entity: str | None,
    collection: str | None,
    report: Report,
) -> None:
    objects: Iterator[Entry] = chain.from_iterable(read_objects(file, report) for file in json_files)
    first = next(objects, None)
    if first is None:
        report.warn(str(path), "it holds no records")
        return
    if FORMAT_KEY in first.value:
        if entity or collection:
            detail = "this is a whole workspace, so it takes neither --entity nor --collection"
            raise MemseekError("request_schema", detail)
        restore_workspace(workspace, first, objects, report)
        return
    chat = _chat_format(first.value, CHAT_FORMATS)
    settings: list[Entry] = []
    objects = _without_settings(chain([first], objects), settings)
    records = chat.read(objects, report) if chat else read_records(objects, report)
    placed = _configured(_placed(records, workspace, entity, collection, report), settings, workspace, report)
    if chat:
        placed = _described(new_messages(placed, workspace, report), workspace)
    # Closed here: left to the garbage collector after an error, its SQLite file could be closed from another thread.
    with closing(with_dedupe_keys(placed, report)) as keyed:
        Writer(workspace.ingest, report).write(keyed)


def _without_settings(objects: Iterable[Entry], settings: list[Entry]) -> Iterator[Entry]:
    for entry in objects:
        if isinstance(entry.value.get(SETTINGS_KEY), dict):
            settings.append(Entry(entry.place, entry.value[SETTINGS_KEY]))
        else:
            yield entry


def _configured(
    records: Iterable[Entry], settings: list[Entry], workspace: Workspace, report: Report
) -> Iterator[Entry]:
    """Settings are applied before the record that follows them is written, and after it has made the workspace."""
    for record in chain(records, [None]):
        while settings:
            place, given = settings.pop(0)
            try:
                if not workspace.is_rehearsal:
                    workspace.client.call("configure_entity", **given)
            except MemseekError as error:
                report.skip(place, error.detail)
        if record:
            yield record


def _chat_format(value: dict[str, Any], formats: Iterable[ChatFormat]) -> ChatFormat | None:
    return next((chat for chat in formats if chat.recognises(value)), None)


def _first_object(file: Path) -> dict[str, Any]:
    with suppress(MemseekError), closing(read_objects(file, Report())) as objects:
        for _, first in objects:
            return first
    return {}


def _described(messages: Iterable[Entry], workspace: Workspace) -> Iterator[Entry]:
    """With as much about each as its collection takes."""
    collection = cache(partial(workspace.collection, CONVERSATION))
    for place, message in messages:
        yield Entry(
            place, message | {"content": taken_by(collection(message["collection"]), message["content"])}
        )


def _placed(
    records: Iterable[Entry], workspace: Workspace, entity: str | None, collection: str | None, report: Report
) -> Iterator[Entry]:
    @cache
    def default_collection(shape: Shape) -> str:
        return str(workspace.collection(shape, collection)["name"])

    for number, (place, record) in enumerate(records):
        shape = DOCUMENTS if "key" in record and DOCUMENTS.telltale in record["content"] else CONVERSATION
        if number == 0:
            workspace.ensure_catalog(shape, record.get("collection", collection), report.say)
        if "collection" not in record:
            record["collection"] = default_collection(shape)
        if "entity" not in record:
            record["entity"] = report.default_entity = entity or DEFAULT_ENTITY
        yield Entry(place, record)
