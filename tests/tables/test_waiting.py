"""The application's write neither waits nor fails. What it could not take is caught up later."""

import pytest

from memseek.settings import Settings
from memseek.worker.handlers import handlers_for
from memseek.worker.loop import run_worker
from tests.support.databases import Workspace, throwaway_database
from tests.support.tickets import DERIVED, PARTITIONED, TICKETS, Application


@pytest.mark.parametrize("level", ["read committed", "repeatable read"])
@pytest.mark.parametrize("more", ["", DERIVED], ids=["alone", "with a derivation"])
def test_customers_in_opposite_orders(follow, level, more):
    app = follow(more=more)
    app.add(1, 2, customer=1)
    app.add(3, 4, customer=2)
    first, second = app.connect(), app.connect()
    for connection in (first, second):
        connection.execute(f"begin isolation level {level}")
    for connection, ticket in ((first, 1), (second, 3), (first, 4), (second, 2)):
        connection.execute("update tickets set status = 'closed' where id = %s", [ticket])
    app.add(5, on=first)
    app.add(6, on=second)
    for connection in (first, second):
        connection.execute("commit")
    assert app.untaken() == ({"2": "waiting", "4": "waiting"} if more else {})
    if more:
        assert (
            "waiting",
            'Rows not taken yet: another transaction was in the way. Keys: "2", "4"',
        ) in app.status()
        app.workspace.sql("select tick()")
    assert (app.differences(), app.untaken()) == ([], {})


def test_new_customers_in_opposite_orders(follow):
    app = follow()
    first, second = app.connect(), app.connect()
    for connection in (first, second):
        connection.execute("begin")
    for ticket, (connection, customer) in enumerate([(first, 1), (second, 2), (first, 2), (second, 1)]):
        app.add(ticket, customer=customer, on=connection)
    first.execute("commit")
    app.catch_up()
    assert app.untaken() == {"2": "waiting"}
    second.execute("commit")
    app.catch_up()
    assert (app.keys(), app.untaken()) == ([0, 1, 2, 3], {})


def test_writers_of_one_partition_each_hold_no_other(follow):
    app = follow(PARTITIONED)
    first, second = app.connect(), app.connect()
    for connection, ticket, partition in ((first, 1, "low"), (second, 21, "high")):
        connection.execute("begin")
        app.add(ticket, customer=ticket, into=partition, on=connection)
    for connection, partition in ((first, "low"), (second, "high")):
        connection.execute(f"truncate {partition}")
    app.add(2, into="low", on=first)
    for connection in (first, second):
        connection.execute("commit")
    app.catch_up()
    assert app.keys() == [2]


def test_serializable_writers_of_one_customer_both_commit(follow):
    app = follow()
    first, second = app.connect(), app.connect()
    for ticket, connection in enumerate([first, second]):
        connection.execute("begin isolation level serializable")
        app.add(ticket, on=connection)
    assert app.sql(
        "select count(*) from pg_locks where mode = 'SIReadLock' and pid = %s", first.info.backend_pid
    ) == [(0,)]
    for connection in (first, second):
        connection.execute("commit")
    app.catch_up()
    assert app.keys() == [0, 1]


@pytest.mark.parametrize(
    "statement", ["delete from tickets", "update tickets set customer_id = 2", "truncate tickets"]
)
def test_a_snapshot_older_than_the_backfill(follow, statement):
    app = follow(publish=False)
    app.add(1)
    for publishes in (True, False):
        old = app.connect()
        old.execute("begin isolation level repeatable read; select 1")
        app.publish() if publishes else app.catch_up()
        old.execute(f"{statement}; commit")
        app.catch_up()
        assert app.differences() == []
        app.sql("delete from tickets")
        app.sql("begin isolation level serializable")
        app.add(1)
        app.sql("commit")


@pytest.mark.parametrize(
    "holding",
    [
        "select reindex()",
        "select _hold_writers()",
        "select erase(entity => '1')",
        "lock _records, _definitions, _job_requests",
    ],
)
def test_work_of_ours_in_progress_holds_up_no_write(follow, holding):
    app = follow()
    app.add(1)
    with app.workspace.connect() as ours, ours.transaction():
        ours.execute(holding)
        app.add(2)
    assert app.untaken() == {"2": "waiting"}
    app.catch_up()
    assert app.keys()[-1] == 2


def test_a_statement_is_not_pushed_past_its_timeout(follow):
    app = follow()
    app.sql("set statement_timeout = '900ms'")
    app.add(*range(500))
    app.sql("reset statement_timeout")
    assert "near its timeout" in app.status()[-1][1]


def test_a_backfill_goes_on_where_it_stopped_and_holds_no_write_up(follow):
    app = follow()
    app.sql("set session_replication_role = replica")
    app.add(*range(1200))
    app.sql("reset session_replication_role")
    batch = "select _compare_batch(collection, spec -> 'functions') from _table_states"
    app.workspace.sql("select _ask_for_comparison(%s)", app.name)
    with app.workspace.connect() as backfill, backfill.transaction():
        backfill.execute(batch)
        app.sql(
            "update tickets set subject = 'Changed' where id in (1, 700); delete from tickets where id in (2, 701)"
        )
    assert app.workspace.value("select compared_rows from followed_tables") == 500
    assert app.status()[0][1].startswith("Comparing its rows")
    app.catch_up()
    assert (app.differences(), app.untaken()) == ([], {})


async def test_prepared_transactions_and_a_worker_where_serializable_is_the_default():
    with throwaway_database(max_prepared_transactions=2, default_transaction_isolation="serializable") as url:
        app = Application(Workspace(url), "shop")
        app.create(TICKETS)
        app.publish()
        for ticket, level in enumerate(["read committed", "serializable"]):
            app.sql(f"begin isolation level {level}")
            app.add(ticket)
            app.sql("prepare transaction 'both'")
            app.sql("commit prepared 'both'")
        await run_worker(url, drain=True, handlers=handlers_for(Settings(), ["follow"]))
        assert app.keys() == [0, 1]
        app.close()
        app.workspace.close()
