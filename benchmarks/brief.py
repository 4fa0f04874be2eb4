"""Evidence in the brief: the share of a question's evidence among the records that a model is shown within a budget.

Memseek's figure is that of `agent_context`, as shipped. A peer's ranking fills the same bytes, with 22 for each row's
label and long texts cut as Memseek cuts them. Hindsight takes seconds for a query, so it gets a sample of LoCoMo, on
which Memseek is measured again. Start its server yourself, with no chat model; docs/benchmarks.md has the settings.
"""

import argparse
import json
import random
import statistics
import time
from itertools import accumulate
from pathlib import Path
from uuid import uuid4

import httpx

from benchmarks.corpora import read_corpora
from benchmarks.harness import benchmark_database, p50, report
from benchmarks.recall import memseek_holding, peer_searches, recall
from benchmarks.stores import batches

TARGETS = {("LoCoMo", 2300): 0.90, ("LoCoMo", 1150): 0.85, ("BEAM", 2300): 0.70}
BUDGETS = (2300, 1150)
DEPTH = 100


def data_set_ids(workspace, corpora):
    """Our ids -> the data set's."""
    places = {(str(c["id"]), r["session_id"], r["ordinal"]): r["id"] for c in corpora for r in c["records"]}
    stored = workspace.sql("select id::text, entity, session_id, ordinal from messages")
    return {row["id"]: places[row["entity"], row["session_id"], row["ordinal"]] for row in stored}


def briefs(workspace, labels, tokens):
    def shown(entity, question):
        brief = workspace.client.render_artifact(
            "agent_context", entity=entity, task=question, max_tokens=tokens
        )
        return [labels[id_] for id_ in brief["manifest"]["input_record_ids"]]

    return shown


def within(tokens, corpora, rankings):
    """The leading records of a peer's rankings that fit."""
    sizes = {(str(c["id"]), r["id"]): len(r["text"].encode()) for c in corpora for r in c["records"]}

    def shown(entity, question):
        ranking = rankings[entity, question]
        whole = [sizes[entity, id_] for id_ in ranking]
        cut = (22 + (size if size <= 500 else 500 if n < 3 else 280) for n, size in enumerate(whole))
        return [id_ for id_, used in zip(ranking, accumulate(cut), strict=True) if used <= 4 * tokens]

    return shown


def asked(corpora):
    return [(str(corpus["id"]), given["question"]) for corpus in corpora for given in corpus["questions"]]


def report_peer(title, corpora, rankings):
    report(f"{title}, recall@10", recall(corpora, lambda *key: rankings[key][:10]))
    for tokens in BUDGETS:
        report(f"{title}, in {tokens:,} tokens", recall(corpora, within(tokens, corpora, rankings)))


def reply_overhead(workspace, corpora):
    """The bytes of the MCP result of `recall`, over those of the texts that it shows."""
    ratios = []
    for entity, question in asked(corpora)[::10]:
        arguments = {"entity": entity, "task": question}
        text = workspace.client.call("read_tool", name="recall", arguments=arguments)["text"]
        hits = workspace.client.query_view("memory_recall", **arguments)["hits"]
        if hits:
            result = json.dumps({"content": [{"type": "text", "text": text}], "isError": False})
            ratios.append(len(result) / sum(len(hit["text"].encode()) for hit in hits))
    return statistics.median(ratios)


def sample(corpora, size):
    chance = random.Random(0)
    return [c | {"questions": chance.sample(c["questions"], size // len(corpora))} for c in corpora]


def hindsight_rankings(url, corpora):
    rankings, times = {}, []
    with httpx.Client(base_url=f"{url}/v1/default/banks", timeout=600) as http:
        for corpus in corpora:
            bank = f"/{uuid4().hex}"
            for batch in batches(corpus["records"], 100):
                items = [
                    {"content": r["text"], "timestamp": r["occurred_at"], "document_id": r["id"]}
                    for r in batch
                ]
                http.post(f"{bank}/memories", json={"items": items}).raise_for_status()
            for key in asked([corpus]):
                started = time.perf_counter()
                found = http.post(f"{bank}/memories/recall", json={"query": key[1]}).raise_for_status().json()
                times.append(time.perf_counter() - started)
                rankings[key] = list(dict.fromkeys(result["document_id"] for result in found["results"]))
            http.delete(bank).raise_for_status()
    report("Hindsight's search, p50", p50(times), "s")
    return rankings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with locomo and beam .json.gz")
    parser.add_argument("--only", nargs="+", choices=["LoCoMo", "BEAM"], default=["LoCoMo", "BEAM"])
    parser.add_argument("--peers", action="store_true", help="also mem0 and LangGraph")
    parser.add_argument("--hindsight", metavar="URL", help="also the Hindsight server that you started there")
    parser.add_argument("--sample", type=int, default=60, help="how many questions Hindsight gets")
    options = parser.parse_args()

    with benchmark_database() as url:
        for name in options.only:
            corpora = read_corpora(options.data, name)
            with memseek_holding(url, corpora) as (workspace, search):
                labels = data_set_ids(workspace, corpora)
                for tokens in BUDGETS:
                    share = recall(corpora, briefs(workspace, labels, tokens))
                    report(
                        f"{name}, Memseek, in {tokens:,} tokens", share, at_least=TARGETS.get((name, tokens))
                    )
                if name == "LoCoMo":
                    report("MCP reply over its texts", reply_overhead(workspace, corpora), "x", at_most=1.4)
                if name == "LoCoMo" and options.hindsight:
                    few = sample(corpora, options.sample)
                    report("Sample, Memseek, recall@10", recall(few, search))
                    for tokens in BUDGETS:
                        report(
                            f"Sample, Memseek, in {tokens:,} tokens",
                            recall(few, briefs(workspace, labels, tokens)),
                        )
                    report_peer("Sample, Hindsight", few, hindsight_rankings(options.hindsight, few))
            for peer, search in peer_searches(corpora, DEPTH) if options.peers else ():
                report_peer(f"{name}, {peer}", corpora, {key: search(*key) for key in asked(corpora)})


if __name__ == "__main__":
    main()
