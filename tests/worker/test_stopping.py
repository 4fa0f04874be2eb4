import asyncio
from contextlib import suppress

from memseek.worker.loop import _Worker, run_worker


async def test_a_worker_stops_although_a_duty_swallows_its_cancellation(publish, monkeypatch):
    workspace, stop = publish("collections: {notes: {}}"), asyncio.Event()
    reports = []

    async def report(_):
        reports.append("begun")
        if not stop.is_set():
            stop.set()
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
            reports.append("swallowed")

    monkeypatch.setattr(_Worker, "_report", report)
    async with asyncio.timeout(30):
        assert await run_worker(workspace.url, workspace=workspace.name, stop=stop, handlers=[]) == 0
    assert reports == ["begun", "swallowed"]
