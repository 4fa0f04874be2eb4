"""Score and json processors, readiness, and backfills."""

import pytest

from memseek.errors import MemseekError
from tests.support.chat import restate, rows, said, think

COLLECTIONS = """
collections:
  notes: {mode: event, required_processors: [weight], optional_processors: [topic, trust]}
  claims: {mode: event}
"""
PROCESSORS = """
processors:
  - {name: weight, kind: score, prompt: Weigh it., scale: [1, 10], default: 2, render: true}
  - {name: trust, kind: score, source: constant, scale: [0, 1], value: 0.5}
  - name: topic
    kind: json
    prompt: Name its topic.
    input: {types: [idea]}
    output_schema: {type: object, required: [name], properties: {name: {type: string}, fit: {type: number}}}
    score_fields: {fit: fit}
"""
DERIVATION = """
derivations:
  - name: claim
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}}
    tasks: [{id: found, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: claims}
"""
BARE = "collections: {notes: {mode: event}, claims: {mode: event}}"


@pytest.fixture(scope="module")
def workspace(publish):
    return publish(COLLECTIONS + PROCESSORS + DERIVATION)


def model(request):
    shown = rows(request)
    if "Weigh it." in request.prompt:
        return {
            "results": [
                {"id": id_, "value": len(said(row))} for id_, row in shown.items() if said(row) != "odd"
            ]
        }
    if "Name its topic." in request.prompt:
        batch = " ".join(map(said, shown.values()))
        return {"results": [{"id": id_, "value": {"name": batch, "fit": 0.25}} for id_ in shown]}
    return restate(request)


def write(workspace, entity, *texts, **fields):
    return workspace.ingest(
        *({"collection": "notes", "entity": entity, "text": text} | fields for text in texts)
    )


def test_a_derivation_waits_for_required_scores(workspace, server, entity):
    short, long = write(workspace, entity, "abc", "far too long for the scale", type="idea")
    unready = workspace.client.record(short)
    assert (unready["ready"], unready["scores"]) == (False, {"trust": 0.5})
    server.chat = model
    think(workspace, server)

    record = workspace.client.record(long)
    assert (record["ready"], record["scores"]) == (True, {"trust": 0.5, "weight": 10, "fit": 0.25})
    assert record["annotations"]["weight"] == {"value": 10}
    (derived,) = [request for request in server.chat_requests if '"records"' in request.prompt]
    assert [row.split(" | ")[2] for row in rows(derived).values()] == ["weight 3", "weight 10"]
    (run,) = workspace.client.runs(entity=entity, processor="claim")["runs"]
    assert "claim.default:write" in run["trigger_reasons"]


def test_only_the_record_that_the_model_omits_gets_the_default(workspace, server, entity):
    ids = write(workspace, entity, "a", "odd", "bbbb")
    server.chat = model
    think(workspace, server)
    assert [workspace.client.record(id_)["scores"]["weight"] for id_ in ids] == [1, 2, 4]
    assert workspace.value("select count(*) from claims where entity = %s", entity) == 3


def test_a_score_given_at_ingest_is_kept(workspace, server, entity):
    (id_,) = write(workspace, entity, "a", scores={"weight": 7})
    server.chat = model
    think(workspace, server)
    assert (workspace.client.record(id_)["scores"]["weight"], len(server.chat_requests)) == (7, 1)


def test_erasure_reaches_the_annotations_of_the_same_batch(workspace, server, entity):
    secret, kept = write(workspace, entity, "zq5521", "bees", type="idea")
    server.chat = model
    think(workspace, server)
    assert workspace.client.record(kept)["annotations"]["topic"]["name"] == "zq5521 bees"
    workspace.client.erase(record_ids=[secret])
    assert "topic" not in workspace.client.record(kept)["annotations"]
    think(workspace, server)
    assert workspace.client.record(kept)["annotations"]["topic"]["name"] == "bees"


def test_a_new_derivation_reads_each_earlier_record_once(publish, server):
    workspace = publish(BARE)
    write(workspace, "ana", "a", "b", "c")
    write(workspace, "bo", "d")
    workspace.publish(BARE + DERIVATION)
    write(workspace, "ana", "e")
    server.chat = restate
    backfill = workspace.client.backfill

    cancelled = backfill.cancel(backfill.start(processor="claim")["id"])
    assert (cancelled["state"], cancelled["queued"], cancelled["remaining"]) == ("cancelled", 4, 0)
    first = backfill.start(processor="claim", collection="notes", version=1, max_rows=2)
    assert (first["state"], first["remaining"]) == ("running", 2)
    workspace.client.run_processor("claim", entity="bo")
    think(workspace, server)
    assert backfill.retrieve(first["id"])["state"] == "done"
    assert sorted(workspace.column("select text from claims")) == [f"noted: {text}" for text in "abde"]

    assert workspace.cli("backfill", "--processor", "claim").stdout.split()[-4:] == ["running", "1", "1", "0"]
    think(workspace, server)
    assert sorted(workspace.column("select text from claims")) == [f"noted: {text}" for text in "abcde"]
    assert [listed["queued"] for listed in backfill.list()["backfills"]] == [1, 2, 4]
    with pytest.raises(MemseekError, match="claim reads"):
        backfill.start(processor="claim", collection="claims")

    write(workspace, "ana", "f")
    workspace.publish(BARE)
    think(workspace, server)
    assert workspace.column("select record_id from pending_inputs") == []


def test_a_new_processor_is_backfilled(publish, server):
    workspace = publish(BARE)
    (id_,) = write(workspace, "ana", "abc")
    workspace.publish(
        BARE.replace("event}, claims", "event, optional_processors: [weight, trust, topic]}, claims")
        + PROCESSORS
    )
    assert [workspace.client.backfill.start(processor=name)["state"] for name in ("trust", "weight")] == [
        "done",
        "running",
    ]
    server.chat = model
    think(workspace, server)
    assert workspace.client.record(id_)["scores"] == {"trust": 0.5, "weight": 3}
    assert [backfill["annotated"] for backfill in workspace.client.backfill.list()["backfills"]] == [1, 1]
