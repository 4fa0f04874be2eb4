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
    forgotten = ws.cli("forget", now["id"][:8]).stdout
    assert forgotten.startswith("Forgotten.")
    assert ws.sql("select from messages where entity = %s", entity) == []
    assert ws.cli(*forgotten.split()[-2:]).stdout.startswith("Erased")
    assert ws.sql("select from records where id = %s", now["id"]) == []


def test_asking_until_a_day_reads_that_day(ws, entity):
    ws.ingest(
        {
            "collection": "messages",
            "entity": entity,
            "text": "The boiler broke",
            "occurred_at": "2024-03-05T10:00Z",
        }
    )
    assert "The boiler broke" in ws.cli("ask", "boiler", "--entity", entity, "--until", "2024-03-05").stdout


def test_the_sdk_corrects_a_property_alone(ws, entity):
    (old,) = ws.ingest({"collection": "memories", "entity": entity, "text": "Keeps bees"})
    result = ws.client.correct(old, content={"priority": 70})
    assert result["replaced_id"] == old
    assert ws.sql("select text, priority from memories where id = %s", result["id"]) == [
        {"text": "Keeps bees", "priority": 70}
    ]
    assert ws.client.forget(result["id"])["withdrawn"] == []
