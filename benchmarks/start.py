"""How long starting takes: whole processes, by the median of five runs, and the publish call alone.

python -m benchmarks.start
"""

import os
import subprocess
import sys
from functools import partial

from benchmarks.harness import benchmark_database, p50, report, seconds
from tests.support.databases import Workspace

RUNS = 5


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def typical(work):
    """The first run is left out: it compiles bytecode."""
    return p50([seconds(work) for _ in range(RUNS + 1)][1:])


def publish_command(url, catalog):
    Workspace(url).cli("publish", catalog, check=True)


def publish_call(url, catalog):
    Workspace(url).publish(catalog)


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    report("memseek --help", typical(partial(python, "-m", "memseek", "--help")), "s", at_most=0.3)
    report("import memseek.sdk", typical(partial(python, "-c", "import memseek.sdk")), "s", at_most=0.3)
    with benchmark_database() as url:
        for catalog in ("agent_memory", "gbrain", "task_memory"):
            for way, publish in (("command", publish_command), ("call", publish_call)):
                took = typical(partial(publish, url, catalog))
                report(f"publishing {catalog} in a new workspace, the {way}", took, "s", at_most=1)


if __name__ == "__main__":
    main()
