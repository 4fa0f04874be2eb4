"""How often a sentence from the middle of a long page, asked for by its words, is in the prompt of `ask`.

python -m benchmarks.passages FOLDER

FOLDER is markdown notes, which go into `gbrain` with no vectors. The sentences have 8 to 40 plain words, and are
over 1,000 characters from both ends of their page. Each is asked for by a random half of its words, in a random order.
"""

import argparse
import random
import re

from benchmarks.graph import memseek
from benchmarks.harness import benchmark_database, latencies, p50, published, report

SENTENCE = re.compile(r"(?:(?<=\. )|^)[A-Z][\w,']*(?: [\w,'-]+){7,39}\.", re.MULTILINE)
EVIDENCE = """select rendered from _answer_evidence('{"entities": ["me"]}', %s)"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    folder, chance = parser.parse_args().folder, random.Random(1)
    with benchmark_database() as url, published(url, "gbrain") as workspace:
        memseek(url, "import", folder, "-w", workspace.name, "--entity", "me")
        sentences = [
            found[0]
            for text in workspace.column("select text from pages order by key")
            for found in SENTENCE.finditer(text)
            if found.start() > 1000 and found.end() < len(text) - 1000
        ]
        reached = []

        def ask(sentence):
            words = sentence.split()
            reached.append(
                sentence in workspace.value(EVIDENCE, " ".join(chance.sample(words, len(words) // 2)))
            )

        taken = latencies(ask, chance.sample(sentences, min(len(sentences), 200)))
    report(f"of {len(reached)} sentences, in the prompt", sum(reached) / len(reached), at_least=0.9)
    report("finding and fitting the evidence", p50(taken), "ms p50")


if __name__ == "__main__":
    main()
