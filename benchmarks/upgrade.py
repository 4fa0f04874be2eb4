"""How long `memseek migrate` holds up the searches and writes of a workspace that release 0.1.0 filled.

python -m benchmarks.upgrade [--records N]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psycopg

from benchmarks.graph import Corpus, memseek
from benchmarks.harness import benchmark_database, p50, report
from tests.support.databases import Workspace
from tests.upgrades.released import released_database

ENTITIES = 10
SEARCH = "select * from search(%s, entity => 'user0', mode => 'text')"
RANDOM_VECTORS = (
    "array(select array(select random() from generate_series(1, 384) where n > 0)::halfvec "
    "from generate_series(1, 500) n)"
)
WRITE = "insert into messages (entity, text) values ('user1', %s)"


def fill(url, records):
    """Through the functions that the fixture holds, which are that release's."""
    corpus = Corpus(1000)
    w = Workspace(url, "main")
    # The fixture's few records have another server's stems, which would have the whole index rebuilt.
    w.sql("select reindex()")
    for start in range(0, records, 500):
        turns = [
            {"collection": "messages", "entity": f"user{start // 500 % ENTITIES}", "text": corpus.prose(30)}
            for _ in range(500)
        ]
        w.sql(f"select count(*) from ingest(%s, {RANDOM_VECTORS})", turns)
    w.sql("select tick(), refresh_views()")
    w.sql("vacuum analyze")
    w.close()


def keep_calling(url, statement, pause, stop):
    """Seconds for each call, and the errors."""
    corpus, waits, errors = Corpus(1000), [], []
    with Workspace(url, "main").connect() as connection:
        connection.prepare_threshold = None
        while not stop.wait(pause):
            started = time.perf_counter()
            try:
                connection.execute(statement, [corpus.prose(4)])
            except psycopg.Error as error:
                errors.append(error.diag.message_primary)
            waits.append(time.perf_counter() - started)
    return waits, errors


def measure(url):
    stop = Event()
    with ThreadPoolExecutor(3) as threads:
        searching = [threads.submit(keep_calling, url, SEARCH, 0.01, stop) for _ in range(2)]
        writing = threads.submit(keep_calling, url, WRITE, 0.05, stop)
        try:
            took, _ = memseek(url, "migrate")
        finally:
            stop.set()
    report("memseek migrate, with the fixture's three small workspaces", took, "s")
    for name, callers, target in (("search", searching, 5), ("write", [writing], None)):
        results = [caller.result() for caller in callers]
        waits = [wait for waits, _ in results for wait in waits]
        errors = [error for _, errors in results for error in errors]
        held = max(sum(wait for wait in waits if wait > 0.2) for waits, _ in results)
        report(f"Median {name}", 1000 * p50(waits), "ms")
        report(f"Longest {name}", max(waits), "s", at_most=target)
        report(f"One client's time in a {name} of over 0.2 s, in all", held, "s", at_most=target)
        report(f"Failed, of {len(waits)}", len(errors), " ".join(set(errors)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    with benchmark_database() as server, released_database(server) as url:
        fill(url, parser.parse_args().records)
        measure(url)


if __name__ == "__main__":
    main()
