"""The JSON objects in a file, one at a time: from lines or from an array, plain, gzipped or zipped."""

import codecs
import gzip
import io
import json
import sys
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from decimal import Decimal
from fnmatch import fnmatch
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

import ijson  # type: ignore[import-untyped]

from memseek.errors import MemseekError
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
            return
        size = path.stat().st_size
        with path.open("rb") as file:
            for name, stream in _unpacked(path, file):
                for entry in _objects(name, stream, report):
                    yield entry
                    if size:
                        report.show_progress(file.tell(), size)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise _unreadable(str(path), getattr(error, "strerror", None) or str(error)) from error


def _unpacked(path: Path, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    match path.suffix.lower():
        case ".gz":
            yield str(path), cast(IO[bytes], gzip.GzipFile(fileobj=file))
        case ".zip":
            archive = zipfile.ZipFile(file)
            members = [
                name for name in archive.namelist() if fnmatch(PurePosixPath(name).name, CONVERSATION_FILES)
            ]
            if not members:
                raise _unreadable(
                    str(path), "it holds no conversations.json; unzip it and import what is inside"
                )
            for member in members:
                yield f"{path}/{member}", archive.open(member)
        case _:
            yield str(path), file


def _objects(name: str, stream: IO[bytes], report: Report) -> Iterator[Entry]:
    buffered = cast(io.BufferedReader, stream)
    if buffered.peek(3).startswith(codecs.BOM_UTF8):
        buffered.read(3)
    start = buffered.peek(512).lstrip()
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in start[:2]:
        raise _unreadable(name, NOT_UTF8)
    # A comment or a code fence above the first record is one bad line, and costs only itself.
    if start[:1] not in b"{[" and b"\n{" not in start:
        raise _unreadable(name, "it does not start with { or [, so it is neither JSON Lines nor a JSON array")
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
