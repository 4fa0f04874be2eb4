"""What an import or an export tells its caller while it runs, and afterwards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

NOT_UTF8 = "it is not UTF-8 text; save it as UTF-8"


class Entry(NamedTuple):
    """A JSON object and where it was found, such as `notes.jsonl:12`."""

    place: str
    value: dict[str, Any]


@dataclass
class Report:
    say: Callable[[str], None]
    # Called with the work done and the work in all, in any one unit; the total is None for a pipe.
    show_progress: Callable[[int, int | None], None]
    written: int = 0
    unchanged: int = 0
    # Left out, because a person had erased, forgotten or corrected them.
    erased: int = 0
    pruned: int = 0
    skipped: int = 0
    # The entity given to records that named none, if there were any.
    default_entity: str | None = None

    def warn(self, place: str, message: str) -> None:
        self.say(f"warning: {place}: {message}")

    def skip(self, place: str, reason: str) -> None:
        self.skipped += 1
        self.say(f"skipped {place}: {reason}")
