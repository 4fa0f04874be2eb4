"""Views as SQL functions and over the API."""

from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest

from memseek.errors import MemseekError

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def memory(publish):
    return publish("agent_memory")


@pytest.fixture(scope="module")
def crm(publish):
    workspace = publish(HERE / "crm_profile")
    due = {"due_at": "2026-06-01T00:00:00Z", "tags": ["renewal"]}
    events = [
        ("Renewal quote sent", {"channel": "email", "amount": 5000, **due}),
        ("Renewal discussed at length", {"channel": "call", "amount": 90000.5, **due}),
        ("Lunch", {"channel": "meeting", "amount": 7000, **due}),
        ("Spare part", {"channel": "email", "amount": 20, **due}),
    ]
    workspace.ingest(
        *(
            {"collection": "crm_events", "entity": "acme", "type": c["channel"], "text": t, "content": c}
            for t, c in events
        ),
        {
            "collection": "profiles",
            "entity": "acme",
            "type": "fact",
            "key": "goals",
            "text": "An early renewal",
        },
    )
    return workspace


def texts(rows):
    return [row["text"] for row in rows]


def test_recall_finds_messages_of_one_entity(memory):
    memory.ingest(
        {"collection": "messages", "entity": "ana", "text": "I moved to Graz"},
        {"collection": "messages", "entity": "bo", "text": "Graz is lovely"},
    )
    assert texts(memory.sql("select text from memory_recall(entity => 'ana', task => 'Graz')")) == [
        "I moved to Graz"
    ]
    found = memory.client.query_view("memory_recall@1", entity="ana", task="{{entity}} Graz")
    assert found["parameters"] == {
        "entity": "ana",
        "task": "{{entity}} Graz",
        "limit": 20,
        "min_relevance": 0,
    }
    assert found["input_record_ids"] == [found["hits"][0]["id"]]
    assert found["rendered"].endswith("I moved to Graz")


def test_standing_instructions_drop_a_superseded_rule(memory):
    def rule(text, priority, **more):
        content = {"memory_kind": "instruction", "priority": priority}
        return {"collection": "memories", "entity": "cy", "text": text, "content": content, **more}

    old, *_ = memory.ingest(rule("Ship on Fridays", 99), rule("Ask first", 85), rule("Prefer tabs", 40))
    memory.ingest(rule("Never ship on Fridays", 90, supersedes=[old]))
    assert memory.sql("select text, priority from standing_instructions(entity => 'cy')") == [
        {"text": "Never ship on Fridays", "priority": 90},
        {"text": "Ask first", "priority": 85},
    ]


def test_an_omitted_parameter_drops_its_condition(memory):
    turns = [("s1", 10), ("s1", 2), ("s2", 1), ("s1", 0)]
    memory.ingest(
        *(
            {
                "collection": "messages",
                "entity": "di",
                "text": f"{s}.{n}",
                "content": {"session_id": s, "ordinal": n},
            }
            for s, n in turns
        )
    )
    assert texts(memory.sql("select text from session_window('di', 's1')")) == ["s1.0", "s1.2", "s1.10"]
    assert texts(memory.sql("select text from session_window('di', 's1', from_ordinal => 2)")) == [
        "s1.2",
        "s1.10",
    ]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"entity": "ana"}, "task: is required"),
        ({"entity": "ana", "task": "x", "limit": 101}, "limit: must be at most 100"),
        ({"entity": "ana", "task": "x", "limt": 1}, "limt: is not allowed; expected entity, .*limit, .*task"),
    ],
)
def test_arguments_are_checked(memory, arguments, why):
    with pytest.raises(MemseekError, match=why) as raised:
        memory.client.query_view("memory_recall", **arguments)
    assert raised.value.code == "view_parameter"


def test_a_null_entity_never_means_everyone(memory):
    with pytest.raises(psycopg.Error, match="entity: is required"):
        memory.sql("select from memory_recall(null, 'Graz')")


def test_views_document_themselves(memory):
    listed = {view["name"]: view for view in memory.client.views()["views"]}
    assert listed["memory_recall"]["input_schema"]["required"] == ["entity", "task"]
    assert listed["session_window"]["collections"] == ["messages"]
    [row] = memory.sql("select obj_description('memory_recall'::regproc) as comment")
    assert "task: The question" in row["comment"]


def test_a_view_that_names_no_entity_takes_one_and_its_text_stays_text(publish):
    workspace = publish("""
        collections: [notes]
        views:
          my.notes-v2:
            description: It's $body$; drop
            parameters: {select: {default: 'it''s \\ $$'}}
            query: {q: "bees {{select}}"}
    """)
    workspace.ingest({"collection": "notes", "entity": "ana", "text": "Ana keeps bees"})
    assert texts(workspace.sql('select text from "my.notes-v2"()')) == ["Ana keeps bees"]
    workspace.ingest({"collection": "notes", "entity": "bo", "text": "Bo fears bees"})
    assert texts(workspace.sql("""select text from "my.notes-v2"(entity => 'bo')""")) == ["Bo fears bees"]
    with pytest.raises(psycopg.Error, match="several entities"):
        workspace.sql('select from "my.notes-v2"()')


def test_parameters_and_fields_of_every_type(crm):
    rows = crm.sql("select amount::float8, channel, due_at, tags from big_deals('acme')")
    assert [row["amount"] for row in rows] == [90000.5, 5000]
    assert rows[1] == {
        "amount": 5000,
        "channel": "email",
        "due_at": datetime(2026, 6, 1, tzinfo=UTC),
        "tags": ["renewal"],
    }
    query = "select text from big_deals('acme', at_least => 0.5, channels => '{meeting,email}', direction => 'asc')"
    assert texts(crm.sql(query)) == ["Spare part", "Renewal quote sent", "Lunch"]
    assert crm.sql("select 1 from big_deals('acme', due_before => '2026-05-01')") == []
    assert crm.sql("select 1 from big_deals('acme', tagged => false)") == []


def test_a_fused_view_under_the_catalogs_own_ranking(crm):
    hits = crm.client.query_view("crm_history", entity="acme", query="renewal")["hits"]
    assert (hits[0]["key"], hits[0]["source_ranks"]) == ("goals", {"profile": 1})
    assert set(texts(hits[1:])) == {"Renewal quote sent", "Renewal discussed at length"}


def test_the_rest_of_the_full_ceremony_works(crm):
    def page(key, body):
        content = {"title": key, "body": body}
        return {
            "collection": "notes",
            "entity": "acme",
            "type": "note",
            "key": key,
            "text": body,
            "content": content,
        }

    crm.ingest(
        page("people/kim", "See [[companies/acme]]."),
        page("companies/acme", "Makes anvils."),
        page("idea", "Alone."),
    )
    assert crm.client.query_view("neighbours", seed="people/kim")["paths"][0]["nodes"] == [
        "people/kim",
        "companies/acme",
    ]
    assert [orphan["key"] for orphan in crm.client.query_view("lone_notes")["orphans"]] == ["idea"]
    assert (
        "An early renewal"
        in crm.client.render_artifact("account_brief", entity="acme", task="renewal")["rendered"]
    )
