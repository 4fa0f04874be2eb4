"""What a catalog view adds to the search beneath it, and how structured views grow.

python -m benchmarks.views [--full]
"""

import argparse
import random

from benchmarks.harness import benchmark_database, latencies, p50, published, report, seconds
from memseek.catalog import load_catalog
from memseek.compiler import compile_catalog

TURNS_A_SESSION = 50
WORDS = [
    f"{a}{b}{c}" for a in ("ka", "lo", "mi", "su", "te") for b in "bdgklmnprstv" for c in ("an", "or", "ix")
]
READS = {
    "search()": "select * from search(%(task)s, %(entity)s, 20, '{messages,memories,scenes,persona}')",
    "memory_recall()": "select * from memory_recall(%(entity)s, %(task)s)",
    "memory_recall as JSON, rendered": """
        select api_query_view('memory_recall', jsonb_build_object('entity', %(entity)s::text, 'task', %(task)s::text))
    """,
    "session_window()": "select * from session_window(%(entity)s, %(session)s)",
    "standing_instructions()": "select * from standing_instructions(%(entity)s)",
}


def fill(workspace, entity, size, chance):
    def record(collection, **content):
        text = " ".join(chance.choices(WORDS, k=20))
        return {"collection": collection, "entity": entity, "text": text, "content": content}

    for start in range(0, size, TURNS_A_SESSION * 10):
        turns = range(start, min(start + TURNS_A_SESSION * 10, size))
        workspace.ingest(
            *(record("messages", session_id=f"s{n // TURNS_A_SESSION}", ordinal=n) for n in turns),
            *(
                record("memories", memory_kind="instruction", priority=chance.randrange(100))
                for _ in turns[::50]
            ),
        )


def measure(workspace, entity, size, chance):
    times = {name: [] for name in READS}
    # Interleaved, so that a busy moment of the machine falls on all of them alike.
    for _ in range(100):
        arguments = {
            "entity": entity,
            "task": " ".join(chance.choices(WORDS, k=4)),
            "session": f"s{chance.randrange(size // TURNS_A_SESSION)}",
        }
        for name, query in READS.items():
            times[name] += latencies(
                lambda given, q=query: workspace.connection.execute(q, given), [arguments], 0
            )
    for name, values in times.items():
        report(f"{name}, {size:,} messages", p50(values), "ms p50")
    report("  memory_recall() over search()", p50(times["memory_recall()"]) / p50(times["search()"]), "x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="also 100,000 messages")
    sizes = [1000, 10_000, *([100_000] if parser.parse_args().full else [])]
    report(
        "reading and compiling agent_memory",
        seconds(lambda: compile_catalog(load_catalog("agent_memory"))),
        "s",
    )
    chance = random.Random(1)
    with benchmark_database() as url, published(url, "agent_memory") as workspace:
        for size in sizes:
            fill(workspace, f"e{size}", size, chance)
            workspace.sql("select tick()")
            workspace.sql("analyze")
            measure(workspace, f"e{size}", size, chance)


if __name__ == "__main__":
    main()
