"""Text, tables and subtitles as markdown."""

import csv
import html
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest

from memseek.importers.report import Unreadable, utf8_text

_DELIMITERS = "\t;,|"
_NUMBER_OR_DATE = re.compile(r"[-+$€£(]?[\d.,:/\- ]+[%)]?")
_TIMING = re.compile(r"^ *(?:(\d+):)?(\d+):(\d+)[.,]\d+ *-->.*$", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[^ <>]*)? ([^<>]*)>")
_STYLING = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")
_SECONDS_IN_A_SECTION = 60


def text(data: bytes) -> str:
    return re.sub(r"\r+\n|\r", "\n", utf8_text(data).removeprefix("\ufeff"))


def table(data: bytes) -> str:
    """Each row names its columns, because a passage from the middle is shown without the header."""
    source = text(data)
    # Excel's own way of saying which delimiter it is.
    declared = re.match(r'"?sep=(.)"?\n', source)
    source = source[declared.end() :] if declared else source
    delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda each: _regularity(source, each))
    rows = [
        cells for row in _rows(source, delimiter) if any(cells := [" ".join(cell.split()) for cell in row])
    ]
    filled = [sum(map(bool, row)) for row in rows]
    # A title may stand above the header.
    least = max(max(filled, default=0) // 2, 1)
    start = next((number for number, count in enumerate(filled) if count > least), len(rows))
    header = rows[start] if rows[start + 1 :] else []
    if not header or any(map(_NUMBER_OR_DATE.fullmatch, header)):
        return "\n".join(" | ".join(row).rstrip(" |") for row in rows)
    titles = [" ".join(filter(None, row)) for row in rows[:start]]
    labelled = (
        "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip_longest(header, row) if cell)
        for row in rows[start + 1 :]
    )
    columns = f"Columns: {', '.join(filter(None, header))}"
    return "\n".join([*titles, columns, *(f"- {line}" for line in labelled)])


def _rows(source: str, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(source)))
    return csv.reader(io.StringIO(source), delimiter=delimiter, skipinitialspace=True)


def _regularity(source: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows it splits alike, and into how many cells."""
    widths = Counter(len(row) for row in islice(_rows(source[:100_000], delimiter), 50) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def subtitles(data: bytes) -> str:
    """What is said, a minute at a time, under the time at which that starts."""
    lines: list[str] = []
    shown: list[str] = []
    section = None
    _, *parts = _TIMING.split(text(data))
    if not parts:
        raise Unreadable("it has no times such as 00:00:01,000 --> 00:00:04,000", "broken")
    for hours, minutes, seconds, cue in zip(*[iter(parts)] * 4, strict=True):
        # After the blank line come comments, and the next cue's number or name.
        cue = re.split(r"\n\n|\n[ \t]*\n(?=\d+[ \t]*\n\Z)|\n\d+[ \t]*\n\Z", cue, maxsplit=1)[0]
        said = html.unescape(_STYLING.sub("", _VOICE.sub(r"\1: ", cue))).splitlines()
        said = [line for each in said if (line := " ".join(each.split()))]
        # Captions that scroll start with the lines that the one before ended with.
        repeated = next(
            count for count in range(len(shown), -1, -1) if said[:count] == shown[len(shown) - count :]
        )
        start = (int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)
        if said[repeated:] and (section is None or start >= section + _SECONDS_IN_A_SECTION):
            section = start
            lines.append(f"\n## {start // 3600}:{start // 60 % 60:02}:{start % 60:02}\n")
        lines += said[repeated:]
        shown = said[-3:] or shown
    return "\n".join(lines).strip()
