"""Each entity's daily budget, and its costs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.chat import restate, think
from tests.support.model_server import ModelServer
from tests.support.worker import wait_until

CATALOG = """
collections:
  notes: {mode: event}
  claims: {mode: event}
derivations:
  - name: claim
    trigger: {write: {collections: [notes]}}
    sources:
      new: {collections: [notes], max_records: 1}
    tasks:
      - {id: found, use: llm, with: {prompt: "{{new.rendered}}"}}
    emit: {collection: claims}
"""


@pytest.fixture(scope="module")
def published(publish):
    return publish(CATALOG)


@pytest.fixture
def w(published):
    published.sql("select erase(entity => e.entity) from _entities e")
    published.sql("truncate _runs, _pruned_costs, _entity_budgets cascade")
    published.sql("update _budget set spent_tokens = 0")
    published.sql("select set_daily_budget(4000), reset_entity_budget()")
    return published


def write(w, entity, count):
    """Then let the worker do what it may. Returns how many of the entity's notes have been read."""
    w.ingest(*({"collection": "notes", "entity": entity, "text": f"note {n}"} for n in range(count)))
    with ModelServer(chat=restate) as server:
        think(w, server)
    return w.value("select count(*) from claims where entity = %s", entity)


def standing(w, entity):
    (row,) = w.client.call("budget", entity=entity)["entities"]
    return row


def test_someone_alone_may_spend_it_all(w):
    w.sql("select _entity_id('artifact:brief')")
    assert write(w, "ana", 30) < 30
    assert standing(w, "ana")["spent_today"] >= 4000


def test_busy_entities_leave_enough_for_a_quiet_one(w):
    write(w, "quiet", 1)
    assert 30 > write(w, "first", 30) > write(w, "second", 30) > 0
    assert 1800 < standing(w, "first")["spent_today"] < 2400
    assert write(w, "quiet", 1) == 2
    assert w.column("select entity from entity_budgets where paused order by 1") == ["first", "second"]
    assert w.sql("select paused, paused_entities from budget") == [{"paused": False, "paused_entities": 2}]
    assert "--entity NAME" in w.value("select detail from status where topic = 'derive claim'")
    spent = (
        "select entity, sum(prompt_tokens + completion_tokens) as spent_today from runs group by 1 order by 1"
    )
    assert w.sql(spent) == w.sql("select entity, spent_today from entity_budgets order by 1")

    w.sql("update _budget set day = day - 1")
    w.sql("update _entity_budgets set day = day - 1")
    assert not standing(w, "first")["paused"]
    w.sql("select tick()")
    assert w.value("select count(*) from _entity_budgets") == 0


def test_a_limit_for_one_beats_the_limit_for_all(w):
    assert "may use 1." in w.cli("budget", 1, "--each").stdout
    assert (write(w, "ana", 3), write(w, "bo", 3)) == (1, 1)
    assert "its own" in w.cli("budget", "--unlimited", "--entity", "ana").stdout
    assert (write(w, "ana", 1), write(w, "bo", 1)) == (4, 1)
    w.cli("budget", "--reset", "--entity", "ana", check=True)
    assert (standing(w, "ana")["limit_from"], standing(w, "new")["daily_tokens"]) == ("all", 1)
    w.sql("select reset_entity_budget()")
    assert write(w, "bo", 1) == 5


def test_erasure_takes_the_name_and_leaves_the_totals_and_the_limit(w):
    w.sql("select set_entity_budget(1, 'zq77')")
    write(w, "zq77", 1), write(w, "zq78", 2), write(w, "bo", 1)
    w.sql("select _prune_runs(array(select min(seq) from _runs group by entity)), refresh_views(true)")
    calls = "select entity, calls from run_costs where calls > 0 order by 1"
    assert [tuple(row.values()) for row in w.sql(calls)] == [("bo", 1), ("zq77", 1), ("zq78", 2)]
    w.sql("select erase(entity => 'zq77'), erase(entity => 'zq78')")
    for _ in range(2):
        assert [tuple(row.values()) for row in w.sql(calls)] == [("bo", 1), (None, 3)]
        assert "zq7" not in str([w.sql(f"table {name}") for name in ("_pruned_costs", "_entity_budgets")])
        w.sql("select tick(), refresh_views(true)")
    assert write(w, "zq77", 1) == 0


def test_runs_that_are_pruned_during_an_erasure_lose_the_name_too(w):
    write(w, "zq77", 1)
    with w.connect() as eraser, w.connect() as pruner, ThreadPoolExecutor(1) as thread:
        with eraser.transaction():
            eraser.execute("select erase(entity => 'zq77')")
            pruning = thread.submit(pruner.execute, "select _prune_runs(array(select seq from _runs))")
            wait_until(lambda: w.value("select pg_blocking_pids(%s)", pruner.info.backend_pid))
        pruning.result()
    assert w.sql("select entity, calls from _pruned_costs where calls > 0") == [{"entity": "", "calls": 1}]
