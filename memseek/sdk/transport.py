"""How a client reaches Memseek."""

from collections.abc import Coroutine, Sequence
from typing import Any, Protocol, TypeVar

from memseek.errors import MemseekError
from memseek.sdk.operation import Json, Operation

T = TypeVar("T")


class Transport(Protocol):
    """A blocking transport has the same coroutines, but they finish without ever suspending."""

    async def call(self, operation: Operation, arguments: Json) -> Json: ...

    async def close(self) -> None: ...


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends. It needs no event loop, and so also works inside one."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    raise RuntimeError("a blocking call tried to wait on an event loop")


def open_transport(
    url: str,
    api_key: str | None,
    *,
    workspace: str,
    entities: Sequence[str] | None,
    read_url: str | None,
    client: Any,
    blocking: bool,
) -> Transport:
    # Each is imported here, so that a client loads only the driver that it uses.
    if url.startswith(("http://", "https://")):
        from memseek.sdk.http import HttpTransport

        return HttpTransport(
            url, api_key, workspace=workspace, entities=entities, client=client, blocking=blocking
        )
    if url.startswith(("postgresql://", "postgres://")):
        from memseek.sdk.postgres import Database, PostgresTransport

        database = Database(url, read_url, blocking=blocking)
        return PostgresTransport(database, workspace, entities=entities)
    raise MemseekError("database_url", "the URL must start with postgresql://, http:// or https://")
