"""Many workspaces in one database: the memory of connections, an idle worker's CPU, and reads during a publish.

Each workspace of agent_memory is written to, searched and asked for a brief through one pool, as the server does,
while a worker embeds; every tenth gets seven more operations. Memory is the largest private memory of any backend.
Idle CPU is that of the worker and its backends, for a worker with 10 workspaces and one with 200 over the same
minute. It reads /proc, so the server has to be on this machine, under Linux. Making the workspaces takes minutes;
--kept names two databases that keep them.
"""

import argparse
import asyncio
import random
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg

from benchmarks.harness import benchmark_database, p50, report
from memseek.sdk.operations import OPERATIONS
from memseek.sdk.postgres import Database, PostgresTransport
from tests.support.databases import Workspace
from tests.support.worker import wait_until, worker_process

BACKENDS = """
select pid, application_name = 'memseek worker' from pg_stat_activity
where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()
"""
MESSAGE = {"collection": "messages", "entity": "ana", "text": "I keep bees in Graz"}
CALLS = {
    "ingest": {"records": [MESSAGE]},
    "quick_search": {"q": "bees", "entity": "ana"},
    "render_artifact": {"name": "agent_context", "parameters": {"entity": "ana", "task": "bees"}},
}
# For every tenth workspace.
RARER_CALLS = {
    "query_view": {"name": "memory_recall", "parameters": {"entity": "ana", "task": "bees in May"}},
    "timeline": {"entity": "ana"},
    "erase": {"entity": "ana"},
    **{operation: {} for operation in ("status", "tools", "runs", "views")},
}


def rows(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchall()


def make_workspaces(url, count):
    present = {name for (name,) in rows(url, "select nspname from pg_namespace")}
    names = [f"w{number}" for number in range(count)]
    for name in set(names) - present:
        Workspace(url, name).publish("agent_memory")
    return names


@contextmanager
def peak_megabytes(url):
    """By whether the backend is the worker's."""
    peaks, done = Counter(), threading.Event()

    def watch():
        with psycopg.connect(url, autocommit=True) as connection:
            while not done.wait(0.1):
                for pid, is_worker in connection.execute(BACKENDS):
                    with suppress(OSError, IndexError):
                        private = Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]
                        peaks[is_worker] = max(peaks[is_worker], int(private) / 1024)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


async def milliseconds(database, name, operation):
    started = time.perf_counter()
    await PostgresTransport(database, name).call(OPERATIONS[operation], (CALLS | RARER_CALLS)[operation])
    return 1000 * (time.perf_counter() - started)


async def use(url, names):
    database = Database(url)
    for place, name in enumerate(names):
        for operation in CALLS | RARER_CALLS if place % 10 == 0 else CALLS:
            await milliseconds(database, name, operation)
    await database.close()


async def searches(url, names):
    database, chance = Database(url), random.Random(0)
    for count in (1, 50, len(names)):
        for name in names[:count] * 2:
            await milliseconds(database, name, "quick_search")
        took = [
            await milliseconds(database, chance.choice(names[:count]), "quick_search") for _ in range(200)
        ]
        report(f"search in any of {count} workspaces, mean", sum(took) / len(took), "ms")
        report("... p50", p50(took), "ms")
    publishing = asyncio.create_task(asyncio.to_thread(publish_and_drop, url))
    took = []
    while not publishing.done():
        took.append(await milliseconds(database, chance.choice(names), "quick_search"))
    await publishing
    report("slowest search while another workspace is made and dropped", max(took), "ms")
    await database.close()


def publish_and_drop(url):
    passing = Workspace(url, "passing")
    passing.publish("agent_memory")
    passing.sql("drop schema passing cascade; delete from memseek.workspaces where name = 'passing'")
    passing.close()


def is_idle(url, names):
    due = " union all ".join(
        f"select 1 from {name}._jobs where state in ('waiting', 'running') and waiting_for is null "
        f"union all select 1 from {name}._job_requests union all select 1 from {name}._unreported_changes"
        for name in names
    )
    time.sleep(5)
    return not rows(url, due)


def cpu_seconds(url, worker):
    pids = [worker.pid, *(pid for pid, is_worker in rows(url, BACKENDS) if is_worker)]
    threads = [path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return Counter({path: int(path.read_text().split()[0]) / 1e9 for path in threads})


def idle(workers):
    before = {url: cpu_seconds(url, worker) for url, worker in workers.items()}
    time.sleep(60)
    few, many = [(cpu_seconds(url, worker) - before[url]).total() / 60 for url, worker in workers.items()]
    report("idle worker, 10 workspaces", 1000 * few, "ms/s")
    report("... with 200, as a multiple of that", many / few, "x", at_most=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kept", nargs=2, metavar=("URL_OF_10", "URL_OF_200"))
    kept = parser.parse_args().kept
    with ExitStack() as stack:
        few, many = kept or [stack.enter_context(benchmark_database()) for _ in range(2)]
        names = {few: make_workspaces(few, 10), many: make_workspaces(many, 200)}
        with ExitStack() as running:
            with peak_megabytes(many) as peaks:
                workers = {url: running.enter_context(worker_process(url)) for url in names}
                for url in names:
                    asyncio.run(use(url, names[url]))
                wait_until(lambda: all(is_idle(url, names[url]) for url in names), 1800)
            report("largest connection of the server's pool", peaks[False], "MB", at_most=150)
            report("largest connection of the worker", peaks[True], "MB", at_most=150)
            # Each workspace has a last tick, which finds nothing to do.
            time.sleep(90)
            idle(workers)
        asyncio.run(searches(many, names[many]))


if __name__ == "__main__":
    main()
