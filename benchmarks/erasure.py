"""What erasing and forgetting one message costs: python -m benchmarks.erasure [--full]

First 600 messages go through the worker, with a scripted model that makes a memory of each and keeps one scene and one
trait. The first message is erased, and the model's calls are counted.

Then two workspaces of agent_memory, one small and one large, take turns. Each has one entity with a memory for every
fifth message, stored with the runs and readings that the worker would leave. Each time is of one SQL call.
"""

import argparse
import random
from uuid import uuid4

from benchmarks.context import sentence
from benchmarks.harness import benchmark_database, p50, published, report, seconds
from tests.decisions.models import model
from tests.support.chat import think
from tests.support.model_server import ModelServer

RUN_SIZE = 30
RUN = """
with run as (
    insert into _runs (id, operation, name, entity, status, completed_at, input_seqs, read_seqs, output_ids)
    select %s, 'derive', 'l1_extract', 'ana', 'ok', now(), seqs, seqs || _seqs_of(to_jsonb(%s::text[])), %s
    from _seqs_of(to_jsonb(%s::text[])) as seqs
    returning *
)
insert into _readings select id, operation, name, input_seqs, read_seqs from run
"""


def count_calls(url, rng):
    with published(url, "agent_memory") as workspace, ModelServer(model()) as server:
        said = workspace.ingest(
            *({"collection": "messages", "entity": "ana", "text": sentence(rng, 8)} for _ in range(600))
        )
        think(workspace, server)
        memories, calls = workspace.value("select count(*) from memories"), len(server.chat_requests)
        workspace.client.erase(record_ids=said[:1])
        report(
            "memories erased with one of 600 messages",
            memories - workspace.value("select count(*) from memories"),
            at_most=1,
        )
        think(workspace, server)
        report("model calls after that", len(server.chat_requests) - calls, at_most=3)


def fill(workspace, size, rng):
    """Returns the messages that have a memory."""
    said = [{"collection": "messages", "entity": "ana", "text": sentence(rng, 25)} for _ in range(size)]
    ids = [id_ for at in range(0, size, 2000) for id_ in workspace.ingest(*said[at : at + 2000])]
    known = []
    for at in range(0, size, RUN_SIZE):
        run = uuid4()
        drafts = [
            {
                "collection": "memories",
                "entity": "ana",
                "text": said[n]["text"][:80].rpartition(" ")[0],
                "derived_from": ids[n],
            }
            for n in range(at, min(at + RUN_SIZE, size), 5)
        ]
        written = workspace.column("select id::text from _ingest(%s, null, 'l1_extract', %s)", drafts, run)
        workspace.sql(RUN, run, rng.sample(known, min(len(known), 40)), written, ids[at : at + RUN_SIZE])
        known = known[-2000:] + written
    workspace.sql("select tick()")
    workspace.sql("vacuum analyze")
    return ids[::5]


def compare(workspaces, targets):
    for name, operation, start in (
        ("erase", "select erase(ids => array[%s::uuid])", 0),
        ("forget", "select forget(%s)", 35),
    ):
        times = {size: [] for size in workspaces}
        for n in range(start, start + 35):
            for size, workspace in workspaces.items():
                times[size].append(1000 * seconds(lambda: workspace.sql(operation, targets[size][n])))  # noqa: B023
        small, large = (p50(times[size][5:]) for size in workspaces)
        for size, median in zip(workspaces, (small, large), strict=True):
            report(f"{name} one message among {size:,}, p50", median, "ms")
        report(f"{name}: large over small", large / small, "x", at_most=3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="100,000 messages, and not 20,000")
    large_size = 100_000 if parser.parse_args().full else 20_000
    rng = random.Random(1)
    with (
        benchmark_database() as url,
        published(url, "agent_memory") as small,
        published(url, "agent_memory") as large,
    ):
        count_calls(url, rng)
        workspaces = {2000: small, large_size: large}
        compare(workspaces, {size: rng.sample(fill(w, size, rng), 70) for size, w in workspaces.items()})


if __name__ == "__main__":
    main()
