"""Starting and ceasing to follow a table, and what happens when it changes shape or place."""

import itertools
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from memseek.catalog import CatalogError, parse_catalog
from memseek.compiler import compile_script
from memseek.database.upgrade import migrate_workspace
from memseek.errors import MemseekError
from memseek.local.binaries import postgres_binaries
from tests.support.databases import Workspace, database_on
from tests.support.tickets import COLUMNS, PARTITIONED, TICKETS, URGENT, Application

CATALOG = """\
collections:
  tickets:
    source: {table: tickets, entity: customer_id, columns: [priority]}
    text_projection: "{{subject}}"
"""


def test_compiling_needs_no_database():
    script = compile_script(parse_catalog({"c.yaml": CATALOG + URGENT}, trusted=True), "main")
    assert 'from "public"."tickets" t' in script


@pytest.mark.parametrize(
    ("catalog", "trusted", "told"),
    [
        (CATALOG, False, "c.yaml:3: an uploaded catalog cannot follow a table"),
        (
            CATALOG.replace("table: tickets", "table: a b"),
            True,
            'c.yaml:3: "a b" should be a table as SQL names it',
        ),
        (CATALOG.replace("{{subject}}", "{subject}"), True, "c.yaml:4: .* names no {{column}}"),
        (CATALOG + "    mode: event\n", True, "c.yaml:5: a collection that follows a table is keyed"),
        (CATALOG + "answers: {collection: tickets}\n", True, "c.yaml:5: tickets follows the table tickets"),
    ],
)
def test_mistakes_in_the_catalog(catalog, trusted, told):
    with pytest.raises(CatalogError, match=told):
        parse_catalog({"c.yaml": catalog}, trusted=trusted)


@pytest.mark.parametrize(
    ("definition", "options", "told"),
    [
        (
            TICKETS,
            {"table": "ticket"},
            r"catalog.yaml:3: the database has no table .*did you mean \w+.tickets",
        ),
        (
            TICKETS,
            {"text": "'{{subjet}}'"},
            r'catalog.yaml:4: unknown column of .* "subjet"; did you mean "subject"',
        ),
        (TICKETS, {"text": "null"}, "has no column `text`; say what to search"),
        (TICKETS, {"source": "occurred_at: status"}, '"status" is no timestamp or date'),
        (f"create table tickets ({COLUMNS})", {}, "has no primary key"),
        (PARTITIONED, {"table": "low"}, "is a partition; follow the partitioned table"),
        (f"{TICKETS}; create table child () inherits (tickets)", {}, "Other tables inherit from"),
        (
            TICKETS,
            {"more": "views: {v: {query: {q: x, where: {priority: {gte: high}}}}}\n"},
            'catalog.yaml:5: `gte` on "priority" takes',
        ),
    ],
)
def test_mistakes_that_only_the_database_shows(follow, definition, options, told):
    app = follow(definition, publish=False)
    with pytest.raises(MemseekError, match=told):
        app.publish(**options)
    assert app.triggers() == 0


def test_a_changed_catalog_takes_the_rows_again_and_one_without_source_lets_go(follow):
    app = follow(publish=False)
    app.add(1, 2)
    app.publish()
    assert app.publish()["verdict"] == "unchanged"
    app.publish(source="entity: status", text="'{{subject}}!'")
    assert app.sql("select entity, text from MEMORY order by key") == [
        ("open", "Ticket 1!"),
        ("open", "Ticket 2!"),
    ]

    app.workspace.publish(f"collections: {{{app.name}: {{}}}}")
    app.add(3)
    app.sql("delete from tickets where id = 1; update MEMORY set text = 'By hand' where key = '2'")
    assert (app.triggers(), app.keys(), app.status()) == (0, [1, 2], [])
    app.publish()
    assert (app.keys(), app.differences()) == ([2, 3], [])


