"""Eight writers, three workers, erasures and a failing model, while workers and PostgreSQL crash.

Writers add events and linked pages. They also correct, forget and erase records, erase entities, and send what they
removed again; after each such step they check that it is not served. Two derivations, the second reading the first,
call a scripted model that fails 15% of its requests, and sometimes copies a word that it does not cite.

After every 25 steps of each writer comes a fault: a worker that holds a job is killed, or frozen past its lease, or
PostgreSQL is stopped without a checkpoint and comes back through crash recovery. At the end the model recovers, the
queue drains, and fault_checks.py counts violations.

The seed fixes what is written and the order of the faults; how they interleave is up to the machine.
"""

import argparse
import random
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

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
DOOMED = re.compile(r"(?:doomed|dropped)\w+")
WORDS = ["apple", "bridge", "cloud", "delta", "ember", "fjord", "grove", "harbour", "island", "juniper"]
REMOVALS = {
    "erasures": "select erase(ids => array[%s::uuid])",
    "forgettings": "select forget(%s)",
    "corrections": "select correct(id, 'put right ' || id) from cast(%s as uuid) as id",
}

CATALOG = """
models:
  providers: {mock: {base_url: "URL"}}
  aliases: {default: {targets: ["mock:chat"]}}
  embedding: {provider: mock, model: small, dimensions: 16}
collections:
  events: {mode: event}
  echoes: {mode: event}
  second_echoes: {mode: event}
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
  echo_again:
    trigger: {write: {collections: [echoes]}}
    sources: {new: {collections: [echoes], max_records: 20}}
    tasks: [{id: reply, use: llm, with: {prompt: "Repeat each.\\n{{new.rendered}}"}}]
    emit: {collection: second_echoes, max_records: 20}
"""


class FailingModel(ModelServer):
    """Repeats each record that it is shown, except when it fails. After " + " may come another record's own word."""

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
        copies = [f" + {word}" for word in DOOMED.findall(request.prompt)] + [""] * 3
        echoes = {
            "records": [
                {"text": text + self._chance.choice(copies), "citations": [handle]} for handle, text in rows
            ]
        }
        invented = Reply({"records": [{"text": "invented", "citations": ["r999"]}]})
        return self._fail(request, Reply('{"records": [{"te'), invented) or Reply(echoes, delay=0.05)


class Writer:
    """Repeats each statement until the database acknowledges it. What it will remove has a word of its own."""

    def __init__(self, workspace, number, seed):
        self.kept = []
        self.steps = 0
        self.removals = Counter()
        self.served_after_removal = 0
        self.retries = Counter()
        self._workspace = workspace
        self._number = number
        self._chance = random.Random(f"{seed} {number}")
        self._connection = None
        self._doomed = []

    def run(self, stop, pause):
        while not stop.wait(self._chance.uniform(0, 2 * pause)):
            self._act(f"w{self._number}s{self.steps}")
            self.steps += 1
        while self._doomed:
            self._remove()
        if self._connection:
            self._connection.close()

    def write_events(self, text):
        entities = self._chance.choices(ENTITIES, k=self._chance.randint(1, 3))
        self.kept += self._write(*(_record("events", e, f"{text} n{n}") for n, e in enumerate(entities)))

    def _act(self, token):
        roll, entity = self._chance.random(), self._chance.choice(ENTITIES)
        text = " ".join([token, *self._chance.sample(WORDS, 3)])
        if roll < 0.5:
            self.write_events(text)
        elif roll < 0.8:
            key, *targets = self._chance.sample(WORDS, 3)
            links = " ".join(f"[[{target}]]" for target in targets)
            self.kept += self._write(_record("pages", entity, f"{text} {links}", key=key))
        elif roll < 0.87:
            how = self._chance.choice(list(REMOVALS))
            word = ("doomed" if how == "erasures" else "dropped") + token
            records = [_record("events", entity, f"{word} {text}")]
            ((record_id, _),) = self._write(*records)
            self._doomed.append((how, REMOVALS[how], record_id, word, records))
        elif roll < 0.9:
            guest = f"doomed{token}"
            records = [
                _record("events", guest, f"{guest} {text}"),
                _record("pages", guest, "doomed [[b]]", key="a"),
            ]
            self._write(*records)
            self._doomed.append(("erasures", "select erase(entity => %s)", guest, guest, records))
        elif self._doomed:
            self._remove()

    def _write(self, *records):
        rows = self._until_acknowledged("select id::text from ingest(%s)", Jsonb(records))
        return [(row["id"], record["text"]) for row, record in zip(rows, records, strict=True)]

    def _remove(self):
        how, statement, argument, word, records = self._doomed.pop(0)
        try:
            self._until_acknowledged(statement, argument)
        except psycopg.Error as error:
            # An earlier try committed, and its answer was lost.
            if error.sqlstate not in ("MS404", "MS409"):
                raise
        self.removals[how] += 1
        if how == "corrections":
            current = "select id::text, text from lineage(%s) where is_current"
            self.kept += [tuple(row.values()) for row in self._until_acknowledged(current, argument)]
        self._write(*records)
        served = "select id from records where is_current and text ~ %s"
        self.served_after_removal += len(self._until_acknowledged(served, rf"{word}\M"))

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


