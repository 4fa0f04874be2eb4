import hashlib
from uuid import uuid4

import pytest

from memseek.sdk import MemseekClient, MemseekError

PLAIN = """
collections:
  notes: {mode: keyed}
artifacts:
  brief:
    parameters: {entity: string}
    blocks: {notes: {document: {collections: [notes]}}}
    template: "{{notes}}"
"""
REQUEST = {"entity": "ana", "task": "ship the wombat release", "skill": "deploy"}


@pytest.fixture(scope="module")
def ws(publish):
    ws = publish("agent_memory")
    ws.sql("insert into procedures (entity, key, text) values ('deploy', 'steps', 'Test, then ship.')")
    return ws


def test_a_use_names_its_learning_target_and_keeps_no_text(ws):
    with ws.client.artifact("agent_context").use(REQUEST) as bound:
        assert bound.render_sha256 == hashlib.sha256(bound.content.encode()).hexdigest()
    target = bound.learning_target
    assert (target["artifact"]["name"], target["entity"]) == ("maintained_procedure", "deploy")
    assert [head["record_id"] for head in target["heads"]] == ws.column("select id::text from procedures")
    assert bound.telemetry_attributes["memseek.use.id"] == bound.id
    assert ws.client.artifact_use(bound.id)["expired"] is False
    kept = ws.value("select u::text from _artifact_uses u where id = %s", bound.id)
    assert "wombat" not in kept and "then ship" not in kept


async def test_a_use_can_keep_a_snapshot(ws):
    async with (
        MemseekClient(ws.url, workspace=ws.name) as client,
        client.artifact("agent_context").use(REQUEST, snapshot=True) as bound,
    ):
        assert (await client.record(bound.snapshot_id))["content"]["text"] == bound.content


def test_feedback_is_a_record_of_the_skill_and_can_be_sent_twice(ws):
    feedback = ws.client.feedback.for_use(ws.client.artifact("agent_context").bind(REQUEST).id)
    first = feedback.correction(expected="Ask before shipping", dedupe_key="ticket-7")
    again = feedback.correction(expected="Ask before shipping", dedupe_key="ticket-7")
    assert ws.client.record(first["record_id"])["content"]["artifact_use"]["snapshot_id"] is None
    assert (first["duplicate"], again["duplicate"], again["record_id"]) == (False, True, first["record_id"])
    record = ws.client.record(first["record_id"])
    assert (record["collection"], record["entity"], record["type"]) == (
        "learning_signals",
        "deploy",
        "correction",
    )
    assert "Expected: Ask before shipping" in record["content"]["text"]
    score = ws.client.record(feedback.evaluation(score=0.25)["record_id"])["content"]["signal"]
    assert score == {"kind": "evaluation", "source": "evaluator", "score": 0.25}


def test_feedback_without_a_target_is_filed_under_the_artifact(ws):
    bound = ws.client.artifact("agent_context").bind({"entity": "ana", "task": "anything"})
    assert bound.learning_target is None
    assert ws.client.feedback.for_use(bound.id).thumbs_up()["entity"] == "artifact:agent_context"


@pytest.mark.parametrize(
    "wrong",
    [{"kind": "meh"}, {"source": "me"}, {"score": 2}, {"execution_refs": [{"system": "ci"}]}],
    ids=lambda wrong: next(iter(wrong)),
)
def test_bad_feedback_names_its_field(ws, wrong):
    with pytest.raises(MemseekError, match=f"^{next(iter(wrong))}: "):
        ws.client.feedback.submit(use_id=uuid4(), **{"kind": "thumbs_up", "source": "operator", **wrong})


def test_an_unknown_or_expired_use_takes_no_feedback(ws):
    expired = ws.client.artifact("agent_context").bind(REQUEST).id
    ws.sql("update _artifact_uses set expires_at = now() where id = %s", expired)
    for use, status in ((uuid4(), 404), (expired, 410)):
        with pytest.raises(MemseekError) as refusal:
            ws.client.feedback.for_use(use).thumbs_down()
        assert refusal.value.status_code == status


def test_feedback_needs_a_collection_which_the_catalog_may_name(publish):
    ws = publish(PLAIN)
    feedback = ws.client.feedback.for_use(ws.client.artifact("brief").bind({"entity": "ana"}).id)
    with pytest.raises(MemseekError, match=r"feedback\.collection"):
        feedback.thumbs_up()
    ws.publish(
        PLAIN.replace("collections:\n", "feedback: {collection: reviews}\ncollections:\n  reviews: {}\n")
    )
    assert feedback.thumbs_up()["entity"] == ws.value("select entity from reviews") == "artifact:brief"
