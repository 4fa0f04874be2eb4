"""Calling the workspace's `memory_*` and `task_*` functions."""

import logging
from functools import lru_cache
from typing import Any
from uuid import UUID

import orjson
from psycopg import sql

from memseek.errors import MemseekError
from memseek.memory.errors import named
from memseek.sdk.cleaning import plain_json
from memseek.sdk.postgres import Database

# Every other list is a SQL array.
_JSON_LISTS = ("memories", "tool_calls", "artifacts")
_NOUN_OF_ID = {
    "memory_id": "memory",
    "source_id": "memory",
    "target_id": "memory",
    "start_memory_id": "memory",
    "task_run_id": "task",
}


class Store:
    """Arguments go by name. One that is None is left to the function's default, unless `nulls` names it."""

    def __init__(self, url: str, workspace: str) -> None:
        self.database = Database(url)
        self.workspace = workspace

    async def rows(
        self, function: str, /, *, writes: bool = False, nulls: tuple[str, ...] = (), **arguments: Any
    ) -> list[Any]:
        try:
            given, cleaned = plain_json({k: v for k, v in arguments.items() if v is not None or k in nulls})
            if cleaned:
                logging.getLogger("memseek").warning(
                    "replaced NUL or a lone surrogate in %s", ", ".join(cleaned)
                )
            values = [_adapted(name, value) for name, value in given.items()]
            query = _query(self.workspace, function, tuple(given))
            rows: list[Any] = orjson.loads(await self.database.value(query, values, writes=writes) or "[]")
        except MemseekError as error:
            raise named(error) from None
        return rows

    async def one(self, function: str, /, **arguments: Any) -> Any:
        (row,) = await self.rows(function, **arguments)
        return row


def _adapted(name: str, value: Any) -> Any:
    if isinstance(value, dict) or name in _JSON_LISTS:
        return orjson.dumps(value).decode()
    if name in _NOUN_OF_ID and value is not None and not is_id(value):
        noun = _NOUN_OF_ID[name]
        raise MemseekError(f"{noun}_not_found", f"there is no {noun} {value!r:.80}", 404)
    return value


def is_id(value: Any) -> bool:
    try:
        UUID(str(value))
    except ValueError:
        return False
    return True


@lru_cache(maxsize=256)
def _query(workspace: str, function: str, names: tuple[str, ...]) -> str:
    arguments = sql.SQL(", ").join(sql.SQL("{} => %s").format(sql.Identifier(name)) for name in names)
    query = sql.SQL("select json_agg(result)::text from {}({}) as result")
    return query.format(sql.Identifier(workspace, function), arguments).as_string()
