"""Keys, limits, the error envelope, /health and /metrics."""

import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from memseek.sdk.operations import OPERATIONS
from memseek.server.keys import create_key, key_workspace
from tests.support.databases import Workspace, database_on
from tests.support.server import bearer, running_server
from tests.support.worker import wait_until

NOTES = "collections: {notes: {}, plans: {}}"
SOME_ID = "00000000-0000-4000-8000-000000000000"


@pytest.fixture(scope="module")
def ws(serve):
    return serve(NOTES)


def note(entity, text, **more):
    return {"collection": "notes", "entity": entity, "text": text, **more}


def refusal(response):
    assert response.json()["detail"]
    return response.status_code, response.json()["error"]


def test_every_route_but_health_needs_a_key(server):
    routes = [
        (o.method, o.path.format_map(dict.fromkeys(o.path_fields, SOME_ID))) for o in OPERATIONS.values()
    ]
    with httpx.Client(base_url=server) as stranger:
        for method, path in [*routes, ("GET", "/metrics"), ("POST", "/mcp")]:
            for headers in ({}, bearer("msk_wrong"), {"Authorization": "Basic YTpi"}):
                response = stranger.request(method, path, headers=headers)
                assert refusal(response) == (401, "unauthorized"), path
                assert response.headers["WWW-Authenticate"] == "Bearer"
        assert stranger.get("/health").json()["db"] is True
        assert {
            (m.upper(), p) for p, item in stranger.get("/openapi.json").json()["paths"].items() for m in item
        } > {(operation.method, operation.path) for operation in OPERATIONS.values()}


def test_a_key_is_stored_hashed_and_stops_when_revoked(ws):
    key = ws.cli("key", "create", "--name", "laptop").stdout.removesuffix("\n")
    assert ws.http.get("/catalog", headers=bearer(key)).json()["workspace"] == ws.name
    assert key[16:] not in str(ws.sql("select k::text from memseek.api_keys k"))

    (listed,) = (k for k in json.loads(ws.cli("key", "list", "--json").stdout) if k["name"] == "laptop")
    assert ws.cli("key", "revoke", listed["id"]).returncode == 0
    assert refusal(ws.http.get("/catalog", headers=bearer(key))) == (401, "unauthorized")
    assert key_workspace(ws.url, key) is None
    assert key_workspace(ws.url, ws.key) == ws.name


def test_a_new_workspace_takes_its_first_catalog_over_http(ws):
    name = f"{ws.name}-new"
    headers = bearer(ws.cli("create-workspace", name).stdout.strip())
    assert refusal(ws.http.get("/tools", headers=headers)) == (409, "no_catalog")
    published = ws.http.post("/catalog", headers=headers, json={"files": {"catalog.yaml": NOTES}}).json()
    assert (published["workspace"], published["loaded"]) == (name, True)
    ws.sql("delete from memseek.workspaces where name = %s", name)


def test_a_read_only_key_reads_and_cannot_write(ws):
    headers = bearer(create_key(ws.url, ws.name, read_only=True))
    ws.ingest(note("reader", "kept"))
    assert (
        refusal(ws.http.post("/records", headers=headers, json={"records": [note("reader", "x")]}))[0] == 403
    )
    assert refusal(ws.http.post("/erase", headers=headers, json={"entity": "reader"})) == (403, "read_only")
    assert refusal(ws.http.post("/answer", headers=headers, json={"question": "?", "save": True}))[0] == 403
    assert [r["text"] for r in ws.http.get("/timeline?entity=reader", headers=headers).json()["records"]] == [
        "kept"
    ]


