from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest
from psycopg import sql
from psycopg.types.json import Jsonb

from tests.records.conftest import CATALOG


def note(entity, text, **fields):
    return {"collection": "notes", "entity": entity, "text": text, **fields}


def test_a_correction_keeps_the_properties_that_it_does_not_name(ws, entity):
    (old,) = ws.ingest(note(entity, "Lives in Porto", content={"stars": 3, "done": True, "tags": ["a"]}))
    new = ws.value("select correct(%s, 'Lives in Graz', %s)", old, {"stars": 5, "tags": None})
    assert ws.sql("select id, content from notes where entity = %s", entity) == [
        {"id": new, "content": {"text": "Lives in Graz", "stars": 5, "done": True}}
    ]
    assert ws.value("select correct(%s, 'Lives in Graz')", new) == new
    with pytest.raises(psycopg.Error, match=f"has been replaced; the current one is {new}"):
        ws.sql("select correct(%s, 'Lives in Oslo')", old)
    with pytest.raises(psycopg.Error, match="has been replaced"):
        ws.sql("select forget(%s)", old)


@pytest.mark.parametrize("words", ["new words", "a: new words"])
def test_correcting_a_page_leaves_its_old_words_in_no_property(ws, entity, words):
    old = ws.value("insert into pages (entity, key, body) values (%s, 'a', 'old') returning id", entity)
    ws.sql("select correct(%s, %s)", old, words)
    assert ws.value("select content from pages where entity = %s", entity) == {
        "title": "a",
        "body": "new words",
        "text": "a: new words",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("' '", "cannot be blank"),
        ("null", "is required"),
        ("'x', '[]'", "must be an object"),
        ("""'x', '{"stars": 9}'""", "stars"),
    ],
)
def test_a_bad_correction_changes_nothing(ws, entity, arguments, message):
    (kept,) = ws.ingest(note(entity, "Kept"))
    with pytest.raises(psycopg.Error, match=message):
        ws.sql(f"select correct(%s, {arguments})", kept)
    assert ws.column("select id::text from notes where entity = %s", entity) == [kept]


@pytest.mark.parametrize("fields", [{}, {"collection": "facts", "key": "k"}], ids=["event", "keyed"])
def test_forgetting_can_be_repeated_and_a_replay_does_not_undo_it(ws, entity, fields):
    record = note(entity, "Secret", dedupe_key="d") | fields
    (forgotten,) = ws.ingest(record)
    ws.sql("select forget(%s), forget(%s)", forgotten, forgotten)
    assert ws.ingest(record) == [forgotten]
    assert ws.column("select is_current from records where entity = %s", entity) == [False, False]
    with pytest.raises(psycopg.Error, match="no longer remembered"):
        ws.sql("select correct(%s, 'Back')", forgotten)


def test_a_backdated_record_that_names_the_head_becomes_the_head(ws, entity):
    slot = {"collection": "facts", "entity": entity, "key": "city"}
    (head,) = ws.ingest(slot | {"text": "Porto", "occurred_at": "2024-06-01"})
    (newer,) = ws.ingest(slot | {"text": "Graz", "occurred_at": "2024-01-01", "supersedes": [head]})
    assert ws.column("select text from facts where entity = %s", entity) == ["Graz"]
    assert ws.column("select id::text from lineage(%s)", head) == [newer, head]


def test_an_unknown_id_is_refused_among_no_records_too(publish):
    ws = publish(CATALOG)
    ws.sql("vacuum analyze _records")
    functions = ws.column(
        "select proname from pg_proc where pronamespace = current_schema()::regnamespace "
        "and proname !~ '^_' and proargtypes[0] = 'uuid'::regtype and pronargs - pronargdefaults = 1"
    )
    assert {"api_record", "lineage", "forget"} <= set(functions)
    for name in functions:
        with pytest.raises(psycopg.Error) as refusal:
            ws.sql(sql.SQL("select * from {}(%s)").format(sql.Identifier(name)), uuid4())
        assert refusal.value.sqlstate in ("MS404", "MS409"), name


@pytest.mark.parametrize("through_view", [False, True], ids=["ingest", "view"])
def test_batches_that_meet_in_opposite_orders_do_not_deadlock(ws, entity, through_view):
    records = [note(f"{entity}-{n % 150}", f"Note {n}", dedupe_key=str(n)) for n in range(300)]
    statement = (
        "insert into notes (entity, text, dedupe_key) "
        "select * from jsonb_to_recordset(%s) as r (entity text, text text, dedupe_key text)"
        if through_view
        else "select from ingest(%s)"
    )

    def write(batch):
        with ws.connect() as connection:
            connection.execute(statement, [Jsonb(batch)])

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write, [records, records[::-1]]))
    assert ws.value("select count(*) from notes where starts_with(entity, %s)", entity) == 300
