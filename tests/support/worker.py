"""Running the real worker inside a test, or beside it."""

import asyncio
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from memseek.settings import Settings
from memseek.worker.loop import run_worker


def drain(workspace, *, limit=None, handlers=None, **settings):
    """Do the workspace's jobs and return how many ran. Other keywords are Settings, such as `model`.

    Only the records' own words get vectors, unless `vocabulary_size` asks for more.
    """
    work = run_worker(
        workspace.url,
        workspace=workspace.name,
        drain=True,
        limit=limit,
        handlers=handlers,
        settings=Settings(**{"vocabulary_size": 0, "model": None, **settings}),
    )
    # In a thread of its own, so that async tests can call this too.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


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
