"""Search and write speed through each library's Python client, side by side on one server.

Records are two real sentences each, and the queries are the data sets' questions. One client, k = 10. The peers look
every vector up in a table; Memseek is given its records' vectors and makes the query's in the database. The stores
take turns, 50 queries at a time, each asked once to warm up and once on the clock. Each part has its own database.
"""

import argparse
import statistics
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from benchmarks.chart import keep_for_chart
from benchmarks.corpora import Conversations
from benchmarks.harness import benchmark_database, p50, p95, report, seconds
from benchmarks.stores import Memseek, Vectors, batches, peers, run_worker

QUERIES = 300
SHAPES = {"small": (10, 600), "many": (100, 1000), "large": (1, 100_000)}
PARTS = [*SHAPES, "writes", "crowded"]


@contextmanager
def new_stores(talk, *, with_peers=True):
    vectors = Vectors(zip(talk.questions, talk.question_vectors, strict=True))
    with benchmark_database() as url:
        stores = [Memseek(url), *(peers(url, vectors) if with_peers else [])]
        yield stores
        for store in stores:
            store.close()


def names(count, prefix="e"):
    # Of one length, since LangGraph matches a namespace by its prefix.
    return [f"{prefix}{number:04}" for number in range(count)]


def search_times(talk, searches):
    """Milliseconds per query for each (store, entities). They take turns, so that noise falls on all alike."""
    times = [[] for _ in searches]
    for questions in batches(talk.questions[:QUERIES], 50):
        for (store, entities), taken in zip(searches, times, strict=True):
            asked = list(zip(cycle(entities), questions))
            for entity, question in asked:
                store.search(entity, question)
            taken += [1000 * seconds(lambda pair=pair, store=store: store.search(*pair)) for pair in asked]
    return times


def agreement(talk, workspace, entity):
    query = "select id from search(%s, entity => %s, exhaustive => %s)"
    shares = []
    for question in talk.questions[:QUERIES]:
        usual, exhaustive = (set(workspace.column(query, question, entity, flag)) for flag in (False, True))
        if exhaustive:
            shares.append(len(usual & exhaustive) / len(exhaustive))
    return statistics.mean(shares)


def kilobytes_per_record(workspace):
    size = workspace.value(
        "select sum(pg_total_relation_size(oid)) from pg_class"
        " where relnamespace = current_schema()::regnamespace and relkind in ('r', 'm')"
    )
    return float(size) / 1024 / workspace.value("select count(*) from messages")


def measure_search(talk, entity_count, size):
    shape = f"{entity_count} x {size:,}"
    entities = names(entity_count)
    turns = [turn for entity in entities for turn in talk.turns(entity, size)]
    with new_stores(talk) as stores:
        for store in stores:
            store.load(turns)
        workspace = stores[0].workspace
        workspace.sql("vacuum analyze")
        ours, mem0, langgraph = times = search_times(talk, [(store, entities) for store in stores])
        for store, taken in zip(stores, times, strict=True):
            report(f"search {shape}, {store.name}, p50", p50(taken), "ms")
            report(f"search {shape}, {store.name}, p95", p95(taken), "ms")
        is_large = entity_count == 1
        report(
            f"search {shape}, speed over mem0's, p50",
            p50(mem0) / p50(ours),
            "x",
            at_least=2.5 if is_large else 5,
        )
        if is_large:
            report(f"search {shape}, speed over mem0's, p95", p95(mem0) / p95(ours), "x", at_least=2)
            agreed = agreement(talk, workspace, entities[0])
            report(f"search {shape}, agreement with the exhaustive ranking", agreed, at_least=0.95)
        else:
            most = 1 if entity_count >= 100 else 1.3
            report(
                f"search {shape}, time over LangGraph's, p50", p50(ours) / p50(langgraph), "x", at_most=most
            )
        if len(turns) >= 100_000:
            report(f"disk {shape}, per record", kilobytes_per_record(workspace), "KB", at_most=3)
        return shape, {store.name: p50(taken) for store, taken in zip(stores, times, strict=True)}


def measure_writes(talk):
    with new_stores(talk) as stores:
        for size, count, peer, target in ((64, 1920, "LangGraph", 4), (1, 600, "mem0", 4)):
            spent = {store.name: 0.0 for store in stores}
            warm_up, *rounds = batches(
                batches(talk.turns(f"by{size}", count * 6 // 5), size), count // size // 5
            )
            for writes in (warm_up, *rounds):
                for store in stores:
                    taken = sum(
                        seconds(lambda turns=turns, store=store: store.write(turns)) for turns in writes
                    )
                    spent[store.name] += 0 if writes is warm_up else taken
            for name, taken in spent.items():
                report(f"writes {size} at a time, {name}", count / taken, "records/s")
            report(
                f"writes {size} at a time, rate over {peer}'s",
                spent[peer] / spent["Memseek"],
                "x",
                at_least=target,
            )


def measure_search_after_single_writes(talk):
    with new_stores(talk, with_peers=False) as (store,):
        turns = list(talk.turns("in-bulk", 1000))
        store.write(turns)
        run_worker(store.workspace)
        for turn in turns:
            turn.entity = "singly"
            store.write([turn])
        singly, in_bulk = search_times(talk, [(store, ["singly"]), (store, ["in-bulk"])])
        report(
            "search straight after 1,000 single writes, over a bulk load",
            p50(singly) / p50(in_bulk),
            "x",
            at_most=1.2,
        )


def measure_crowded_store(talk):
    entities = names(10)
    turns = [turn for entity in entities for turn in talk.turns(entity, 1000)]
    with new_stores(talk, with_peers=False) as (small,), new_stores(talk, with_peers=False) as (large,):
        small.load(turns)
        large.load(turns)
        for entity in names(990, "other"):
            large.write(talk.turns(entity, 1000))
        alone, crowded = search_times(talk, [(small, entities), (large, entities)])
        report(
            "a small entity among 1,000,000 records, over 10,000", p50(crowded) / p50(alone), "x", at_most=1.5
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with locomo.json.gz and beam.json.gz")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="these parts (default: small, writes)")
    parser.add_argument("--full", action="store_true", help="every part; the large ones take minutes each")
    parser.add_argument("--json", type=Path, help="add the search times to this file, for benchmarks.chart")
    options = parser.parse_args()

    talk = Conversations(options.data)
    for part in options.only or (PARTS if options.full else ["small", "writes"]):
        if part == "writes":
            measure_writes(talk)
            measure_search_after_single_writes(talk)
        elif part == "crowded":
            measure_crowded_store(talk)
        else:
            keep_for_chart(options.json, *measure_search(talk, *SHAPES[part]))


if __name__ == "__main__":
    main()
