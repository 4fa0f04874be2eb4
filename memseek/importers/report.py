"""What an import or an export tells its caller while it runs, and afterwards."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

NOT_UTF8 = "it is not UTF-8 text; save it as UTF-8"


class Entry(NamedTuple):
    """A JSON object and where it was found, such as `notes.jsonl:12`."""

    place: str
    value: dict[str, Any]


class Unreadable(ValueError):
    """A file that cannot be imported, with the kind under which it is counted."""

    def __init__(self, reason: str, kind: str = "unreadable") -> None:
        super().__init__(reason)
        self.kind = kind


def utf8_text(data: bytes) -> str:
    """Line ends and a byte order mark stay, so that an export gives the same bytes."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(f"{NOT_UTF8} (line {data.count(10, 0, error.start) + 1})", "not UTF-8") from error
    if "\0" in text[:2]:
        raise Unreadable(NOT_UTF8, "not UTF-8")
    return text


def by_kind(counts: Counter[str]) -> str:
    return ", ".join(
        f"{kind} ({count:,})"
        for kind, count in sorted(counts.items(), key=lambda item: (-item[1], item))
        if count
    )


@dataclass
class Report:
    say: Callable[[str], None] = lambda message: None
    # Called with the work done and the work in all, in any one unit; the total is None for a pipe.
    show_progress: Callable[[int, int | None], None] = lambda done, total: None
    written: int = 0
    unchanged: int = 0
    # Left out, because a person had erased, forgotten or corrected them.
    erased: int = 0
    # Pages that someone has written in since their files were imported.
    kept: int = 0
    renamed: int = 0
    pruned: int = 0
    skipped: int = 0
    # What was passed over or skipped, by kind.
    left_out: Counter[str] = field(default_factory=Counter)
    # The entity given to records that named none, if there were any.
    default_entity: str | None = None

    # Told each page's change, as a verb and a file's name.
    note_change: Callable[[str, str], None] = lambda verb, name: None
    advice: set[str] = field(default_factory=set)

    def advise(self, message: str) -> None:
        """Said once, however many files call for it."""
        if message not in self.advice:
            self.advice.add(message)
            self.say(message)

    def warn(self, place: str, message: str) -> None:
        self.say(f"warning: {place}: {message}")

    def skip(self, place: str, reason: str, kind: str = "unreadable") -> None:
        self.skipped += 1
        self.left_out[kind] += 1
        self.say(f"skipped {place}: {reason}")
