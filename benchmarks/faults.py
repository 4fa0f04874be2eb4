"""Eight writers, three workers, erasures and a failing model, while workers and PostgreSQL crash.

The seed fixes what is written and the order of the faults; how they interleave is up to the machine.
"""

import argparse
import itertools
import random
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
from psycopg.types.json import Jsonb

from benchmarks.fault_checks import violations
from benchmarks.harness import published, report
from tests.support.cluster import throwaway_cluster
from tests.support.model_server import ModelServer, Reply
from tests.support.worker import start_worker, wait_until

WRITERS = 8
WORKERS = 3
ENTITIES = ["ana", "bo", "cy", "di"]
WORDS = ["apple", "bridge", "cloud", "delta", "ember", "fjord", "grove", "harbour", "island", "juniper"]

CATALOG = """
models:
  providers: {mock: {base_url: "URL"}}
  aliases: {default: {targets: ["mock:chat"]}}
  embedding: {provider: mock, model: small, dimensions: 16}
collections:
  events: {mode: event}
  echoes: {mode: event}
  pages: {mode: keyed}
  edges:
    mode: event
    searchable: false
    schema:
      properties: {subject: {type: string}, predicate: {type: string}, object: {type: string},
                   link_source: {type: string}, context: {type: string}, confidence: {type: number}}
    text_projection: "{{subject}} {{predicate}} {{object}}"
derivations:
  links:
    sources: {changed: {collections: [pages]}}
    tasks: [{id: links, use: extract_relations}]
    emit: {collection: edges}
  echo:
    trigger: {write: {collections: [events]}}
    sources: {new: {collections: [events], max_records: 20}}
    tasks: [{id: reply, use: llm, with: {prompt: "Repeat each.\\n{{new.rendered}}"}}]
    emit: {collection: echoes, max_records: 20}
"""


class FailingModel(ModelServer):
    """Repeats each record that it is shown, except when it fails."""

    def __init__(self, seed):
        super().__init__(chat=self._echo, embed=self._fail)
        self.failure_rate = 0.15
        self.failures = 0
        self._chance = random.Random(seed)

    def _fail(self, request, *more):
        if self._chance.random() >= self.failure_rate:
            return None
        self.failures += 1
        errors = [Reply(status=status, headers={"retry-after-ms": "1"}) for status in (429, 500, 503)]
        return self._chance.choice([*errors, *more])

    def _echo(self, request):
        rows = re.findall(r"^\[id=(\w+)\].* \| (.*)$", request.prompt, re.MULTILINE)
        echoes = {"records": [{"text": text, "citations": [handle]} for handle, text in rows]}
        invented = Reply({"records": [{"text": "invented", "citations": ["r999"]}]})
        return self._fail(request, Reply('{"records": [{"te'), invented) or Reply(echoes, delay=0.05)


class Writer:
    """Repeats each statement until the database acknowledges it. What it will erase says "doomed"."""

    def __init__(self, workspace, number, seed):
        self.kept = []
        self.erasures = 0
        self.retries = Counter()
        self._workspace = workspace
        self._number = number
        self._chance = random.Random(f"{seed} {number}")
        self._connection = None
        self._doomed = []

    def run(self, stop, pause):
        for step in itertools.count():
            if stop.wait(self._chance.uniform(0, 2 * pause)):
                break
            self._act(f"w{self._number}s{step}")
        while self._doomed:
            self._erase()
        if self._connection:
            self._connection.close()

    def _act(self, token):
        roll, entity = self._chance.random(), self._chance.choice(ENTITIES)
        text = " ".join([token, *self._chance.sample(WORDS, 3)])
        if roll < 0.5:
            entities = self._chance.choices(ENTITIES, k=self._chance.randint(1, 3))
            self.kept += self._write(*(_record("events", e, f"{text} n{n}") for n, e in enumerate(entities)))
        elif roll < 0.8:
            key, *targets = self._chance.sample(WORDS, 3)
            links = " ".join(f"[[{target}]]" for target in targets)
            self.kept += self._write(_record("pages", entity, f"{text} {links}", key=key))
        elif roll < 0.86:
            ((record_id, _),) = self._write(_record("events", entity, f"{text} doomed"))
            self._doomed.append(("select erase(ids => array[%s::uuid])", record_id))
        elif roll < 0.9:
            guest = f"doomed-{token}"
            self._write(
                _record("events", guest, f"{text} doomed"), _record("pages", guest, "doomed [[b]]", key="a")
            )
            self._doomed.append(("select erase(entity => %s)", guest))
        elif self._doomed:
            self._erase()

    def _write(self, *records):
        rows = self._until_acknowledged("select id::text from ingest(%s)", Jsonb(records))
        return [(row["id"], record["text"]) for row, record in zip(rows, records, strict=True)]

    def _erase(self):
        try:
            self._until_acknowledged(*self._doomed.pop(0))
        except psycopg.Error as error:
            # An earlier try committed, and its answer was lost.
            if error.sqlstate != "MS404":
                raise
        self.erasures += 1

    def _until_acknowledged(self, statement, argument):
        deadline = time.monotonic() + 120
        while True:
            try:
                if not self._connection or self._connection.closed:
                    self._connection = self._workspace.connect()
                return self._connection.execute(statement, [argument]).fetchall()
            except psycopg.OperationalError as error:
                if time.monotonic() > deadline:
                    raise
                self.retries["deadlocks" if error.sqlstate == "40P01" else "lost connections"] += 1
                time.sleep(0.1)


