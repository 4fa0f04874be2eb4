"""How quickly derivations start, how many one worker finishes, and how soon a dead worker's job resumes.

The worker is `memseek worker`, a process of its own, which calls a scripted server on loopback through litellm and
meanwhile embeds every note and claim with the local model. A run reads one entity's new notes and stores a cited
claim for each. Delay is from the return of a write's commit to the arrival of its request at the server. Rates are
from that commit until no input is pending. These figures are of the engine, and say nothing of any model.
"""

import argparse
import os
import threading
import time
from contextlib import contextmanager

from benchmarks.harness import benchmark_database, latencies, p50, p95, published, report
from tests.support.chat import restate
from tests.support.model_server import ModelServer, Reply
from tests.support.worker import start_worker

COLLECTIONS = "collections: {notes: {mode: event}, claims: {mode: event}}"
CATALOG = f"""{COLLECTIONS}
derivations:
  - name: claim
    trigger: {{write: {{collections: [notes]}}}}
    sources: {{new: {{collections: [notes], max_records: 50}}}}
    tasks: [{{id: found, use: llm, with: {{prompt: "{{{{new.rendered}}}}"}}}}]
    emit: {{collection: claims}}
"""
NO_EMBEDDING = (
    "models: {providers: {none: {adapter: fake}}, embedding: {provider: none, model: none, dimensions: 8}}"
)
CONCURRENCY = 8


@contextmanager
def worker(workspace, server):
    settings = {"model": "openai/scripted", "model_api_base": server.url, "model_concurrency": CONCURRENCY}
    with start_worker(workspace.url, "--workspace", workspace.name, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, every=0.005):
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the worker did not get there in five minutes")
        time.sleep(every)


def write(workspace, entities):
    notes = [
        {"collection": "notes", "entity": entity, "text": f"Invoice {n} is due"}
        for n, entity in enumerate(entities)
    ]
    workspace.ingest(*notes)


def wait_for_idle(workspace):
    wait_for(lambda: not workspace.value("select exists (select from jobs where state <> 'done')"), every=0.1)


def seconds_to_derive(workspace, entities):
    wait_for_idle(workspace)
    write(workspace, entities)
    started = time.monotonic()
    wait_for(lambda: not workspace.value("select exists (select from pending_inputs)"), every=0.02)
    return time.monotonic() - started


def pick_up(workspace, server):
    wait_for_idle(workspace)
    waits = []
    for _ in range(100):
        asked = len(server.chat_requests)
        write(workspace, ["ana"])
        committed = time.monotonic()
        wait_for(lambda asked=asked: len(server.chat_requests) > asked)
        waits.append(1000 * (server.chat_requests[asked].received_at - committed))
        time.sleep(0.1)
    report("commit to model request, p50", p50(waits), "ms", at_most=25)
    report("commit to model request, p95", p95(waits), "ms")


@contextmanager
def warm_worker(url, catalog, server):
    with published(url, catalog) as workspace, worker(workspace, server) as process:
        workspace.sql("select set_daily_budget(null)")
        # Past the import of litellm, and with every connection of the pool open.
        seconds_to_derive(workspace, [f"user{n}" for n in range(50)])
        yield workspace, process


def run_rate(workspace, runs, label):
    rate = runs / seconds_to_derive(workspace, [f"user{n}" for n in range(runs)])
    report(f"runs a second, {runs} entities, {label}", rate, "/s", at_least=100)


def throughput(workspace, server, backlog):
    rates = [
        size / seconds_to_derive(workspace, [f"backlog{size}"] * size) for size in (backlog // 10, backlog)
    ]
    report(f"records a second from one entity's backlog of {backlog}", rates[1], "/s")
    report("  time a record, against a backlog a tenth the size", rates[0] / rates[1], "x")

    server.chat = lambda request: Reply(restate(request), delay=1)
    calls = 10 * CONCURRENCY
    share = calls / seconds_to_derive(workspace, [f"user{n}" for n in range(calls)]) / CONCURRENCY
    report(f"share of the concurrency limit ({CONCURRENCY}) with a model that takes 1 s", share, at_least=0.9)


def resumption(workspace, server, doomed):
    server.script(Reply({"records": []}, gate=threading.Event()))
    server.chat = restate
    asked = len(server.chat_requests)
    write(workspace, ["ana"])
    wait_for(lambda: len(server.chat_requests) > asked)
    doomed.kill()
    killed = time.monotonic()
    with worker(workspace, server):
        wait_for(lambda: len(server.chat_requests) > asked + 1, every=0.05)
    resumed = server.chat_requests[-1].received_at - killed
    report("a killed worker's job resumes on a new worker after", resumed, "s", at_most=30)


def write_cost(url):
    with published(url, COLLECTIONS) as bare, published(url, CATALOG) as watched:
        times = [p50(latencies(lambda _, w=w: write(w, ["ana"]), range(300))) for w in (bare, watched)]
    report("one write, p50, with no derivation", times[0], "ms")
    report("one write, p50, with a derivation watching", times[1], "ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="ten times the runs and the backlog")
    os.environ.update(OPENAI_API_KEY="none", LLM_FAKE="0")
    scale = 10 if parser.parse_args().full else 1
    with benchmark_database() as url, ModelServer(chat=restate) as server:
        write_cost(url)
        with warm_worker(url, CATALOG + NO_EMBEDDING, server) as (workspace, _):
            run_rate(workspace, 1000 * scale, "embedding off")
        with warm_worker(url, CATALOG, server) as (workspace, process):
            pick_up(workspace, server)
            run_rate(workspace, 1000 * scale, "embedding as well")
            throughput(workspace, server, 2000 * scale)
            resumption(workspace, server, process)


if __name__ == "__main__":
    main()
