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


# What people call things elsewhere, which no likeness of spelling would find.
_SYNONYMS = {
    **dict.fromkeys(("text", "varchar"), "string"),
    **dict.fromkeys(("float", "double", "decimal", "numeric"), "number"),
    **dict.fromkeys(("dict", "map", "json", "jsonb"), "object"),
    **dict.fromkeys(("limit", "top_k"), "k"),
    **dict.fromkeys(("filter", "filters"), "where"),
    "list": "array",
    "timestamp": "datetime",
    "semantic": "vector",
    "keyword": "text",
    "tables": "collections",
}


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    names, typed = sorted(known), name[:200].lower()
    if _SYNONYMS.get(typed) in names:
        return _SYNONYMS[typed]
    return next(iter(get_close_matches(typed, names, 1, cutoff)), None)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or else all of them."""
    names = sorted(set(known))
    if meant := nearest(name, names):
        return f"; did you mean {shown(meant)}?"
    return f"; expected one of: {', '.join(names)}" if names else "; none is declared"
