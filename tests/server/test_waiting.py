"""One transaction that stays open holds up only what it has touched."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from tests.support.worker import wait_until

WAITING = (
    "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
)


@pytest.fixture(scope="module")
def ws(serve):
    return serve("collections: {facts: {mode: keyed}}")


def write(ws, entity, **options):
    record = {"collection": "facts", "entity": entity, "key": "city", "text": "Graz"}
    return ws.http.post("/records", json={"records": [record]}, **options)


@contextmanager
def idle_writer(ws, entity):
    with ws.connect() as connection, connection.transaction():
        connection.execute("insert into facts (entity, key, text) values (%s, 'job', 'Baker')", [entity])
        yield


def test_writes_that_wait_for_one_entity_leave_connections_for_the_others(ws, entity):
    with ThreadPoolExecutor(12) as threads, idle_writer(ws, entity):
        waiting = [threads.submit(write, ws, entity) for _ in range(12)]
        wait_until(lambda: ws.value(WAITING) >= 3)
        assert write(ws, "another", timeout=20).status_code == 200
        assert ws.http.get(f"/timeline?entity={entity}", timeout=20).status_code == 200
        assert ws.value(WAITING) == 3
    assert {request.result().status_code for request in waiting} == {200}


def test_a_waiting_write_ends_when_its_client_has_gone(ws, entity):
    with idle_writer(ws, entity):
        with pytest.raises(httpx.ReadTimeout):
            write(ws, entity, timeout=0.5)
        wait_until(lambda: ws.value(WAITING) == 0, seconds=15)
    assert ws.column("select key from facts where entity = %s", entity) == ["job"]


def test_a_reindex_that_waits_lets_other_writers_by(ws, entity):
    with ThreadPoolExecutor(1) as thread, ws.connect() as connection:
        with idle_writer(ws, entity):
            reindexing = thread.submit(connection.execute, "select reindex()")
            wait_until(lambda: ws.value(WAITING) == 1)
            assert write(ws, "another", timeout=20).status_code == 200
            assert not reindexing.done()
        reindexing.result()
