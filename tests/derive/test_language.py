"""Triggers, sources, tasks, emit modes and processors, in a catalog written with the full ceremony."""

import json
import re
from pathlib import Path

import pytest

from memseek.catalog import parse_catalog
from memseek.errors import MemseekError
from tests.support.chat import restate, rows, said, think

COLLECTIONS = """
collections:
  notes:
    mode: mixed
    schema: {properties: {size: {type: integer}}}
  claims: {mode: mixed}
"""


def derivation(name, trigger="null", source="", emit="", more_sources="", prompt="", limits="{}"):
    """One that reads only the notes whose type is its name, so that the tests can share a workspace."""
    return f"""
  - name: {name}
    trigger: {trigger.replace("SCOPE", f"collections: [notes], types: [{name}]")}
    sources: {{new: {{collections: [notes], types: [{name}], {source}}}, {more_sources}}}
    limits: {limits}
    tasks:
      - id: found
        use: llm
        with:
          prompt: "{{{{new.rendered}}}}{prompt}"
          output_schema: {{type: object, required: [records], properties: {{records: {{type: array}}}}}}
    emit: {{collection: claims, {emit}}}
"""


WRITE = "{write: {SCOPE}}"
DERIVATIONS = [
    derivation("filtered", "{write: {SCOPE, where: {size: {gte: 10}}}}"),
    derivation("edited", "{changed: {SCOPE, transitions: [changed]}}"),
    derivation("removed", "{retraction: {SCOPE}}"),
    derivation("counted", "{accumulator: {metric: count, threshold: 3}}"),
    derivation("crowded", "{census: {SCOPE, threshold: 2}}"),
    derivation("grown", "{lifecycle: {first_record: true, total_records: 4}}"),
    derivation("settled", "{quiet: {SCOPE, after_s: 600}}"),
    derivation("debounced", "{write: {SCOPE}, debounce_s: 60}"),
    derivation("cooled", "{write: {SCOPE}, cooldown_s: 600}"),
    derivation("nightly", "{cron: {expr: '0 3 * * *'}}"),
    derivation("by_hand"),
    derivation("for_readers", "{read: true}"),
    derivation("whole", WRITE, "kind: snapshot, max_records: 2"),
    derivation("latest", WRITE, "kind: snapshot, window: {recent: 2}"),
    derivation("slots", WRITE, emit="keys: [a, b], complete: true"),
    derivation("chosen", WRITE, emit="dynamic_keys: true, max_active_keys: 2"),
    derivation("thrifty", WRITE, limits="{max_llm_calls: 1, max_total_tokens: 400}"),
    derivation(
        "guarded",
        WRITE,
        more_sources="rule: {kind: record, collection: notes, key: rule}",
        prompt="\\n{{rule.rendered}}",
    ),
    derivation(
        "informed",
        WRITE,
        more_sources="known: {kind: related, collections: [claims], max_records: 2}",
        prompt="\\n<known>\\n{{known.rendered}}\\n</known>",
    ),
]


@pytest.fixture(scope="module")
def workspace(publish):
    return publish(COLLECTIONS + "derivations:" + "".join(DERIVATIONS))


@pytest.fixture
def after(workspace, server, entity):
    """Writes notes of a type, lets the worker finish, and gives the texts that each new prompt showed."""
    server.chat = restate

    def write_and_think(type_, *notes):
        records = [{"text": note} if isinstance(note, str) else note for note in notes]
        if records:
            workspace.ingest(*({"collection": "notes", "entity": entity, "type": type_} | r for r in records))
        asked = len(server.chat_requests)
        think(workspace, server)
        return [[said(row) for row in rows(request).values()] for request in server.chat_requests[asked:]]

    return write_and_think


def heads(workspace, entity):
    return {
        row["key"]: row["text"] for row in workspace.sql("select * from claims where entity = %s", entity)
    }


def last_run(workspace, entity):
    return workspace.client.runs(entity=entity)["runs"][0]


def keyed(*keys):
    return lambda request: {
        "records": [{"key": key, "text": key.upper(), "citations": ["r1"]} for key in keys]
    }


def test_a_write_that_passes_the_filter_takes_all_that_is_pending(after):
    assert after("filtered", {"text": "small", "content": {"size": 1}}) == []
    assert after("filtered", {"text": "big", "content": {"size": 10}}) == [["small", "big"]]


def test_changed_fires_on_a_difference_and_shows_no_superseded_version(after):
    assert after("edited", {"key": "k", "text": "one"}) == []
    assert after("edited", {"key": "k", "text": "one", "dedupe_key": "again"}) == []
    assert after("edited", {"key": "k", "text": "two"}) == [["two"]]


