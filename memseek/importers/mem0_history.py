"""The earlier texts of mem0's memories, which it keeps in a SQLite file and not in PostgreSQL."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from uuid import UUID, uuid5

from memseek.errors import MemseekError
from memseek.importers.report import Entry, Report

# Its table has no index, and the file is not ours to change.
_COPY = """
create temp table texts as
select memory_id, id, new_memory as text, coalesce(updated_at, created_at) as written_at from history
where new_memory is not null order by rowid;
create index temp.texts_by_memory on texts (memory_id);
"""


def with_history(memories: Iterable[Entry], file: Path | None, report: Report) -> Iterator[Entry]:
    """Each memory after its earlier versions."""
    if file is None:
        report.say("mem0 keeps earlier texts in a file. To bring them too, add --history ~/.mem0/history.db.")
        yield from memories
        return
    with closing(_opened(file)) as history:
        [(unmatched,)] = history.execute("select count(distinct memory_id) from texts")
        for place, memory in memories:
            query = "select id, text, written_at from texts where memory_id = ? order by rowid"
            texts = history.execute(query, [memory["id"]]).fetchall()
            unmatched -= bool(texts)
            # The last of them is the memory as it stands.
            if texts and texts[-1][1] == memory["content"].get("text"):
                texts.pop()
            versions = [
                memory
                | {
                    "id": str(uuid5(UUID(memory["id"]), str(id_))),
                    "content": memory["content"] | {"text": text},
                }
                | {"occurred_at": written_at, "created_at": written_at}
                for id_, text, written_at in texts
            ] + [memory]
            for version, successor in pairwise(versions):
                version["moved"] = {
                    "successor": successor["id"],
                    "ended_at": successor.get("created_at") or "now",
                }
            yield from (Entry(place, version) for version in versions)
        report.left_out["histories of memories that are not in this table"] += unmatched


def _opened(file: Path) -> sqlite3.Connection:
    try:
        history = sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)
        history.executescript(_COPY)
    except sqlite3.Error as error:
        raise MemseekError("request_schema", f"{file} is not mem0's history.db: {error}") from None
    return history
