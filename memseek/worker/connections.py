"""The worker's calls to the database. Each is one transaction, so none is open during a model call."""

import logging
import time
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from pgvector import HalfVector
from pgvector.psycopg.halfvec import register_halfvec_info
from psycopg import AsyncConnection, IsolationLevel, OperationalError, pq, sql
from psycopg.rows import DictRow, dict_row
from psycopg.types import TypeInfo
from psycopg.types.json import Jsonb
from tenacity import retry, retry_if_exception, stop_after_delay, wait_exponential

from memseek.database.connections import CONNECTION_OPTIONS
from memseek.database.release import SHARED_SCHEMA
from memseek.sdk.affinity import AsyncAffinePool, Call
from memseek.worker.logs import log, log_notice

Pool = AsyncAffinePool


def wait_for_recovery(url: str) -> None:
    """After a reboot the worker may be up first. A server that does not answer at all is more likely a wrong URL."""
    while pq.PGconn.ping(url.encode()) == pq.Ping.REJECT:
        log(logging.WARNING, "database_starting")
        time.sleep(1)


async def create_pool(url: str) -> Pool:
    # On a connection of its own, because the pool would keep a wrong URL to itself and try for ever.
    async with await AsyncConnection.connect(url) as first:
        (halfvec,) = await (await first.execute("select * from memseek._halfvec_type()")).fetchall()
        isolation = await (await first.execute("show default_transaction_isolation")).fetchone()

    async def configure(connection: AsyncConnection[DictRow]) -> None:
        connection.add_notice_handler(log_notice)
        register_halfvec_info(connection, TypeInfo("halfvec", *halfvec))
        if isolation != ("read committed",):
            # Under an application's stricter default, the worker's reads could fail that application's transactions.
            await connection.set_isolation_level(IsolationLevel.READ_COMMITTED)

    return Pool(
        url,
        kwargs={**CONNECTION_OPTIONS, "row_factory": dict_row, "application_name": "memseek worker"},
        configure=configure,
        min_size=2,
        max_size=12,
        timeout=10,
        # The pool's own back-off grows without limit; starting afresh finds a restarted server sooner.
        reconnect_timeout=4,
        open=False,
    )


async def is_behind_pooler(pool: Pool) -> bool:
    """A pooler greets its client with a process id of its own making."""
    async with pool.connection() as connection:
        cursor = await connection.execute("select pg_backend_pid() as pid")
        return bool(await cursor.fetchone() != {"pid": connection.info.backend_pid})


def is_passing(error: BaseException) -> bool:
    """A lost connection, a server that is restarting, a deadlock or a serialization failure."""
    return isinstance(error, OperationalError) and (error.sqlstate or "08").startswith(("08", "57P", "40"))


def _placeholder(argument: object) -> sql.Placeholder:
    # psycopg sends a list as text, and printing and parsing vectors takes ten times as long as storing them.
    is_vectors = isinstance(argument, list) and argument and isinstance(argument[0], HalfVector)
    return sql.Placeholder(format="b" if is_vectors else "s")


@dataclass(frozen=True)
class WorkspaceCalls:
    """Calls the functions of one schema. They must pin their search path; a dict is sent as jsonb."""

    pool: Pool
    name: str
    # Held during each call, to bound this caller's share of the pool.
    share: AbstractAsyncContextManager[object] = field(default_factory=nullcontext)

    # A call that did commit before the connection went is safe to repeat: the job's fence refuses it.
    @retry(
        retry=retry_if_exception(is_passing),
        wait=wait_exponential(0.02, max=1),
        stop=stop_after_delay(15),
        reraise=True,
    )
    async def rows(self, function: str, *arguments: Any) -> list[DictRow]:
        query = sql.SQL("select * from {}({})").format(
            sql.Identifier(self.name, function), sql.SQL(", ").join(map(_placeholder, arguments))
        )
        async with (
            self.share,
            self.pool.connection_for(
                None if self.name == SHARED_SCHEMA else Call(self.name, function)
            ) as connection,
            connection.transaction() if connection.isolation_level else nullcontext(),
        ):
            cursor = await connection.execute(
                query, [Jsonb(a) if isinstance(a, dict) else a for a in arguments]
            )
            rows: list[DictRow] = await cursor.fetchall()
            return rows

    async def value(self, function: str, *arguments: Any) -> Any:
        (row,) = await self.rows(function, *arguments)
        return row[function]

    async def values(self, function: str, *arguments: Any) -> list[Any]:
        return [row[function] for row in await self.rows(function, *arguments)]
