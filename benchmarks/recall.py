"""Recall@10: the share of a question's evidence among the first ten results, averaged over questions.

One entity for each corpus, one record for each turn or abstract. Memseek runs as shipped: bundled catalogs, the real
worker, and SQL with no vector passed. The peers get the same model's vectors of whole records and of the questions.
"""

import argparse
import statistics
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.chart import keep_for_chart
from benchmarks.corpora import DATA_SETS, Turn, embedded, read_corpora
from benchmarks.harness import benchmark_database, published, report
from benchmarks.stores import Vectors, batches, peers, run_worker

TARGETS = {"LoCoMo": 0.83, "BEAM": 0.63, "Cranfield": 0.46}


def as_record(entity, given):
    if "session_id" not in given:
        return {
            "collection": "pages",
            "entity": entity,
            "key": given["id"],
            "content": {"body": given["text"]},
        }
    return {
        "collection": "messages",
        "entity": entity,
        "text": given["text"],
        "occurred_at": given["occurred_at"],
        "content": {
            name: given[name] for name in ("role", "speaker", "session_id", "ordinal") if name in given
        },
    }


def recall(corpora, search):
    """`search(entity, question)` gives the data set's ids of the records found."""
    return statistics.mean(
        len(set(asked["evidence"]) & set(search(str(corpus["id"]), asked["question"])))
        / len(set(asked["evidence"]))
        for corpus in corpora
        for asked in corpus["questions"]
    )


def labels_found(workspace, labels, entity, question, **options):
    """`options` are further arguments of search()."""
    query = f"select id::text from search(%s, %s{''.join(f', {name} => %s' for name in options)})"
    return [labels.get(found) for found in workspace.column(query, question, entity, *options.values())]


@contextmanager
def memseek_holding(url, corpora):
    """A workspace that has the corpora, and a search of it."""
    with published(
        url, "agent_memory" if "session_id" in corpora[0]["records"][0] else "gbrain"
    ) as workspace:
        labels = {}
        for corpus in corpora:
            for batch in batches((r for r in corpus["records"] if r["text"].strip()), 64):
                ids = workspace.ingest(*(as_record(str(corpus["id"]), given) for given in batch))
                labels.update(zip(ids, (given["id"] for given in batch), strict=True))
        run_worker(workspace)
        yield workspace, partial(labels_found, workspace, labels)


def peer_searches(corpora, k=10):
    """Each peer's name, and a search of it that works until the next is taken."""
    given = [(str(corpus["id"]), r) for corpus in corpora for r in corpus["records"] if r["text"].strip()]
    labels = {(entity, r["text"]): r["id"] for entity, r in given}
    turns = [
        Turn(entity, (r["text"],), vector, {}, "")
        for (entity, r), vector in zip(given, embedded([r["text"] for _, r in given]), strict=True)
    ]
    questions = [asked["question"] for corpus in corpora for asked in corpus["questions"]]
    with benchmark_database() as url:
        for store in peers(url, Vectors(zip(questions, embedded(questions), strict=True))):
            store.load(turns)

            def search(entity, question, store=store):
                return [labels[entity, text] for text in store.search(entity, question, k)]

            yield store.name, search
            store.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with locomo, beam and cranfield .json.gz")
    parser.add_argument(
        "--only", nargs="+", choices=DATA_SETS, help="these data sets (default: LoCoMo, Cranfield)"
    )
    parser.add_argument("--full", action="store_true", help="all three data sets, and the peers")
    parser.add_argument("--peers", action="store_true", help="also mem0 and LangGraph")
    parser.add_argument("--json", type=Path, help="add the figures to this file, for benchmarks.chart")
    options = parser.parse_args()

    with benchmark_database() as url:
        for name in options.only or (DATA_SETS if options.full else ["LoCoMo", "Cranfield"]):
            corpora = read_corpora(options.data, name)
            with memseek_holding(url, corpora) as (_, search):
                figures = {"Memseek": recall(corpora, search)}
            report(f"{name} recall@10, Memseek", figures["Memseek"], at_least=TARGETS[name])
            for peer, search in peer_searches(corpora) if options.full or options.peers else ():
                figures[peer] = recall(corpora, search)
                report(f"{name} recall@10, {peer}", figures[peer])
            keep_for_chart(options.json, name, figures)


if __name__ == "__main__":
    main()
