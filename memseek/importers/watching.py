"""Keeping a folder's pages in step with its files."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import watchfiles

from memseek.errors import MemseekError
from memseek.importers.folder_files import name_in
from memseek.importers.folder_import import FolderImport, real_path
from memseek.importers.report import Report

# Some editors save by removing the file and writing a new one, and a rename may be seen in two halves.
_SECONDS_BEFORE_RETRACTING = 1.0
_PASSING_TROUBLE = ("database_unavailable", "busy", "timeout", "read_only", "revision_conflict")


@dataclass
class Watch:
    path: Path
    # Connects, and is called again after the database has been away.
    start: Callable[[Report], AbstractContextManager[FolderImport]]
    # Gives a report for one round of work, and shows it afterwards. The first round's is the whole import's.
    reporting: Callable[[bool], AbstractContextManager[Report]]
    say: Callable[[str], None]
    stop: Event = field(default_factory=Event)
    # When each path was seen to be gone. They wait here while the database is away.
    _missing: dict[Path, float] = field(default_factory=dict)

    def run(self) -> None:
        """Until `stop` is set, or an interrupt."""
        self.path = real_path(self.path)
        has_run = is_away = False
        with closing(self._changes()) as changes:
            # Listening starts before the first import, so that an edit made during it is not missed.
            for _ in changes:
                try:
                    with ExitStack() as connected:
                        with self.reporting(not has_run) as report:
                            importer = connected.enter_context(self.start(report))
                            importer.run()
                        self.say(f"Watching {self.path}" + (" again." if has_run else ". Ctrl-C stops it."))
                        has_run, is_away = True, False
                        self._follow(importer, changes)
                except MemseekError as error:
                    if not has_run or error.code not in _PASSING_TROUBLE:
                        raise
                    if not is_away:
                        self.say(f"warning: {error.detail.splitlines()[0]}. Trying again until it works.")
                    is_away = True

    def _follow(self, importer: FolderImport, changes: Iterator[set[Path]]) -> None:
        folder = importer.folder

        def names(paths: Iterable[Path]) -> set[str]:
            named = ((name_in(folder.root, path), path.is_dir()) for path in paths)
            return {name for name, is_folder in named if not folder.passes_over(name, is_folder)}

        for present in changes:
            now = time.monotonic()
            due = {path for path, since in self._missing.items() if now - since >= _SECONDS_BEFORE_RETRACTING}
            if not (present or due):
                continue
            with self.reporting(False) as importer.report:
                if changed := names(present):
                    importer.update(changed | names(self._missing), prune=False)
                if gone := names(due):
                    importer.update(gone, prune=True)
            for path in due:
                del self._missing[path]

    def _changes(self) -> Generator[set[Path], None, None]:
        """Several times a second, the paths that have changed and are there. The others go to `_missing`."""
        is_folder = self.path.is_dir()
        watched = self.path if is_folder else self.path.parent
        is_first = True
        while not self.stop.is_set():
            if not (identity := _identity(watched)):
                self.stop.wait(0.5)
                continue
            # A folder that was taken away and put back is read whole.
            paths = set() if is_first else {self.path}
            is_first = False
            for events in _events(watched, is_folder, self.stop):
                if _identity(watched) != identity:
                    self._missing.clear()
                    self.say(
                        f"warning: {watched} is gone. Its pages stay, and it is watched when it is back."
                    )
                    break
                paths |= {Path(name) for _, name in events if Path(name).is_relative_to(self.path)}
                present = set(filter(os.path.lexists, paths))
                self._missing |= dict.fromkeys(paths - present, time.monotonic())
                for path in present:
                    self._missing.pop(path, None)
                yield present
                paths = set()


def _events(folder: Path, recursive: bool, stop: Event) -> Iterator[set[tuple[watchfiles.Change, str]]]:
    try:
        yield from watchfiles.watch(
            folder,
            watch_filter=None,
            debounce=500,
            step=100,
            rust_timeout=250,
            yield_on_timeout=True,
            recursive=recursive,
            ignore_permission_denied=True,
            stop_event=stop,
        )
    except (OSError, RuntimeError) as error:
        detail = f"cannot watch {folder}: {error}. With WATCHFILES_FORCE_POLLING=1 it is polled instead"
        raise MemseekError("unreadable", detail) from error


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
