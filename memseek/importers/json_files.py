"""The JSON objects in a file, one at a time: from lines or from an array, plain, gzipped or zipped."""

import codecs
import gzip
import io
import json
import sys
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from decimal import Decimal
from fnmatch import fnmatch
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

import ijson  # type: ignore[import-untyped]

from memseek.errors import MemseekError
from memseek.importers import slack
from memseek.importers.report import NOT_UTF8, Entry, Report
from memseek.sdk import exact_json

STANDARD_STREAM = Path("-")
# ChatGPT and Claude both call it conversations.json; ChatGPT numbers the parts of a large one.
CONVERSATION_FILES = "conversations*.json"
# A record may hold 10 MB, and JSON's escapes take up to six characters for a byte.
MAX_LINE_CHARACTERS = 64_000_000

# The C parser is faster, but it fails on half a surrogate pair, or swallows the character after it.
_ARRAY_PARSER = ijson.get_backend("python")


def read_objects(path: Path, report: Report) -> Generator[Entry, None, None]:
    """Every object in the file. A line that is not one is skipped; a file that cannot be read on raises."""
    try:
        if path == STANDARD_STREAM:
            yield from _objects("standard input", sys.stdin.buffer, report)
        elif path.is_dir():
            names = [file.relative_to(path).as_posix() for depth in ("*", "*/*") for file in path.glob(depth)]
            yield from _slack_objects(str(path), names, lambda name: (path / name).open("rb"), report)
        else:
            size = path.stat().st_size
            with path.open("rb") as file:
                for entry in _file_objects(path, file, report):
                    yield entry
                    if size:
                        report.show_progress(file.tell(), size)
    # zipfile raises the last two for a password, and for a method of compression that it lacks.
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError) as error:
        raise _unreadable(str(path), getattr(error, "strerror", None) or str(error)) from error


def _file_objects(path: Path, file: IO[bytes], report: Report) -> Iterator[Entry]:
    match path.suffix.lower():
        case ".gz":
            yield from _objects(str(path), cast(IO[bytes], gzip.GzipFile(fileobj=file)), report)
        case ".zip":
            if not (yield from _zipped_objects(str(path), file, report, may_nest=True)):
                reason = "it is no export of ChatGPT, Claude or Slack; unzip it and import what is inside"
                raise _unreadable(str(path), reason)
        case _:
            yield from _objects(str(path), file, report)


def _zipped_objects(
    place: str, file: IO[bytes], report: Report, *, may_nest: bool
) -> Generator[Entry, None, bool]:
    """Returns whether it is a chat export."""
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    if members := [name for name in names if fnmatch(PurePosixPath(name).name, CONVERSATION_FILES)]:
        for member in members:
            yield from _objects(f"{place}/{member}", archive.open(member), report)
        return True
    if (root := slack.export_root(names)) is not None:
        inside = [name.removeprefix(root) for name in names if name.startswith(root)]
        yield from _slack_objects(place, inside, lambda name: archive.open(root + name), report)
        return True
    # OpenAI's privacy portal zips the export again, beside gigabytes of uploaded files in zips of their own.
    inner = [name for name in names if name.lower().endswith(".zip") and may_nest]
    is_export = False
    for member in sorted([name for name in inner if "conversations" in name.lower()] or inner):
        is_export |= yield from _zipped_objects(
            f"{place}/{member}", archive.open(member), report, may_nest=False
        )
    return is_export


def _slack_objects(
    place: str, names: list[str], open_file: Callable[[str], IO[bytes]], report: Report
) -> Iterator[Entry]:
    def read(name: str) -> Iterator[Entry]:
        with open_file(name) as stream:
            yield from _objects(f"{place}/{name}", stream, report)

    return slack.read_export(names, read, report)


def _objects(name: str, stream: IO[bytes], report: Report) -> Iterator[Entry]:
    buffered = cast(io.BufferedReader, stream)
    if buffered.peek(3).startswith(codecs.BOM_UTF8):
        buffered.read(3)
    start = buffered.peek(512).lstrip()
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in start[:2]:
        raise _unreadable(name, NOT_UTF8)
    # A comment or a code fence above the first record is one bad line, and costs only itself.
    if start[:1] not in b"{[" and b"\n{" not in start:
        reason = "it does not start with { or [, so it is neither JSON Lines nor a JSON array"
        raise _unreadable(name, f"{reason}. `memseek import --help` lists the other formats")
    values = _array_items(name, stream) if start.startswith(b"[") else _lines(name, stream, report)
    for place, value in values:
        if isinstance(value, dict):
            yield Entry(place, value)
        else:
            report.skip(place, "it is not a JSON object")


def _array_items(name: str, stream: IO[bytes]) -> Iterable[tuple[str, Any]]:
    number = 0
    try:
        events = (
            (prefix, event, exact_json.read_number(str(value)) if isinstance(value, Decimal) else value)
            for prefix, event, value in _ARRAY_PARSER.parse(stream)
        )
        for number, item in enumerate(_ARRAY_PARSER.items(events, "item"), 1):
            yield f"{name}, item {number}", item
    except (ijson.JSONError, ValueError) as error:
        raise _unreadable(f"{name}, item {number + 1}", f"invalid JSON: {error}") from error


def _lines(name: str, stream: IO[bytes], report: Report) -> Iterable[tuple[str, Any]]:
    with io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape") as text:
        for number in count(1):
            place = f"{name}:{number}"
            line = text.readline(MAX_LINE_CHARACTERS)
            if not line:
                return
            if len(line) == MAX_LINE_CHARACTERS:
                raise _unreadable(place, f"the line is longer than {MAX_LINE_CHARACTERS:,} characters")
            if line.rstrip() == "{":
                raise _unreadable(
                    place, "an object is spread over lines; put each on one line, or all in an array"
                )
            if line.isspace():
                continue
            try:
                line.encode()  # fails on the bytes that did not decode
                # Files joined with `cat` keep their byte order marks.
                yield place, exact_json.read_input(line.removeprefix("\ufeff"), strict=False)
            except UnicodeEncodeError:
                report.skip(place, NOT_UTF8)
            except json.JSONDecodeError as error:
                report.skip(place, f"invalid JSON at column {error.pos + 1}: {error.msg}")
            except ValueError as error:
                report.skip(place, f"invalid JSON: {error}")


def _unreadable(place: str, reason: str) -> MemseekError:
    return MemseekError("unreadable", f"cannot read {place}: {reason}")
