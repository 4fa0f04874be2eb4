from datetime import UTC, datetime

import psycopg
import pytest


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


@pytest.mark.parametrize("statement", ["update notes set text = 'y'", "delete from notes"])
def test_events_never_change(ws, entity, statement):
    ws.sql("insert into notes (entity, text) values (%s, 'x')", entity)
    with pytest.raises(psycopg.Error, match="never change"):
        ws.sql(f"{statement} where entity = %s", entity)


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
