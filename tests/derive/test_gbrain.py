"""The dream cycle, through the worker and litellm."""

import pytest

from tests.support.chat import rows, said, statement, think

MAYA = "Maya founded [[companies/acme]]. " + "She writes about rockets and their engines. " * 5


@pytest.fixture(scope="module")
def workspace(publish):
    return publish("gbrain")


def page(workspace, entity, key, body):
    return workspace.ingest({"collection": "pages", "entity": entity, "key": key, "content": {"body": body}})[
        0
    ]


def transcript(workspace, entity, text):
    return workspace.ingest({"collection": "transcripts", "entity": entity, "text": text})[0]


def dream(request):
    prompt = request.prompt
    if "<transcripts" in prompt:
        return {"records": [statement(said(row), id_) for id_, row in rows(request, "transcripts").items()]}
    if "<page>" in prompt:
        atoms = {id_: said(row) for id_, row in rows(request, "evidence").items() if "atoms/" in row}
        note = {
            "text": " ".join(atoms.values()),
            "kind": "same_subject",
            "citations": list(atoms),
        }
        return {"records": [note] if atoms else []}
    cited = list(rows(request, "new_evidence"))
    if "<known_patterns" in prompt:
        return {
            "records": [{"text": "Acme comes up", "kind": "recurring", "citations": cited}]
            if len(cited) > 1
            else []
        }
    if "concept_index" in prompt:
        key, content = (
            "concept_index",
            {"concepts": [{"title": "Space", "summary": "Rockets", "citations": cited}]},
        )
    else:
        key, content = (
            "take_index",
            {"takes": [{"claim": "Acme will fly", "confidence": 0.6, "citations": cited}]},
        )
    return {"records": [{"key": key, "text": "Acme", "content": content, "citations": cited}]}


def thin_page(workspace, entity):
    (current,) = workspace.sql("select * from pages where entity = %s and key = 'companies/acme'", entity)
    return current


def test_the_cycle_runs_to_its_end_and_cites_all_the_way(workspace, server, entity):
    page(workspace, entity, "people/maya", MAYA)
    page(workspace, entity, "companies/acme", "A company.")
    spoken = {transcript(workspace, entity, text) for text in ("Acme builds rockets.", "Acme hired Lu.")}
    server.chat = dream
    think(workspace, server)

    assert workspace.column("select error from runs where entity = %s and status <> 'ok'", entity) == []
    assert workspace.value("select count(*) from atoms where entity = %s", entity) == 2
    assert workspace.value("select count(*) from patterns where entity = %s", entity) >= 1
    assert workspace.column("select key from takes where entity = %s", entity) == ["take_index"]
    (index,) = workspace.sql("select id, concepts from concepts where entity = %s", entity)
    assert set(index["concepts"][0]["citations"]) == set(workspace.client.record(index["id"])["citations"])
    assert spoken <= set(workspace.column("select id::text from explain(%s)", index["id"]))

    acme = thin_page(workspace, entity)
    assert (acme["body"], acme["gbrain_enriched"]) == ("A company.", True)
    assert acme["text"].startswith("companies/acme\n\nA company.\n\n") and "Acme hired Lu." in acme["text"]
    assert sum("<page>" in request.prompt for request in server.chat_requests) == 1
    assert workspace.column("select predicate from edges where entity = %s", entity) == ["founded"]


def test_a_pattern_needs_two_records(workspace, server, entity):
    transcript(workspace, entity, "Acme builds rockets.")
    transcript(workspace, entity, "Lu rows.")
    twice = {"records": [{"text": "Acme builds rockets", "kind": "recurring", "citations": ["r1", "r1"]}]}
    server.chat = lambda request: twice if "<known_patterns" in request.prompt else dream(request)
    think(workspace, server)
    assert workspace.column("select text from patterns where entity = %s", entity) == []


