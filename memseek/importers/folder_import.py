"""A folder of markdown files and documents as keyed records, one slot for each file."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from memseek.errors import MemseekError
from memseek.importers.documents import NoConverter, convert
from memseek.importers.folder_files import (
    File,
    Folder,
    Listing,
    digest,
    file_path,
    is_markdown,
    is_within,
    key_of,
    kind_of_file,
    name_in,
)
from memseek.importers.renames import find_renames
from memseek.importers.report import Entry, Report, Unreadable
from memseek.importers.roots import find_root
from memseek.importers.stored_pages import Page, StoredPages
from memseek.importers.workspace import DOCUMENTS, Spec, Workspace, taken_by
from memseek.importers.writer import Writer, batches
from memseek.sdk.cleaning import plain_json


class FolderOptions(NamedTuple):
    prune: bool = False
    # The files win over what someone wrote in their pages.
    overwrite: bool = False
    exclude: Sequence[str] = ()


class _State(NamedTuple):
    """A row of `_file_states`."""

    name: str
    seq: int | None
    other_root: bytes | None
    other_file: str | None


class FolderImport:
    """`path` may also be one file, or lie inside a folder that was imported before."""

    def __init__(
        self,
        workspace: Workspace,
        path: Path,
        entity: str,
        named: str | None,
        report: Report,
        options: FolderOptions,
    ) -> None:
        self.report = report
        report.default_entity = entity
        self._options = options
        workspace.ensure_catalog(DOCUMENTS, named, report.say)
        self._collection = workspace.collection(DOCUMENTS, named)
        if not self._collection["markdown"]:
            report.advise(
                f"{self._collection['name']} does not read titles, dates or tags; `markdown: true` on it would."
            )
        self._pages = StoredPages(workspace, entity, self._collection["name"])
        path = real_path(path)
        root, self._rootless = find_root(self._pages, path, report)
        self._alone = bool(root.file)
        self.folder = Folder(root.folder, name_in(root.folder, path), options.exclude)

    def run(self) -> None:
        """Bring all that was asked for up to date."""
        folder, scope = self.folder, self.folder.scope
        if scope and not self._alone:
            self.report.say(f"{scope} is part of {folder.root}, where its pages' keys start.")
        listing = folder.list([scope], self.report)
        if self._options.prune and not listing.names and not scope:
            # As a disk that is not mounted would look.
            self.report.skip(
                str(folder.root), "it holds no markdown or documents, so nothing was pruned", "empty"
            )
            return
        strays = [] if self._alone else self._take_in_inner_roots(listing)
        self._update([scope], listing, prune=self._options.prune, look_around=not self._alone, strays=strays)
        if self._options.prune and self._rootless and not scope:
            self._prune_rootless()

    def update(self, names: Collection[str], *, prune: bool) -> None:
        """The same for some files and folders inside it, which may be gone."""
        self._update(names, self.folder.list(names, self.report), prune=prune)

    def _update(
        self,
        scopes: Collection[str],
        listing: Listing,
        *,
        prune: bool,
        look_around: bool = False,
        strays: Sequence[Page] = (),
    ) -> None:
        folded = {key.casefold() for key in listing.names}
        new = dict(listing.names)
        gone = dict.fromkeys(strays)
        for scope in scopes:
            for page in self._pages.under(self.folder.root, key_of(scope)):
                # Where case does not tell files apart, one whose case has changed still seems to be there.
                if page.key in listing.names:
                    new.pop(page.key, None)
                elif is_within(page.file, scope) and (self._is_gone(page) or page.key.casefold() in folded):
                    gone[page] = None
        if new:
            elsewhere = self._pages.under(self.folder.root) if look_around and "" not in scopes else ()
            candidates = gone | dict.fromkeys(filter(self._is_gone, elsewhere))
            for page in self._move(
                find_renames(self._pages, [*candidates], self.folder, new.values()), listing
            ):
                gone.pop(page, None)
        self._write(sorted(listing.names.values()))
        if prune and listing.is_complete:
            self._prune([page for page in gone if not self.folder.passes_over(page.file)])
        elif prune:
            self.report.warn(
                str(self.folder.root), "nothing was pruned, because part of it could not be listed"
            )

    def _is_gone(self, page: Page) -> bool:
        try:
            self.folder.path(page.file).lstat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def _take_in_inner_roots(self, listing: Listing) -> list[Page]:
        """Give this root's keys to pages that were imported from a part of it. Returns those whose files are gone."""
        root, top = self.folder.root, self.folder.path(self.folder.scope)
        strays: list[Page] = []
        for inner in {found.folder for found in self._pages.roots() if found.folder.is_relative_to(top)} - {
            root
        }:
            names = {page: f"{name_in(root, inner)}/{page.file}" for page in self._pages.under(inner)}
            self._move({page: name for page, name in names.items() if key_of(name) in listing.names}, listing)
            strays += filter(self._is_gone, (page._replace(file=name) for page, name in names.items()))
        return strays

    def _move(self, names: dict[Page, str], listing: Listing) -> list[Page]:
        """Returns the pages that moved. A file that needs nothing more leaves the listing."""
        moved = []
        for batch in batches(names):
            files = {}
            for page in batch:
                with suppress(Unreadable):
                    files[page] = self.folder.read(names[page])._replace(body=None)
            moves = [
                {"old_key": page.key, "key": file.key, "file": file.name, "modified_at": file.modified_at}
                for page, file in files.items()
            ]
            done = {key for (key,) in self._pages.rows("_move_pages", self.folder.root, Jsonb(moves))}
            for page, file in files.items():
                if page.key in done:
                    moved.append(page)
                    self.report.note_change("rename", f"{page.file} -> {file.name}")
                    if file.sha256 == page.sha256:
                        del listing.names[file.key]
        self.report.renamed += len(moved)
        return moved

    def _write(self, names: list[str]) -> None:
        writer = Writer(self._ingest, self.report)
        for batch in batches(self._read(names), lambda file: len(file.body or "")):
            origins = {
                file.key: {"key": file.key, "file": file.name, "sha256": file.sha256} for file in batch
            }
            rows = self._rows("_file_states", [*origins.values()])
            states = {key: _State(*state) for key, *state in rows}
            self.report.unchanged += len(batch) - len(states)
            same = [
                origins[key] | {"seq": state.seq} for key, state in states.items() if state.name == "same"
            ]
            if same:
                self._rows("_note_files", same)
            wanted = (file for file in batch if file.key in states and self._is_due(file, states[file.key]))
            writer.write(entry for file in wanted if (entry := self._entry(file, states[file.key])))

    def _read(self, names: list[str]) -> Iterator[File]:
        for done, name in enumerate(names):
            self.report.show_progress(done, len(names))
            try:
                yield self.folder.read(name)
            except Unreadable as error:
                self.report.skip(name, str(error), error.kind)

    def _is_due(self, file: File, state: _State) -> bool:
        report = self.report
        if state.name == "same":
            report.unchanged += 1
        elif state.name == "barred" or (state.name == "corrected" and not self._options.overwrite):
            report.erased += 1
        elif self._options.overwrite:
            return True
        elif state.name == "kept":
            report.kept += 1
        elif state.name == "conflict":
            reason = (
                "its page holds what an agent or a person wrote there, and the file says something else. "
                "Export it to another folder and merge the two, or --overwrite lets the file replace it"
            )
            report.skip(file.name, reason, "in conflict")
        elif other := self._rival(file, state):
            reason = (
                f"its page came from {other}; give this folder another --entity, or --overwrite that page"
            )
            report.skip(file.name, reason, "in conflict")
        else:
            return True
        return False

    def _rival(self, file: File, state: _State) -> Path | None:
        """The file in another folder that has this one's key."""
        if not (state.other_root and state.other_file):
            return None
        other = file_path(Path(os.fsdecode(state.other_root)), state.other_file)
        return other if os.path.lexists(other) and not other.samefile(self.folder.path(file.name)) else None

    def _entry(self, file: File, state: _State) -> Entry | None:
        content: dict[str, Any] = {"file": file.name}
        body, sha256 = file.body, file.sha256
        try:
            if body is None:
                data, _ = self.folder.read_bytes(file.name)
                document = convert(file.name, data, self.report)
                body, sha256 = document.text, digest(data)
                content |= {"title": document.title} if document.title else {}
                content |= {"properties": {"date": document.date}} if document.date else {}
        except NoConverter as error:
            if file.name == self.folder.scope:
                raise MemseekError("no_converter", f"cannot read {file.name}. {error}") from error
            self.report.advise(str(error))
            self.report.left_out[kind_of_file(file.name)] += 1
            return None
        except Unreadable as error:
            self.report.skip(file.name, str(error), error.kind)
            return None
        content, cleaned = plain_json(_fitted(content, body, self._collection))
        if "body" in cleaned and is_markdown(file.name):
            self.report.warn(file.name, "cleaned body: a NUL was replaced by U+FFFD")
        self.report.note_change("add" if state.name == "new" else "update", file.name)
        origin = {"key": file.key, "file": file.name, "sha256": sha256, "seq": state.seq}
        return Entry(file.name, {"content": content, "modified_at": file.modified_at, "origin": origin})

    def _prune(self, gone: Iterable[Page]) -> None:
        retractions = []
        for page in gone:
            if page.is_edited and not self._options.overwrite:
                self.report.warn(page.file, "it is gone, but its page stays, since someone has written in it")
                self.report.kept += 1
            else:
                self.report.note_change("retract", page.file)
                retractions.append({"tombstone": True, "origin": {"key": page.key, "seq": page.seq}})
        for batch in batches(retractions):
            self.report.pruned += len(self._ingest(batch)["inserted"])

    def _prune_rootless(self) -> None:
        gone = [page for row in self._pages.rows("_rootless_pages") if self._is_gone(page := Page(*row[:-1]))]
        if self._options.overwrite:
            self._prune(gone)
        elif gone:
            self.report.warn(
                ", ".join(page.file for page in gone[:3])
                + (f" and {len(gone) - 3:,} more" if gone[3:] else ""),
                "not pruned, as it is not known which folder they came from; add --overwrite to prune them",
            )

    def _ingest(self, records: list[Spec]) -> Spec:
        [(result,)] = self._rows("_write_files", records)
        files = {record["origin"]["key"]: record["origin"].get("file") for record in records}
        for key, message in self._pages.rows("_page_warnings", [*files]):
            self.report.warn(files[key], message)
        return dict(result)

    def _rows(self, function: str, items: list[Spec]) -> list[tuple[Any, ...]]:
        return self._pages.rows(function, self.folder.root, self._alone, Jsonb(items))


def real_path(path: Path) -> Path:
    """A link to a file is left for reading to check."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _fitted(content: dict[str, Any], body: str, collection: Spec) -> dict[str, Any]:
    """A collection of pages makes their text itself."""
    has_text = collection["markdown"] or collection["text_projection"] or "text" in collection["defaults"]
    return taken_by(collection, content) | {"body": body} | ({} if has_text else {"text": body})
