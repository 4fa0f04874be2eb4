"""Whether the ranking's weights carry over to data that had no say in them: python -m benchmarks.held_out DATA

Three weights take three values each. For each corpus, and then for each whole data set, the combination with the best
mean recall@10 on the rest is scored on what was left out. Data sets count equally in that choice.
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import fmean

from psycopg.rows import tuple_row

from benchmarks.corpora import DATA_SETS, read_corpora
from benchmarks.harness import benchmark_database, report
from benchmarks.recall import memseek_holding, recall
from memseek import resources
from memseek.database.schemas import enter_schema

SCORES = resources.SQL / "workspace/30_search/50_scores.sql"
SHIPPED = (0.5, 0.4, 0.6)
GRID = list(product((0.35, 0.5, 0.65), (0.2, 0.4, 0.7), (0.4, 0.6, 0.8)))


def weighted_terms(words, thread, author):
    return (
        f"else {words} * coalesce($1 / $2, 0) + {1 - words:g} *",
        f"{thread} * thread_match) / {1 + thread:g} *",
        f"then {author}::float8 else 1 end as author_factor",
    )


def install_weights(workspace, weights):
    script = SCORES.read_text()
    for shipped, tried in zip(weighted_terms(*SHIPPED), weighted_terms(*weights), strict=True):
        assert script.count(shipped) == 1, f"{SCORES.name} no longer has: {shipped}"
        script = script.replace(shipped, tried)
    with workspace.connect() as connection, connection.transaction():
        connection.row_factory = tuple_row
        enter_schema(connection, workspace.name)
        connection.execute(script)


def mean(recalls, questions, corpora):
    """Over the data sets among `corpora`, each of them over its questions."""
    by_set = defaultdict(list)
    for corpus in corpora:
        by_set[corpus[0]].append(corpus)
    return fmean(fmean([recalls[c] for c in part], [questions[c] for c in part]) for part in by_set.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    recalls, questions = defaultdict(dict), {}
    with benchmark_database() as url:
        for name in DATA_SETS:
            corpora = read_corpora(data, name)
            questions |= {(name, corpus["id"]): len(corpus["questions"]) for corpus in corpora}
            with memseek_holding(url, corpora) as (workspace, search):
                for weights in GRID:
                    install_weights(workspace, weights)
                    recalls[weights] |= {(name, corpus["id"]): recall([corpus], search) for corpus in corpora}

    def chosen_without(left_out):
        return max(
            GRID, key=lambda w: mean(recalls[w], questions, [c for c in questions if c not in left_out])
        )

    for name in DATA_SETS:
        own = [corpus for corpus in questions if corpus[0] == name]
        each_left_out = {corpus: recalls[chosen_without([corpus])][corpus] for corpus in own}
        report(f"{name}, shipped weights", mean(recalls[SHIPPED], questions, own))
        report(f"{name}, each corpus left out", mean(each_left_out, questions, own))
        report(f"{name}, the whole set left out", mean(recalls[chosen_without(own)], questions, own))
        report(f"{name}, the worst of the {len(GRID)}", min(mean(recalls[w], questions, own) for w in GRID))


if __name__ == "__main__":
    main()
