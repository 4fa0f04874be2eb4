"""Records as people write them in a JSON file, made into records that `ingest` takes."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from memseek.importers.chats import text_parts
from memseek.importers.report import Entry, Report

RECORD_FIELDS = frozenset({
    "collection", "collection_version", "entity", "type", "key", "text", "content", "status", "occurred_at",
    "dedupe_key", "derived_from", "supersedes", "expected_id", "tombstone", "embedding", "scores",
    "annotations", "memseek_state",
})  # fmt: skip
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def read_records(objects: Iterable[Entry], report: Report) -> Iterator[Entry]:
    """Each object as a record. Fields that records do not have go into its content."""
    for place, fields in objects:
        # Chat APIs may give the content as a list of parts, or give none with a call of a tool.
        if "text" not in fields and (isinstance(fields.get("content"), list) or fields.get("tool_calls")):
            parts = fields.get("content") or []
            if isinstance(parts, list):
                fields["content"] = "\n\n".join(text_parts(parts, report.left_out))
            if fields["content"] == "":
                report.left_out["messages with no text"] += 1
                continue
        try:
            yield Entry(place, _as_record(fields))
        except ValueError as error:
            report.skip(place, str(error))


def with_dedupe_keys(records: Iterable[Entry], report: Report) -> Generator[Entry, None, None]:
    """Give each record that has nothing to be known by a key made from what it says."""
    # A file may well say "ok" twice, so equal records are told apart by a count. SQLite's temporary
    # database keeps those counts on disk once they outgrow its small cache.
    with closing(sqlite3.connect("")) as counts:
        counts.execute("create table seen (digest text primary key, times integer) without rowid")
        for place, record in records:
            try:
                canonical = json.dumps(record, sort_keys=True, allow_nan=False, default=vars)
            except ValueError:
                report.skip(place, "it holds NaN or an infinite number, which JSON cannot store")
                continue
            except RecursionError:
                report.skip(place, "it is nested too deeply")
                continue
            if "dedupe_key" not in record and "id" not in record:
                digest = hashlib.sha256(canonical.encode()).hexdigest()[:32]
                counts.execute(
                    "insert into seen values (?, 1) on conflict (digest) do update set times = times + 1",
                    [digest],
                )
                [(times,)] = counts.execute("select times from seen where digest = ?", [digest])
                record["dedupe_key"] = f"import:{digest}:{times}"
            yield Entry(place, record)


def _as_record(fields: dict[str, Any]) -> dict[str, Any]:
    # A UUID can be the record's id, for other lines to cite. Any other `id` is the file's own label.
    known = RECORD_FIELDS | {"id"} if _UUID.fullmatch(str(fields.get("id"))) else RECORD_FIELDS
    # It orders a key's versions, and `ingest` would drop an event's.
    if fields.get("key") is not None:
        known |= {"modified_at"}
    record = {name: value for name, value in fields.items() if name in known and value is not None}
    # The shape of chat APIs: {"role": "user", "content": "Hello"}.
    if isinstance(record.get("content"), str) and "text" not in record:
        record["text"] = record.pop("content")
    content = record.setdefault("content", {})
    if not isinstance(content, dict):
        raise ValueError("`content` must be an object, or a string or a list of parts in place of `text`")
    for name, value in fields.items():
        if name in known or value is None:
            continue
        if name in content and content[name] != value:
            raise ValueError(f"`{name}` has one value inside `content` and another beside it")
        content[name] = value
    return record
