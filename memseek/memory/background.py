"""Parts of the worker, run inside the caller's process."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from memseek.errors import MemseekError


class SharedWorker:
    """Runs while anyone is inside `async with`. Concurrent callers share it, and so its connections."""

    def __init__(self, run: Callable[[asyncio.Event], Awaitable[object]]) -> None:
        self._run = run
        self._callers = 0
        self._running: tuple[asyncio.Event, asyncio.Future[object]] | None = None

    async def __aenter__(self) -> None:
        self._callers += 1
        if self._running is None:
            stop = asyncio.Event()
            self._running = stop, asyncio.ensure_future(self._run(stop))

    async def __aexit__(self, *exception: object) -> None:
        self._callers -= 1
        if self._callers == 0 and self._running:
            (stop, work), self._running = self._running, None
            stop.set()
            # A failure has been raised to whoever waited on its work.
            await asyncio.gather(work, return_exceptions=True)

    def raise_if_failed(self) -> None:
        if self._running and self._running[1].done() and (error := self._running[1].exception()):
            detail = f"the worker in this process stopped: {error}. To leave its jobs to another, pass worker=False"
            raise MemseekError("worker_stopped", detail, 503) from error


async def wait_for(result: Callable[[], Awaitable[Any]], seconds: float) -> Any:
    """The first true result, or None when the time is up."""
    pause = 0.005
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not (value := await result()):
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, 0.1)
            return value
    return None