def test_retraction(after):
    assert after("removed", {"key": "k", "text": "one"}) == []
    assert after("removed", {"key": "k", "tombstone": True}) == [
        ["retracted; leave this out of everything: one", "retracted"]
    ]


def test_an_accumulator_counts_only_what_is_pending(after):
    assert after("counted", "a", "b") == []
    assert after("counted", "c") == [["a", "b", "c"]]
    assert after("counted", "d") == []


def test_a_census_counts_what_is_live(after):
    assert [after("crowded", text) for text in "abc"] == [[], [["a", "b"]], [["c"]]]


def test_lifecycle(after):
    assert [after("grown", text) for text in "abcd"] == [[["a"]], [], [], [["b", "c", "d"]]]


@pytest.mark.parametrize(("name", "seconds"), [("settled", 600), ("debounced", 60)])
def test_each_arrival_puts_a_debounced_run_off(workspace, entity, after, name, seconds):
    due = "select extract(epoch from run_after - now()) from jobs where entity = %s and name = %s"
    for text in "ab":
        workspace.ingest({"collection": "notes", "entity": entity, "type": name, "text": text})
        assert seconds - 30 < workspace.value(due, entity, name) <= seconds
    assert after(name) == [["a", "b"]]


def test_a_cooldown_holds_triggers_back_but_not_a_request(workspace, entity, after):
    assert [after("cooled", text) for text in "ab"] == [[["a"]], []]
    workspace.client.run_processor("cooled", entity=entity)
    assert after("cooled") == [["b"]]


def test_a_read_trigger_runs_before_anyone_reads(after):
    assert after("for_readers", "a") == [["a"]]


def test_a_request_during_a_run_leads_to_that_run(workspace, entity, after, server):
    jobs = []

    def ask_meanwhile(request):
        jobs.append(workspace.client.run_processor("for_readers", entity=entity)["job_id"])
        return restate(request)

    server.chat = ask_meanwhile
    after("for_readers", "a")
    workspace.client.run_processor("for_readers", entity=entity)
    after("for_readers")
    noop, _, worked = workspace.client.runs(entity=entity)["runs"]
    assert [workspace.client.job(job)["successful_run_id"] for job in (*jobs, noop["job_id"])] == [
        worked["id"],
        noop["id"],
    ]


def test_tick_alone_queues_a_cron_run_once(workspace, entity, after):
    assert after("nightly", "a") == []
    workspace.sql("update _catalog set published_at = now() - interval '2 days'")
    workspace.sql("select tick()")
    assert workspace.column("select reasons from jobs where name = 'nightly'") == [["nightly.default:cron"]]
    assert after("nightly") == [["a"]]
    assert after("nightly", "b") == []


def test_a_run_by_hand(workspace, entity, after):
    assert after("by_hand", "a") == []
    job = workspace.client.run_processor("by_hand", entity=entity)
    assert after("by_hand") == [["a"]]
    assert workspace.client.job(job["job_id"])["state"] == "done"
    workspace.client.run_processor("by_hand", entity=entity)
    assert (after("by_hand"), last_run(workspace, entity)["status"]) == ([], "noop")
    for name, owner, code in [
        ("by_hnad", entity, "derivation_not_found"),
        ("by_hand", "nobody", "entity_not_found"),
    ]:
        with pytest.raises(MemseekError) as refusal:
            workspace.client.run_processor(name, entity=owner)
        assert refusal.value.code == code


def test_a_snapshot_is_whole_or_fails(workspace, entity, after):
    assert [after("whole", text) for text in "abcd"] == [[["a"]], [["a", "b"]], [], []]
    assert last_run(workspace, entity)["error_kind"] == "source_overflow"
    assert workspace.value("select count(*) from jobs where entity = %s and state = 'dead'", entity) == 1
    assert after("latest", *"abc") == [["b", "c"]]


def test_complete_keys_are_all_written_or_none(workspace, server, entity, after):
    server.script(keyed("a")(None), keyed("a", "c")(None))
    after("slots", "first")
    assert heads(workspace, entity) == {}
    server.chat = keyed("a", "b")
    after("slots", "second")
    assert heads(workspace, entity) == {"a": "A", "b": "B"}


