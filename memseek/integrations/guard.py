"""Calls on the memory that cannot fail an agent's turn, or hold it up for long."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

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
    """Has `result()` for a caller that blocks, and can be awaited. Either gives the fallback after `seconds`."""

    fallback: T
    future: Future[T] | None = None
    seconds: float = 0
    when_late: Callable[[], None] = lambda: None

    def result(self) -> T:
        return self._within(self.seconds)

    def __await__(self) -> Generator[Any, None, T]:
        if self.future and not self.future.done():
            yield from asyncio.wait([asyncio.wrap_future(self.future)], timeout=self.seconds).__await__()
        return self._within(0)

    def _within(self, seconds: float) -> T:
        try:
            return self.future.result(seconds) if self.future else self.fallback
        except TimeoutError:
            self.when_late()
            return self.fallback


class _Queued(NamedTuple):
    done: Future[None]
    late_at: float


class Guard:
    """After a read has failed, nobody waits until the memory answers again.

    Each entity's writes go one at a time, in order. One that is stuck so takes one connection, and delays nobody else.
    """

    def __init__(self, client: SyncMemseekClient, timeout: float) -> None:
        self.client = require_blocking(client)
        self.timeout = timeout
        self._lock = threading.Lock()
        self._answering = threading.Event()
        self._answering.set()
        self._queues: dict[str, list[_Queued]] = {}

    def read(self, work: Callable[[], T], fallback: T) -> Outcome[T]:
        def guarded() -> T:
            try:
                return work()
            except Exception as error:
                if reason := _outage_in(error):
                    self._note_outage(reason)
                return fallback

        if not self._answering.is_set():
            return Outcome(fallback)
        late = f"no answer in {self.timeout:g} s"
        return Outcome(fallback, in_daemon_thread(guarded), self.timeout, lambda: self._note_outage(late))

    def write(self, entity: str, work: Write) -> Outcome[None]:
        now = time.monotonic()
        with self._lock:
            if sum(map(len, self._queues.values())) >= _MOST_QUEUED_WRITES:
                _logger.error("A turn is not stored: %s are waiting for the memory.", _MOST_QUEUED_WRITES)
                return Outcome(None)
            queue = self._queues.setdefault(entity, [])
            earlier = queue[-1].done if queue else None
            done = in_daemon_thread(lambda: self._store(entity, work, earlier))
            queue.append(_Queued(done, now + self.timeout))
            seconds = queue[0].late_at - now
        if seconds <= 0 or not self._answering.is_set():
            return Outcome(None)
        return Outcome(None, done, seconds, lambda: _logger.warning("The memory is late in storing a turn."))

    def has_queued(self, entity: str) -> bool:
        return entity in self._queues

    def _store(self, entity: str, work: Write, earlier: Future[None] | None) -> None:
        if earlier:
            earlier.result()
        again = False
        while self._answering.wait() and not _reaches_memory(work, again):
            again = True
        with self._lock:
            self._queues[entity].pop(0)
            if not self._queues[entity]:
                del self._queues[entity]

    def _note_outage(self, reason: str) -> None:
        with self._lock:
            if not self._answering.is_set():
                return
            self._answering.clear()
        _logger.warning(
            "The memory is unavailable (%s). The agent goes on, and its turns are queued.", reason
        )
        in_daemon_thread(self._recover)

    def _recover(self) -> None:
        while not _reaches_memory(lambda again: self.client.call("tools"), again=True):
            pass
        self._answering.set()


# A server may make an adapter for each request. They should not each have to find out about an outage.
shared_guard = lru_cache(maxsize=16)(Guard)


def _reaches_memory(work: Write, again: bool) -> bool:
    """If not, it pauses for the next try."""
    try:
        work(again)
    except Exception as error:
        if _outage_in(error):
            time.sleep(_RETRY_SECONDS)
            return False
    return True


def _outage_in(error: Exception) -> str | None:
    """Any other failure is logged. It would come again at each try, as a 500 does, and hold up all behind it."""
    if isinstance(error, MemseekError) and (error.status_code > 500 or error.code == "busy"):
        return error.code
    _logger.error("The agent goes on without a call on its memory, which was refused: %s", error)
    return None


def require_blocking(client: SyncMemseekClient) -> SyncMemseekClient:
    if not isinstance(client, SyncMemseekClient):
        raise TypeError("give the client of memseek.connect(): it serves async agents too, from threads")
    return client
