import httpx
import pytest

from memseek.database.connections import connect
from memseek.server.keys import create_key
from tests.operations.lived_in import CATALOG, goes_on_working, move_in, readings
from tests.support.databases import Workspace, database_on
from tests.support.deployment import pgbouncer_before
from tests.support.server import bearer, running_server
from tests.support.worker import drain


@pytest.fixture(scope="module")
def direct(other_server):
    with database_on(other_server) as url:
        w = Workspace(url, "main")
        yield w
        w.close()


@pytest.fixture(scope="module")
def pooled(direct, model):
    """Installed, published, written to and worked on through PgBouncer alone."""
    with pgbouncer_before(direct.url) as url:
        w = move_in(Workspace(url, "main"), model)
        yield w
        w.close()


def test_the_sdk_and_the_worker(pooled, direct):
    assert readings(direct)
    pooled.connection = direct.connect()
    goes_on_working(pooled)


def test_the_server(pooled, model):
    key = create_key(pooled.url, "main")
    with (
        running_server(pooled.url) as url,
        httpx.Client(base_url=url, headers=bearer(key), timeout=60) as http,
    ):
        for number in range(8):
            note = {"collection": "notes", "entity": "cy", "text": f"Parcel {number} came"}
            http.post("/records", json={"records": [note]}).raise_for_status()
            assert len(http.get("/search?q=parcel&entity=cy").json()["hits"]) == number + 1
        assert "memseek_jobs" in http.get("/metrics").text


def test_export_and_import(pooled, direct, tmp_path):
    drain(pooled)
    direct.sql("select refresh_views()")
    (tmp_path / "notes.jsonl").write_text(
        '{"collection": "pages", "key": "kiln", "text": "Fire on Mondays"}\n'
    )
    for arguments in (
        ["export", "all.jsonl"],
        ["import", "all.jsonl", "--workspace", "copy"],
        ["import", "notes.jsonl", "--entity", "di"],
    ):
        result = pooled.cli(*arguments, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert readings(Workspace(direct.url, "copy")) == readings(direct)
    assert direct.column("select key from pages where entity = 'di'") == ["kiln"]


def test_nothing_is_left_on_a_pooled_connection_for_its_next_user(pooled, model):
    assert pooled.publish(CATALOG.replace("URL", model.url).replace("as notes", "as n"))["loaded"]
    leftovers = """
        select name from pg_settings where source = 'session' and name not in
            ('application_name', 'client_encoding', 'DateStyle', 'TimeZone', 'standard_conforming_strings')
        union all select name from pg_prepared_statements
        union all select pg_listening_channels()
        union all select name from pg_cursors where is_holdable
        union all select mode from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()"""
    with connect(pooled.url) as connection:
        assert [row for _ in range(8) for row in connection.execute(leftovers)] == []