@pytest.mark.parametrize(
    ("method", "path", "body", "expected", "named"),
    [
        ("POST", "/records", b'{"records": [', (422, "invalid_json"), "column 14"),
        ("POST", "/records", b'{"records": "\xff"}', (422, "invalid_json"), "0xff"),
        ("POST", "/records", b"[" * 100_000, (422, "invalid_json"), "nested"),
        ("POST", "/search", b'{"k": NaN}', (422, "invalid_json"), "NaN"),
        ("POST", "/records", b"[]", (422, "request_schema"), "object"),
        ("POST", "/records", b'{"recrods": []}', (422, "request_schema"), "did you mean records"),
        ("GET", "/search?query=x", None, (422, "request_schema"), "it takes q, entity"),
        ("POST", "/catalog?dry_run=true", b'{"dry_run": false}', (422, "request_schema"), "twice"),
        ("GET", "/timeline?entity=a&entity=b", None, (422, "request_schema"), "twice"),
        ("GET", "/timeline?entity=a&limit=ten", None, (422, "request_schema"), "limit"),
        ("GET", "/records/7", None, (422, "invalid_id"), "id"),
        ("GET", f"/records/{SOME_ID}", None, (404, "record_not_found"), SOME_ID),
        ("GET", "/nowhere", None, (404, "not_found"), "/nowhere"),
        ("DELETE", "/records", None, (405, "method_not_allowed"), "DELETE"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_refusal_names_its_cause(ws, method, path, body, expected, named):
    response = ws.http.request(method, path, content=body)
    assert refusal(response) == expected
    assert named in response.json()["detail"]


def test_query_strings_carry_lists_numbers_and_booleans(ws):
    ws.ingest(note("a&b/c", "one"), note("a&b/c", "two", collection="plans"), note("a&b/c", "three"))
    query = {"entity": "a&b/c", "limit": 2, "include_system": "False"}
    for collections in ("notes,plans", ["notes", "plans"]):
        page = ws.http.get("/timeline", params={**query, "collections": collections}).json()
        assert ([record["text"] for record in page["records"]], page["truncated"]) == (["three", "two"], True)


def test_awkward_text_is_cleaned_and_reported(ws):
    body = json.dumps({"records": [note("awkward", "ok\0done \ud83d 🙂")]}).encode("utf-8-sig")
    stored = ws.http.post("/records", content=body).json()
    assert stored["cleaned"] == ["records[0].text"]
    assert ws.column("select text from notes where entity = 'awkward'") == ["ok\ufffddone \ufffd 🙂"]


@pytest.mark.parametrize(
    "addition",
    [
        "models: {providers: {p: {adapter: openai_compat, base_url: 'https://example.invalid/v1'}}}",
        "models: {providers: {p: {adapter: openai_compat, api_key_env: HOME}}}",
        "derivations: {d: {sources: {n: {kind: changes, collections: [notes]}}, "
        "tasks: [{id: t, use: sql, with: {query: 'select 1'}}], emit: {collection: plans}}}",
    ],
)
def test_a_catalog_over_http_holds_no_sql_url_or_variable(ws, addition):
    before = ws.http.get("/catalog").json()
    response = ws.http.post("/catalog", json={"files": {"catalog.yaml": f"{NOTES}\n{addition}"}})
    assert refusal(response) == (422, "definition")
    assert "an uploaded catalog cannot" in response.json()["detail"]
    assert ws.http.get("/catalog").json() == before


def test_bodies_and_statements_are_limited(ws):
    body = json.dumps({"records": [note("limits", "x", key="slot")]}).encode().ljust(1000)
    with (
        running_server(ws.url, max_body_bytes=1000, request_seconds=0.5) as url,
        httpx.Client(base_url=url, headers=bearer(ws.key)) as http,
        ws.connect() as blocker,
    ):
        for too_large in (body + b" ", iter([body, b" "])):
            assert refusal(http.post("/records", content=too_large)) == (413, "request_too_large")
        with blocker.transaction():
            blocker.execute("lock table _records")
            assert refusal(http.post("/records", content=body)) == (504, "timeout")
            assert (
                ws.value(
                    "select count(*) from pg_locks where relation = '_records'::regclass and not granted"
                )
                == 0
            )
        assert ws.value("select count(*) from notes where entity = 'limits'") == 0
        assert ws.http.post("/records", content=body).status_code == 200


def test_a_blocked_workspace_leaves_connections_for_others(ws, serve):
    other = serve(NOTES)
    waiting = "select count(*) from pg_locks where relation = '_records'::regclass and not granted"
    with ThreadPoolExecutor(12) as threads, ws.connect() as blocker, blocker.transaction():
        blocker.execute("lock table _records")
        blocked = [threads.submit(ws.http.get, "/timeline?entity=ana") for _ in range(12)]
        wait_until(lambda: ws.value(waiting) >= 7)
        assert other.http.post("/records", json={"records": [note("ana", "one")]}).status_code == 200
        assert ws.value(waiting) == 7
    assert {request.result().status_code for request in blocked} == {200}


def test_a_failure_inside_is_logged_without_its_text(serve, caplog):
    ws = serve(NOTES)
    ws.sql(
        "create or replace function api_catalog() returns jsonb language plpgsql "
        "as $$ begin raise 'plum'; end $$"
    )
    with caplog.at_level(logging.ERROR):
        response = ws.http.get("/catalog")
    assert refusal(response) == (500, "internal_error")
    assert [record.fields for record in caplog.records] == [
        {"operation": "catalog", "error": "SQLSTATE P0001"}
    ]
    assert "plum" not in response.text


def test_health_follows_the_worker_and_the_database(database_url):
    with database_on(database_url) as url, running_server(url) as server:
        own, admin = Workspace(url), Workspace(database_url)
        assert httpx.get(f"{server}/health").json() == {"ok": True, "db": True, "worker": "stalled"}
        own.sql("select memseek._report_worker('one', null)")
        assert httpx.get(f"{server}/health").json()["worker"] == "ok"
        own.sql("update memseek.workers set seen_at = now() - interval '1 minute'")
        assert httpx.get(f"{server}/health").json()["worker"] == "stalled"

        name = own.value("select current_database()")
        own.close()
        admin.sql(f"alter database {name} allow_connections false")
        admin.sql("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = %s", name)
        down = httpx.get(f"{server}/health", timeout=20)
        assert (down.status_code, down.json()["db"]) == (503, False)
        admin.sql(f"alter database {name} allow_connections true")
        admin.close()
        deadline = time.monotonic() + 30
        while httpx.get(f"{server}/health", timeout=20).status_code != 200:
            assert time.monotonic() < deadline


def test_metrics_are_the_workspaces_own(ws, serve):
    def samples(workspace):
        families = text_string_to_metric_families(workspace.http.get("/metrics").text)
        return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}

    other = serve(NOTES)
    other.http.post("/records", json={"records": [note("ana", "one"), note("ana", "two")]})
    other.http.get("/views")
    assert samples(other)["memseek_unembedded_records",] == 2
    assert samples(other)["memseek_request_seconds_count", "views", "200"] == 1
    assert ("memseek_request_seconds_count", "views", "200") not in samples(ws)
