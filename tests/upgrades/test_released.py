"""What release 0.1.0 wrote opens whole in this one."""

import asyncio
import hashlib
from contextlib import closing
from decimal import Decimal

import httpx
import pytest
from typer.testing import CliRunner

import memseek
from memseek import resources
from memseek.catalog.loading import read_files
from memseek.cli.main import app
from memseek.database.upgrade import migrate
from memseek.errors import MemseekError
from memseek.importers.importing import import_path
from memseek.importers.report import Report
from memseek.importers.workspace import open_workspace
from memseek.server.keys import create_key, key_workspace
from tests.support.databases import Workspace, database_on
from tests.support.server import bearer, running_server
from tests.upgrades.make_fixture import EDITED_CATALOG, KEY
from tests.upgrades.released import FIXTURE, RECORDS, WORKSPACES, differences, released_database

CATALOGS = {"brain": "gbrain", "main": "agent_memory", "own": EDITED_CATALOG, "tasks": "task_memory"}
COMMANDS = [
    "status",
    "ask bees",
    "graph",
    "budget 5 --each",
    "import -",
    "export -",
    "mcp --check",
    "key list",
]
KEPT = [
    RECORDS,
    "select seq, start, embedding::text from _vectors order by 1, 2",
    "select id, kind, error_kind from _jobs where state = 'dead' order by id",
]
USERS_READS = [
    "select * from public.rules order by id",
    "select * from public.best_about_bees",
    "select * from public.degrees order by 1",
    "select public.latest('cy')",
    "select id from main.my_jobs where state = 'dead'",
]
PUBLIC_VIEWS = """
select oid, relname from pg_class
where relnamespace = current_schema()::regnamespace and relkind in ('v', 'm') and relname !~ '^_'
    and relname not in (select name from _compiled where kind = 'materialized view')
"""


def kept(w):
    with w.connect() as connection:
        return [connection.execute(query).fetchall() for query in KEPT + USERS_READS * (w.name == "main")]


def refusals(url):
    """What each way in raises."""
    found = {}
    for command in COMMANDS:
        found[command] = CliRunner().invoke(app, command, env={"MEMSEEK_DATABASE_URL": url}).exception
    for name, start in {
        "connect": lambda: memseek.connect(url),
        "Memory": lambda: asyncio.run(memseek.Memory(url, workspace="tasks").connect()),
    }.items():
        with pytest.raises(MemseekError) as refused:
            start()
        found[name] = refused.value
    return found


@pytest.fixture(scope="module")
def upgraded(database_url):
    with released_database(database_url) as url:
        workspaces = {name: Workspace(url, name) for name in WORKSPACES}
        workspaces["own"].sql("create view public.takings as table totals; grant select on totals to public")
        for w in workspaces.values():
            w.before, w.public_views = kept(w), w.sql(PUBLIC_VIEWS)
        workspaces["main"].refusals = refusals(url)
        assert migrate(url) == ["memseek", *WORKSPACES]
        yield workspaces
        for w in workspaces.values():
            w.close()


@pytest.fixture(scope="module")
def fresh(database_url):
    with database_on(database_url) as url:
        for name, catalog in CATALOGS.items():
            Workspace(url, name).publish(catalog)
        yield url


def imported(url, name, file):
    report = Report(pytest.fail)
    with open_workspace(url, name) as workspace:
        import_path(workspace, FIXTURE / file, report)
    return Workspace(url, name)


def test_the_first_migration_is_frozen():
    files = [
        *sorted(resources.MIGRATIONS.glob("0001/*/*")),
        resources.MIGRATIONS / "versions/0001_initial.py",
    ]
    digest = hashlib.sha256(b"".join(file.name.encode() + file.read_bytes() for file in files))
    assert digest.hexdigest() == "61555865cd2850e2efa83a11b8fd06f663bde89dce4973587ea33398c697d4c4"


@pytest.mark.parametrize("name", ["memseek", *WORKSPACES])
def test_the_schema_is_that_of_a_fresh_install(upgraded, fresh, name):
    found = differences(Workspace(upgraded["main"].url, name), Workspace(fresh, name))
    assert {
        key: both for key, both in found.items() if key != "relation totals" and "my_jobs" not in key
    } == {}