class Fleet:
    """The worker processes."""

    def __init__(self, workspace, log):
        self._workspace = workspace
        self._log = log
        self._workers = [self._start() for _ in range(WORKERS)]

    def kill_a_busy_worker(self):
        victim = wait_until(self._stop_one_that_holds_a_job)
        victim.kill()
        victim.wait()
        successor = self._workers[self._workers.index(victim)] = self._start()
        # One that finds no server at its start exits, as it would for a wrong URL.
        started = "select 1 from memseek.workers where split_part(worker, ':', 2)::int = %s"
        wait_until(lambda: self._workspace.sql(started, successor.pid))

    def freeze_a_busy_worker(self):
        """It wakes up with work in hand that is no longer its own."""
        victim = wait_until(self._stop_one_that_holds_a_job)
        wait_until(lambda: victim not in self._busy())
        victim.send_signal(signal.SIGCONT)

    def exited(self):
        return sum(worker.poll() is not None for worker in self._workers)

    def close(self):
        for worker in self._workers:
            worker.kill()
            worker.wait()

    def _start(self):
        return start_worker(self._workspace.url, log=self._log, worker_lease_seconds=3, log_level="warning")

    def _busy(self):
        pids = self._workspace.column(
            "select split_part(worker, ':', 2)::int from jobs where state = 'running'"
        )
        return [worker for worker in self._workers if worker.pid in pids and worker.poll() is None]

    def _stop_one_that_holds_a_job(self):
        for worker in self._busy():
            worker.send_signal(signal.SIGSTOP)
            if worker in self._busy():
                return worker
            worker.send_signal(signal.SIGCONT)
        return None


def run(seed, faults, steps_between, pause=0.05, log=subprocess.DEVNULL):
    """Returns what happened, and each invariant's number of violations."""
    stop, happened = threading.Event(), Counter()
    with (
        throwaway_cluster(fsync=True) as cluster,
        FailingModel(seed) as model,
        published(cluster.url(), CATALOG.replace("URL", model.url)) as w,
        ThreadPoolExecutor(WRITERS) as threads,
        closing(Fleet(w, log)) as fleet,
    ):
        writers = [Writer(w, number, seed) for number in range(WRITERS)]
        # Workers take seconds to load litellm, in which writers would only pile up a backlog.
        writers[0].write_events("first")
        wait_until(lambda: model.chat_requests and w.value("select count(*) from memseek.workers") == WORKERS)
        writing = [threads.submit(writer.run, stop, pause) for writer in writers]

        def write_on():
            goal = min(writer.steps for writer in writers) + steps_between
            wait_until(lambda: all(x.steps >= goal for x in writers) or any(x.done() for x in writing), 180)

        try:
            for fault in faults:
                write_on()
                if fault == "crash":
                    cluster.crash()
                    cluster.start()
                    w.close()
                    happened["crash recoveries of PostgreSQL"] += (
                        "automatic recovery" in cluster.read_bootlog()
                    )
                elif fault == "kill":
                    fleet.kill_a_busy_worker()
                    happened["workers killed while holding a job"] += 1
                else:
                    fleet.freeze_a_busy_worker()
                    happened["workers frozen until their jobs were taken over"] += 1
            write_on()
        finally:
            stop.set()
        for finished in writing:
            finished.result()
        model.failure_rate = 0
        wait_until(lambda: _is_settled(w, happened), seconds=180)
        kept = [write for writer in writers for write in writer.kept]
        happened.update(
            {
                "acknowledged records": len(kept),
                "derived records": w.value("select count(*) from _records where derived_by is not null"),
                "model requests": len(model.chat_requests) + len(model.embedding_requests),
                "model failures": model.failures,
            }
        )
        for writer in writers:
            happened.update(writer.removals)
            happened.update({f"writers' retries after {why}": n for why, n in writer.retries.items()})
        exited = fleet.exited()
        fleet.close()
        return happened, {
            "workers that exited by themselves": exited,
            "records served right after their removal": sum(x.served_after_removal for x in writers),
            **violations(w, kept),
        }


def _is_settled(w, happened):
    """Does what an operator would once the model is well: ends back-offs, and retries what died."""
    w.sql("select _resume_jobs()")
    happened["dead jobs retried at the end"] += w.value("select api_retry_dead_jobs()")["retried"]
    return not w.sql("select 1 from jobs where state <> 'done'")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--full", action="store_true", help="twenty faults instead of five")
    options = parser.parse_args()
    faults = ["kill", "kill", "freeze", "crash", "crash"] * (4 if options.full else 1)
    random.Random(options.seed).shuffle(faults)
    happened, broken = run(options.seed, faults, steps_between=25, pause=0.1)
    for name, count in happened.items():
        report(name, count)
    for name, count in broken.items():
        report(name, count, at_most=0)
    sys.exit(any(broken.values()))


if __name__ == "__main__":
    main()
