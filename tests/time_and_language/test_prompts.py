import re

import pytest

from tests.support.chat import rows, think

WEST, EAST = "America/Los_Angeles", "Asia/Kolkata"
CATALOG = """
collections:
  notes: {answerable: true}
  claims: {}
  echoes: {}
derivations:
  - name: claim
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}}
    tasks:
      - id: found
        use: llm
        with:
          prompt: "It is now {{run.now}}.\\n{{new.rendered}}"
          output_schema: {type: object, required: [records], properties: {records: {type: array}}}
    emit: {collection: claims}
  - name: echo
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}}
    tasks:
      - {id: copy, use: sql, with: {query: "select text, occurred_at, array[id] as citations from new"}}
    emit: {collection: echoes}
"""


@pytest.fixture(scope="module")
def ws(publish):
    ws = publish(CATALOG)
    ws.sql("set timezone = 'Asia/Tokyo'")
    return ws


def note(ws, entity, occurred_at):
    text = "I signed the lease yesterday"
    ws.ingest({"collection": "notes", "entity": entity, "text": text, "occurred_at": occurred_at})


def local_times(ws, entity, collection):
    listed = ws.client.timeline(entity=entity, collections=[collection])["records"]
    return {record["text"]: record["occurred_at"] for record in listed}


@pytest.mark.parametrize(
    ("zone", "written", "local", "day_before", "now"),
    [
        (None, "2025-03-10T19:30-08:00", "2025-03-10T19:30:00-08:00", "2025-03-09T00:00:00-08:00", "-08:00"),
        (WEST, "2025-03-11T02:30Z", "2025-03-10T19:30:00-07:00", "2025-03-09T00:00:00-08:00", "-0[78]:00"),
        (EAST, "2025-03-10T19:30-08:00", "2025-03-10T19:30:00-08:00", "2025-03-09T00:00:00-08:00", r"\+05:30"),
        (None, "2025-03-10T19:30Z", "2025-03-10T19:30:00Z", "2025-03-09T00:00:00Z", "Z"),
    ],
)  # fmt: skip
def test_derivations_read_and_write_local_time(ws, server, entity, zone, written, local, day_before, now):
    ws.client.configure_entity(entity, timezone=zone)
    note(ws, entity, written)
    dates = {
        "undated": {},
        "day": {"occurred_at": "2025-03-09"},
        "midnight": {"occurred_at": "2025-03-09T00:00:00Z"},
    }
    server.script({"records": [{"text": text, "citations": ["r1"], **date} for text, date in dates.items()]})
    think(ws, server)
    [request] = server.chat_requests
    assert rows(request)["r1"].startswith(local[:16] + local[19:])
    assert re.search(rf"It is now [\d:T-]{{19}}{now}\.", request.prompt)
    assert local_times(ws, entity, "claims") == {"undated": local, "day": day_before, "midnight": day_before}
    assert list(local_times(ws, entity, "echoes").values()) == [local]


def test_an_answer_is_told_the_local_time(ws, server, entity):
    ws.client.configure_entity(entity, timezone="Asia/Kolkata")
    note(ws, entity, "2025-03-10T19:30Z")
    server.chat = lambda request: {"answer": "", "citations": [], "gaps": ["when"], "records": []}
    ws.sql("select api_answer('when was the lease signed?', array[%s])", entity)
    think(ws, server)
    [prompt] = [request.prompt for request in server.chat_requests if "when was" in request.prompt]
    assert "2025-03-11T01:00+05:30 | notes" in prompt
    assert re.search(r"It is now [\d:T-]{16}\+05:30\.", prompt)
