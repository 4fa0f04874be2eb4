"""Telling what a path holds, and importing it."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import chain
from pathlib import Path

from memseek.errors import MemseekError
from memseek.importers.archive import FORMAT_KEY, SETTINGS_KEY, restore_workspace
from memseek.importers.chats import CHAT_FORMATS, CLAUDE_CODE, ChatFormat
from memseek.importers.folder_import import import_folder, is_markdown
from memseek.importers.json_files import CONVERSATION_FILES, read_objects
from memseek.importers.records import read_records, with_dedupe_keys
from memseek.importers.report import Entry, Report
from memseek.importers.workspace import CONVERSATION, DOCUMENTS, Shape, Workspace
from memseek.importers.writer import Writer, batches

DEFAULT_ENTITY = "me"


def import_path(
    workspace: Workspace,
    path: Path,
    report: Report,
    *,
    entity: str | None = None,
    collection: str | None = None,
    prune: bool = False,
) -> None:
    """`entity` and `collection` are for records that name none of their own."""
    json_files = _chat_files(path) if path.is_dir() else [] if is_markdown(path.name) else [path]
    if prune and (json_files or not path.is_dir()):
        raise MemseekError("request_schema", "--prune is for a folder of markdown files")
    if not json_files:
        report.default_entity = entity or DEFAULT_ENTITY
        import_folder(workspace, path, report.default_entity, collection, report, prune=prune)
        return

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
    chat = next((chat for chat in CHAT_FORMATS if chat.recognises(first.value)), None)
    settings: list[Entry] = []
    objects = _without_settings(chain([first], objects), settings)
    records = chat.read(objects, report) if chat else read_records(objects, report)
    placed = _configured(_placed(records, workspace, entity, collection, report), settings, workspace, report)
    if chat:
        placed = _masked(placed, workspace, report)
    # Closed here: left to the garbage collector after an error, its SQLite file could be closed from another thread.
    with closing(with_dedupe_keys(placed, report)) as keyed:
        Writer(workspace, report).write(keyed)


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
                workspace.client.call("configure_entity", **given)
            except MemseekError as error:
                report.skip(place, error.detail)
        if record:
            yield record


def _chat_files(folder: Path) -> list[Path]:
    """Those of an unzipped export, of one Claude Code project, or of the folder of all its projects."""
    transcripts = chain(folder.glob("*.jsonl"), folder.glob("[!.]*/*.jsonl"))
    exports = [file for file in sorted(folder.glob(CONVERSATION_FILES)) if _is_chat(file)]
    return exports or [file for file in sorted(transcripts) if _is_chat(file, [CLAUDE_CODE])]


def _is_chat(file: Path, formats: Iterable[ChatFormat] = CHAT_FORMATS) -> bool:
    silent = Report(say=lambda message: None, show_progress=lambda done, total: None)
    with suppress(MemseekError), closing(read_objects(file, silent)) as objects:
        for _, first in objects:
            return any(chat.recognises(first) for chat in formats)
    return False


def _masked(records: Iterable[Entry], workspace: Workspace, report: Report) -> Iterator[Entry]:
    """People paste keys into chats, so they are masked whichever collection they go to, and each place is named."""
    for batch in batches(records, lambda entry: len(entry.value["text"])):
        masked = workspace.client.call("mask", texts=[record["text"] for _, record in batch])["masked"]
        for (place, record), text in zip(batch, masked, strict=True):
            if text is not None:
                report.warn(place, "masked what looks like a password or a key")
            yield Entry(place, {**record, "text": text or record["text"]})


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
