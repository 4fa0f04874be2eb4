"""Calls on the memory that cannot fail an agent's turn, or hold it up for long."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from memseek.errors import MemseekError
from memseek.sdk import SyncMemseekClient
from memseek.threads import in_daemon_thread

T = TypeVar("T")
# It is told whether an earlier try may have been stored.
Write = Callable[[bool], object]
_MOST_QUEUED_WRITES = 1000
_RETRY_SECONDS = 1
_logger = logging.getLogger("memseek")


@dataclass
class Outcome(Generic[T]):
    """Has `result()` for a caller that blocks, and can be awaited. Either gives the fallback once time is up."""

    guard: "Guard"
    future: Future[T] | None
    fallback: T

    def result(self) -> T:
        return self._within(self.guard.timeout)

    def __await__(self) -> Generator[Any, None, T]:
        if self.future:
            yield from asyncio.wait(
                [asyncio.wrap_future(self.future)], timeout=self.guard.timeout
            ).__await__()
        return self._within(0)

    def _within(self, seconds: float) -> T:
        try:
            return self.future.result(seconds) if self.future else self.fallback
        except TimeoutError:
            self.guard.note_outage(f"no answer in {self.guard.timeout:g} s")
            return self.fallback


class Guard:
    """During an outage nobody waits: reads give their fallback, and writes are queued until the memory answers."""

    def __init__(self, client: SyncMemseekClient, timeout: float) -> None:
        self.client = require_blocking(client)
        self.timeout = timeout
        self._lock = threading.Lock()
        self._is_down = False
        self._queued: deque[tuple[Write, bool]] = deque(maxlen=_MOST_QUEUED_WRITES)

    def read(self, work: Callable[[], T], fallback: T) -> Outcome[T]:
        def guarded() -> T:
            try:
                return work()
            except Exception as error:
                self._note(error)
                return fallback

        return Outcome(self, None if self._is_down else in_daemon_thread(guarded), fallback)

    def write(self, work: Write) -> Outcome[None]:
        with self._lock:
            if self._is_down:
                self._queued.append((work, False))
                return Outcome(self, None, None)
        return Outcome(self, in_daemon_thread(lambda: self._try(work, again=False)), None)

    def note_outage(self, reason: str, failed: Write | None = None) -> None:
        with self._lock:
            if failed:
                self._queued.appendleft((failed, True))
            was_down, self._is_down = self._is_down, True
        if not was_down:
            _logger.warning(
                "The memory is unavailable (%s). The agent goes on, and its turns are queued.", reason
            )
            in_daemon_thread(self._recover)

    def _try(self, work: Write, *, again: bool) -> None:
        try:
            work(again)
        except Exception as error:
            self._note(error, work)

    def _note(self, error: Exception, failed: Write | None = None) -> None:
        if _is_outage(error):
            self.note_outage(getattr(error, "code", type(error).__name__), failed)
        else:
            _logger.error("The agent goes on without a call on its memory, which was refused: %s", error)

    def _recover(self) -> None:
        while True:
            with self._lock:
                write = self._queued.popleft() if self._queued else None
            try:
                if write:
                    write[0](write[1])
                    continue
                self.client.call("tools")
            except Exception as error:
                self._note(error, write[0] if write else None)
                if _is_outage(error):
                    time.sleep(_RETRY_SECONDS)
                    continue
            with self._lock:
                if not self._queued:
                    self._is_down = False
                    return


def _is_outage(error: Exception) -> bool:
    return isinstance(error, MemseekError) and (error.status_code >= 500 or error.code == "busy")


def require_blocking(client: SyncMemseekClient) -> SyncMemseekClient:
    if not isinstance(client, SyncMemseekClient):
        raise TypeError("give the client of memseek.connect(): it serves async agents too, from threads")
    return client