def test_dynamic_keys_are_capped_and_old_evidence_still_makes_a_head(workspace, server, entity, after):
    server.chat = keyed("a", "b")
    after("chosen", "first")
    swap = [{"key": "a", "retract": True}, {"key": "b", "text": "older"}, {"key": "c", "text": "C"}]
    server.script(keyed("c")(None), {"records": [draft | {"citations": ["r1"]} for draft in swap]})
    after("chosen", {"text": "second", "occurred_at": "2001-01-01T00:00:00Z"})
    assert "the most is 2" in server.chat_requests[-1].prompt
    assert heads(workspace, entity) == {"b": "older", "c": "C"}


def test_limits_shrink_a_batch_and_forbid_a_correction(workspace, server, entity, after):
    assert [len(shown) for shown in after("thrifty", *["word " * 80] * 4)] == [2, 2]
    server.script("not JSON")
    assert after("thrifty", "a") == [["a"]]
    assert last_run(workspace, entity)["error_kind"] == "invalid_output"


def test_a_run_starts_again_if_what_it_read_changed(workspace, server, entity, after):
    def change_the_rule(request):
        workspace.ingest({"collection": "notes", "entity": entity, "key": "rule", "text": "new rule"})
        return {"records": [{"text": " ".join(map(said, rows(request).values())), "citations": ["r1"]}]}

    server.chat = change_the_rule
    assert after("guarded", "a") == [["a"], ["a", "new rule"]]
    assert heads(workspace, entity) == {None: "a new rule"}


def test_a_head_written_during_the_run_is_not_overwritten_unseen(workspace, server, entity, after):
    def write_first(request):
        workspace.ingest({"collection": "claims", "entity": entity, "key": "a", "text": "mine"})
        server.chat = keyed()
        return keyed("a")(request)

    server.chat = write_first
    assert len(after("chosen", "note")) == 2
    assert heads(workspace, entity) == {"a": "mine"}


def test_related_records_match_the_inputs(workspace, server, entity, after):
    known = ["keeps bees", "owns a kayak", "drinks tea", "plays chess", "reads Proust"]
    workspace.ingest(*({"collection": "claims", "entity": entity, "text": text} for text in known))
    after("informed", "sold the bees", "painted the kayak")
    assert set(map(said, rows(server.chat_requests[0], "known").values())) == {"keeps bees", "owns a kayak"}


@pytest.mark.parametrize(
    ("written", "code"),
    [
        (derivation("x", "{at: {field: due}}"), "capability"),
        (derivation("x").replace("use: llm", "use: map_records"), "capability"),
        (
            derivation("x", WRITE, emit="type: x").replace("collection: claims", "collection: notes"),
            "automatic_cycle",
        ),
    ],
)
def test_refusals(written, code):
    with pytest.raises(MemseekError) as refusal:
        parse_catalog({"catalog.yaml": COLLECTIONS + "derivations:" + written}, trusted=True)
    assert refusal.value.reason == code


def test_a_catalog_in_the_full_ceremony_runs(publish, server, monkeypatch):
    folder = Path(__file__).parents[1] / "catalog" / "crm_profile"
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.yaml")}
    files["conf/models.yaml"] = re.sub(r"https://[^\s,}]+", server.url, files["conf/models.yaml"])
    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    workspace = publish(files)

    feeling = {"label": "positive", "strength": 0.5}

    def answer(request):
        shown = list(rows(request))
        wanted = request.body["response_format"]["json_schema"]["schema"]["required"]
        if wanted == ["results"]:
            is_score = '"value":{"type":"number"}' in request.prompt
            return {"results": [{"id": id_, "value": 5 if is_score else feeling} for id_ in shown]}
        if wanted == ["questions"]:
            return {"questions": ["renewal"]}
        if "Update the profile" in request.prompt:
            return {"records": [{"key": "role", "text": "Runs procurement", "citations": [shown[-1]]}]}
        if "Reword" in request.prompt:
            return {"records": [{"key": "role", "text": "Buys things", "citations": shown}]}
        return {"records": []}

    server.chat = answer
    for text in ("Asked about the renewal", "Now runs procurement"):
        assert workspace.column("select text from profiles") == []
        workspace.ingest(
            {
                "collection": "crm_events",
                "entity": "dana",
                "type": "email",
                "text": text,
                "content": {"channel": "email"},
            }
        )
        think(workspace, server, model=None)

    assert workspace.column("select error from runs where status <> 'ok'") == []
    assert workspace.column("select text from profiles") == ["Buys things"]
    prompt = next(r for r in server.chat_requests if "Update the profile" in r.prompt).body["messages"][1][
        "content"
    ]
    (searched,), _ = json.JSONDecoder().raw_decode(prompt, prompt.index('[{"'))
    assert (searched["item"], searched["hits"][0]["id"]) == ("renewal", "r1")
    assert "importance 5" in searched["rendered"]
