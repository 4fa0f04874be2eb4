"""Makes text fit what Claude Code and the server take."""

from __future__ import annotations

import re

# Past this, Claude Code gives the model a file name and a preview in place of the text.
HOST_LIMIT = 10_000
TASK_LIMIT = 2_000

_CUT_NOTE = "\n[{} rows were left out for length. The recall and standing_rules tools have them.]"
# A rendered row starts with its id, and runs up to the next row, heading or closing tag.
_ROW = re.compile(r"(^\[id=.*?(?:\n(?=\[id=|\n*#|\n*</)|\Z))", re.M | re.S)


def as_task(prompt: str) -> str:
    """What is asked tends to stand before or after a long paste, seldom inside it."""
    half = TASK_LIMIT // 2 - 1
    return prompt if len(prompt) <= TASK_LIMIT else f"{prompt[:half]}\n{prompt[-half:]}"


def fit(context: str) -> str:
    """Drops whole rows, each time the last of the longest section, so that no section crowds out another."""
    if _host_length(context) <= HOST_LIMIT:
        return context
    # Each section is the text before its rows, then the rows.
    sections: list[list[str]] = [[""]]
    for position, part in enumerate(_ROW.split(context)):
        if position % 2:
            sections[-1].append(part)
        elif part:
            sections.append([part])
    room = HOST_LIMIT - len(_CUT_NOTE) - 10
    length, dropped = _host_length(context), 0
    while length > room and (with_rows := [section for section in sections if len(section) > 1]):
        length -= _host_length(max(with_rows, key=lambda section: sum(map(len, section))).pop())
        dropped += 1
    kept = "".join(part for section in sections for part in section)
    if length > room:
        return kept.encode("utf-16-le")[: room * 2].decode("utf-16-le", "ignore") + "\n[Cut for length.]"
    return kept + _CUT_NOTE.format(dropped)


def _host_length(text: str) -> int:
    """JavaScript counts UTF-16 units, two for an emoji."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
