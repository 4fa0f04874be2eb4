"""Running the real worker inside a test."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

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
