"""Typed edges and relational questions, on BrainBench's prose pages and on notes that hold no such relation.

python -m benchmarks.relations DATA [--notes FOLDER]

DATA holds brainbench.json.gz: {records: [{id, title, type, text}], questions: [{question, category, evidence}]}, where
a category is "relation|page". The questions go to search() as they are. An edge answers a question if it has the
relation's predicate and leads to the page, or for "attended" touches it.
In these labels, founders work at their companies.
"""

import argparse
import gzip
import json
from pathlib import Path

from benchmarks.graph import page, read_notes
from benchmarks.harness import benchmark_database, latencies, p50, published, report
from benchmarks.stores import run_worker

TYPES = ["founded", "invested_in", "advises", "works_at", "attended", "image_of"]


def by_edges(workspace, category):
    relation, key = category.split("|")
    predicates = ["works_at", "founded"] if relation == "works at" else [relation.replace(" ", "_")]
    walk = "select nodes[2] from graph_query(entity => 'me', seed => %s, predicates => %s, direction => %s)"
    return set(workspace.column(walk, key, predicates, "both" if relation == "attended" else "in"))


def measure(workspace, corpus):
    for record in corpus["records"]:
        content = {"title": record["title"], "type": record["type"], "body": record["text"]}
        workspace.ingest(page(record["id"], "") | {"content": content})
    run_worker(workspace)

    def top_five(question):
        return set(workspace.column("select key from search(%s, entity => 'me', k => 5)", question))

    answers = searched = walked = right = 0
    for asked in corpus["questions"]:
        evidence, neighbours = set(asked["evidence"]), by_edges(workspace, asked["category"])
        answers += len(evidence)
        searched += len(evidence & top_five(asked["question"]))
        walked += len(neighbours)
        right += len(evidence & neighbours)
    print(f"{len(corpus['records'])} pages, {len(corpus['questions'])} questions, {answers} answers")
    report("answers in the top five of search()", 100 * searched / answers, "%", at_least=95)
    report("answers that typed edges find", 100 * right / answers, "%", at_least=92)
    report("typed edges that are answers", 100 * right / walked, "%", at_least=88)
    objects = workspace.column("select object from edges where predicate = any (%s)", TYPES[:4])
    at_people = sum(key.startswith("people/") for key in objects)
    report(
        f"of {len(objects)} typed edges, those that lead to a person",
        100 * at_people / len(objects),
        "%",
        at_most=3,
    )

    questions = 5 * [asked["question"] for asked in corpus["questions"]]
    plain = [question.replace("Who", "Why") for question in questions]
    relational, ordinary = (p50(latencies(top_five, asked)) for asked in (questions, plain))
    report("a relational search over one that asks why", relational / ordinary, "x")


def measure_notes(workspace, folder):
    workspace.ingest(*(page(key, body) for key, body in read_notes(folder).items()))
    predicates = workspace.column("select predicate from edges")
    typed = sum(predicate in TYPES for predicate in predicates)
    report(
        f"{folder.name}: of {len(predicates)} edges, those with a cue's type",
        100 * typed / len(predicates),
        "%",
        at_most=1,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--notes", type=Path, help="a folder of markdown about something other than companies"
    )
    arguments = parser.parse_args()
    (corpus,) = json.loads(gzip.decompress((arguments.data / "brainbench.json.gz").read_bytes()))
    with benchmark_database() as url:
        with published(url, "gbrain") as workspace:
            measure(workspace, corpus)
        if arguments.notes:
            with published(url, "gbrain") as workspace:
                measure_notes(workspace, arguments.notes)


if __name__ == "__main__":
    main()
