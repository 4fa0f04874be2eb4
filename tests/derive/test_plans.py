"""A worker's connection keeps its plans. Those made while the workspace was tiny must still be right when it is not."""

import pytest

from tests.context.parrot import parrot
from tests.support.model_server import Request

PAGES_READ = """
select sum(pg_stat_get_xact_blocks_fetched(oid)) from pg_class where relnamespace = current_schema()::regnamespace
"""


def carry_out(workspace, job):
    request = workspace.value("select _start_run(%s, %s)", job["id"], job["token"])
    reply = {"output": parrot(Request(request, {}, 0, ""))}
    workspace.sql(
        "select _continue_run(%s, %s, %s, 0, %s)", job["id"], job["token"], request["run_id"], reply
    )


def pages_for_each_layer(workspace, entity):
    workspace.ingest({"collection": "messages", "entity": entity, "text": "I keep bees"})
    pages = {}
    for name in ("l1_extract", "scene_synthesis", "persona"):
        workspace.sql("select _gather_jobs()")
        workspace.sql(
            "update _jobs set run_after = '-infinity' where kind = 'derive' and entity = %s", entity
        )
        (job,) = workspace.value("select _claim_jobs('derive', 1, 'test', '1 minute')")["jobs"]
        assert (job["name"], job["entity"]) == (name, entity)
        with workspace.connection.transaction():
            before = workspace.value(PAGES_READ)
            carry_out(workspace, job)
            pages[name] = workspace.value(PAGES_READ) - before
    return pages


@pytest.mark.parametrize("analysed", [False, True])
def test_a_run_does_not_grow_with_the_workspace(publish, analysed):
    workspace = publish("agent_memory")
    tables = workspace.column("select tablename from pg_tables where schemaname = current_schema()")
    for table in tables:
        workspace.sql(f"alter table {table} set (autovacuum_enabled = off)")
    if analysed:
        workspace.ingest({"collection": "persona", "entity": "bo", "key": "k", "text": "rows"})
        workspace.sql(f"vacuum analyze {', '.join(tables)}")
    before = [pages_for_each_layer(workspace, f"early{n}") for n in range(3)][-1]
    workspace.sql(
        "select count(*) from ingest((select jsonb_agg(jsonb_build_object('collection', 'messages',"
        "'entity', 'crowd' || n / 10, 'text', repeat('word' || n || ' ', 60))) from generate_series(1, 3000) as n))"
    )
    after = pages_for_each_layer(workspace, "late")
    # Indexes gain a level.
    assert {name: pages for name, pages in after.items() if pages > 2 * before[name]} == {}, before
