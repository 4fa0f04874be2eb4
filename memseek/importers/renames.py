"""Which new files are pages' old files under another name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from memseek.importers.folder_files import File, Folder, digest, is_markdown
from memseek.importers.report import Unreadable
from memseek.importers.stored_pages import Page, StoredPages
from memseek.importers.writer import batches

# A file that was edited as well as renamed has to share this much of its text, and of the page's, in whole lines.
_LEAST_SHARED = 0.7
# A line that more pages have than this is a template's, and says nothing of which one a file was.
_MOST_HOLDERS = 20


def find_renames(pages: StoredPages, gone: list[Page], folder: Folder, new: Iterable[str]) -> dict[Page, str]:
    """The new name of each page's file, where one is found."""
    if not gone:
        return {}
    by_digest: dict[str, dict[Page, None]] = defaultdict(dict)
    by_name: dict[tuple[str, str], Page] = {}
    for page in gone:
        by_digest[page.sha256][page] = None
        by_name[page.sha256, PurePosixPath(page.file).name] = page
    names: dict[Page, str] = {}
    unmatched = []
    # Of files that are alike, one that has only changed its folder is matched first.
    for file in _read(folder, sorted(new)):
        if same := by_name.pop((file.sha256, PurePosixPath(file.name).name), None):
            names[same] = file.name
            del by_digest[file.sha256][same]
        elif file.sha256 != digest(b""):
            unmatched.append((file.name, file.sha256))
    edited = []
    for name, sha256 in unmatched:
        if by_digest.get(sha256):
            names[by_digest[sha256].popitem()[0]] = name
        elif is_markdown(name):
            edited.append(name)
    rest = [page for page in gone if page not in names and is_markdown(page.file)]
    return names | (_similar(pages, rest, _read(folder, edited)) if rest and edited else {})


def _similar(pages: StoredPages, gone: list[Page], files: Iterable[File]) -> dict[Page, str]:
    holders: dict[int, list[Page]] = defaultdict(list)
    sizes: dict[Page, int] = {}
    for batch in batches(gone):
        bodies = dict(pages.rows("_page_bodies", [page.key for page in batch]))
        for page in batch:
            lines = _lines(bodies.get(page.key))
            sizes[page] = sum(map(len, lines))
            for line in lines:
                holders[hash(line)].append(page)

    pairs = []
    for file in files:
        lines = _lines(file.body)
        shared: Counter[Page] = Counter()
        for line in lines:
            if len(found := holders.get(hash(line), ())) <= _MOST_HOLDERS:
                shared.update(dict.fromkeys(found, len(line)))
        size = sum(map(len, lines))
        pairs += [(count / max(size, sizes[page]), page, file.name) for page, count in shared.most_common(3)]

    names: dict[Page, str] = {}
    taken = set()
    for share, page, name in sorted(pairs, reverse=True):
        if share >= _LEAST_SHARED and page not in names and name not in taken:
            names[page] = name
            taken.add(name)
    return names


def _lines(body: str | None) -> set[str]:
    return set(map(str.strip, (body or "").splitlines())) - {""}


def _read(folder: Folder, names: Iterable[str]) -> Iterator[File]:
    """One that cannot be read is named when its turn comes to be imported."""
    for name in names:
        with suppress(Unreadable):
            yield folder.read(name)