@pytest.mark.parametrize(
    ("change", "undo", "told"),
    [
        ("rename body to details", "rename details to body", "has no column body."),
        ("rename id to number", "rename number to id", "has no column id."),
        ("drop status", "add status text default 'new'", "has no column status."),
        ("alter priority type text", "alter priority type integer using 7", "has become text."),
        ("drop constraint tickets_pkey", "add primary key (id)", "primary key of"),
    ],
)
def test_a_table_that_changes_shape_still_takes_writes(follow, change, undo, told):
    app = follow()
    app.add(1)
    app.sql(f"update tickets set subject = 'Warm'; alter table tickets {change}")
    app.sql("insert into tickets values (2, 1, 'Second'); update tickets set subject = subject || '!'")
    app.catch_up()
    assert any(state == "problem" and told in detail for state, detail in app.status())
    assert app.untaken() == {}
    app.sql(f"alter table tickets {undo}")
    app.catch_up()
    assert (app.differences(), [state for state, _ in app.status()]) == ([], ["ok"])


def test_a_wider_column_needs_nothing_and_another_type_needs_a_publish(follow):
    app = follow(TICKETS.replace("id bigint", "id integer"))
    app.add(1)
    app.sql("alter table tickets alter id type bigint, alter status type varchar(9) using upper(status)")
    app.sql("insert into tickets (id, customer_id, subject) values (2 ^ 40, 1, 'Large')")
    assert app.keys() == [1, 2**40]
    app.catch_up()
    assert app.differences() == []
    app.sql("alter table tickets alter priority type text using 'high'")
    app.publish()
    assert app.sql("select distinct priority from MEMORY") == [("high",)]


def test_a_table_that_is_dropped_and_made_again(follow):
    app = follow()
    app.add(1)
    app.sql("drop table tickets")
    migrate_workspace(app.workspace.url, app.workspace.name)
    app.catch_up()
    assert app.keys() == [1]
    assert app.status()[0][1].startswith(f"There is no table {app.name}.tickets.")
    app.sql(TICKETS)
    app.add(2)
    app.catch_up()
    app.add(3)
    assert app.keys() == [2, 3]


def test_triggers_come_through_a_migration_that_holds_up_no_write(follow):
    app = follow(PARTITIONED.replace("(20) to (40)", "(20) to (maxvalue)"))
    triggers = "select array_agg(oid order by oid) from pg_trigger where starts_with(tgname, 'memseek')"
    before = app.sql(triggers)
    app.workspace.sql("update _installed set digest = 'earlier'")
    app.sql("set lock_timeout = '50ms'")
    with ThreadPoolExecutor() as pool:
        migration = pool.submit(migrate_workspace, app.workspace.url, app.workspace.name)
        for ticket in itertools.count():
            app.add(ticket)
            if wait([migration], 0.02).done:
                break
    assert migration.result()
    assert app.sql(triggers) == before
    app.catch_up()
    app.add(ticket + 1, into="high" if ticket >= 19 else "low")
    assert app.keys() == list(range(ticket + 2))


def test_a_table_of_another_owner_with_row_level_security(database_url):
    with database_on(database_url) as url:
        database = url.rpartition("/")[2]
        ours, theirs, clerk = (f"{database}_{duty}" for duty in ("ours", "theirs", "clerk"))
        app = Application(Workspace(url), "shop")
        app.sql(f"""
            create extension vector; create extension unaccent;
            create role {ours} login createrole; create role {theirs}; create role {clerk};
            grant create on database {database} to {ours}, {theirs}; set role {theirs}""")
        app.create(PARTITIONED)
        app.add(1, customer=2)
        app.sql(f"""
            alter table tickets enable row level security; create policy own on tickets using (customer_id = 1);
            grant usage on schema shop to {clerk}; grant all on tickets to {clerk}""")
        app.workspace = Workspace(f"{url}?user={ours}", app.workspace.name)
        with pytest.raises(MemseekError, match=r"GRANT SELECT, TRIGGER ON shop.tickets, shop.low") as refusal:
            app.publish()
        app.sql(refusal.value.detail.partition("allow that: ")[2])
        with pytest.raises(MemseekError, match="Row-level security hides rows"):
            app.publish()
        app.sql(f"reset role; alter role {ours} bypassrls")
        app.publish()

        app.sql(f"set role {theirs}; create table later partition of tickets for values from (40) to (60)")
        app.add(41, into="later")
        app.add(2, into="low")
        app.sql(f"set role {clerk}")
        app.add(21)
        app.sql("reset role")
        assert app.keys() == [1, 2, 21, 41]
        with Workspace(url, app.workspace.name).connect("reader") as reader:
            assert reader.execute("select state from status where topic = 'table shop.tickets'").fetchall()
        app.workspace.publish("collections: {shop: {}}")
        assert app.triggers() == 0
        app.close()
        app.workspace.close()


