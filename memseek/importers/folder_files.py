"""The files of a folder that can be imported: finding, naming and reading them."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from memseek.errors import MemseekError
from memseek.importers.documents import is_document
from memseek.importers.report import Report, Unreadable, by_kind, utf8_text

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
MAX_MARKDOWN_BYTES = 30 * 2**20
# Most of a large document is its pictures.
MAX_DOCUMENT_BYTES = 200 * 2**20
# Logseq keeps old copies of pages here, under the pages' own names.
_PROGRAMS_FOLDERS = ("node_modules", "logseq/bak", "logseq/version-files")
# Word and PowerPoint put a file that starts with ~$ beside one that is open.
_HIDDEN_PREFIXES = (".", "~$")


class File(NamedTuple):
    key: str
    name: str
    sha256: str
    modified_at: str
    # None for a document, which is read again if it has to be converted.
    body: str | None


def is_markdown(name: str) -> bool:
    return name.lower().endswith(MARKDOWN_SUFFIXES)


def key_of(name: str) -> str:
    """Composed alike whichever system wrote the name. A document keeps its suffix, as it does in a link."""
    return unicodedata.normalize("NFC", name.rpartition(".")[0] if is_markdown(name) else name)


def file_path(root: Path, name: str) -> Path:
    """File names are UTF-8 on disk, whatever the locale says."""
    return root / os.fsdecode(name.encode(errors="surrogateescape"))


def name_in(root: Path, path: Path) -> str:
    """The inverse of `file_path`. The root itself has the empty name."""
    return os.fsencode("/".join(path.relative_to(root).parts)).decode(errors="surrogateescape")


def is_within(name: str, scope: str) -> bool:
    return not scope or name == scope or name.startswith(f"{scope}/")


def kind_of_file(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    return f"{suffix} files" if suffix[1:].isalnum() and len(suffix) < 12 else "other files"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def modified_at(status: os.stat_result) -> str:
    return datetime.fromtimestamp(status.st_mtime, UTC).isoformat()


@dataclass
class Listing:
    # The file for each key.
    names: dict[str, str] = field(default_factory=dict)
    is_complete: bool = True


class Folder:
    """A root, of which `scope` was asked for: a subfolder, a file, or "" for all of it."""

    def __init__(self, root: Path, scope: str, exclude: Sequence[str] = ()) -> None:
        self.root = root
        self.scope = scope
        try:
            patterns = [unicodedata.normalize("NFC", line).removeprefix("./") for line in exclude]
            self._excluded = GitIgnoreSpec.from_lines(patterns) if patterns else None
        except ValueError as error:
            raise MemseekError("request_schema", f"--exclude: {error}") from error

    def path(self, name: str) -> Path:
        return file_path(self.root, name)

    def passes_over(self, name: str, is_folder: bool = False) -> bool:
        """Whether a walk of the scope stops at this name, or at a folder above it."""
        above = (parent.as_posix() for parent in PurePosixPath(name).parents[:-1])
        steps = [(name, is_folder), *((parent, True) for parent in above)]
        return any(self._unwanted(*step) for step in steps if not is_within(self.scope, step[0]))

    def list(self, scopes: Iterable[str], report: Report) -> Listing:
        listing = Listing()
        found = {name for scope in scopes for name in self._walk(scope, listing, report)}
        # Where names give one key, a document goes before its exported text, and `.md` before other suffixes.
        for name in sorted(found, key=lambda name: (is_markdown(name), not name.endswith(".md"), name)):
            if not (is_markdown(name) or is_document(name)):
                report.left_out[kind_of_file(name)] += 1
            elif name != name.encode(errors="replace").decode():
                report.skip(name, "its name is not UTF-8; rename it")
            elif (first := listing.names.setdefault(key_of(name), name)) != name:
                report.skip(name, f"it has the same key as {first}; rename one", "same name")
        return listing

    def require_pages(self) -> None:
        report = Report()
        for name in self._walk(self.scope, Listing(), report):
            if is_markdown(name) or is_document(name):
                return
            report.left_out[kind_of_file(name)] += 1
        only = f", only {by_kind(report.left_out)}" if report.left_out else ""
        raise MemseekError("unreadable", f"{self.root} holds no markdown, documents or chats{only}")

    def read(self, name: str) -> File:
        data, modified_at = self.read_bytes(name)
        return File(
            key_of(name), name, digest(data), modified_at, utf8_text(data) if is_markdown(name) else None
        )

    def read_bytes(self, name: str) -> tuple[bytes, str]:
        """With the time at which it was last changed."""
        path = self.path(name)
        most = MAX_MARKDOWN_BYTES if is_markdown(name) else MAX_DOCUMENT_BYTES
        try:
            # A folder from someone else could otherwise point at any private file.
            if path.is_symlink() and not path.resolve().is_relative_to(self.root):
                raise Unreadable("it is a link to a file outside the folder")
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("it is not an ordinary file")
            if status.st_size > most:
                raise Unreadable(f"it is over the limit of {most >> 20} MiB", "too large")
            return path.read_bytes(), modified_at(status)
        except (OSError, RuntimeError) as error:
            raise Unreadable(getattr(error, "strerror", None) or str(error)) from error

    def _walk(self, scope: str, listing: Listing, report: Report) -> Iterator[str]:
        def unlisted(error: OSError) -> None:
            listing.is_complete = False
            report.skip(error.filename, error.strerror or str(error))

        def is_wanted(name: str, is_folder: bool) -> bool:
            if why := self._unwanted(name, is_folder):
                report.left_out[f"{why} {'folders' if is_folder else 'files'}"] += 1
            return not why

        top = self.path(scope)
        if top.is_symlink() or not top.is_dir():
            if os.path.lexists(top) and not self._is_excluded(scope, False):
                yield scope
            return
        for folder, folders, files in os.walk(top, onerror=unlisted):
            inside = name_in(self.root, Path(folder))

            def named(name: str, inside: str = inside) -> str:
                return f"{inside}/{os.fsencode(name).decode(errors='surrogateescape')}".removeprefix("/")

            folders[:] = [name for name in folders if is_wanted(named(name), True)]
            for name in folders:
                if Path(folder, name).is_symlink():
                    report.warn(named(name), "links to folders are not followed")
                    report.left_out["links to folders"] += 1
            yield from (name for name in map(named, files) if is_wanted(name, False))

    def _unwanted(self, name: str, is_folder: bool) -> str | None:
        if name.rpartition("/")[2].startswith(_HIDDEN_PREFIXES):
            return "hidden"
        if is_folder and any(map(PurePosixPath(name).match, _PROGRAMS_FOLDERS)):
            return "programs'"
        return "excluded" if self._is_excluded(name, is_folder) else None

    def _is_excluded(self, name: str, is_folder: bool) -> bool:
        """A pattern may be written from the root, or from the subfolder that was asked for."""
        if not self._excluded:
            return False
        spellings = {name, name.removeprefix(f"{self.scope}/")}
        return any(
            self._excluded.match_file(unicodedata.normalize("NFC", one) + "/" * is_folder)
            for one in spellings
        )
