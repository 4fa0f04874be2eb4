"""Running the real worker inside a test, or beside it."""

import asyncio
import atexit
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache

from memseek.settings import Settings
from memseek.threads import in_daemon_thread
from memseek.worker.connections import create_pool
from memseek.worker.loop import run_worker

_pools = {}


def drain(workspace, *, limit=None, handlers=None, **settings):
    """Do the workspace's jobs and return how many ran. Other keywords are Settings, such as `model`.

    Only the records' own words get vectors, unless `vocabulary_size` asks for more.
    """
    settings = Settings(**{"vocabulary_size": 0, "model": None, **settings})

    async def work():
        pool = await _pool_for(workspace.url)
        options = {"limit": limit, "handlers": handlers, "settings": settings, "pool": pool}
        return await run_worker(workspace.url, workspace=workspace.name, drain=True, **options)

    running = asyncio.run_coroutine_threadsafe(work(), _loop())
    try:
        return running.result()
    finally:
        running.cancel()


@cache
def _loop():
    """In a thread of its own, so that async tests can drain too."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    async def until_exit():
        await stop.wait()
        await _close_pools()

    def serve():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(until_exit())

    atexit.register(in_daemon_thread(serve).result)
    atexit.register(loop.call_soon_threadsafe, stop.set)
    return loop


async def _close_pools():
    while _pools:
        await _pools.popitem()[1].close()


async def _pool_for(url):
    """The last database's is kept, since a new connection spends longer on its plans than on a test's jobs."""
    if url not in _pools:
        await _close_pools()
        _pools[url] = await create_pool(url)
        await _pools[url].open()
    return _pools[url]


def start_worker(url, *arguments, log=subprocess.DEVNULL, **settings):
    """`memseek worker` as a process. Other keywords are Settings."""
    settings = {"database_url": url, "vocabulary_size": 0, **settings}
    environment = os.environ | {f"MEMSEEK_{name.upper()}": str(value) for name, value in settings.items()}
    return subprocess.Popen(
        [sys.executable, "-m", "memseek", "worker", *arguments], env=environment, stderr=log
    )


@contextmanager
def worker_process(url, *arguments, **options):
    with start_worker(url, *arguments, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition, seconds=90):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} seconds"
        time.sleep(0.05)
    return value
