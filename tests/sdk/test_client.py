import subprocess
import sys
from datetime import UTC, datetime

import pytest

from memseek.sdk import MemseekClient, MemseekError, SyncMemseekClient


@pytest.fixture(scope="module")
def ws(publish):
    return publish("collections: {notes: {}}")


async def test_both_clients_give_the_same_results(ws):
    async with MemseekClient(ws.url, workspace=ws.name) as client:
        stored = await client.records.ingest(
            entity="ana", text="I moved to Graz", occurred_at=datetime(2026, 3, 1, tzinfo=UTC)
        )
        record = await client.record(stored["inserted"][0]["id"])
    # Inside a running event loop, as in a notebook.
    with SyncMemseekClient(ws.url, workspace=ws.name) as blocking:
        assert blocking.record(record["id"]) == record
        assert blocking.search(query="Graz", entity="ana")["hits"][0]["id"] == record["id"]
    assert record["occurred_at"] == "2026-03-01T00:00:00Z"


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        (lambda client: client.call("recrod"), "not_found", "no operation is named 'recrod'"),
        (lambda client: client.record("12"), "invalid_id", "first 8"),
        (lambda client: client.timeline(entity="ana", limits=3), "request_schema", "did you mean limit"),
        (lambda client: client.timeline(entity=None), "request_schema", "entity: is required"),
        (lambda client: client.timeline(entity="ana", limit=10**12), "request_schema", "out of range"),
        (lambda client: client.timeline(entity="ana", collections="nots"), "collection", "notes"),
        (lambda client: client.records.ingest(entity="ana", text=object()), "request_schema", "JSON"),
    ],
)
def test_a_bad_request_names_its_cause(ws, call, code, words):
    with pytest.raises(MemseekError, match=words) as raised:
        call(ws.client)
    assert raised.value.code == code


def test_a_missing_workspace_or_database_is_explained(ws):
    with (
        SyncMemseekClient(ws.url, workspace="absent") as client,
        pytest.raises(MemseekError, match="publish"),
    ):
        client.entities()
    with SyncMemseekClient(ws.url + "_absent") as client, pytest.raises(MemseekError, match="does not exist"):
        client.entities()


def test_reads_carry_on_after_their_connection_is_cut(ws):
    with SyncMemseekClient(ws.url + "?application_name=cut", workspace=ws.name) as client:
        before = client.entities()
        ws.sql("select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name = 'cut'")
        assert client.entities() == before


@pytest.mark.parametrize("module", ["memseek.sdk", "memseek.cli.main"])
def test_importing_loads_no_heavy_library(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = {"litellm", "onnxruntime", "numpy", "sqlglot", "pydantic", "alembic", "fastapi", "psycopg"}
    assert not heavy & set(loaded.split())
