"""What is wrong with a catalog, and where."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from memseek.errors import MemseekError


@dataclass(frozen=True)
class Place:
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class CatalogError(MemseekError):
    """A catalog that cannot be published. `reason` is the finer code, such as `yaml` or `reference`."""

    def __init__(self, reason: str, message: str, place: Place) -> None:
        detail = f"{place}: {message}" if place.file else message
        super().__init__("definition", detail, reason=reason, file=place.file, line=place.line)
        self.reason = reason
        self.place = place


def shown(value: object) -> str:
    """A value as it goes into a message: quoted, short, and free of control characters."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return text if len(text) <= 80 else text[:77] + "..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or else all of them."""
    names = sorted(set(known))
    if nearest := get_close_matches(name[:200].lower(), names, n=1):
        return f"; did you mean {shown(nearest[0])}?"
    return f"; expected one of: {', '.join(names)}" if names else "; none is declared"
