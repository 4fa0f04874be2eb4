"""What the model in MEMSEEK_MODEL keeps of short conversations, and what it makes up.

python -m benchmarks.distil [--aside] [--peers] [--catalog NAME_OR_FOLDER] [--only PATTERN] [--show]

Each conversation of conversations.yaml is an entity of its own. Its first part is written at once and the worker does
all that follows from it; then the same for its second part. The memories that are current at the end are compared with
the labels by patterns. A memory is junk if no label asks for it, if it holds a question, a guess or a row's header, or
if it only repeats another. An update counts if the old memory was held, the new one is, and the old one is no longer.
A run is counted if it called the model or failed, whichever derivation it is of.
"""

import argparse
import re
from collections import Counter
from contextlib import closing

from benchmarks.distil.scoring import DAYS, conversations, score, score_summaries, sift
from benchmarks.distil.systems import Catalog, Mem0Learning
from benchmarks.harness import report
from memseek.settings import Settings
from tests.support.databases import throwaway_database


def measure(system, chosen, show=False):
    held = {}
    for part, moment in DAYS.items():
        for conversation in chosen:
            if messages := conversation.messages(part):
                system.hear(conversation.name, messages, moment)
        system.think()
        held[part] = {conversation.name: system.held(conversation.name) for conversation in chosen}
    totals = Counter(system.runs())
    for conversation in chosen:
        earlier, last = (held[part][conversation.name] for part in DAYS)
        counts = score(conversation, earlier, last)
        summaries = system.summaries(conversation.name)
        totals.update(counts)
        totals.update(score_summaries(conversation, last, [row["text"] for row in summaries]))
        if show:
            print(f"{conversation.name}: kept {counts['kept']} of {counts['kept of']}")
            junk = sift(conversation, last)[1]
            for memory in last:
                print(
                    f"  {'junk' if memory in junk else '':4} {'rule' if memory.is_rule else '':4} {memory.text}"
                )
            for row in summaries:
                print(f"    {row['collection']} {row['key'] or ''}: {row['text']}")
    return totals


def share(totals, name):
    return 100 * totals[name] / max(totals[f"{name} of"], 1)


def report_on(system, totals):
    def line(name, title, **target):
        title = f"{system.name}: {title}, {totals[name]} of {totals[f'{name} of']}"
        report(title, share(totals, name), "%", **(target if isinstance(system, Catalog) else {}))

    line("kept", "facts and rules kept", at_least=80)
    line("junk", "memories that are junk", at_most=10)
    line("replaced", "updates that replace", at_least=70)
    line("dated", "relative dates worked out")
    line("ran", "runs that succeed", at_least=95)
    for step in system.steps():
        print("  {processor}: {ok} of {runs} runs succeed, {dropped} drafts dropped. {error}".format(**step))
    if totals["stray of"]:
        line("carried", "kept facts that reach a later step")
        line("stray", "later records that hold no fact")
    if system.has_rules:
        line("standing", "rules that stand")
        report(f"{system.name}: standing rules that no user gave", totals["false rules"], at_most=0)
    report(f"{system.name}: prompt tokens, in {totals['calls']} calls", totals["prompt tokens"] or 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--aside", action="store_true", help="the third that is kept aside, and not the rest")
    parser.add_argument("--peers", action="store_true", help="also mem0")
    parser.add_argument("--catalog", default="agent_memory", help="a bundled one, or a copy of the same name")
    parser.add_argument("--only", default="", help="a pattern for the conversations' names, such as rule-1")
    parser.add_argument("--show", action="store_true", help="print each conversation's memories")
    options = parser.parse_args()
    if not Settings().model:
        parser.error("set MEMSEEK_MODEL to the model that you want to measure")
    chosen = [c for c in conversations() if c.aside == options.aside and re.search(options.only, c.name)]
    print(f"{len(chosen)} conversations, {Settings().model}")
    with throwaway_database() as url:
        with closing(Catalog(url, options.catalog)) as system:
            report_on(system, ours := measure(system, chosen, options.show))
        if options.peers:
            with closing(Mem0Learning(url)) as peer:
                report_on(peer, theirs := measure(peer, chosen, options.show))
            if theirs["junk"]:
                report(
                    "share of junk, over mem0's",
                    share(ours, "junk") / share(theirs, "junk"),
                    "x",
                    at_most=0.5,
                )


if __name__ == "__main__":
    main()
