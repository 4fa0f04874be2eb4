"""Which folder a path was imported as part of, since that is where its pages' keys start."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from psycopg.types.json import Jsonb

from memseek.importers.folder_files import Folder, digest, file_path, modified_at, name_in
from memseek.importers.report import Report, Unreadable
from memseek.importers.stored_pages import Page, Root, StoredPages

# So many of a group's files are looked for.
_SAMPLE = 40


def find_root(pages: StoredPages, path: Path, report: Report) -> tuple[Root, int]:
    """With the number of pages that came from some file, in a root that is still not known."""
    roots = pages.roots()
    known = _around(path, roots)
    # Pages whose root was never noted, and those of a folder that is not where it was, may belong here.
    homeless: dict[Any, list[Page]] = defaultdict(list)
    for *page, written_at in pages.rows("_rootless_pages"):
        homeless[written_at].append(Page(*page))
    for folder in {root.folder for root in roots if not os.path.lexists(root.folder)}:
        homeless[folder].extend(pages.under(folder))

    rootless = 0
    for source, group in homeless.items():
        candidates = [known.folder] if known else [path, *path.parents]
        support = {
            folder: _support(group, folder, is_named=bool(known) or folder == path) for folder in candidates
        }
        best = max(support, key=support.__getitem__)
        if support[best] > 0.5:
            pages.rows("_set_root", best, [page.key for page in group])
            roots.append(Root(best))
            if isinstance(source, Path):
                report.say(f"{source} is gone, and its files are in {best}, so its pages follow them there.")
            else:
                _date_by_files(pages, group, best)
        elif not isinstance(source, Path):
            rootless += len(group)
    # A group too small to say where it is can be placed once another has.
    if not known and (known := _around(path, roots)):
        return find_root(pages, path, report) if rootless else (known, 0)
    return known or (Root(path) if path.is_dir() else Root(path.parent, name_in(path.parent, path))), rootless


def _date_by_files(pages: StoredPages, group: list[Page], folder: Path) -> None:
    times = {}
    for page in group:
        with suppress(OSError):
            times[page.key] = modified_at(file_path(folder, page.file).stat())
    pages.rows("_date_by_files", Jsonb(times))


def _around(path: Path, roots: list[Root]) -> Root | None:
    around = [root for root in roots if not root.file and path.is_relative_to(root.folder)]
    return max(around, key=lambda root: len(root.folder.parts), default=None)


def _support(group: list[Page], folder: Path, *, is_named: bool) -> float:
    """The share of the group's files that are in the folder. One that is unchanged counts twice."""
    sample = group[:: len(group) // _SAMPLE + 1]
    present = [page for page in sample if os.path.lexists(file_path(folder, page.file))]
    unchanged = 0
    for page in present:
        with suppress(Unreadable):
            unchanged += digest(Folder(folder, "").read_bytes(page.file)[0]) == page.sha256
    # Any folder above the one that was named may happen to have a README.md.
    is_telling = is_named or any("/" in page.file for page in present) or (unchanged and len(group) > 1)
    return (len(present) + unchanged) / len(sample) if is_telling else 0
