"""The same memory with no Python: its functions, views and policies."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from memseek import Memory, MemseekError, resources
from memseek.resources import CATALOGS, SQL
from tests.search.test_plans import pages_read
from tests.support.worker import wait_until


def test_a_writer_writes_and_a_reader_only_reads(workspace, agent):
    with workspace.connect("writer") as writer, workspace.connect("reader") as reader:
        # A plain INSERT says nothing of lineage.
        insert = (
            "insert into memories (entity, text) values (memory_entity(%s, 'ana'), 'Budget: 5k') returning id"
        )
        first = writer.execute(insert, [agent]).fetchone()["id"]
        second = writer.execute("select * from memory_revise(%s, 'Budget: 7k')", [first]).fetchone()
        assert (second["lineage_id"], second["revision"]) == (first, 2)
        start = "select task_start('Fix the budget', %s, 'ana') ->> 'task_run_id' as id"
        task = writer.execute(start, [agent]).fetchone()["id"]
        writer.execute("select task_record_turn(%s, 'Is it enough?', 'Just')", [task])

        reader.execute("set default_transaction_read_only = on")
        hits = reader.execute("select content from memory_search('budget', %s, 'ana')", [agent]).fetchall()
        assert hits == [{"content": "Budget: 7k"}]
        context = reader.execute("select task_context(%s) ->> 'text' as text", [task]).fetchone()["text"]
        assert "Budget: 7k" in context and "Is it enough?" in context
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute("select memory_forget(%s)", [first])


async def test_a_role_that_cannot_run_the_worker_is_told_so(workspace, agent):
    role = workspace.value("select memseek.role_name(%s, 'writer')", workspace.name)
    url = make_conninfo(workspace.url, options=f"-c role={role}")
    async with Memory(url, workspace=workspace.name, worker=False) as memory:
        await memory.add("I keep bees", agent)
        assert len(await memory.search("bees", agent)) == 1
    async with Memory(url, workspace=workspace.name) as memory:
        with pytest.raises(MemseekError, match="worker=False"):
            await memory.search("bees", agent)


def test_no_function_takes_the_place_of_one_of_the_engines():
    def functions(folder):
        text = "".join(path.read_text() for path in (SQL / folder).rglob("*.sql"))
        return set(re.findall(r"create or replace function (\w+)", text))

    assert functions("memory") & functions("workspace") == set()


async def test_a_policy_of_ones_own(publish, tmp_path):
    workspace = publish("task_memory")
    catalog = shutil.copytree(CATALOGS / "task_memory", tmp_path / "mine")
    with (catalog / "conf/memory.yaml").open("a") as file:
        file.write(
            "    clinic: {critical_types: [allergy], types: [{type: allergy, pattern: '\\ballergic\\b'}]}\n"
        )
    options = {"workspace": workspace.name, "memory_policy": "clinic", "worker": False}
    async with Memory(workspace.url, catalog=catalog, **options) as memory:
        allergy = await memory.add("Allergic to penicillin", "nurse")
    async with Memory(workspace.url, **options) as memory:
        assert await memory.recall_critical("nurse") == [allergy]


@pytest.mark.parametrize("analysed", [False, True])
def test_work_does_not_grow_with_the_workspace(publish, analysed):
    workspace, numbers = publish("task_memory"), count()
    task, other = (workspace.value("select task_start('Keep bees', %s) ->> 'task_run_id'", a) for a in "ab")
    bees, honey = (
        workspace.value("select memory_id from memory_add(%s, 'a')", t) for t in ("Never rush bees", "Honey")
    )
    workspace.sql("select task_checkpoint(%s, 'Begun'), memory_relate(%s, %s)", task, bees, honey)
    workspace.sql("select task_record_long_input(%s, 'Bees must have water within 100 metres.')", task)
    workspace.sql("alter table _records set (autovacuum_enabled = off)")
    if analysed:
        workspace.sql("analyze _records, _citations, _entities")
    work = {
        "add": "select memory_add('Note {n}', 'c')",
        "revise": "select memory_revise((memory_add('Draft {n}', 'c')).memory_id, 'Final {n}')",
        "record_turn": f"select task_record_turn('{other}', 'Hello {{n}}', 'Hi')",
        "lineage": f"select memory_lineage('{bees}')",
        "traverse": f"select memory_traverse('{bees}')",
        "list": "select memory_list('a')",
        "recall": "select memory_recall('bees', 'a')",
        "context": f"select task_context('{task}')",
        "context of a long task": f"select task_context('{other}', memory_limit => 0, recent_event_limit => 3)",
        "long input context": f"select task_long_input_context('{task}')",
    }

    def measure():
        return {
            name: min(pages_read(workspace, statement.format(n=next(numbers))) for _ in range(7))
            for name, statement in work.items()
        }

    before = measure()
    workspace.sql(
        "select count(*) from task_record_turn(%s, 'a', 'b', tool_calls => %s)",
        other,
        [{"n": "x" * 900}] * 1500,
    )
    workspace.sql(
        "select count(*) from memory_add_batch(%s)",
        [{"content": f"Never {n}", "agent_id": "c"} for n in range(1000)],
    )
    assert {
        name: (before[name], pages) for name, pages in measure().items() if pages > 2 * before[name] + 20
    } == {}


def test_no_function_takes_a_name_of_the_engine():
    """It would replace the engine's, in these workspaces alone."""
    ours, engines = (
        resources.declared_names(file.read_text() for file in (resources.SQL / folder).rglob("*.sql"))
        for folder in ("memory", "workspace")
    )
    assert [ours[kind] & engines[kind] for kind in ours] == [set(), set()]


@pytest.mark.parametrize("write", ["memory_add('Likes jazz', %s)", "memory_purge(%s)"])
def test_a_write_waits_for_a_publish_before_it_takes_its_entity(workspace, agent, write):
    """A publish that derives links again takes every entity, and the two would deadlock."""
    workspace.sql("select memory_add('Likes tea', %s)", agent)
    with ThreadPoolExecutor(1) as thread, workspace.connect() as writer, workspace.connect() as publisher:
        with publisher.transaction():
            publisher.execute("select _hold_writers()")
            writing = thread.submit(writer.execute, f"select {write}", [agent])
            wait_until(
                lambda: workspace.value("select pg_blocking_pids(%s)", writer.info.backend_pid), seconds=10
            )
            publisher.execute("select from _entities where entity = %s for update nowait", [agent])
        writing.result()
