"""Words that one model copied, and a second copied from that, without citing them."""

import pytest

from tests.support.chat import think

CATALOG = """
collections: {events: {}, notes: {}, digests: {}}
derivations:
  note:
    trigger: {write: {collections: [events]}}
    sources: {new: {collections: [events]}}
    tasks: [{id: reply, use: llm, with: {prompt: "Note.\\n{{new.rendered}}"}}]
    emit: {collection: notes}
  digest:
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}}
    tasks: [{id: reply, use: llm, with: {prompt: "Digest.\\n{{new.rendered}}"}}]
    emit: {collection: digests}
"""


def claims(*cited):
    return {"records": [{"text": text, "citations": [handle]} for handle, text in cited]}


@pytest.mark.parametrize("removal", ["select forget(%s)", "select erase(ids => array[%s::uuid])"])
def test_they_are_found_after_the_record_between_has_been_erased(publish, server, removal):
    ws = publish(CATALOG)
    secret, bees, _ = ws.ingest(
        *({"collection": "events", "entity": "ana", "text": text} for text in ("quetzal", "bees", "tulips"))
    )
    server.script(claims(("r2", "bees quetzal"), ("r3", "tulips")), claims(("r2", "tulips quetzal")))
    think(ws, server)
    ws.sql("select erase(ids => array[%s::uuid])", bees)
    assert ws.column("select text from digests") == ["tulips quetzal"]

    ws.sql(removal, secret)
    assert ws.column("select text from records where is_current") == ["tulips", "tulips"]
