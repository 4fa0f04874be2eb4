"""Numbers, times and money as people read them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_SPANS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def number(count: int) -> str:
    return f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun + 's'}"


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
