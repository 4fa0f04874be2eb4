from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest

from tests.support.worker import wait_until


def test_properties_are_typed_columns_both_ways(ws, entity):
    values = {"stars": 4, "tags": ["a", "b'c"], "due": datetime(2026, 3, 1, tzinfo=UTC), "done": False}
    written = ws.value(
        "insert into notes (entity, text, stars, tags, due, done) values (%s, 'x', %s, %s, %s, %s) returning id",
        entity,
        *values.values(),
    )
    assert ws.sql("select stars, tags, due, done from notes where id = %s", written) == [values]


def test_copy_is_all_or_nothing(ws, entity):
    def copy(stars):
        with ws.connection.cursor().copy("copy notes (entity, text, stars) from stdin") as stream:
            for n in range(2100):
                stream.write_row((entity, f"row {n}", stars if n == 2050 else 1))

    with pytest.raises(psycopg.Error, match=r"records\[2050\].*stars"):
        copy(0)
    copy(5)
    assert ws.value("select count(*) from notes where entity = %s", entity) == 2100
    assert ws.value("select count(*) from _staged") == 0


def test_update_writes_a_version_and_works_out_defaults_afresh(ws, entity):
    ws.sql("insert into pages (entity, key, body, type) values (%s, 'a', 'old', 'person')", entity)
    ws.sql("update pages set body = 'new' where entity = %s", entity)
    assert ws.sql("select text, type, record_type from pages where entity = %s", entity) == [
        {"text": "a: new", "type": "person", "record_type": "record"}
    ]
    ws.sql(
        """update pages set content = content || '{"body": "newer"}', type = null where entity = %s""", entity
    )
    assert ws.value("select content from pages where entity = %s", entity) == {
        "title": "a",
        "body": "newer",
        "text": "a: newer",
    }
    ws.sql("update pages set text = 'my own' where entity = %s", entity)
    ws.sql("update pages set body = 'last' where entity = %s", entity)
    texts = ws.column("select text from history(%s, 'pages', 'a')", entity)
    assert texts == ["my own", "my own", "a: newer", "a: new", "a: old"]


def test_changing_the_key_moves_the_record(ws, entity):
    ws.sql("insert into pages (entity, key, body) values (%s, 'a', 'x')", entity)
    ws.sql("update pages set key = 'b' where entity = %s", entity)
    assert ws.column("select text from pages where entity = %s", entity) == ["b: x"]


def test_keys_can_be_swapped_in_one_statement(ws, entity):
    ws.sql("insert into facts (entity, key, text) values (%s, 'a', 'one'), (%s, 'b', 'two')", entity, entity)
    ws.sql("update facts set key = translate(key, 'ab', 'ba') where entity = %s", entity)
    assert ws.column("select text from facts where entity = %s order by key", entity) == ["two", "one"]


def test_delete_retracts(ws, entity):
    ws.sql("insert into facts (entity, key, text) values (%s, 'a', 'x')", entity)
    ws.sql("delete from facts where entity = %s", entity)
    assert ws.column("select tombstone from history(%s, 'facts', 'a')", entity) == [True, False]


def test_a_repeat_returns_the_stored_id(ws, entity):
    for insert in (
        "insert into pages (entity, key, body) values (%s, 'a', 'x') returning id",
        "insert into notes (entity, text, dedupe_key) values (%s, 'x', 'd') returning id",
    ):
        assert ws.value(insert, entity) == ws.value(insert, entity)
    assert ws.value("select count(*) from records where entity = %s", entity) == 2


@pytest.mark.parametrize(
    "insert",
    [
        "insert into notes (entity, text, dedupe_key) select %s, 'x', 'd' from generate_series(1, 3)",
        "insert into facts (entity, text, key) select %s, 'x', 'k' from generate_series(1, 3)",
    ],
)
def test_rows_that_repeat_each_other_return_ids_that_exist(ws, entity, insert):
    returned = ws.column(f"{insert} returning id", entity)
    assert len(returned) == 3
    assert set(returned) == set(ws.column("select id from records where entity = %s", entity))


def test_a_concurrent_repeat_returns_the_id_that_is_stored(ws, entity):
    insert = "insert into notes (entity, text, dedupe_key) values (%s, 'x', 'd') returning id"
    ws.sql("insert into notes (entity, text) values (%s, 'the entity exists')", entity)
    with ws.connect() as first, ws.connect() as second, ThreadPoolExecutor(1) as thread:
        with first.transaction():
            stored = first.execute(insert, [entity]).fetchone()
            repeating = thread.submit(lambda: second.execute(insert, [entity]).fetchone())
            wait_until(lambda: ws.value("select pg_blocking_pids(%s)", second.info.backend_pid))
        assert repeating.result() == stored
    assert ws.sql("select id from notes where entity = %s and text = 'x'", entity) == [stored]


@pytest.mark.parametrize(
    ("view", "statement"),
    [
        ("pages", "insert into pages (entity, key, body) values (%s, 'b', 'new')"),
        ("pages", "insert into pages (entity, key, body, type) values (%s, 'a', 'old', 'person')"),
        ("pages", "update pages set body = 'new' where entity = %s"),
        ("pages", "update pages set content = content - 'type' where entity = %s"),
        ("pages", "update pages set key = 'b' where entity = %s"),
        ("notes", """insert into notes (entity, content) values (%s, '{"text": "y", "tags": ["a"]}')"""),
        ("notes", "update notes set stars = 5, text = 'new' where entity = %s"),
    ],
)
def test_returning_shows_the_row_as_it_is_stored(ws, entity, view, statement):
    ws.sql("insert into pages (entity, key, body, type) values (%s, 'a', 'old', 'person')", entity)
    ws.sql("insert into notes (entity, text, stars) values (%s, 'old', 1)", entity)
    (returned,) = ws.sql(f"{statement} returning *", entity)
    assert ws.sql(f"select * from {view} where id = %s", returned["id"]) == [returned]


def test_update_corrects_an_event_and_delete_forgets_it(ws, entity):
    first = ws.sql(
        "insert into notes (entity, text, stars, occurred_at) values (%s, 'x', 2, '2020-01-01Z') returning *",
        entity,
    )[0]
    ws.sql("update notes set text = 'y' where entity = %s", entity)
    assert ws.sql("select text, stars, occurred_at from notes where entity = %s", entity) == [
        {"text": "y", "stars": 2, "occurred_at": first["occurred_at"]}
    ]
    assert ws.column("select text from as_of(%s, %s)", first["created_at"], entity) == ["x"]
    ws.sql("delete from notes where entity = %s", entity)
    assert ws.sql("select 1 from notes where entity = %s", entity) == []
    assert ws.sql("select text, ended_by from lineage(%s)", first["id"]) == [
        {"text": "", "ended_by": None},
        {"text": "y", "ended_by": "person"},
        {"text": "x", "ended_by": "person"},
    ]


@pytest.mark.parametrize("statement", ["delete from records", "update records set text = 'changed'"])
def test_not_even_the_owner_writes_through_the_view_of_all_records(ws, entity, statement):
    ws.sql("insert into notes (entity, text) values (%s, 'kept') returning id", entity)
    with pytest.raises(psycopg.Error, match=r"records is read-only.*erase"):
        ws.connection.execute(statement)
    assert ws.column("select text from notes where entity = %s", entity) == ["kept"]


def test_no_public_view_passes_a_write_straight_to_a_table(ws):
    unguarded = ws.column(
        "select table_name from information_schema.views where table_schema = current_schema() "
        "and table_name !~ '^_' and is_updatable = 'YES' and is_trigger_updatable = 'NO'"
    )
    assert unguarded == []
