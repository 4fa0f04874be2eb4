"""A folder of markdown files as keyed records, one slot for each file."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from memseek.errors import MemseekError
from memseek.importers.front_matter import declared_properties
from memseek.importers.report import NOT_UTF8, Entry, Report
from memseek.importers.workspace import DOCUMENTS, Spec, Workspace
from memseek.importers.writer import BATCH_ITEMS, Writer, batches
from memseek.sdk.cleaning import plain_json

SUFFIXES = (".md", ".markdown", ".mdx")
# Logseq keeps old copies of pages here, under the pages' own names.
_BACKUP_FOLDERS = ("logseq/bak", "logseq/version-files")
MAX_FILE_BYTES = 30 * 2**20


class _File(NamedTuple):
    key: str
    name: str
    body: str


def is_markdown(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def key_of(file_name: str) -> str:
    """The path inside the folder without its suffix, composed alike whichever system wrote the name."""
    return unicodedata.normalize("NFC", file_name.rpartition(".")[0])


def file_path(root: Path, name: str) -> Path:
    """File names are UTF-8 on disk, whatever the locale says."""
    return root / os.fsdecode(name.encode())


def import_folder(
    workspace: Workspace, path: Path, entity: str, named: str | None, report: Report, *, prune: bool
) -> None:
    """`path` may also be one file."""
    root, found = (path, _walk(path, report)) if path.is_dir() else (path.parent, iter([path.name]))
    names = sorted(os.fsencode(name).decode(errors="surrogateescape") for name in found)
    if not names:
        raise MemseekError("unreadable", f"{path} holds no markdown files, chat export or transcripts")
    is_listed_in_full = not report.skipped
    workspace.ensure_catalog(DOCUMENTS, named, report.say)
    collection = workspace.collection(DOCUMENTS, named)
    if prune and not _takes(collection, "file"):
        detail = (
            f"--prune needs to know which records came from files: let {collection['name']} have a `file`"
        )
        raise MemseekError("collection", detail)

    scope = {"entity": entity, "collection": collection["name"]}
    writer = Writer(workspace, report)
    # Where two names give one key, `.md` comes last and wins.
    files = {key_of(name): name for name in sorted(names, key=lambda name: name.endswith(".md"))}
    for batch in batches(_read(root, names, files, report), lambda file: len(file.body)):
        digests = [
            {"key": file.key, "sha256": hashlib.sha256(file.body.encode()).hexdigest()}
            | ({"file": file.name} if _takes(collection, "file") else {})
            for file in batch
        ]
        is_barred = dict(workspace.rows("_changed_pages", *scope.values(), Jsonb(digests)))
        changed = {key for key, barred in is_barred.items() if not barred}
        report.unchanged += len(batch) - len(is_barred)
        report.erased += len(is_barred) - len(changed)
        writer.write(
            Entry(file.name, {**scope, "key": file.key, "content": _content(file, collection, report)})
            for file in batch
            if file.key in changed
        )

    if prune and is_listed_in_full:
        _prune(workspace, scope, files, report)
    elif prune:
        report.warn(str(path), "nothing was pruned, because part of the folder could not be listed")


def _walk(root: Path, report: Report) -> Iterator[str]:
    def unlisted(error: OSError) -> None:
        report.skip(error.filename, error.strerror or str(error))

    for folder, folders, files in os.walk(root, onerror=unlisted):
        inside = Path(folder).relative_to(root)
        folders[:] = [name for name in folders if _holds_notes(inside / name)]
        for name in folders:
            if Path(folder, name).is_symlink():
                report.warn((inside / name).as_posix(), "links to folders are not followed")
        yield from ((inside / name).as_posix() for name in files if is_markdown(name) and name[0] != ".")


def _holds_notes(folder: Path) -> bool:
    # .git, .obsidian, .trash and their like do not.
    return not (folder.name.startswith(".") or any(map(folder.match, ("node_modules", *_BACKUP_FOLDERS))))


def _read(root: Path, names: list[str], files: dict[str, str], report: Report) -> Iterator[_File]:
    root = root.resolve()
    for done, name in enumerate(names):
        report.show_progress(done, len(names))
        key = key_of(name)
        try:
            name.encode()
            if files[key] != name:
                raise ValueError(f"it has the same key as {files[key]}; rename one")
            body = _read_text(root, name)
        except UnicodeEncodeError:
            report.skip(name, "its name is not UTF-8; rename it")
        except UnicodeDecodeError as error:
            report.skip(name, f"{NOT_UTF8} (line {error.object[: error.start].count(10) + 1})")
        except (OSError, ValueError, RuntimeError) as error:
            report.skip(name, getattr(error, "strerror", None) or str(error))
        else:
            if "\0" in body:
                # Here and not on the way in, so that its digest is that of what gets stored.
                body = plain_json({"body": body})[0]["body"]
                report.warn(name, "cleaned body: a NUL was replaced by U+FFFD")
            yield _File(key, name, body)


def _read_text(root: Path, name: str) -> str:
    path = file_path(root, name)
    # A folder from someone else could otherwise point at any private file.
    if path.is_symlink() and not path.resolve().is_relative_to(root):
        raise ValueError("it is a link to a file outside the folder")
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not an ordinary file")
    if status.st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    # Line ends and a byte order mark stay, so that an export gives the same bytes.
    text = path.read_bytes().decode()
    if "\0" in text[:2]:
        raise ValueError(NOT_UTF8)
    return text


def _content(file: _File, collection: Spec, report: Report) -> dict[str, Any]:
    content = {"file": file.name, **declared_properties(file.body, partial(report.warn, file.name))}
    content = {name: value for name, value in content.items() if _takes(collection, name)}
    wanted = {name for name in collection["schema"]["required"] if name not in collection["defaults"]}
    if "title" in wanted:
        content.setdefault("title", file.key)
    if "text" in wanted and not collection["text_projection"]:
        content["text"] = file.body if file.body.strip() else file.key
    return {**content, "body": file.body}


def _takes(collection: Spec, name: str) -> bool:
    schema = collection["schema"]
    return name in schema["properties"] or schema.get("additionalProperties") is not False


def _prune(workspace: Workspace, scope: dict[str, str], files: dict[str, str], report: Report) -> None:
    after = ""
    while stored := workspace.rows("_imported_pages", *scope.values(), after, BATCH_ITEMS):
        if gone := [{**scope, "key": key, "tombstone": True} for (key,) in stored if key not in files]:
            report.pruned += len(workspace.client.records.ingest_many(gone)["inserted"])
        (after,) = stored[-1]
