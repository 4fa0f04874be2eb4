"""What an agent may send to a tool, and what it reads back."""

import json

import pytest

from memseek.errors import MemseekError


@pytest.fixture(scope="module")
def ws(publish):
    ws = publish("agent_memory")
    ws.sql("select configure_entity('ana', timezone => 'Europe/Vienna')")
    return ws


def read(ws, tool, **arguments):
    return ws.client.call("read_tool", name=tool, arguments=arguments)


@pytest.mark.parametrize("entities", ['["ana"]', "['ana']", "ana", ["ana"]])
def test_a_list_may_come_as_text(ws, entities):
    assert read(ws, "answer", question="q", entities=entities)["arguments"]["entities"] == ["ana"]
    assert read(ws, "recall", task="q", entity=entities)["arguments"]["entity"] == "ana"


def test_values_are_read_as_their_declared_types(ws):
    loose = {"entity": "ana", "question": 2024, "anchor": "", "graph": None, "rewrite": "True"}
    assert read(ws, "answer", **loose, since="2024-01-01", until="2024-07-01")["arguments"] == {
        "entities": ["ana"],
        "question": "2024",
        "rewrite": True,
        "since": "2024-01-01T00:00:00+01:00",
        "until": "2024-07-01T23:59:59.999999+02:00",
    }
    assert read(ws, "recall", entity="ana", task="[1]", limit="2", exclude_from="null")["arguments"] == {
        "entity": "ana",
        "task": "[1]",
        "limit": 2,
    }
    note = {"entity": "ana", "text": "7", "content": '{"ordinal": "3", "speaker": ""}', "occurred_at": ""}
    (stored,) = ws.client.call("use_tool", name="remember", arguments=note)["inserted"]
    assert ws.sql("select ordinal, speaker from messages where id = %s", stored["id"]) == [
        {"ordinal": 3, "speaker": None}
    ]


@pytest.mark.parametrize("limit", ["many", '"2"', "[2", "1e999999"])
def test_what_cannot_be_read_is_refused_by_name(ws, limit):
    with pytest.raises(MemseekError, match="limit"):
        read(ws, "recall", entity="ana", task="x", limit=limit)


def test_a_search_reply_is_little_more_than_its_texts(ws, entity):
    texts = [f"Billing note {n}: " + "the invoices go out on the first working day. " * 2 for n in range(20)]
    ws.ingest(
        *(
            {"collection": "messages", "entity": entity, "text": text, "content": {"session_id": f"s{n % 7}"}}
            for n, text in enumerate(texts)
        )
    )
    reply = read(ws, "recall", entity=entity, task="billing invoices")["text"]
    assert all(reply.count(text) == 1 for text in texts)
    assert len(reply) < 1.4 * sum(map(len, texts))
    assert read(ws, "recall", entity=entity, task="Mongolia")["text"] == "Nothing found."
    weak = read(ws, "recall", entity=entity, task="Mongol empire: capital city, founder, founding day")[
        "text"
    ]
    assert weak.startswith("Nothing seems to be about this.") and reply.startswith("[id=")
    assert read(ws, "recall", entity="nobody", task="billing")["text"].endswith('"nobody" has no records.')


def test_a_view_that_holds_its_texts_back_gives_none(publish):
    ws = publish("""
        collections: {notes: {mode: keyed, text_projection: "{{body}}", schema: {properties: {body: string}}}}
        views:
          keys: {query: {mode: structured, scope: {collections: [notes]}, include: [key]}}
          fenced: {query: {mode: structured, scope: {collections: [notes]}, fence: {tag: n}, k: 1}}
        mcp:
          tools:
            - {name: keys, kind: view, view: keys}
            - {name: fenced, kind: view, view: fenced}
            - {name: record, kind: record}
    """)
    body = "A body that is long enough not to be there by chance"
    ids = ws.ingest(*({"entity": "e", "key": key, "content": {"body": body}} for key in "ab"))
    assert body not in read(ws, "keys")["text"]
    assert {row["key"] for row in json.loads(read(ws, "keys")["text"])["rows"]} == {"a", "b"}
    opening, _, closing, more = read(ws, "fenced")["text"].splitlines()
    assert (opening, closing, more) == ('<n untrusted="true">', "</n>", "There are more records than these.")
    assert read(ws, "record", id=ids[0][:8])["text"].count(body) == 1


def test_a_brief_for_a_mistyped_entity_says_so(ws):
    assert read(ws, "context", entity="anna", task="q")["text"].endswith('the entity "anna" has no records.')
