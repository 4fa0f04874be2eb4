import hashlib

import psycopg
import pytest

from memseek.sdk import MemseekError

CATALOG = """
collections:
  notes: {mode: keyed}
  kept: {mode: keyed}
views:
  matching:
    parameters: {entity: string, words: string}
    query: {q: "{{words}}", scope: {entities: ["{{entity}}"], collections: [notes]}}
artifacts:
  brief:
    parameters: {entity: string, title: {default: Notes}}
    blocks:
      notes: {document: {collections: [notes]}, max_tokens: 400}
    template: "<{{title}}>\\n{{notes}}"
    snapshot: {collection: kept, type: prompt, key: "brief/{{title}}"}
  cramped:
    parameters: {entity: string}
    blocks:
      notes: {document: {collections: [notes]}, max_tokens: 5}
    template: "{{notes}}"
  lenient:
    parameters: {entity: string, words: {}}
    blocks:
      notes: {document: {collections: [notes]}, max_tokens: 5, required: false}
      found: {view: matching, args: {entity: "{{entity}}", words: "{{words}}"}, required: false}
    template: "{{notes}}{{found}}"
"""


@pytest.fixture(scope="module")
def ws(publish):
    return publish(CATALOG)


@pytest.fixture(scope="module")
def agent(publish):
    return publish("agent_memory")


def note(entity, key, text):
    return {
        "collection": "notes",
        "entity": entity,
        "key": key,
        "text": text,
        "occurred_at": "2026-03-01T09:30:00Z",
    }