@pytest.mark.parametrize("name", WORKSPACES)
def test_records_vectors_jobs_and_users_views_are_whole(upgraded, name):
    w = upgraded[name]
    assert kept(w) == w.before
    assert w.column("select detail from status where state = 'problem' and fix ~ 'migrate'") == []


@pytest.mark.parametrize("name", WORKSPACES)
def test_public_views_are_replaced_in_place(upgraded, name):
    """So that an owner who could not make other roles' views again never has to."""
    w = upgraded[name]
    remade = [view["relname"] for view in w.public_views if view not in w.sql(PUBLIC_VIEWS)]
    # A materialized view cannot be given a column, nor can `key` be given another collation.
    assert set(remade) - set(w.column("select name from _compiled")) == {"records", "run_costs"}


@pytest.mark.parametrize("way_in", [*COMMANDS, "connect", "Memory"])
def test_the_migration_is_asked_for_first(upgraded, way_in):
    refusal = str(upgraded["main"].refusals[way_in])
    assert "is of Memseek 0.1.0" in refusal and "`memseek migrate`" in refusal


def test_it_goes_on_working(upgraded):
    main, brain, tasks = upgraded["main"], upgraded["brain"], upgraded["tasks"]
    assert all(main.before)
    assert migrate(main.url) == []
    assert key_workspace(main.url, KEY) == "main"
    assert main.value("select count(*) from pending_inputs where entity = 'cy'") > 0
    with main.connect("reader") as reader:
        # Its stem was "ad" where the index was built.
        found = reader.execute("select text from search('added', 'ana', mode => 'text')").fetchall()
        assert {row["text"] for row in found} == {"I added a second hive"}
    with brain.connect("writer") as writer, writer.transaction(force_rollback=True):
        writer.execute("insert into pages (entity, key, body) values ('me', 'people/omar', 'Omar mills.')")
        assert len(writer.execute("select from edges where subject = 'people/maya'").fetchall()) == 2
    assert tasks.column("select content from memory_search('manager', 'potter')")[0] == "My manager is Teo"


@pytest.mark.parametrize("name", ["brain", "main", "tasks"])
def test_an_unedited_bundled_catalog_is_followed(upgraded, name):
    assert upgraded[name].value("select files from _catalog") == read_files(CATALOGS[name])


def test_an_edited_catalog_keeps_its_names(upgraded):
    w = upgraded["own"]
    assert w.publish(EDITED_CATALOG)["verdict"] == "unchanged"
    assert (w.column("select key from forget('shop')"), w.value("select orders from correct")) == (["a"], 1)
    assert w.column("select text from entities order by 1") == ["A forge", "A nested doll"]
    assert w.value("select total from takings") == Decimal("12345678901234567.89")
    assert w.value("select has_table_privilege('public', 'totals', 'select')")


@pytest.mark.parametrize("name", WORKSPACES)
def test_its_archives_import(upgraded, database_url, fresh, name):
    with database_on(database_url) as url, closing(imported(url, name, f"{name}.jsonl.gz")) as w:
        assert [w.sql(query) for query in KEPT] == upgraded[name].before[: len(KEPT)]
        assert differences(w, Workspace(fresh, name)) == {}
        assert w.value("select files from _catalog") == upgraded[name].value("select files from _catalog")
        assert w.value("select count(*) from _upgrade_steps") == 0


def test_its_exports_of_one_entity_import(upgraded, fresh):
    written = "select id, content::text from records order by seq"
    for entity in ("shop", "deep"):
        w = imported(fresh, "own", f"own-{entity}.jsonl.gz")
    with closing(w):
        assert w.sql(written) == upgraded["own"].sql(written)


def test_a_record_that_is_too_deep_now_is_still_served(upgraded):
    w = upgraded["own"]
    record, key = w.value("select id from entities where entity = 'deep'"), create_key(w.url, "own")
    assert w.client.record(record)["text"] == "A nested doll"
    with running_server(w.url) as server:
        assert httpx.get(f"{server}/records/{record}", headers=bearer(key)).text.count('"in"') == 1500
