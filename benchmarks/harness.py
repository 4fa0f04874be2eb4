"""What the benchmarks share: a database that really syncs, timing, and figures beside their targets."""

import statistics
import time
from contextlib import contextmanager

from tests.support.databases import Workspace, throwaway_database


def benchmark_database():
    return throwaway_database(fsync=True)


@contextmanager
def published(url, catalog):
    workspace = Workspace(url)
    workspace.publish(catalog)
    try:
        yield workspace
    finally:
        workspace.close()


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def latencies(work, inputs, warm_up=5):
    """Milliseconds for each call of work(input), after the first few."""
    return [1000 * seconds(lambda given=given: work(given)) for given in inputs][warm_up:]


def p50(values):
    return statistics.median(values)


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def report(name, value, unit="", *, at_most=None, at_least=None):
    verdict = ""
    if at_most is not None:
        verdict = f"target at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{name:<64} {value:>10.3f} {unit:<10} {verdict}".rstrip(), flush=True)
