"""Real replies, which the `http` client holds to the OpenAPI document."""

import re

import pytest
from jsonschema import Draft202012Validator
from psycopg.types.json import Jsonb

from memseek.sdk.operations import OPERATIONS
from memseek.server.openapi import document
from tests.server.furnished import CATALOG, SPECS, as_http, furnish, valid_requests
from tests.server.replies import strays


@pytest.fixture(scope="module")
def ws(serve):
    workspace = serve(CATALOG)
    workspace.ids = furnish(workspace, "The locker is blue")
    return workspace


def test_every_operation_has_a_schema_for_its_reply():
    named = set(re.findall(r"#/components/schemas/(\w+)", str(document())))
    assert named - document()["components"]["schemas"].keys() == set(), "add it to memseek/server/shapes.yaml"


def test_every_operation_replies_as_the_document_says(serve):
    ws = serve(CATALOG)
    ids = furnish(ws, "The locker is blue")
    dead = ws.value("select job_id from _submit_job('derive', 'stuck', 'ana')")
    ws.sql("update _jobs set state = 'dead' where id = %s", dead)
    fresh = ws.ingest(*({"collection": "notes", "entity": "bo", "text": f"note {n}"} for n in range(3)))
    special = {
        "document_history": [{"entity": "ana", "collection": "notes", "key": "locker"}],
        "retry_job": [{"job_id": str(dead)}],
        "correct": [{"id": fresh[0], "text": "better"}],
        "forget": [{"id": fresh[1]}],
        "erase": [{"record_ids": fresh[2:]}],
    }
    refused = {}
    for operation in sorted(OPERATIONS.values(), key=lambda o: (o.name != "promote", o.writes)):
        requests = special.get(operation.name, []) + valid_requests(operation, ids)
        responses = [ws.http.request(**as_http(operation, request)) for request in requests]
        if not any(response.is_success for response in responses):
            refused[operation.name] = responses[0].text
    assert refused == {}, "give these a valid request in furnished.py"
    assert ws.http.get("/health").is_success


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ({}, "'retried' is a required property"),
        ({"retried": "1"}, "is not of type 'integer'"),
        ({"retried": 1, "more": 1}, "'more' was unexpected"),
    ],
)
def test_a_reply_that_strays_is_noticed(reply, complaint):
    (found,) = strays("RetryDeadJobsReply", reply)
    assert complaint in found


@pytest.mark.parametrize(
    "result",
    [["a list"], {"status": "answered"}, {"candidate_set": {"effect": "append", "status": "active"}}],
)
def test_a_run_keeps_its_own_fields_whatever_its_result(ws, result):
    ws.sql("update _runs set result = %s where id = %s", Jsonb(result), ws.ids["runs"])
    assert ws.http.get(f"/runs/{ws.ids['runs']}").json()["run"]["content"]["status"] == "ok"


def test_a_job_leads_to_its_run(ws):
    job = ws.client.job(ws.ids["jobs"])
    assert job["successful_run_id"] == ws.ids["runs"] and ws.ids["runs"] in job["attempt_run_ids"]


def test_a_reset_has_a_derivation_read_again(serve):
    ws = serve(CATALOG)
    furnish(ws, "The locker is blue")
    for policy, pending in [("carry", 0), ("reset", 1)]:
        assert ws.client.rebind_cursor("summarise", entity="ana", policy=policy)["queued"] == pending
        assert ws.value("select count(*) from pending_inputs where processor = 'summarise'") == pending


def test_prune_names_the_old_versions_that_hold_nothing(serve):
    versions = "{name: notes, version: 1, active: false}, {name: notes, version: 2, active: false}"
    ws = serve(f"collections: [{versions}, {{name: notes, version: 3, active: true}}]")
    ws.ingest({"collection": "notes", "collection_version": 2, "entity": "ana", "text": "kept"})
    candidates = ws.client.catalog.prune()["candidates"]
    assert [(old["version"], old["safe_to_delete"]) for old in candidates] == [(1, True), (2, False)]


def test_entities_are_found_by_part_of_their_name_and_counted(ws):
    note = {"collection": "profile", "entity": "team/MÄRZ_1", "key": "city"}
    _, last = ws.ingest(note | {"text": "Linz"}, note | {"text": "Graz"})
    (found,) = ws.http.get("/entities?q=märz_").json()["entities"]
    newest = ws.client.record(last)
    assert found == {
        **{"entity": "team/MÄRZ_1", "records": 1, "record_count": 2},
        **{"last_seq": newest["seq"], "last_seen": newest["created_at"]},
    }
    assert ws.client.entities(q="%")["entities"] == []


def test_runs_are_listed_once_they_have_ended(ws):
    ws.sql("select api_answer('locker', '{cy}')")
    assert ws.client.runs(entity="cy")["runs"] == []
    (run,) = ws.http.get("/runs?entity=cy&status=all").json()["runs"]
    assert (run["status"], run["run_id"]) == ("queued", run["id"])


@pytest.mark.parametrize(
    ("rank", "fits"),
    [
        (["max", [["relevance"], ["similarity"], ["text_match"], ["const", 1], ["score", "size"]]], True),
        (["product", 2, ["saturate", ["age_hours", "created_at"], {"midpoint": 2, "exponent": 1}]], True),
        (SPECS[0]["rank"], True),
        *(
            (rank, False)
            for rank in (["sum", []], ["const"], ["normalize", ["nothing"]], ["age_hours", "noon"])
        ),
    ],
)
def test_the_rank_schema_takes_what_a_search_takes(ws, rank, fits):
    schemas = ws.http.get("/rank/schema").json()
    spec = {"q": "locker", "scope": {"entities": ["ana"]}, "rank": rank}
    assert Draft202012Validator(schemas["search_spec"]).is_valid(spec)
    assert Draft202012Validator(schemas["rank"]).is_valid(rank) == fits
    assert ws.http.post("/search", json=spec).is_success == fits
