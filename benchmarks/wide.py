"""Searching every entity: time at ten times the entities, agreement with ranking them all, and the writers' cost.

Each entity has ten turns of benchmarks.corpora.Conversations. Agreement is the share of the ten best of a search with
`exhaustive` that the indexed search returns too. Writes go in turn to two workspaces that differ only in the indexes.
"""

import argparse
import json
import statistics
from contextlib import nullcontext
from itertools import count

from benchmarks.corpora import Conversations
from benchmarks.harness import benchmark_database, p50, p95, report, seconds
from tests.support.databases import Workspace

CATALOG = "collections: {turns: {}}"
SIZES = {"plain": 1200, "small": 1200, "large": 12_000}
SEARCH = "select id from search(%s, prefix => %s, mode => %s, embedding => %s::halfvec, exhaustive => %s)"


def record(turn, with_vector=True):
    vector = {"embedding": turn.vector.round(4).tolist()} if with_vector else {}
    return {"collection": "turns", "entity": turn.entity, "text": turn.text, **vector}


def fill(w, talk, entities):
    """Goes on from where an earlier run stopped."""
    w.publish(CATALOG)
    for first in range(w.value("select count(*) from _entities"), entities, 50):
        names = [f"team{number % 4}/{number}" for number in range(first, first + 50)]
        w.ingest(*(record(turn) for name in names for turn in talk.turns(name, 10)))


def build_indexes(w):
    for statement in w.column("select _vector_index_statements()"):
        w.sql(statement)
    w.sql("vacuum analyze _indexed, _vectors, _records, _entities")


def searches(workspaces, talk, questions):
    asked = [(q, json.dumps(v.tolist())) for q, v in zip(talk.questions, talk.question_vectors, strict=True)]
    for mode, prefix in [("hybrid", ""), ("text", ""), ("hybrid", "team1/")]:
        label, took = f"{mode}, prefix {prefix!r}", {w: [] for w in workspaces}
        for question, vector in asked[:40]:
            for w in workspaces:
                arguments = (question, prefix, mode, vector, False)
                took[w].append(1000 * seconds(lambda w=w, given=arguments: w.sql(SEARCH, *given)))
        small, large = workspaces
        report(f"{label}: p50 with {SIZES[small.name]:,} entities", p50(took[small]), "ms")
        report("... with ten times as many, as a multiple", p50(took[large]) / p50(took[small]), "x")
        report("... p95 with ten times as many", p95(took[large]), "ms")
        shares, firsts, exact_took = [], [], []
        for question, vector in asked[:questions]:
            found, exact = large.column(SEARCH, question, prefix, mode, vector, False), []
            arguments = (question, prefix, mode, vector, True)
            exact_took.append(
                1000 * seconds(lambda e=exact, a=arguments, w=large: e.extend(w.column(SEARCH, *a)))
            )
            shares += [one in found for one in exact]
            firsts += [one in found for one in exact[:1]]
        report("... p50 of ranking them all", p50(exact_took), "ms")
        report("... agreement of the best ten", statistics.mean(shares))
        report("... the best one is among them", statistics.mean(firsts))


def writes(plain, indexed, talk):
    numbers = count()
    for size, with_vector, rounds in [(1, False, 300), (100, False, 15), (1, True, 300), (100, True, 15)]:
        took = {plain: 0, indexed: 0}
        for _ in range(rounds):
            records = [
                record(turn, with_vector) for turn in talk.turns(f"team0/{next(numbers) * 4 % 1200}", size)
            ]
            for w in took:
                took[w] += seconds(lambda w=w, records=records: w.ingest(*records))
        label = f"writing {size} {'with' if with_vector else 'without'} vectors"
        report(f"{label}: with the indexes over without", took[indexed] / took[plain], "x")
        report("... more for each record", 1000 * (took[indexed] - took[plain]) / rounds / size, "ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the data sets")
    parser.add_argument("--kept", metavar="URL", help="a database that keeps the workspaces")
    parser.add_argument("--questions", type=int, default=30, help="how many to rank exhaustively")
    options = parser.parse_args()
    talk = Conversations(options.folder)
    with nullcontext(options.kept) if options.kept else benchmark_database() as url:
        plain, small, large = workspaces = [Workspace(url, name) for name in SIZES]
        for w in workspaces:
            fill(w, talk, SIZES[w.name])
        for w in (small, large):
            build_indexes(w)
        searches([small, large], talk, options.questions)
        writes(plain, small, talk)


if __name__ == "__main__":
    main()
