"""Moving in from other programs' databases. Each source is a schema in the very database that it moves to."""

import sqlite3
from contextlib import closing
from hashlib import md5
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID, uuid4

import psycopg
import pytest
from typer.testing import CliRunner

from memseek import Memory, MemseekError
from memseek.cli.main import app
from memseek.importers import databases
from memseek.importers.databases import find_source, import_database
from memseek.settings import Settings
from tests.support.databases import Workspace, database_on


def digits(name):
    return md5(name.encode()).hexdigest()


@pytest.fixture
def moving(database_url, transfer):
    """Sets a source up. `run` imports it into `ws`, which is new."""
    ws, schema = Workspace(database_url), f"source_{uuid4().hex[:8]}"
    url = f"{database_url}{'&' if '?' in database_url else '?'}options=-csearch_path%3D{schema}"
    with psycopg.connect(url, autocommit=True) as source:
        source.execute(f"create schema {schema}")

        def set_up(program, part=None):
            source.execute((Path(__file__).parent / "sources" / f"{program}.sql").read_text())
            found = find_source(url, part)
            return SimpleNamespace(
                ws=ws,
                url=url,
                source=source,
                run=lambda **options: transfer(import_database, ws, url, found, **options),
            )

        yield set_up
        source.execute(f"drop schema {schema} cascade")
        if source.execute("select to_regnamespace(%s)", [ws.name]).fetchone()[0]:
            source.execute("delete from memseek.workspaces where name = %s", [ws.name])
    ws.close()


def test_the_original_keeps_its_catalog_ids_times_and_citations(moving):
    move = moving("original", "shop")
    assert move.run(dry_run=True).written == 9 and move.source.execute(
        "select to_regnamespace(%s)", [move.ws.name]
    ).fetchone() == (None,)
    report, ws = move.run(), move.ws
    assert (report.written, report.skipped, report.left_out["logs of runs"]) == (9, 1, 1)
    assert str(UUID(digits("unfit"))) in report.said[-1] and "stars" in report.said[-1]
    assert ws.column("select text from claims union all select text from pages") == [
        "Lives in Linz",
        "Backdated plan",
    ]
    assert ws.column("select text from explain(%s::uuid)", digits("new")) == [
        "Lives in Linz",
        "I moved to Linz",
    ]
    assert (
        ws.value(
            "select concat_ws(' ', occurred_at::date, created_at::date, content -> 'n') from records where id = %s",
            digits("graz"),
        )
        == "2024-03-01 2024-03-02 0.12345678901234567890123"
    )
    assert ws.column("select r.text from _pending p join _records r on r.seq = p.record_seq") == [
        "I keep bees"
    ]

    ws.sql("select erase(ids => array[%s::uuid])", digits("linz"))
    move.source.execute(
        'update record set content = \'{"text": "I keep wasps"}\' where id = %s', [digits("unread")]
    )
    again = move.run()
    assert (again.written, again.erased, again.left_out["changed since the last import"]) == (0, 1, 1)
    assert ws.column("select text from records where text ~ 'Linz|wasps'") == []


def test_a_source_that_needs_a_choice_a_catalog_or_an_upgrade_says_so(moving):
    move = moving("original", "bare")
    with pytest.raises(MemseekError, match=r"--from: bare \(the original Memseek\), shop"):
        find_source(move.url, None)
    with pytest.raises(MemseekError, match="memseek publish FOLDER"):
        move.run()
    with pytest.raises(MemseekError, match="read-only"), databases._reading(move.url) as connection:
        connection.execute("delete from record")
    move.source.execute("drop table workspace_catalog")
    with pytest.raises(MemseekError, match=r"workspace_catalog.*own migrations"):
        find_source(move.url, None)
    move.source.execute("drop table record")
    with pytest.raises(MemseekError, match="nothing of the original Memseek, Engram or mem0"):
        find_source(move.url, None)


