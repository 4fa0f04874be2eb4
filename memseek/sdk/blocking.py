"""The blocking client: the async one, run without an event loop over a transport that blocks."""

from inspect import iscoroutine
from typing import Any, Self

from memseek.sdk.calls import Calls
from memseek.sdk.client import MemseekClient
from memseek.sdk.entity import SyncEntity
from memseek.sdk.transport import Transport, run_blocking


class _BlockingClient(MemseekClient):
    _blocking = True


class _Blocking:
    """Stands in for an async object: coroutines are run to their end, and `async with` becomes `with`."""

    def __init__(self, twin: Any) -> None:
        self._twin = twin

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._twin, name)
        if callable(member):
            return lambda *arguments, **keywords: _unwrapped(member(*arguments, **keywords))
        return _unwrapped(member)

    def __dir__(self) -> list[str]:
        return dir(self._twin)

    def __enter__(self) -> Any:
        return run_blocking(self._twin.__aenter__())

    def __exit__(self, *exception: object) -> Any:
        return run_blocking(self._twin.__aexit__(*exception))


def _unwrapped(value: Any) -> Any:
    if iscoroutine(value):
        return run_blocking(value)
    if isinstance(value, Calls) or hasattr(value, "__aenter__"):
        return _Blocking(value)
    return value


class SyncMemseekClient(_Blocking):
    """Has every method of MemseekClient, without `await`. Threads may share one."""

    def __init__(self, url: str | Transport, api_key: str | None = None, **options: Any) -> None:
        super().__init__(_BlockingClient(url, api_key, **options))

    def __enter__(self) -> Self:
        return self

    def entity(self, name: str) -> SyncEntity:
        return SyncEntity(self._twin.entity(name))

    def close(self) -> None:
        self.aclose()
