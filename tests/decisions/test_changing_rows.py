"""Derivations over records that are edited and deleted."""

import pytest

from tests.support.chat import restate, rows, said, think

TICKETS = """
collections:
  tickets: {mode: keyed, schema: {properties: {status: string}}}
  notes: {mode: event}
derivations:
  - name: note
    trigger: {TRIGGER: {collections: [tickets]}}
    sources: {new: {collections: [tickets]}}
    tasks: [{id: found, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: notes}
"""


@pytest.mark.parametrize("trigger", ["write", "changed"])
def test_outputs_follow_their_version(publish, server, trigger):
    ws = publish(TICKETS.replace("TRIGGER", trigger))
    server.chat = restate
    ws.sql("insert into tickets (entity, key, text, status) values ('acme', '1', 'Printer jams', 'open')")
    think(ws, server)
    ws.sql("update tickets set status = 'closed'")
    assert ws.sql("select 1 from notes") == []
    think(ws, server)
    assert "status closed" in server.chat_requests[1].prompt
    assert ws.column("select derived_from[1] from notes") == ws.column("select id from tickets")

    ws.sql("delete from tickets")
    think(ws, server)
    assert ws.sql("select 1 from notes") == [] and len(server.chat_requests) == 2


def test_a_catalog_that_asks_for_retractions_is_shown_what_went(publish, server):
    ws = publish(TICKETS.replace("TRIGGER", "retraction"))
    ws.sql("insert into tickets (entity, key, text) values ('acme', '1', 'Printer jams')")
    ws.sql("delete from tickets")
    server.chat = lambda request: {
        "records": [{"text": "The printer ticket went", "citations": list(rows(request))}]
    }
    think(ws, server)
    (request,) = server.chat_requests
    assert any(said(row).endswith("Printer jams") for row in rows(request).values())
    assert ws.column("select text from notes") == ["The printer ticket went"]


def enriching(request):
    if "<page>" not in request.prompt or "key maya" not in "".join(rows(request, "page").values()):
        return {"records": []}
    evidence = rows(request, "evidence")
    note = {"text": "She sails to Zanzibar", "kind": "same_subject"}
    return {"records": [note | {"citations": list(evidence)}]}


def test_a_deleted_page_leaves_the_note_that_it_gave_another(publish, server):
    ws = publish("gbrain")
    ws.sql(
        "insert into pages (entity, key, body) values "
        "('me', 'maya', 'Knows [[omar]]'), ('me', 'trip', 'Maya sails to Zanzibar'), ('me', 'omar', 'Omar')"
    )
    written = ws.value("select id from pages where key = 'maya'")
    server.chat = enriching
    think(ws, server)
    assert "Zanzibar" in ws.value("select text from pages where key = 'maya'")

    ws.sql("delete from pages where key = 'trip'")
    assert ws.value("select id from pages where key = 'maya'") == written
    assert ws.sql("select 1 from search('Zanzibar', entity => 'me', mode => 'text')") == []
    assert ws.sql("select subject, object from edges") == [{"subject": "maya", "object": "omar"}]


@pytest.mark.parametrize(
    "removal", ["delete from edges where id = %s", "select erase(ids => array[%s::uuid])"]
)
def test_an_edge_that_a_person_removed_is_not_made_again(publish, removal):
    ws = publish("gbrain")
    ws.sql(
        "insert into pages (entity, key, body) values ('me', 'a', '[[b]] [[c]]'), ('me', 'b', 'B'), ('me', 'c', 'C')"
    )
    ws.sql(removal, ws.value("select id from edges where object = 'b'"))
    ws.sql("update pages set body = body || ' More.'")
    ws.sql("select reindex()")
    assert ws.column("select object from edges") == ["c"]