def _record(collection, entity, text, **fields):
    return {"collection": collection, "entity": entity, "text": text, "dedupe_key": text, **fields}


def run(seed, faults, seconds_between, pause=0.05, log=None):
    """Returns what happened, and each invariant's number of violations."""
    chance, stop = random.Random(seed), threading.Event()
    with (
        throwaway_cluster(fsync=True) as cluster,
        FailingModel(seed) as model,
        published(cluster.url(), CATALOG.replace("URL", model.url)) as w,
        ThreadPoolExecutor(WRITERS) as threads,
    ):

        def new_worker():
            return start_worker(w.url, log=log, worker_lease_seconds=4, log_level="warning")

        workers = [new_worker() for _ in range(WORKERS)]
        writers = [Writer(w, number, seed) for number in range(WRITERS)]
        writing = [threads.submit(writer.run, stop, pause) for writer in writers]
        try:
            wait_until(lambda: model.chat_requests)
            for fault in faults:
                time.sleep(chance.uniform(0.5, 1.5) * seconds_between)
                if fault == "crash":
                    # No checkpoint and no flush: the server comes back through crash recovery.
                    cluster.terminate(signal.SIGQUIT)
                    cluster.start()
                    w.close()
                else:
                    victim = workers.pop(_busy_worker(w, workers))
                    victim.kill()
                    victim.wait()
                    workers.append(new_worker())
            time.sleep(seconds_between)
            stop.set()
            for finished in writing:
                finished.result()
            model.failure_rate = 0
            wait_until(lambda: _is_settled(w), seconds=180)
            exited = sum(worker.poll() is not None for worker in workers)
        finally:
            stop.set()
            for worker in workers:
                worker.kill()
                worker.wait()
        kept = [write for writer in writers for write in writer.kept]
        happened = {
            "acknowledged records": len(kept),
            "erasures": sum(writer.erasures for writer in writers),
            "workers killed": faults.count("kill"),
            "crashes of PostgreSQL": faults.count("crash"),
            "model requests": len(model.chat_requests) + len(model.embedding_requests),
            "model failures": model.failures,
            "jobs that took more than one attempt": w.value("select count(*) from jobs where attempts > 1"),
            **{
                f"writers' retries after {why}": n
                for why, n in sum((x.retries for x in writers), Counter()).items()
            },
        }
        return happened, {"workers that exited by themselves": exited, **violations(w, kept)}


def _busy_worker(w, workers):
    """The position of a worker that holds a job."""
    pids = [str(worker.pid) for worker in workers]
    holders = "select split_part(worker, ':', 2) from jobs where state = 'running'"
    return wait_until(lambda: [pids.index(pid) for pid in w.column(holders) if pid in pids])[0]


def _is_settled(w):
    """Does what an operator would once the model is well: ends back-offs, and retries what died."""
    w.sql("select _resume_jobs(), api_retry_dead_jobs()")
    return not w.sql("select 1 from jobs where state <> 'done'")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--full", action="store_true", help="sixty faults instead of nine")
    options = parser.parse_args()
    faults = ["kill", "kill", "crash"] * (20 if options.full else 3)
    random.Random(options.seed).shuffle(faults)
    happened, broken = run(options.seed, faults, seconds_between=6, log=subprocess.DEVNULL)
    for name, count in happened.items():
        report(name, count)
    for name, count in broken.items():
        report(name, count, at_most=0)
    sys.exit(any(broken.values()))


if __name__ == "__main__":
    main()