def test_a_dump_goes_on_following_and_an_archive_opens_without_the_table(database_url, tmp_path):
    with (
        database_on(database_url) as url,
        database_on(database_url) as restored,
        database_on(database_url) as bare,
    ):
        app = Application(Workspace(url, "main"), "shop")
        app.create(PARTITIONED)
        app.publish()
        app.add(1, 21)
        programs = postgres_binaries()
        subprocess.run([programs / "pg_dump", "-Fc", "-f", tmp_path / "dump", url], check=True)
        subprocess.run(
            [programs / "pg_restore", "--exit-on-error", "-d", restored, tmp_path / "dump"], check=True
        )
        copy = Application(Workspace(restored, "main"), "shop")
        copy.add(2, into="low")
        copy.catch_up()
        assert (copy.keys(), copy.workspace.value("select count(*) from records")) == ([1, 2, 21], 3)

        assert app.workspace.cli("export", tmp_path / "main.jsonl").returncode == 0
        imported = Workspace(bare, "main").cli("import", tmp_path / "main.jsonl")
        assert imported.returncode == 0, imported.stderr
        alone = Application(Workspace(bare, "main"), "shop")
        alone.catch_up()
        assert alone.sql("select count(*), pg_typeof(min(priority))::text from MEMORY") == [(2, "bigint")]
        assert "There is no table shop.tickets" in alone.status()[0][1]
        alone.create(TICKETS)
        alone.add(1, 5)
        alone.catch_up()
        assert alone.keys() == [1, 5]
        for opened in (app, copy, alone):
            opened.close()
            opened.workspace.close()


def test_attach_writes_a_catalog_that_publishes(follow, tmp_path):
    app = follow(
        """create table "Runs" (id int primary key, "customerId" int, "Long Description" text, title text, status text,
            password_hash text, "createdAt" timestamp, price numeric, assigned_user_id int);
        insert into "Runs" values (1, 7, 'Along the river', 'Morning', 'done', 'hunter2', '2026-01-01', 3)""",
        publish=False,
    )
    workspace = Workspace(app.workspace.url)
    written = workspace.cli("attach", f'{app.name}."Runs"', cwd=tmp_path)
    assert "Not copied: password_hash, price" in written.stdout, written.stderr
    assert "exists already" in workspace.cli("attach", f'{app.name}."Runs"', cwd=tmp_path).stderr
    assert workspace.cli("publish", "table_runs.yaml", cwd=tmp_path).returncode == 0
    [row] = workspace.sql(
        "select entity, text, status, extract(year from occurred_at) as year from table_runs"
    )
    assert tuple(row.values()) == ("7", "Morning\n\nAlong the river", "done", 2026)
    beside = workspace.cli("attach", f'{app.name}."Runs"', "-o", "more.yaml", cwd=tmp_path).stdout
    assert "would replace" in beside and "publish more.yaml --workspace table_runs`" in beside
    workspace.sql("delete from memseek.workspaces where name = %s", workspace.name)
    workspace.close()
