"""The queue and the worker: delay, throughput, idle cost, recovery and embedding speed.

Delay and throughput use handlers that do nothing, so they time the queue alone. Embedding is set against the local
model's own time on the same texts. Idle cost is the database's count of commits with `memseek worker` running: the
median of three spans of 10 s, since a visit by autovacuum counts too.
Recovery is from killing a worker in the middle of a job until a new one holds that job.
"""

import argparse
import asyncio
import random
import subprocess
import time
from itertools import pairwise

from benchmarks.harness import benchmark_database, p50, p95, published, report, seconds
from memseek.worker.embedding.local import LocalModel
from memseek.worker.embedding.vocabulary import common_words
from memseek.worker.job import Handler
from memseek.worker.loop import run_worker
from tests.support.worker import drain, wait_until, worker_process

CATALOG = "collections: {notes: {}}"


async def commit_to_handler(w):
    started, stop = asyncio.Queue(), asyncio.Event()
    handler = Handler("timed", lambda job: started.put(time.perf_counter()), 8)
    worker = asyncio.create_task(run_worker(w.url, workspace=w.name, stop=stop, handlers=[handler]))
    delays = []
    for n in range(205):
        w.sql("select _enqueue('timed', 'n', %s)", str(n))
        committed = time.perf_counter()
        delays.append(1000 * (await started.get() - committed))
        await asyncio.sleep(0.01)
    stop.set()
    await worker
    report("commit to handler, p50", p50(delays[5:]), "ms", at_most=10)
    report("commit to handler, p95", p95(delays[5:]), "ms")


def throughput(w, count):
    w.sql("select _enqueue('empty', 'n', n::text) from generate_series(1, %s) n", count)
    took = seconds(lambda: drain(w, handlers=[Handler("empty", lambda job: asyncio.sleep(0), 8)]))
    report(f"empty jobs from a backlog of {count:,}", count / took, "jobs/s", at_least=100)


def embedding(w, count):
    words, chance = asyncio.run(common_words()), random.Random(0)
    texts = [" ".join(chance.choices(words, k=25)) for _ in range(count)]
    model = LocalModel("Xenova/all-MiniLM-L6-v2")
    alone = seconds(lambda: model.embed(texts))
    w.ingest({"collection": "notes", "entity": "ana", "text": "The first record brings the vocabulary."})
    report("first record, with the vocabulary", seconds(lambda: drain(w, vocabulary_size=20_000)), "s")
    w.ingest(*({"collection": "notes", "entity": "ana", "text": text} for text in texts))
    took = seconds(lambda: drain(w, vocabulary_size=20_000))
    report(f"embedding {count:,} records of 25 words", count / took, "records/s")
    report("... as a multiple of the model's own time", took / alone, "x")


def idle(w):
    transactions = "select xact_commit from pg_stat_database where datname = current_database()"
    with worker_process(w.url) as worker:
        w.ingest({"collection": "notes", "entity": "ana", "text": "This loads the model."})
        wait_until(lambda: not w.sql("select 1 from jobs where state <> 'done'"))
        # PostgreSQL publishes an idle connection's counts up to ten seconds late.
        time.sleep(11)
        counts = [w.value(transactions)]
        for _ in range(3):
            time.sleep(10)
            counts.append(w.value(transactions))
        rates = [(after - before) / 10 for before, after in pairwise(counts)]
        report("idle worker, one workspace", p50(rates), "queries/s", at_most=2)
        resident = subprocess.check_output(["ps", "-o", "rss=", "-p", str(worker.pid)])
        report("idle worker with the model loaded", int(resident) / 1024, "MB", at_most=300)


def recovery(w):
    w.ingest({"collection": "notes", "entity": "ana", "text": "A long page about bees. " * 10_000})
    holder = "select worker from jobs where kind = 'embed' and state = 'running'"
    with worker_process(w.url) as doomed:
        first = wait_until(lambda: w.column(holder))
        doomed.kill()
    killed = time.perf_counter()
    with worker_process(w.url):
        wait_until(lambda: w.column(holder) not in ([], first))
        report("a killed worker's job resumes after", time.perf_counter() - killed, "s", at_most=30)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="ten times the backlog")
    scale = 10 if parser.parse_args().full else 1
    with benchmark_database() as url, published(url, CATALOG) as w:
        asyncio.run(commit_to_handler(w))
        throughput(w, 500)
        throughput(w, 5000 * scale)
        embedding(w, 1000 * scale)
        idle(w)
        recovery(w)


if __name__ == "__main__":
    main()
