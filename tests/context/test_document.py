import pytest

from memseek.sdk import MemseekError


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


def test_a_document_has_beliefs_retractions_and_freshness(ws):
    said = ws.ingest({"collection": "messages", "entity": "ana", "text": "I moved to Graz"})
    trait = {"collection": "persona", "entity": "ana"}
    ws.ingest(
        trait | {"key": "city", "text": "Porto"},
        trait | {"key": "city", "text": "Graz", "derived_from": said},
        trait | {"key": "city", "text": "Linz", "status": "draft"},
        trait | {"key": "pet", "text": "A cat"},
        trait | {"key": "pet", "tombstone": True},
        trait | {"key": "city", "text": "Oslo", "entity": "bo"},
        trait | {"key": "move", "text": "Unpacking", "collection": "scenes"},
    )
    document = ws.client.document(entity="ana", collections="persona")
    assert [(b["key"], b["text"], b["citations"]) for b in document["beliefs"]] == [("city", "Graz", said)]
    assert [gone["key"] for gone in document["retractions"]] == ["pet"]
    assert any(entry["dirty"] and entry["stale"] for entry in document["freshness"])
    assert [b["key"] for b in ws.client.document(entity="ana")["beliefs"]] == ["city", "move"]
    assert [b["text"] for b in ws.client.document(entity="ana", status="draft")["beliefs"]] == ["Linz"]


def test_an_unknown_entity_is_empty_and_an_unknown_collection_an_error(ws):
    assert ws.client.document(entity="nobody")["beliefs"] == []
    with pytest.raises(MemseekError, match="personna"):
        ws.client.document(entity="ana", collections="personna")
