"""A workspace's share of the server's connections, divided so that waiting for a lock shuts out no one else."""

from asyncio import Semaphore
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from memseek.sdk.operation import Json, Operation

# Each is fewer than the one before, and the first fewer than the pool has.
_PER_WORKSPACE = 7
_FOR_WRITES = 6
_PER_ENTITY = 3


class Share:
    def __init__(self) -> None:
        self._all = Semaphore(_PER_WORKSPACE)
        self._writes = Semaphore(_FOR_WRITES)
        self._by_entities: WeakValueDictionary[frozenset[str], Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, operation: Operation, arguments: Json) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            if operation.writes:
                alike = self._by_entities.setdefault(_entities(arguments), Semaphore(_PER_ENTITY))
                await held.enter_async_context(alike)
                await held.enter_async_context(self._writes)
            async with self._all:
                yield


def _entities(arguments: Json) -> frozenset[str]:
    """Writes that name only a record count as one entity's."""
    parts = [arguments, *arguments.get("records", ())]
    return frozenset(
        part["entity"] for part in parts if isinstance(part, dict) and isinstance(part.get("entity"), str)
    )