@pytest.mark.parametrize("key", ["people/maya", "companies/acme"])
def test_forgetting_a_page_reports_what_rested_on_its_links(workspace, server, entity, key):
    pages = {
        "people/maya": page(workspace, entity, "people/maya", MAYA),
        "people/lu": page(workspace, entity, "people/lu", MAYA.replace("Maya", "Lu")),
        "companies/acme": page(workspace, entity, "companies/acme", "A company. " * 30),
    }
    server.chat = dream
    think(workspace, server)
    pattern = workspace.value("select id::text from patterns where entity = %s", entity)

    for dry_run in (True, False):
        report = workspace.value("select api_forget(%s, %s)", pages[key], dry_run)
        assert [record["id"] for record in report["withdrawn"]] == [pattern]
        assert workspace.value("select count(*) from patterns where entity = %s", entity) == dry_run


def test_enrichment_gives_way_to_an_edit_made_meanwhile(workspace, server, entity):
    page(workspace, entity, "companies/acme", "A company.")
    transcript(workspace, entity, "Acme builds rockets.")

    def edit_first(request):
        if "<page>" in request.prompt:
            page(workspace, entity, "companies/acme", MAYA)
        return dream(request)

    server.chat = edit_first
    think(workspace, server)
    assert thin_page(workspace, entity)["text"] == f"companies/acme\n\n{MAYA}"


def test_an_update_of_an_enriched_page_starts_from_what_its_author_wrote(workspace, server, entity):
    page(workspace, entity, "companies/acme", "A company.")
    transcript(workspace, entity, "Acme builds rockets.")
    server.chat = dream
    think(workspace, server)
    assert thin_page(workspace, entity)["gbrain_enriched"]

    workspace.sql("update pages set body = 'A charity.' where entity = %s", entity)
    edited = thin_page(workspace, entity)
    assert (edited["text"], edited["gbrain_enriched"]) == ("companies/acme\n\nA charity.", None)


def test_enrichment_does_not_bring_a_deleted_page_back(workspace, server, entity):
    page(workspace, entity, "companies/acme", "A company.")
    transcript(workspace, entity, "Acme builds rockets.")
    server.chat = dream
    think(workspace, server)
    workspace.sql("delete from pages where entity = %s", entity)
    think(workspace, server)
    assert workspace.column("select key from pages where entity = %s", entity) == []


def test_erasing_what_enriched_a_page_leaves_the_page(workspace, server, entity):
    page(workspace, entity, "people/maya", MAYA)
    page(workspace, entity, "companies/acme", "A company.")
    secret = transcript(workspace, entity, "Acme owes zq5521.")
    server.chat = dream
    think(workspace, server)
    assert "zq5521" in thin_page(workspace, entity)["text"]

    workspace.client.erase(record_ids=[secret])
    assert thin_page(workspace, entity)["text"] == "companies/acme\n\nA company."
    assert workspace.column("select predicate from edges where entity = %s", entity) == ["founded"]


def test_an_enriched_page_that_is_erased_by_name_stays_gone(workspace, server, entity):
    page(workspace, entity, "companies/acme", "A company.")
    secret = transcript(workspace, entity, "Acme owes zq5521.")
    server.chat = dream
    think(workspace, server)
    workspace.client.erase(record_ids=[secret, thin_page(workspace, entity)["id"]])
    assert workspace.column("select key from pages where entity = %s", entity) == []


def test_a_saved_answer_is_repaired_when_its_page_changes(workspace, server, entity):
    cited = page(workspace, entity, "people/maya", f"{MAYA} Maya lives in Porto.")
    content = {"question": "Where does Maya live?", "gaps": []}
    saved = {
        "collection": "syntheses",
        "entity": "answer",
        "key": "where",
        "text": "Porto",
        "content": content,
    }
    workspace.ingest(saved | {"derived_from": [cited]})
    moved = page(workspace, entity, "people/maya", f"{MAYA} Maya lives in Graz.")
    server.chat = lambda request: {"answer": "Graz", "citations": list(rows(request)), "gaps": ["since when"]}

    for _ in range(2):
        workspace.sql(
            "delete from _cron_firings; update _catalog set published_at = now() - interval '2 hours'"
        )
        think(workspace, server)
    (repaired,) = workspace.sql("select * from syntheses")
    assert (repaired["key"], repaired["text"], repaired["gaps"]) == ("where", "Graz", ["since when"])
    assert workspace.client.record(repaired["id"])["citations"] == [moved]
    assert len(server.chat_requests) == 1
