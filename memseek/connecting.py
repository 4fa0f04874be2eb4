"""`memseek.connect()`: a client whose workspace is set up, with a worker beside it."""

import asyncio
import time
from pathlib import Path

from memseek.database.install import require_this_release
from memseek.local.finding import database_url
from memseek.sdk import MemseekClient, SyncMemseekClient
from memseek.sdk.operation import Json, Operation
from memseek.sdk.postgres import Database, PostgresTransport
from memseek.sdk.transport import Transport, open_transport
from memseek.settings import Settings, without_driver
from memseek.worker.in_process import WorkerThread

_MOST_SETTLED_ENTITIES = 10_000
_STORE_WAIT_SECONDS = 10
# Long enough to store a batch of vectors. A job that is cut short is handed back, for the next worker.
_STOP_GRACE_SECONDS = 0.2
# The worker shares the caller's cores and interpreter, so it lets the caller first finish the turn that wrote.
_WORKER_LAG_SECONDS = 0.05


def connect(
    url: str | None = None,
    api_key: str | None = None,
    *,
    workspace: str = "main",
    catalog: str | Path | None = None,
    worker: bool = True,
) -> SyncMemseekClient:
    """With no `url`, the database is found as the command line finds it, and the local one started if need be.

    `catalog` is published on connecting; left out, `agent_memory` is, if the workspace has none.
    `worker=False` leaves vectors and model calls to a worker that runs elsewhere, as an http(s):// URL does.
    """
    return SyncMemseekClient(_open(url, api_key, workspace, catalog, worker, blocking=True))


def connect_async(
    url: str | None = None,
    api_key: str | None = None,
    *,
    workspace: str = "main",
    catalog: str | Path | None = None,
    worker: bool = True,
) -> MemseekClient:
    """As `connect`, for `async with`. Setting up blocks, so call it when the program starts."""
    return MemseekClient(_open(url, api_key, workspace, catalog, worker, blocking=False))


def _open(
    url: str | None,
    api_key: str | None,
    workspace: str,
    catalog: str | Path | None,
    worker: bool,
    *,
    blocking: bool,
) -> Transport:
    settings = Settings()
    read_url = None if url else settings.read_database_url
    url = without_driver(url or database_url())
    with SyncMemseekClient(url, api_key, workspace=workspace) as client:
        if catalog is not None or not client.catalog.exists():
            client.catalog.publish(directory=catalog or "agent_memory")
    if not url.startswith("http"):
        require_this_release(url)
        if worker:
            return _WithWorker(Database(url, read_url, blocking=blocking), workspace, settings)
    return open_transport(
        url, api_key, workspace=workspace, entities=None, read_url=read_url, client=None, blocking=blocking
    )


class _WithWorker(PostgresTransport):
    def __init__(self, database: Database, workspace: str, settings: Settings) -> None:
        super().__init__(database, workspace)
        # The entities whose records have been seen to have vectors, each with the sessions added to since.
        self._settled: dict[str, set[str | None]] = {}

        async def work(stop: asyncio.Event) -> None:
            # In the worker's thread, so that the caller does not wait for numpy to load.
            from memseek.worker.loop import run_worker

            await run_worker(
                database.url,
                workspace=workspace,
                stop=stop,
                settings=settings,
                grace_seconds=_STOP_GRACE_SECONDS,
                lag_seconds=_WORKER_LAG_SECONDS,
            )

        self._worker = WorkerThread(work)

    async def call(self, operation: Operation, arguments: Json) -> Json:
        if operation.name == "items" and {"query", "entity"} <= arguments.keys():
            await self.settle(arguments["entity"], None, _STORE_WAIT_SECONDS)
        result = await super().call(operation, arguments)
        if operation.name == "add_messages":
            self._settled.get(arguments.get("entity", ""), set()).add(arguments.get("session_id"))
        elif operation.writes:
            self._settled.clear()
        return result

    async def settle(self, entity: str, other_than_session: str | None, seconds: float) -> None:
        written = self._settled.get(entity, {None})
        if written <= ({other_than_session} - {None}):
            return
        if len(self._settled) > _MOST_SETTLED_ENTITIES:
            self._settled.clear()
        self._settled[entity] = set()
        query = f'select "{self._workspace}"."_awaiting_vectors"(array[%s::text], null, %s::bigint)'
        deadline, pause, last = time.monotonic() + seconds, 0.003, None
        while time.monotonic() < deadline and self._worker.is_working:
            # On the primary: a replica may not have the records yet.
            if not (last := await self._database.value(query, [entity, last], writes=True)):
                return
            await self._database.primary.sleep(pause)
            pause = min(pause * 1.5, 0.1)

    async def close(self) -> None:
        await self._database.primary.offload(self._worker.stop)
        await super().close()
