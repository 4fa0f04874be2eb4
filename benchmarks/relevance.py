"""What the default floor silences and what it costs, and whether a title finds its page.

python -m benchmarks.relevance DATA [--notes FOLDER]

Each data set is loaded as for benchmarks.recall. Its first two corpora are asked unrelated questions: the 50 in
unrelated.txt, which a model wrote, and 40 from each other data set. A real question is lost if it gets no record.
Mode `text` stands for a workspace that has no vectors yet. FOLDER is markdown notes, each searched for by its title.
"""

import argparse
import random
from pathlib import Path
from statistics import fmean

from benchmarks.corpora import DATA_SETS, read_corpora
from benchmarks.graph import memseek
from benchmarks.harness import benchmark_database, published, report
from benchmarks.recall import memseek_holding, recall
from memseek.catalog.models.answers import Answers

FLOOR = Answers().min_relevance


def unrelated_questions(folder, name):
    questions = Path(__file__).with_name("unrelated.txt").read_text().splitlines()
    for other in sorted(DATA_SETS.keys() - {name}):
        asked = [q["question"] for corpus in read_corpora(folder, other) for q in corpus["questions"]]
        questions += random.Random(0).sample(asked, 40)
    return questions


def measure_floor(name, corpora, search, unrelated):
    for mode in ("hybrid", "text"):
        silent = [
            not search(str(corpus["id"]), question, k=1, mode=mode, min_relevance=FLOOR)
            for corpus in corpora[:2]
            for question in unrelated
        ]
        lost = [
            not search(str(corpus["id"]), asked["question"], k=1, mode=mode, min_relevance=FLOOR)
            for corpus in corpora
            for asked in corpus["questions"]
        ]
        report(f"{name}, {mode}: unrelated questions that get no record", fmean(silent), at_least=0.8)
        report(f"{name}, {mode}: real questions that get none", fmean(lost), at_most=0.02)
    for floor in (0, FLOOR):
        report(
            f"{name} recall@60, floor {floor}",
            recall(
                corpora,
                lambda entity, question, floor=floor: search(entity, question, k=60, min_relevance=floor),
            ),
        )


def measure_titles(workspace):
    """Where pages share a title, any of them will do."""
    first = "select content ->> 'title' from search(%s, 'me', k => 1)"
    titles = workspace.column("select title from pages")
    found = [workspace.column(first, title) == [title] for title in titles]
    report(f"of {len(titles)} titles, those that find their page first", fmean(found), at_least=0.98)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", choices=DATA_SETS, default=DATA_SETS)
    parser.add_argument("--notes")
    options = parser.parse_args()
    with benchmark_database() as url:
        for name in options.only:
            corpora = read_corpora(options.data, name)
            with memseek_holding(url, corpora) as (_, search):
                measure_floor(name, corpora, search, unrelated_questions(options.data, name))
        if options.notes:
            with published(url, "gbrain") as workspace:
                memseek(url, "import", options.notes, "-w", workspace.name, "--entity", "me")
                measure_titles(workspace)


if __name__ == "__main__":
    main()
