"""Correcting and forgetting from the command line and the SDK."""

import pytest


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


def test_the_command_line_corrects_then_forgets(ws, entity):
    (old,) = ws.ingest({"collection": "messages", "entity": entity, "text": "I live in Linz"})
    corrected = ws.cli("correct", old, "I live in Graz, TOKEN=abc")
    (now,) = ws.sql("select id::text, text from messages where entity = %s", entity)
    assert now["text"] == "I live in Graz, TOKEN=[masked]" and now["id"] in corrected.stdout
    stale = ws.cli("forget", old)
    assert stale.returncode == 1 and now["id"] in stale.stderr
    assert ws.cli("forget", now["id"]).stdout.startswith("Forgotten.")
    assert ws.sql("select from messages where entity = %s", entity) == []


def test_the_sdk_corrects_a_property_alone(ws, entity):
    (old,) = ws.ingest({"collection": "memories", "entity": entity, "text": "Keeps bees"})
    result = ws.client.correct(old, content={"priority": 70})
    assert result["replaced_id"] == old
    assert ws.sql("select text, priority from memories where id = %s", result["id"]) == [
        {"text": "Keeps bees", "priority": 70}
    ]
    assert ws.client.forget(result["id"])["withdrawn"] == []
