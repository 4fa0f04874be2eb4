"""The worker's loop, with handlers made for each test."""

import asyncio
import logging
from collections import Counter
from contextlib import asynccontextmanager

import pytest

from memseek.errors import MemseekError
from memseek.settings import Settings
from memseek.worker.job import Handler, JobDeferredError
from memseek.worker.logs import JsonFormatter
from memseek.worker.loop import run_worker
from tests.support.worker import drain

CATALOG = "collections: {notes: {}}"


@pytest.fixture(scope="module")
def w(publish):
    return publish(CATALOG)


@pytest.fixture
def kind(request):
    return request.node.name


def enqueue(w, kind, count=1):
    w.sql("select _enqueue(%s, 'n', n::text) from generate_series(1, %s) n", kind, count)


def jobs(w, kind):
    return w.sql("select * from jobs where kind = %s", kind)


@asynccontextmanager
async def working(url, *handlers, workspace=None, **settings):
    stop = asyncio.Event()
    settings = Settings(**{"worker_poll_seconds": 600, **settings})
    task = asyncio.create_task(
        run_worker(url, workspace=workspace, stop=stop, settings=settings, handlers=handlers)
    )
    try:
        async with asyncio.timeout(60):
            yield task
    finally:
        stop.set()
        await asyncio.wait([task])


async def nothing(job):
    pass


async def test_a_workspace_made_later_is_served_without_waiting_for_a_poll(w, publish, kind):
    seen = asyncio.Queue()
    async with working(w.url, Handler(kind, seen.put, 1)):
        enqueue(w, kind)
        assert (await seen.get()).workspace.name == w.name
        later = publish(CATALOG)
        enqueue(later, kind)
        assert (await seen.get()).workspace.name == later.name


async def test_the_poll_finds_work_that_no_notification_announced(w, kind):
    seen = asyncio.Queue()
    async with working(w.url, Handler(kind, seen.put, 1), workspace=w.name, worker_poll_seconds=0.1):
        enqueue(w, kind)
        await seen.get()
        await asyncio.sleep(0.2)
        with w.connect() as writer, writer.transaction():
            writer.execute("set local memseek.silent = on")
            writer.execute("select _enqueue(%s, '', 'x')", [kind])
            # The worker sees that something is coming, and has to look again after the commit.
            await asyncio.sleep(0.5)
        assert (await seen.get()).entity == "x"


async def test_hanging_calls_stall_neither_another_kind_nor_another_workspace(w, publish, kind):
    other, seen, release = publish(CATALOG), asyncio.Queue(), asyncio.Event()

    async def slow(job):
        await seen.put(job)
        await release.wait()

    async with working(w.url, Handler(kind, slow, 2), Handler("quick", seen.put, 1)):
        enqueue(w, kind, 20)
        await seen.get(), await seen.get()
        enqueue(w, "quick")
        assert (await seen.get()).kind == "quick"
        enqueue(other, kind)
        assert (await seen.get()).workspace.name == other.name
        assert Counter(job["state"] for job in jobs(w, kind)) == {"running": 2, "enqueued": 18}
        release.set()


async def test_three_workers_do_each_job_once(w, kind):
    done = Counter()

    async def count(job):
        done[job.entity] += 1
        await asyncio.sleep(0.005)

    enqueue(w, kind, 150)
    handlers = [Handler(kind, count, 4)]
    shares = await asyncio.gather(
        *(run_worker(w.url, workspace=w.name, drain=True, handlers=handlers) for _ in range(3))
    )
    assert sum(shares) == len(done) == done.total() == 150


async def test_a_long_job_keeps_its_lease(w, kind):
    enqueue(w, kind)
    handler = Handler(kind, lambda job: asyncio.sleep(2.5), 2)
    await asyncio.to_thread(drain, w, handlers=[handler], worker_lease_seconds=2)
    assert [(job["state"], job["attempts"]) for job in jobs(w, kind)] == [("done", 1)]


async def test_cancelling_the_worker_hands_its_job_back(w, kind):
    started = asyncio.Event()

    async def hang(job):
        started.set()
        await asyncio.Event().wait()

    enqueue(w, kind)
    async with working(w.url, Handler(kind, hang, 1), workspace=w.name) as worker:
        await started.wait()
        worker.cancel()
        await asyncio.wait([worker])
    assert [(job["state"], job["attempts"]) for job in jobs(w, kind)] == [("enqueued", 0)]


def test_a_limit_is_exact(w, kind):
    enqueue(w, kind, 10)
    assert drain(w, limit=3, handlers=[Handler(kind, nothing, 8)]) == 3
    assert Counter(job["state"] for job in jobs(w, kind)) == {"done": 3, "enqueued": 7}


def test_draining_skips_a_debounce_and_leaves_what_is_for_later(w, kind):
    async def wait_for_model(job):
        if job.entity == "needs a model":
            raise JobDeferredError("no_model", "Set a model.", 3600)

    w.sql("select _enqueue(%s, 'n', 'debounced', quiet_until => now() + interval '1 h')", kind)
    w.sql("select _enqueue(%s, 'n', 'tomorrow', run_after => now() + interval '1 day')", kind)
    w.sql("select _enqueue(%s, 'n', 'needs a model')", kind)
    assert drain(w, handlers=[Handler(kind, wait_for_model, 1)]) == 1
    assert {job["entity"]: job["state"] for job in jobs(w, kind)} == {
        "debounced": "done",
        "tomorrow": "queued",
        "needs a model": "queued",
    }


def test_an_exception_is_reported_without_its_message(w, kind, caplog):
    async def crash(job):
        raise ValueError("the locker code is 5521")

    enqueue(w, kind)
    with caplog.at_level(logging.INFO, "memseek"):
        assert drain(w, handlers=[Handler(kind, crash, 1)]) == 0
    (job,) = jobs(w, kind)
    logged = "\n".join(map(JsonFormatter().format, caplog.records))
    assert (job["state"], job["attempts"]) == ("dead", 3)
    assert job["detail"].startswith("ValueError at test_loop.py")
    assert logged.count('"event": "job_failed"') == 3
    assert "locker" not in logged + str(job)


async def test_an_unknown_workspace_is_an_error(w):
    with pytest.raises(MemseekError, match="no workspace named 'nowhere'"):
        await run_worker(w.url, workspace="nowhere", drain=True)


async def test_jobs_stuck_on_a_lock_leave_connections_for_other_workspaces(w, publish, kind):
    other, done, started = publish(CATALOG), asyncio.Queue(), asyncio.Queue()

    async def write(job):
        await started.put(job)
        await job.workspace.rows("ingest", {"collection": "notes", "entity": "ana", "text": "x"})
        await done.put(job)

    with w.connect() as holder:
        async with working(w.url, Handler(kind, write, 20)):
            with holder.transaction():
                holder.execute("lock table _catalog")
                enqueue(w, kind, 20)
                for _ in range(20):
                    await started.get()
                enqueue(other, kind)
                assert (await done.get()).workspace.name == other.name
