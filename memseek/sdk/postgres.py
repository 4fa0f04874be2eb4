"""Operations as calls of a workspace's SQL functions."""

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg
from psycopg import errors, sql

from memseek.database.connections import RETRYABLE, explained_errors
from memseek.database.schemas import check_workspace_name
from memseek.errors import MemseekError
from memseek.sdk import exact_json
from memseek.sdk.operation import ID, RECORD_ID, Json, Operation
from memseek.sdk.pools import AsyncPool, BlockingPool, DroppedWhileIdleError, Pool, is_disconnection

_RETRIES = 8
# A function that waited out an upgrade goes on in its old body, and may miss what that calls.
_OUTDATED_BODY = (
    errors.UndefinedFunction,
    errors.UndefinedColumn,
    errors.UndefinedTable,
    errors.UndefinedObject,
)
# In the same statement, for its transaction alone: it costs no round trip and stays on no pooled connection.
_HELD = " from set_config('memseek.entities', %s::text[]::text, true)"
_ANSWER_RESULT = Operation("answer_result", "POST", "/answer", "Collect an answer", {"id": ID}, writes=True)


class Database:
    """A primary server and perhaps a replica for reads. Any number of workspaces can share one."""

    def __init__(self, url: str, read_url: str | None = None, *, blocking: bool = False) -> None:
        pool = BlockingPool if blocking else AsyncPool
        self.url = url
        self.primary: Pool = pool(url)
        self._replica: Pool = pool(read_url) if read_url else self.primary

    async def value(self, query: str, parameters: Sequence[Any] = (), *, writes: bool) -> Any:
        """Run one statement, again if it lost a race with another. The first column of its first row."""
        pool = self.primary if writes else self._replica
        attempt = 0
        with explained_errors():
            while True:
                try:
                    return await pool.value(query, parameters)
                except RETRYABLE:
                    if attempt == _RETRIES:
                        raise
                    await pool.sleep(random.uniform(0, 0.005 * 2**attempt))
                except _OUTDATED_BODY:
                    if attempt:
                        raise
                except psycopg.OperationalError as error:
                    # A write whose connection broke may have committed, so only its caller can repeat it.
                    may_have_written = writes and not isinstance(error, DroppedWhileIdleError)
                    if may_have_written or attempt or not is_disconnection(error):
                        raise
                attempt += 1

    async def close(self) -> None:
        await self.primary.close()
        await self._replica.close()


class PostgresTransport:
    """`trusted` says that catalogs come from the operator, and may hold SQL and providers.

    `entities` holds every call to those names and prefixes.
    """

    def __init__(
        self,
        database: Database,
        workspace: str,
        *,
        trusted: bool = True,
        entities: Sequence[str] | None = None,
    ) -> None:
        check_workspace_name(workspace)
        self._database = database
        self._workspace = workspace
        self._trusted = trusted
        self._entities = entities

    async def call(self, operation: Operation, arguments: Json) -> Json:
        if operation.name == "publish":
            if self._entities is not None:
                raise MemseekError("forbidden", "a caller that is held to entities cannot publish", 403)
            return await self._database.primary.offload(lambda: self._publish(**arguments))
        result = await self._call_function(operation, arguments)
        return await self._wait_for_answer(result) if operation.name == "answer" else result

    async def close(self) -> None:
        await self._database.close()

    async def _wait_for_answer(self, question: Json) -> Json:
        """Polling holds no connection. The database ends the wait, by the question's deadline at the latest."""
        pause = 0.005
        while True:
            await self._database.primary.sleep(pause)
            result = await self._call_function(_ANSWER_RESULT, question)
            if result["status"] != "pending":
                return result
            pause = min(pause * 1.5, 0.1)

    async def _call_function(self, operation: Operation, arguments: Json) -> Json:
        types = tuple((name, operation.fields[name].sql) for name in arguments)
        values = [
            exact_json.write(value).decode() if sql_type == "jsonb" else value
            for (_, sql_type), value in zip(types, arguments.values(), strict=True)
        ]
        query = _query(self._workspace, operation.name, types)
        if self._entities is not None:
            query, values = query + _HELD, [*values, list(self._entities)]
        result: Json = exact_json.read_reply(
            await self._database.value(query, values, writes=operation.writes or operation.on_primary)
        )
        return result

    def _publish(self, files: Json, package: str | None = None, dry_run: bool = False) -> Json:
        # Imported here because pydantic and sqlglot take longer to load than most calls take to run.
        from memseek.catalog import parse_catalog
        from memseek.database.publish import publish

        if not all(isinstance(text, str) for text in files.values()):
            raise MemseekError("request_schema", "files: must map each path to its YAML text")
        catalog = parse_catalog(files, trusted=self._trusted, package=package)
        return publish(self._database.url, self._workspace, catalog, dry_run=dry_run)


@lru_cache(maxsize=1024)
def _query(workspace: str, operation: str, types: tuple[tuple[str, str], ...]) -> str:
    whole_id = sql.SQL("{}(%s::text)").format(sql.Identifier(workspace, RECORD_ID.sql))
    arguments = (
        sql.SQL("{} => {}").format(
            sql.Identifier(name), whole_id if kind == RECORD_ID.sql else sql.SQL(f"%s::{kind}")
        )
        for name, kind in types
    )
    function = sql.Identifier(workspace, f"api_{operation}")
    return sql.SQL("select {}({})::text").format(function, sql.SQL(", ").join(arguments)).as_string()
