"""Parts of the worker, run inside the caller's process."""

import asyncio
import concurrent.futures.thread  # noqa: F401
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from memseek.errors import MemseekError

_STOP_SECONDS = 3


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


class WorkerThread:
    """A SharedWorker on an event loop of its own, which a caller that blocks cannot stall. It ends with the program."""

    def __init__(self, run: Callable[[asyncio.Event], Awaitable[object]]) -> None:
        self._shared = SharedWorker(run)
        self._stopping: Future[None] = Future()
        self._failed = False
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="memseek worker", daemon=True
        )
        self._thread.start()
        _threads.add(self)

    @property
    def is_working(self) -> bool:
        try:
            self._shared.raise_if_failed()
        except MemseekError as error:
            if not self._failed:
                logging.getLogger("memseek").warning(error.detail)
            self._failed = True
        return not (self._failed or self._stopping.done())

    def stop(self) -> None:
        _threads.discard(self)
        with suppress(InvalidStateError):
            self._stopping.set_result(None)
        self._thread.join(_STOP_SECONDS)

    async def _serve(self) -> None:
        async with self._shared:
            await asyncio.wrap_future(self._stopping)


def _stop_threads() -> None:
    for thread in list(_threads):
        thread.stop()


_threads: set[WorkerThread] = set()
# `atexit` comes after executors refuse work, which would fail the running jobs. These hooks run last to first, and the
# executors' own was registered on importing them.
threading._register_atexit(_stop_threads)  # type: ignore[attr-defined]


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