def test_the_manifest_describes_the_bytes(ws):
    ids = ws.ingest(note("ana", "b", "Keeps <bees>"), note("ana", "a", "Lives in {{title}}"))
    ws.ingest(note("bo", "a", "Someone else's"))
    result = ws.client.render_artifact("brief", entity="ana", title="a<b")
    assert result["rendered"] == (
        "<a<b>\n"
        f"[id={ids[1][:8]}] 2026-03-01T09:30Z | notes/record | key a | Lives in {{{{title}}}}\n"
        f"[id={ids[0][:8]}] key b | Keeps <bees>"
    )
    manifest, encoded = result["manifest"], result["rendered"].encode()
    assert manifest["input_record_ids"] == ids[::-1]
    assert manifest["rendered_sha256"] == hashlib.sha256(encoded).hexdigest()
    assert manifest["tokens"] == -(-len(encoded) // 4)
    assert manifest["truncated"] is False

    with ws.connect("reader") as reader:
        reader.execute("set timezone = 'Asia/Tokyo'; set default_transaction_read_only = on")
        assert reader.execute("select * from brief(entity => 'ana', title => 'a<b')").fetchone() == result


def test_only_whole_rows_are_kept_and_the_rest_are_counted(ws):
    ids = ws.ingest(*(note("many", f"{n:03}", f"note {n} ends here") for n in range(300)))
    result = ws.client.render_artifact("brief", entity="many")
    block = result["manifest"]["blocks"]["notes"]
    assert block["ids"] == ids[: len(block["ids"])]
    assert block["omitted"] == 300 - len(block["ids"])
    assert 370 < block["tokens"] <= 400
    assert block["truncated"] and result["manifest"]["truncated"]
    assert all(row.endswith("ends here") for row in result["rendered"].splitlines()[1:])


@pytest.mark.parametrize(
    ("filler", "whole"), [("x" * 1200, True), ("x" * 90_000, False), ("</" * 600, False)]
)
def test_a_long_text_loses_its_middle_only_when_it_must(ws, filler, whole):
    entity = f"long{len(filler)}"
    (long_id,) = ws.ingest(note(entity, "a", f"First {filler} last"))
    result = ws.client.render_artifact("brief", entity=entity)
    block = result["manifest"]["blocks"]["notes"]
    assert "| First " in result["rendered"] and result["rendered"].endswith(" last")
    assert ("[...] truncated [...]" not in result["rendered"]) == whole
    assert (block["shortened"], block["truncated"]) == (([], False) if whole else ([long_id], True))
    assert 200 < block["tokens"] <= 400


def test_old_versions_retractions_and_drafts_stay_out(ws):
    ws.ingest(note("cy", "a", "Old"), note("cy", "b", "Gone"), note("cy", "c", "Draft") | {"status": "draft"})
    (current,) = ws.ingest(note("cy", "a", "New"))
    ws.sql("delete from notes where entity = 'cy' and key = 'b'")
    assert ws.client.render_artifact("brief", entity="cy")["manifest"]["input_record_ids"] == [current]


def test_a_required_block_must_fit_a_row_but_may_be_empty(ws):
    assert ws.client.render_artifact("cramped", entity="di")["rendered"] == ""
    ws.ingest(note("di", "a", "Too long for five tokens"))
    with pytest.raises(MemseekError, match="block notes") as refusal:
        ws.client.render_artifact("cramped", entity="di")
    assert refusal.value.code == "artifact_too_large"

    blocks = ws.client.render_artifact("lenient", entity="di")["manifest"]["blocks"]
    assert blocks["notes"]["omitted"] == 1
    assert "words" in blocks["found"]["error"]


@pytest.mark.parametrize("parameters", [{}, {"entity": 3}, {"entity": "ana", "titel": "x"}])
def test_bad_parameters_are_refused(ws, parameters):
    with pytest.raises(MemseekError, match=r"entity|titel") as refusal:
        ws.client.render_artifact("brief", **parameters)
    assert refusal.value.code == "artifact_parameter"


def test_a_snapshot_cites_its_inputs_and_goes_stale(ws):
    brief, parameters = ws.client.artifact("brief"), {"entity": "eve"}
    ids = ws.ingest(note("eve", "a", "First"))
    assert brief.current_snapshot(parameters)["stale_reasons"] == ["no_snapshot"]

    stored = brief.snapshot(parameters)
    record = ws.client.record(stored["record_id"])
    assert (record["key"], record["derived_from"]) == ("brief/Notes", ids)
    assert record["content"]["text"] == brief.render(parameters)["rendered"]
    assert brief.snapshot(parameters)["record_id"] == stored["record_id"]
    assert brief.current_snapshot(parameters)["stale"] is False

    ws.ingest(note("eve", "a", "Second"))
    assert brief.current_snapshot(parameters)["stale_reasons"] == ["inputs_changed"]
    with pytest.raises(MemseekError, match="declares no `snapshot`"):
        ws.client.artifact("cramped").snapshot({"entity": "nobody"})


def test_agent_context_is_useful_with_no_model(agent):
    agent.sql("insert into messages (entity, text) values ('ana', 'Billing deploys need my approval')")
    rendered = agent.value("select rendered from agent_context(entity => 'ana', task => 'ship billing')")
    assert "| user | Billing deploys need my approval" in rendered
    assert "## Persona" not in rendered


def test_agent_context_serves_a_rule_once_and_never_a_superseded_one(agent):
    rule = {
        "collection": "memories",
        "entity": "bo",
        "content": {"memory_kind": "instruction", "priority": 90},
    }
    old = agent.ingest(rule | {"text": "Deploy billing freely"})
    agent.ingest(rule | {"text": "Deploy billing only with approval", "supersedes": old})
    rendered = agent.client.render_artifact("agent_context", entity="bo", task="deploy billing")["rendered"]
    assert rendered.count("only with approval") == 1
    assert "freely" not in rendered


def test_agent_context_stays_under_ten_thousand_characters(agent):
    text = "billing <予算> " * 300
    rule = {"memory_kind": "instruction", "priority": 90}
    for n in range(12):
        agent.ingest(
            {"collection": "messages", "entity": "full", "text": text},
            {"collection": "memories", "entity": "full", "text": text, "content": rule},
            *(
                {"collection": name, "entity": "full", "key": f"k{n}", "text": text}
                for name in ("persona", "scenes", "procedures")
            ),
        )
    result = agent.client.render_artifact("agent_context", entity="full", task="billing", skill="full")
    assert len(result["rendered"].encode()) < 10_000
    assert all(block["ids"] and block["truncated"] for block in result["manifest"]["blocks"].values())


def test_a_reader_cannot_note_a_use(agent):
    with agent.connect("reader") as reader, pytest.raises(psycopg.errors.InsufficientPrivilege):
        reader.execute("select api_use_artifact('agent_context')")


def test_gbrain_context_puts_the_latest_pages_first(publish):
    brain = publish("gbrain")
    for key in ("people/ana", "people/bo"):
        brain.sql("insert into pages (entity, key, body) values ('me', %s, 'A page.')", key)
    rendered = brain.value("select rendered from gbrain_context(entity => 'me')")
    assert 0 < rendered.index("key people/bo") < rendered.index("key people/ana")


def test_the_latest_of_many_pages_are_shown_and_the_rest_are_counted(publish):
    workspace = publish("""
        collections: {a: {mode: keyed}, b: {mode: keyed}}
        artifacts:
          latest:
            parameters: {entity: string}
            blocks: {both: {document: {collections: [a, b], newest_first: true}, max_tokens: 60}}
            template: "{{both}}"
    """)
    ids = workspace.ingest(
        *(
            {
                "collection": "ab"[n % 2],
                "entity": "me",
                "key": f"k{n}",
                "text": "x",
                "occurred_at": f"{1900 + n}-01-01T00:00:00Z",
            }
            for n in range(100)
        )
    )
    block = workspace.client.render_artifact("latest", entity="me")["manifest"]["blocks"]["both"]
    assert len(block["ids"]) > 1
    assert block["ids"] == ids[::-1][: len(block["ids"])]
    assert block["omitted"] == 100 - len(block["ids"])
