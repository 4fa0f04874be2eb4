"""Numbers, times and values as people read them, and as they type them."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from memseek.sdk import exact_json

_SPANS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def day(moment: str) -> str:
    """By the clock that it was written with."""
    with suppress(ValueError):
        parsed = datetime.fromisoformat(moment)
        return f"{parsed.day} {parsed:%b %Y}"
    return moment


def minute(moment: str) -> str:
    clock = re.search(r"T(\d\d:\d\d)[\d:.]*(.*)", moment)
    return f"{day(moment)}, {clock[1]} {'UTC' + clock[2].removeprefix('Z')}" if clock else moment


def ago(moment: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    if seconds > 30 * 86_400:
        return day(moment)
    spans = (f"{counted(int(seconds // length), unit)} ago" for unit, length in _SPANS if seconds >= length)
    return next(spans, "just now")


def dollars(amount: Any) -> str:
    return f"${float(amount):,.{4 if 0 < float(amount) < 0.1 else 2}f}"


def written(value: Any) -> str:
    """A property's value, as `typed` reads it back."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return "" if value is None else value if isinstance(value, str) else exact_json.write(value).decode()


def typed(text: str, kind: Any) -> Any:
    """What was typed for a field or parameter of that type. What does not fit stays text, for SQL to refuse."""
    if kind == "string_array" or isinstance(kind, list):
        return [typed(item.strip(), kind[0]) for item in text.split(",") if item.strip()]
    if kind in ("integer", "number", "boolean") and re.fullmatch(
        r"true|false|-?(0|[1-9]\d{0,30})(\.\d+)?", text
    ):
        return exact_json.read_input(text)
    return text


FILTERS: dict[str, Callable[..., str]] = {
    "number": "{:,}".format,
    **{function.__name__: function for function in (counted, day, minute, ago, dollars, written)},
}
