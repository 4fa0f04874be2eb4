import pytest

from memseek.database.upgrade import migrate
from tests.support.databases import Workspace, database_on

CATALOG = """
collections: {sales: {schema: {properties: {units: integer}}}}
views:
  shares: {kind: sql, materialized: true, sql: "select entity, 100 / units as share from sales"}
"""


@pytest.fixture(scope="module")
def w(other_server):
    with database_on(other_server) as url:
        workspace = Workspace(url, "shop")
        workspace.publish(CATALOG)
        yield workspace
        workspace.close()


def fix(w, topic):
    return w.column("select fix from status where state = 'problem' and topic = %s", topic)


def test_a_workspace_left_behind_by_an_upgrade(w):
    w.sql("update _installed set digest = 'an earlier release'")
    assert fix(w, "release") == ["memseek migrate"]
    assert migrate(w.url) == ["shop"]
    assert fix(w, "release") == []


def test_a_materialized_view_whose_query_fails(w):
    w.sql(
        "insert into sales (entity, text, units) values ('north', 'Nothing sold', 0); select refresh_views()"
    )
    assert fix(w, "view shares") == ["memseek publish MENDED_CATALOG --workspace shop"]
    w.publish(CATALOG.replace("/ units", "/ nullif(units, 0)"))
    assert fix(w, "view shares") == []


def test_requests_do_not_pile_up_where_only_tick_runs(w):
    for _ in range(3):
        w.sql("insert into sales (entity, text, units) values ('north', 'An anvil', 1)")
    waiting = sorted(w.column("select kind from jobs"))
    w.sql("update _job_requests set requested_at = now() - interval '2 minutes'; select tick()")
    assert w.value("select count(*) from _job_requests") == 0
    assert sorted(w.column("select kind from jobs")) == waiting != []
    assert fix(w, "worker") == ["memseek worker"]


def test_a_scheduled_step_that_fails(w):
    shown = "select topic, detail from status where state = 'problem' and topic ~ '^tick'"
    step = (
        "create or replace function _tick_sums() returns void language plpgsql as 'begin perform 1 / %s; end'"
    )
    w.sql(f"{step % 0}; select tick()")
    assert w.sql(shown) == [{"topic": "tick sums", "detail": "This scheduled step fails: division by zero"}]
    w.sql(f"{step % 1}; select tick()")
    assert w.sql(shown) == []


def test_stems_of_another_server_are_made_again_with_no_command(w):
    w.sql("insert into sales (entity, text, units) values ('south', 'Added a bellows', 1)")
    w.sql("update _indexed set terms = '{}'; update _indexed_with set server = server - 1")
    found = "select text from search('added', 'south', mode => 'text')"
    assert (fix(w, "stems"), w.column(found)) == (["memseek migrate"], [])
    w.sql("select tick(); select tick()")
    assert (fix(w, "stems"), fix(w, "release"), w.column(found)) == ([], [], ["Added a bellows"])
