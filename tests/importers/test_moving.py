"""What a person decided about an entity's memory moves with the entity."""

from memseek.importers.archive import export_entity
from memseek.importers.importing import import_path
from tests.decisions.models import brief, id_of, model, say, texts
from tests.support.chat import rows, said, statement, think
from tests.support.traces import holders


def each_clause(request):
    shown = rows(request, "new_messages").items()
    return [statement(clause, handle) for handle, row in shown for clause in said(row).split(" and ")]


def test_an_entitys_export_brings_nothing_back(publish, server, transfer, tmp_path):
    source, target = publish("agent_memory"), publish("agent_memory")
    server.chat = model(each_clause)
    turn, *_ = (
        say(source, "ana", text)
        for text in ("I live at Elmweg and I keep bees", "I work in Porto", "My code is 4711", "I row")
    )
    think(source, server)
    source.client.forget(id_of(source, "memories", "ana", "I live at Elmweg"))
    source.client.correct(id_of(source, "memories", "ana", "I work in Porto"), "I work in Graz")
    source.client.erase(record_ids=[id_of(source, "memories", "ana", "My code is 4711")])
    think(source, server)

    path = tmp_path / "ana.jsonl"
    transfer(export_entity, source, path, "ana", overwrite=False)
    assert transfer(import_path, target, path).skipped == 0
    assert transfer(import_path, target, path).written == 0
    think(target, server)
    assert texts(target, "memories", "ana") == ["I keep bees", "I row", "I work in Graz"]
    served = brief(target, "ana", "Elmweg Porto 4711")
    assert not any(word in served for word in ("Elmweg", "Porto", "4711"))

    # The claims that came along are still a model's, and follow their evidence out.
    target.client.erase(record_ids=[turn])
    assert holders(target, "Elmweg|bees") == set()

    # Nor does the file restore a claim that has been erased since.
    source.client.erase(
        record_ids=source.column("select id::text from records where text = 'I live at Elmweg'")
    )
    assert transfer(import_path, source, path).written == 0


def test_a_version_keeps_its_place_and_its_content(publish, transfer, tmp_path):
    source, target = (publish({"catalog.yaml": "collections: [notes]"}) for _ in range(2))
    for text, said_of, changed in (("Second draft", "2024", "2025"), ("Dated back", "2020", "2026")):
        times = {"occurred_at": f"{said_of}-01-01T00:00:00Z", "modified_at": f"{changed}-01-01T00:00:00Z"}
        source.ingest({"entity": "ana", "key": "plan", "text": text, **times})
    source.ingest({"entity": "ana", "text": "An event", "content": {"modified_at": "its own"}})

    transfer(export_entity, source, tmp_path / "ana.jsonl", "ana", overwrite=False)
    transfer(import_path, target, tmp_path / "ana.jsonl")
    stored = "select text, content, occurred_at, is_current from records order by seq"
    assert target.sql(stored) == source.sql(stored)
    assert target.value("select text from notes where key = 'plan'") == "Dated back"
