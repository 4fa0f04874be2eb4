"""`memseek compile --standalone`, and the view `help`."""

import subprocess

import pytest

from memseek.catalog import load_catalog
from memseek.database.standalone import standalone_script
from memseek.database.upgrade import migrate
from memseek.local.binaries import postgres_binaries
from memseek.settings import Settings
from memseek.worker.handlers import handlers_for
from memseek.worker.loop import run_worker
from tests.support.databases import Workspace, database_on
from tests.support.tickets import TICKETS, URGENT, Application
from tests.upgrades.released import differences

# Its description holds what psql, a terminal or a dollar quote could take for its own.
ODD = r"""
collections:
  notes:
    description: "It's :ON_ERROR_STOP \\echo $body$ $$ {x} %s \u202e\r\n\\q\n\nend"
    schema: {properties: {stars: integer}}
views:
  best: {query: {mode: structured, where: {stars: {gte: 4}}}}
"""


def install(url, script):
    command = [postgres_binaries() / "psql", "-X", url, "--file", "-"]
    return subprocess.run(command, input=script.encode(), capture_output=True, timeout=120)


@pytest.fixture
def url(database_url):
    with database_on(database_url) as created:
        yield created


def test_psql_installs_what_a_publish_would(url, database_url):
    with database_on(database_url) as other:
        for name, catalog in [("main", "gbrain"), ("my-tasks", "task_memory")]:
            installed = install(url, standalone_script(load_catalog(catalog), name))
            assert (installed.returncode, installed.stderr) == (0, b"")
            ours, published = Workspace(url, name), Workspace(other, name)
            published.publish(catalog)
            assert differences(ours, published) == {}
            state = "select to_jsonb(c) - 'published_at' || to_jsonb(i) || to_jsonb(m) "
            state += "from _catalog c, _installed i, _migrations m"
            assert ours.value(state) == published.value(state)
            assert migrate(url) == []
            ours.close()
            published.close()
        assert differences(Workspace(url, "memseek"), Workspace(other, "memseek")) == {}

    again = install(url, standalone_script(load_catalog("gbrain"), "main"))
    assert again.returncode
    assert b"schema main is in use" in again.stderr


def test_a_catalogs_text_stays_text_and_another_release_is_refused(url, tmp_path):
    (tmp_path / "odd.yaml").write_text(ODD)
    workspace = Workspace(url, "main")
    script = standalone_script(load_catalog(tmp_path / "odd.yaml"), "main")
    printed = Workspace("no database", "main").cli("compile", "--standalone", tmp_path / "odd.yaml").stdout
    assert printed == script.replace("\r", "")
    assert install(url, script).returncode == 0
    described = workspace.value("select description from help where name = 'notes'")
    assert described == load_catalog(tmp_path / "odd.yaml").collections[0].description
    assert workspace.publish(tmp_path / "odd.yaml")["verdict"] == "unchanged"

    workspace.sql("update memseek._installed set digest = 'other'")
    refused = install(url, standalone_script(load_catalog("gbrain"), "second"))
    assert b"another release of Memseek" in refused.stderr
    assert workspace.value("select to_regnamespace('second')") is None
    workspace.close()


async def test_it_follows_a_table_and_the_worker_serves_it(url, tmp_path):
    app = Application(Workspace(url, "main"), "shop")
    app.create(TICKETS)
    app.add(1)
    (tmp_path / "shop.yaml").write_text(app.catalog(more=URGENT))
    installed = install(url, app.workspace.cli("compile", "--standalone", tmp_path / "shop.yaml").stdout)
    assert installed.returncode == 0, installed.stderr
    app.add(2)
    assert app.keys() == [1, 2]
    app.sql("begin isolation level serializable")
    app.add(3)
    app.sql("commit")
    assert await run_worker(url, drain=True, handlers=handlers_for(Settings(), ["follow"]))
    assert app.keys() == [1, 2, 3]
    app.close()
    app.workspace.close()


def test_help_lists_what_each_role_may_use_with_a_description(publish):
    workspace = publish("agent_memory")
    rows = {row["name"]: row for row in workspace.sql("table help")}
    assert rows["search"]["arguments"].startswith("query text, entity text = NULL, k integer = 10")
    assert [rows[name]["kind"] for name in ("messages", "agent_context", "ask", "status")] == [
        "collection",
        "function",
        "procedure",
        "view",
    ]
    assert "role text" in rows["messages"]["returns"]
    functions = "select proname::text from pg_proc where pronamespace = current_schema()::regnamespace"
    assert set(workspace.column(f"{functions} and proname !~ '^(_|api_)'")) <= rows.keys()
    assert [
        name for name, row in rows.items() if not row["description"] or name.startswith(("_", "api_"))
    ] == []
    with workspace.connect("reader") as reader:
        names = {row["name"] for row in reader.execute("table help")}
    assert ("search" in names, "erase" in names) == (True, False)
    assert f"from {workspace.name}.help" in workspace.cli("psql", input="").stderr
