"""An async and a blocking connection pool behind one interface, each opened on first use."""

import asyncio
import re
import threading
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeVar

import psycopg

from memseek.database.connections import CONNECTION_OPTIONS
from memseek.sdk.affinity import AffinePool, AsyncAffinePool, Call

T = TypeVar("T")
_POOL_OPTIONS: dict[str, Any] = {
    "kwargs": CONNECTION_OPTIONS,
    "min_size": 1,
    "max_size": 10,
    "timeout": 15,
    # A pool's back-off grows without limit; starting afresh finds a restarted server sooner.
    "reconnect_timeout": 4,
}


class DroppedWhileIdleError(psycopg.OperationalError):
    """The connection was closed before anything was sent on it, so even a write can be tried again."""


class Pool(Protocol):
    async def value(self, query: str, parameters: Sequence[Any]) -> Any:
        """The first column of the first row."""

    async def sleep(self, seconds: float) -> None: ...

    async def offload(self, work: Callable[[], T]) -> T:
        """Run blocking work without holding up other callers."""

    async def close(self) -> None: ...


class AsyncPool:
    def __init__(self, url: str) -> None:
        self._url = url
        self._pool: AsyncAffinePool | None = None
        self._opening = asyncio.Lock()

    async def value(self, query: str, parameters: Sequence[Any]) -> Any:
        pool = self._pool or await self._open()
        try:
            async with pool.connection_for(_call_in(query)) as connection:
                _require_open(connection)
                cursor = await connection.execute(query, parameters)
                return (await cursor.fetchone())[0]
        except psycopg.OperationalError as error:
            if is_disconnection(error):
                await pool.check()
            raise

    async def _open(self) -> AsyncAffinePool:
        async with self._opening:
            if self._pool is None:
                # A pool would hide a wrong password or port behind its own time-out.
                await (await psycopg.AsyncConnection.connect(self._url)).close()
                pool = AsyncAffinePool(self._url, open=False, **_POOL_OPTIONS)
                await pool.open(wait=True)
                self._pool = pool
            return self._pool

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def offload(self, work: Callable[[], T]) -> T:
        return await asyncio.to_thread(work)

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            await pool.close()


class BlockingPool:
    def __init__(self, url: str) -> None:
        self._url = url
        self._pool: AffinePool | None = None
        self._opening = threading.Lock()

    async def value(self, query: str, parameters: Sequence[Any]) -> Any:
        pool = self._pool or self._open()
        try:
            with pool.connection_for(_call_in(query)) as connection:
                _require_open(connection)
                return connection.execute(query, parameters).fetchone()[0]
        except psycopg.OperationalError as error:
            if is_disconnection(error):
                pool.check()
            raise

    def _open(self) -> AffinePool:
        with self._opening:
            if self._pool is None:
                psycopg.connect(self._url).close()
                pool = AffinePool(self._url, open=True, **_POOL_OPTIONS)
                pool.wait()
                self._pool = pool
            return self._pool

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def offload(self, work: Callable[[], T]) -> T:
        return work()

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()


@lru_cache(maxsize=1024)
def _call_in(query: str) -> Call | None:
    """Queries quote the names of a workspace and its function, and of nothing in the shared schema."""
    named = re.search(r'"([^"]+)"\."([^"]+)"', query)
    return Call(*named.groups()) if named else None


def _require_open(connection: psycopg.BaseConnection[Any]) -> None:
    """Without a round trip: one read takes the server's farewell, and the next meets the end of the stream."""
    try:
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except psycopg.OperationalError as error:
        raise DroppedWhileIdleError(str(error)) from error


def is_disconnection(error: psycopg.Error) -> bool:
    """Whether the connection broke, in which case the pool's idle ones probably have too."""
    return type(error) in (psycopg.OperationalError, DroppedWhileIdleError) or (
        error.sqlstate or ""
    ).startswith("57P")
