"""`memseek import` and `export` as whole processes: speed and peak memory at two sizes. No worker runs.

python -m benchmarks.transfer [--full]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.graph import Corpus, memseek
from benchmarks.harness import benchmark_database, report
from memseek.sdk import SyncMemseekClient


def write_inputs(folder, size):
    corpus = Corpus(size)
    corpus.write(folder / "notes")
    with (folder / "messages.jsonl").open("w") as messages:
        for number in range(size):
            turn = {"text": corpus.prose(30), "session_id": f"s{number // 20}", "ordinal": number % 20}
            messages.write(json.dumps(turn) + "\n")


def measure(url, folder, size):
    write_inputs(folder, size)
    notes, chat, copy = f"notes{size}", f"chat{size}", f"copy{size}"
    memseek(url, "publish", "gbrain", "-w", notes)
    memseek(url, "publish", "agent_memory", "-w", chat)
    steps = {
        "import pages of 2 KB": ("import", folder / "notes", "-w", notes),
        "import them again, unchanged": ("import", folder / "notes", "-w", notes, "--prune"),
        "export them to a folder": ("export", folder / "out", "-w", notes),
        "import messages from JSON Lines": ("import", folder / "messages.jsonl", "-w", chat),
        "export the messages' workspace": ("export", folder / "all.jsonl.gz", "-w", chat),
        "import that workspace": ("import", folder / "all.jsonl.gz", "-w", copy),
    }
    print(f"{size:,} of each")
    times = {}
    for name, arguments in steps.items():
        times[name], megabytes = memseek(url, *arguments)
        report(f"  {name}", size / times[name], "a second")
        report("    peak memory", megabytes, "MB", at_most=200)
    report(
        "  the slowest watched edit, until search finds it",
        max(edit_to_search(url, folder / "notes", notes)),
        "s",
        at_most=2,
    )
    (folder / "notes/people").rename(folder / "notes/folk")
    name = "import a quarter of the pages, renamed"
    times[name], _ = memseek(url, "import", folder / "notes", "-w", notes)
    report(f"  {name}", size / 4 / times[name], "a second")
    return times


def edit_to_search(url, folder, name):
    """Seconds from saving a file in a watched folder until search finds its new word, for 20 saves."""
    command = [sys.executable, "-m", "memseek", "import", folder, "-w", name, "--watch"]
    environment = os.environ | {"MEMSEEK_DATABASE_URL": url}
    with (
        subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as watcher,
        SyncMemseekClient(url, workspace=name) as client,
    ):
        try:
            next(line for line in watcher.stderr if line.startswith(b"Watching"))
            for file in sorted(folder.rglob("*.md"))[:20]:
                word = f"w{uuid4().hex}"
                file.with_suffix(".tmp").write_text(f"{file.read_text()}\n{word}")
                started = time.perf_counter()
                file.with_suffix(".tmp").replace(file)
                while not client.search(query=word, mode="text", render=False)["hits"]:
                    time.sleep(0.01)
                yield time.perf_counter() - started
        finally:
            watcher.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="15,000 and 150,000, not 1,000 and 10,000")
    small = 15_000 if parser.parse_args().full else 1_000
    with benchmark_database() as url:
        times = []
        for size in (small, 10 * small):
            with TemporaryDirectory() as folder:
                times.append(measure(url, Path(folder), size))
        print("Time at ten times the size")
        for name in times[0]:
            report(f"  {name}", times[1][name] / times[0][name], "x", at_most=12)
        report("First memseek demo, on a running database", memseek(url, "demo")[0], "s")
        report("Second memseek demo", memseek(url, "demo")[0], "s", at_most=5)


if __name__ == "__main__":
    main()