async def test_a_program_for_engram_carries_on_with_its_ids(moving):
    move = moving("engram")
    report, ws = move.run(), move.ws
    assert (report.written, report.skipped, report.left_out["relations between users or agents"]) == (
        18,
        0,
        1,
    )
    assert ws.column("select r.text from _pending p join _records r on r.seq = p.record_seq") == [
        "I sell honey"
    ]
    task, session = f"task_{digits('t')}", f"sess_{digits('s')}"
    async with Memory(
        ws.url,
        workspace=ws.name,
        settings=Settings(model=None),
        worker=False,
        agent_id="a/bot",
        user_id="ana",
    ) as memory:
        assert [m.content for m in await memory.get_memories()] == [
            "The budget is 7k",
            "My manager is Dana",
            "Pay in 45 days",
        ]
        new, old = (await memory.get_lineage(f"mem_{digits('5k')}")).memories
        assert (new.reason, new.metadata, old.valid_to, old.created_at.year) == (
            "Raised",
            {"team": None},
            new.created_at,
            2024,
        )
        assert [r.content for r in await memory.traverse(new.memory_id)] == ["My manager is Dana"]
        assert (await memory.add("My manager is Lee")).revision == 2
        done = await memory.get_task(task)
        assert (done.status, done.outcome, done.started_at.day, done.ended_at.day) == (
            "completed",
            "Done",
            1,
            10,
        )
        assert [e.content for e in await memory.list_events(session_id=session)] == [
            "I keep bees",
            "I sell honey",
            "",
        ]
        assert "About money" in await memory.get_context_block("budget", session_id=session)
        assert "characters 2-16" in (await memory.build_long_input_context(task, query="pay")).text

        await memory.redact_event(f"evt_{digits('read')}")
        await memory.redact_event(f"evt_{digits('document')}")
        assert await memory.forget(f"mem_{digits('dana')}")
        assert move.run().written == 0
        assert ws.column("select text from records where text ~ 'bees|45 days|Dana'") == []
        await memory.purge()
        assert move.run().written == 0


def test_mem0_through_the_command_line(moving, tmp_path):
    move = moving("mem0")
    ws, history = move.ws, tmp_path / "history #1.db"
    with closing(sqlite3.connect(history)) as file, file:
        file.execute("create table history (id, memory_id, new_memory, created_at, updated_at)")
        linz = str(UUID(digits("Lives in Linz")))
        file.executemany("insert into history values (?, ?, ?, '2024-01-01T00:00:00Z', ?)", [
            (1, linz, "Lives in Graz", None), (2, linz, "Lives in Linz", "2024-02-01T00:00:00Z"),
            (3, str(uuid4()), "Deleted", None),
        ])  # fmt: skip
    written = history.read_bytes()

    def memseek(*arguments, url=ws.url):
        return CliRunner().invoke(app, arguments, env={"MEMSEEK_DATABASE_URL": url})

    command = ("import", move.url, "--workspace", ws.name)
    first = memseek(*command)
    assert first.exit_code == 0 and "Imported 3 records" in first.output and "--history" in first.output
    assert "Would import 1 record" in memseek(*command, "--history", str(history), "--dry-run").output
    assert "not in this table (1)" in memseek(*command, "--history", str(history)).output
    assert history.read_bytes() == written
    assert ws.column(
        "select (entity, text, content -> 'metadata' ->> 'priority')::text from memories order by 1"
    ) == [
        '(agent:ana,"Be brief",)',
        '(ana,"Lives in Linz",high)',
    ]
    assert ws.value("select superseded_by::text from records where text = 'Lives in Graz'") == linz
    assert memseek(*command, "--entity", "ana").exit_code == 2
    # In a database of its own, since this visits every workspace.
    with database_on(ws.url) as url, psycopg.connect(url, autocommit=True) as other:
        other.execute((Path(__file__).parent / "sources/mem0.sql").read_text())
        assert "tables of mem0" in memseek("migrate", url=url).output
