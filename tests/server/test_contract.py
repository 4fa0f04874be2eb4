"""The fields that outside programs read. More may be added; none of these may go."""

import pytest

from memseek.sdk.operations import OPERATIONS
from tests.server.furnished import CATALOG, SPECS, WALK, as_http, furnish, valid_requests

BELIEF = "id collection collection_version key type run_id citations status depth ready enrichment_error"
BELIEF += " occurred_at created_at"
CITATION = "id text subject object predicate content"
PAGE = "next_before_seq truncated"
REPORT = "workspace verdict publishable stored_rows changes rewrites blockers notes"
USE = "id artifact render_sha256 learning_target snapshot_id telemetry created_at expires_at expired"
VIEW = "view parameters hits input_record_ids truncated"
# Operation, then the path to an object in its response, then that object's fields.
CONTRACT = {
    "catalog": {"": "workspace source package catalog_hash files"},
    "compatibility": {"": REPORT},
    "publish": {"": REPORT},
    "ingest": {"": "inserted duplicates", "inserted": "index id ready"},
    "record": {
        "": "id seq entity type collection collection_version key text content status dedupe_key derived_from"
        " tombstone occurred_at created_at scores annotations run_id depth ready"
    },
    "timeline": {
        "": PAGE,
        "records": "id seq collection key type status ready tombstone run_id text occurred_at created_at",
    },
    "document": {
        "": "entity status retractions",
        "beliefs": f"{BELIEF} text",
        "freshness": "derivation last_run_at dirty pending_unready job error_kind",
    },
    "document_history": {"": PAGE, "versions": f"{BELIEF} seq content tombstone"},
    "search": {
        "": "ranking rendered truncated",
        "hits": "id rank score rank_score source_ranks text",
    },
    "quick_search": {"": "ranking rendered truncated", "hits": "id rank score rank_score text"},
    "views": {
        "views": "name version active kind graph parameters input_schema collections required_capabilities"
    },
    "query_view": {"": f"{VIEW} ranking rendered", "view": "name version"},
    "render_artifact": {
        "": "rendered",
        "manifest": "artifact package parameters input_record_ids tokens truncated rendered_sha256",
        "manifest.blocks.found": "ids tokens omitted truncated",
    },
    "snapshot_artifact": {"": "run_id record_id seq entity collection key status ready manifest"},
    "artifact": {"": "artifact entity snapshot stale stale_reasons"},
    "use_artifact": {
        "": f"{USE} content",
        "render": "tokens truncated",
        "artifact": "name version definition_hash",
    },
    "artifact_use": {"": USE},
    "feedback": {"": "record_id ready duplicate collection entity type artifact_use"},
    "promote": {"": "promotion_run_id promoted skipped output_ids"},
    "run_processor": {"": "job_id enqueued coalesced run_after"},
    "job": {
        "": "id kind state derivation entity reasons dedupe_key run_after attempts lease_until done_at dead_at"
        " last_error_kind attempt_run_ids successful_run_id"
    },
    "runs": {
        "": PAGE,
        "runs": "id seq entity processor output_count created_at operation status job_id trigger_reasons"
        " source_kind completed_at ms error_kind",
    },
    "run": {
        "": "outputs missing_output_ids output_count next_output_offset truncated",
        "run": "id seq entity content depth derived_from created_at",
        "run.content.candidate_set": "effect coverage status covered_keys",
        "run.content.candidate_set.divergence": "collection key change active_record_id candidate_record_id",
    },
    "tools": {
        "": "protocol catalog package",
        "interface": "name version title instructions",
        "tools": "name title description kind binding endpoint input_schema output_schema",
    },
    "erase": {"": "erasure_record_id deleted_count affected_entity_count index_delete_job_id"},
}


@pytest.fixture(scope="module")
def ws(serve):
    workspace = serve(CATALOG)
    workspace.ids = furnish(workspace, "The locker is blue")
    return workspace


def missing(response, shapes):
    assert response.is_success, response.text
    absent = []
    for path, fields in shapes.items():
        found = response.json()
        for step in filter(None, path.split(".")):
            found = found[step][0] if isinstance(found[step], list) else found[step]
        absent += [f"{path}.{field}" for field in fields.split() if field not in found]
    return absent


def send(ws, name, arguments):
    return ws.http.request(**as_http(OPERATIONS[name], arguments))


@pytest.mark.parametrize("name", CONTRACT)
def test_a_response_has_its_fields(ws, name):
    arguments = {
        "search": {"spec": SPECS[1]},
        "document_history": {"entity": "ana", "collection": "notes", "key": "locker"},
        "erase": {"record_ids": ws.ingest({"collection": "notes", "entity": "bo", "text": "soon gone"})},
    }.get(name) or valid_requests(OPERATIONS[name], ws.ids)[0]
    assert missing(send(ws, name, arguments), CONTRACT[name]) == []


def test_a_graph_view_has_its_fields(ws):
    shapes = {"": f"{VIEW} nodes", "paths": "nodes edge_ids depth", "citations": CITATION}
    assert missing(send(ws, "query_view", {"name": "walk@1", "parameters": WALK}), shapes) == []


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
