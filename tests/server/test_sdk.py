"""One suite for the SDK, over PostgreSQL and over HTTP."""

import socket
from datetime import UTC, datetime

import httpx
import pytest

from memseek.sdk import MemseekClient, MemseekError, MemseekHTTPError, SyncMemseekClient
from memseek.sdk.operations import OPERATIONS
from tests.server.furnished import ARGUMENTS, CATALOG, furnish, valid_requests


@pytest.fixture(scope="module")
def ws(serve):
    workspace = serve(CATALOG)
    workspace.ids = furnish(workspace, "The locker is blue")
    return workspace


@pytest.fixture(params=["postgresql", "http"])
def address(request, server):
    """A client's arguments, for a workspace."""
    if request.param == "http":
        return lambda workspace: {"url": server, "api_key": workspace.key}
    return lambda workspace: {"url": workspace.url, "workspace": workspace.name}


def test_reads_give_the_same_result_on_both(ws, server):
    with SyncMemseekClient(server, ws.key) as remote:
        for operation in OPERATIONS.values():
            for arguments in [] if operation.writes else valid_requests(operation, ws.ids):
                # The decay in a rank expression moves with the clock.
                arguments.get("spec", {}).pop("rank", None)
                assert remote.call(operation.name, **arguments) == ws.client.call(operation.name, **arguments)


def test_writes_versions_feedback_and_erasure(ws, address, request):
    entity = f"名前 a/b&c,d?{request.node.name}"
    note = {"collection": "notes", "entity": entity, "key": "city/home"}
    with SyncMemseekClient(**address(ws)) as client:
        first = client.records.ingest(**note, text="Porto\0", occurred_at=datetime(2024, 6, 1, tzinfo=UTC))
        assert first["cleaned"] == ["records[0].text"]
        client.records.ingest(**note, text="Graz", expected_id=first["inserted"][0]["id"])
        with pytest.raises(MemseekHTTPError) as stale:
            client.records.ingest(**note, text="Oslo", expected_id=first["inserted"][0]["id"])
        assert stale.value.status_code == 409

        versions = client.document_history(entity=entity, collection="notes", key="city/home")["versions"]
        assert [version["content"]["text"] for version in versions] == ["Graz", "Porto\ufffd"]
        assert [hit["text"] for hit in client.search(query="graz", entity=entity)["hits"]] == ["Graz"]
        with client.artifact("brief@1").use({"entity": entity, "words": "graz"}) as use:
            assert "Graz" in use.content
            assert client.feedback.for_use(use.id).thumbs_up()["type"] == "thumbs_up"
        assert client.erase(entity=entity)["deleted_count"] >= 2
    assert ws.value("select count(*) from records where entity = %s", entity) == 0


@pytest.mark.parametrize(
    ("call", "status", "code"),
    [
        (lambda client: client.record("00000000-0000-4000-8000-000000000000"), 404, "record_not_found"),
        (lambda client: client.record("../catalog"), 422, "invalid_id"),
        (lambda client: client.query_view("fnid?x=1"), 404, "view_not_found"),
        (lambda client: client.query_view("find", **ARGUMENTS, colour="red"), 422, "view_parameter"),
        (lambda client: client.catalog.publish_files(files={"a.yaml": "views: ["}), 422, "definition"),
        (
            lambda client: client.catalog.publish_files(files={"a.yaml": "collections: {a: {}}"}),
            409,
            "catalog_incompatible",
        ),
    ],
)
async def test_errors(ws, address, call, status, code):
    async with MemseekClient(**address(ws)) as client:
        with pytest.raises(MemseekError) as raised:
            await call(client)
    error = raised.value
    assert (error.status_code, error.payload["error"], error.payload["detail"]) == (status, code, str(error))
    assert ("compatibility" in error.payload) == (code == "catalog_incompatible")


def test_a_write_survives_connections_that_were_closed_while_idle(ws, address):
    note = {"collection": "notes", "entity": "idle", "text": "hello"}
    others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    with SyncMemseekClient(**address(ws)) as client:
        client.records.ingest(**note)
        ws.sql(f"select pg_terminate_backend(pid, 5000) {others} and query ~ %s", f"{ws.name}.*api_")
        assert client.records.ingest(**note)["inserted"]
        assert client.erase(entity="idle")["deleted_count"] == 2


async def test_a_client_of_the_callers_is_used_and_left_open(ws, server):
    async with httpx.AsyncClient() as http:
        async with MemseekClient(f"{server}/", f"{ws.key}\n", client=http) as client:
            assert (await client.catalog.retrieve())["workspace"] == ws.name
        assert not http.is_closed


def test_no_key_no_server_and_the_wrong_server_are_explained(server):
    with pytest.raises(MemseekError, match="needs an api_key"):
        MemseekClient(server)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        with SyncMemseekClient(f"http://{host}", "key") as client, pytest.raises(MemseekError, match=host):
            client.views()
    proxy = httpx.Client(
        transport=httpx.MockTransport(lambda request: httpx.Response(502, text="<h1>Bad Gateway"))
    )
    with pytest.raises(MemseekError, match=r"502.*Bad Gateway"):
        SyncMemseekClient(server, "key", client=proxy).views()
