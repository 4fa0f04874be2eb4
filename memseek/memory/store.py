"""Calling the workspace's `memory_*` and `task_*` functions."""

import logging
import re
from functools import lru_cache
from typing import Any
from uuid import UUID

from psycopg import sql

from memseek.database.schemas import check_workspace_name
from memseek.errors import MemseekError
from memseek.memory.errors import named
from memseek.sdk import exact_json
from memseek.sdk.cleaning import plain_json
from memseek.sdk.postgres import Database

logger = logging.getLogger("memseek")

# These are jsonb. Any other list is a SQL array.
_JSON = {
    "memories",
    "tool_calls",
    "artifacts",
    "conversation_history",
    "metadata",
    "metadata_filter",
    "payload",
}
_NOUN_OF_ID = {
    "memory_id": "memory",
    "source_id": "memory",
    "target_id": "memory",
    "start_memory_id": "memory",
    "start_memory_ids": "memory",
    "event_id": "event",
    "source_event_ids": "event",
    "task_run_id": "task",
}


class Store:
    """Arguments go by name, and as text, so that the database reads each as the type that it declares."""

    def __init__(self, url: str, workspace: str) -> None:
        check_workspace_name(workspace)
        self.database = Database(url)
        self.workspace = workspace

    async def rows(self, function: str, /, *, writes: bool = False, **arguments: Any) -> list[Any]:
        try:
            given, cleaned = plain_json(arguments)
            if cleaned:
                logger.warning("replaced NUL or a lone surrogate in %s", ", ".join(cleaned))
            values = [_as_text(name, value) for name, value in given.items()]
            query = _query(self.workspace, function, tuple(given))
            rows: list[Any] = exact_json.read_reply(
                await self.database.value(query, values, writes=writes) or "[]"
            )
        except MemseekError as error:
            raise named(error) from None
        return rows

    async def one(self, function: str, /, **arguments: Any) -> Any:
        (row,) = await self.rows(function, **arguments)
        return row


def _as_text(name: str, value: Any) -> str | list[str | None] | None:
    if value is None:
        return None
    if noun := _NOUN_OF_ID.get(name):
        for given in value if isinstance(value, list) else [value]:
            if not is_id(given):
                raise MemseekError(f"{noun}_not_found", f"there is no {noun} {given!r:.80}", 404)
        value = list(map(_bare, value)) if isinstance(value, list) else _bare(value)
    if isinstance(value, list) and name not in _JSON:
        return [None if item is None else _text(item) for item in value]
    return exact_json.write(value).decode() if name in _JSON else _text(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else exact_json.write(value).decode()


def _bare(id_: Any) -> str:
    """A record that was imported from Engram is still known by its id there, such as mem_0f3..."""
    return re.sub("^(mem|task|evt)_", "", str(id_))


def is_id(value: Any) -> bool:
    try:
        UUID(_bare(value))
    except ValueError:
        return False
    return True


@lru_cache(maxsize=256)
def _query(workspace: str, function: str, names: tuple[str, ...]) -> str:
    arguments = sql.SQL(", ").join(sql.SQL("{} => %s").format(sql.Identifier(name)) for name in names)
    query = sql.SQL("select json_agg(result)::text from {}({}) as result")
    return query.format(sql.Identifier(workspace, function), arguments).as_string()
