"""Rendering agent_context, and erasing, as the memory grows: python -m benchmarks.context [--full]

One entity of agent_memory is filled with made-up words in all its layers, then analysed. Each time is of one call
of the SDK on a direct connection: 100 renders with different tasks, and ten erasures, after five to warm up.
"""

import argparse
import random

from benchmarks.harness import benchmark_database, latencies, p50, p95, published, report, seconds
from tests.support.worker import drain

# Made-up words, drawn by Zipf's law, so that a task has both common and rare ones.
WORDS = [a + b + c for a in ("ka", "lo", "mi", "nu", "pe") for b in "bdfgklmnprstvz" for c in "aeiouy"]
WORDS += [word + ending for word in WORDS for ending in ("ran", "lum", "dor", "pex")]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]


def sentence(rng, words):
    return " ".join(rng.choices(WORDS, WEIGHTS, k=words))


def fill(workspace, entity, size, rng):
    """`size` records: mostly messages, a memory for every fourth, and the keyed layers above them."""

    def record(collection, words, **fields):
        return {"collection": collection, "entity": entity, "text": sentence(rng, words), **fields}

    keyed = {"scenes": 15, "persona": 10, "procedures": 3}
    memory_count = size // 5
    said = workspace.ingest(
        *(
            record("messages", 25, content={"session_id": f"s{n // 20}", "ordinal": n % 20})
            for n in range(size - memory_count - sum(keyed.values()))
        )
    )
    rule = {"memory_kind": "instruction", "priority": 90}
    claims = workspace.ingest(
        *(
            record("memories", 12, derived_from=[said[n]], content=rule if n < 10 else {})
            for n in range(memory_count)
        )
    )
    workspace.ingest(
        *(
            record(name, 60 if name == "scenes" else 15, key=f"k{n}", derived_from=rng.sample(claims, 3))
            for name, count in keyed.items()
            for n in range(count)
        )
    )
    return said


def measure(url, size, rng, *, embed):
    with published(url, "agent_memory") as workspace:
        said = fill(workspace, "ana", size, rng)
        if embed:
            drain(workspace)
        workspace.sql("select tick()")
        workspace.sql("vacuum analyze")
        times = latencies(
            lambda task: workspace.client.render_artifact(
                "agent_context", entity="ana", task=task, skill="ana"
            ),
            [sentence(rng, 8) for _ in range(105)],
        )
        about = f"{size:,} records, {'hybrid' if embed else 'words only'}"
        report(f"agent_context p50, {about}", p50(times), "ms", at_most=10 if size == 1000 else None)
        report(f"agent_context p95, {about}", p95(times), "ms")
        erasing_one = latencies(lambda id_: workspace.client.erase(record_ids=[id_]), said[:15])
        report(f"erase one message and what cites it, {about}", p50(erasing_one), "ms")
        report(
            f"erase the entity, {about}", 1000 * seconds(lambda: workspace.client.erase(entity="ana")), "ms"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="go on to 100,000 records")
    sizes = [1000, 10_000, 100_000] if parser.parse_args().full else [1000, 10_000]
    rng = random.Random(1)
    with benchmark_database() as url:
        measure(url, 1000, rng, embed=True)
        # Embedding these would take minutes. benchmarks.speed measures how ranking by vectors grows.
        for size in sizes:
            measure(url, size, rng, embed=False)


if __name__ == "__main__":
    main()
