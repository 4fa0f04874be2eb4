from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import uuid4

import psycopg
import pytest
from psycopg.types.json import Jsonb

from memseek.sdk import MemseekError


def note(entity, text="A note", **fields):
    return {"collection": "notes", "entity": entity, "text": text, **fields}


def test_rows_come_back_in_order_with_duplicates_marked(ws, entity):
    batch = [note(entity, "one", dedupe_key="a"), note(entity, "two"), note(entity, "one", dedupe_key="a")]
    rows = ws.sql("select * from ingest(%s)", batch)
    assert [row["duplicate"] for row in rows] == [False, False, True]
    assert rows[0]["id"] == rows[2]["id"]
    assert ws.column("select text from records where entity = %s order by seq", entity) == ["one", "two"]


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"content": {"stars": 9}}, "content_schema", "stars"),
        ({"content": []}, "request_schema", "content: must be an object"),
        ({"text": " \n"}, "text_required", "text"),
        ({"text": 5}, "text_required", "text"),
        (
            {"collection": "pages", "key": "k", "text": " "},
            "text_required",
            "or else each value in {{title}}",
        ),
        ({"content": {"text": "other"}}, "text_mismatch", "content.text"),
        ({"entity": None}, "request_schema", "entity"),
        ({"entity": "x" * 256}, "request_schema", "1 to 255"),
        ({"collection": "note"}, "collection", "facts, notes, pages"),
        ({"key": "k"}, "record_mode", "events"),
        ({"collection": "facts"}, "record_mode", "key: is required"),
        ({"occurred_at": "01/02/2024"}, "request_schema", "ISO 8601"),
        ({"occurred_at": "2024-02-30"}, "request_schema", "ISO 8601"),
        ({"derived_from": ["nope"]}, "invalid_id", "nope"),
        ({"derived_from": [str(uuid4())]}, "parent_not_found", "no record"),
        ({"supersedes": [str(uuid4())]}, "parent_not_found", "no record"),
        ({"tombstone": True}, "tombstone", "needs a key"),
        ({"embedding": ["x"]}, "request_schema", "embedding"),
        ({"scores": {"a": "high"}}, "request_schema", "numbers"),
        ({"stars": 3}, "request_schema", "stars: is not a field"),
    ],
)
def test_an_invalid_record_fails_its_batch_and_is_named(ws, entity, change, code, words):
    with pytest.raises(psycopg.Error) as raised:
        ws.ingest(note(entity), note(entity) | change)
    error = raised.value.diag
    assert (error.sqlstate, error.constraint_name) == ("MS422", code)
    assert error.message_primary.startswith("records[1]") and words in error.message_primary
    assert ws.column("select id from records where entity = %s", entity) == []


def test_a_dedupe_key_with_other_content_is_a_conflict(ws, entity):
    ws.ingest(note(entity, "one", dedupe_key="a"))
    with pytest.raises(MemseekError) as raised:
        ws.client.records.ingest(**note(entity, "two", dedupe_key="a"))
    assert (raised.value.status_code, raised.value.code) == (409, "dedupe_conflict")


def test_eight_writers_with_one_dedupe_key_store_one_record(ws, entity):
    ws.ingest(note(entity))
    start = Barrier(8)

    def write(_):
        with ws.connect() as connection:
            start.wait()
            record = Jsonb([note(entity, "Invoices go out on the 3rd", dedupe_key="invoices")])
            return connection.execute("select * from ingest(%s)", [record]).fetchone()

    with ThreadPoolExecutor(8) as threads:
        rows = list(threads.map(write, range(8)))
    assert len({row["id"] for row in rows}) == 1
    assert sum(not row["duplicate"] for row in rows) == 1


def test_a_time_without_a_zone_is_utc_in_any_session(ws, entity):
    with ws.connect() as connection:
        connection.execute("set timezone = 'Asia/Tokyo'")
        record = Jsonb(note(entity, occurred_at="2024-05-01 09:30"))
        written = connection.execute("select id from ingest(%s)", [record]).fetchone()["id"]
    assert ws.client.record(written)["occurred_at"] == "2024-05-01T09:30:00Z"


def test_nul_and_lone_surrogates_are_cleaned_and_reported(ws, entity):
    awkward = note(entity, "ok\x00done \ud83d 🐝", content={"memo": "a\x00b"})
    result = ws.client.records.ingest_many([note(entity), awkward, note(entity, "\ud83d\udc1d \\u0000")])
    assert result["cleaned"] == ["records[1].text", "records[1].content.memo"]
    texts = ws.column("select text from records where entity = %s order by seq", entity)
    assert texts == ["A note", "ok\ufffddone \ufffd 🐝", "🐝 \\u0000"]


def test_ten_megabytes_are_taken_and_far_more_refused(ws, entity):
    (written,) = ws.ingest(note(entity, "remembering " * 875_000))
    assert ws.value("select length(text) from notes where id = %s", written) == 10_500_000
    with pytest.raises(psycopg.Error, match="32 MiB"):
        ws.sql("insert into notes (entity, text) values (%s, repeat('x', 34000000))", entity)


def test_explain_leads_down_to_the_evidence(ws, entity):
    first, second = ws.ingest(note(entity, "first"), note(entity, "second"))
    (claim,) = ws.ingest(note(entity, "claim", derived_from=[first, second]))
    (summary,) = ws.ingest(note(entity, "summary", derived_from=[claim]))
    rows = ws.sql("select depth, text from explain(%s)", summary)
    assert [tuple(row.values()) for row in rows] == [
        (0, "summary"),
        (1, "claim"),
        (2, "first"),
        (2, "second"),
    ]
    assert ws.client.record(summary)["depth"] == 2
    drawn = [line.split("  [")[0] for line in ws.cli("explain", summary).stdout.splitlines()]
    assert drawn == ["summary", "└─ claim", "   ├─ first", "   └─ second"]


def test_a_derived_record_needs_a_citation(ws, entity):
    with pytest.raises(psycopg.Error, match="must cite"):
        ws.sql("select _ingest(%s, derived_by => 'summary')", note(entity))


def test_stored_records_cannot_be_rewritten(ws):
    with pytest.raises(psycopg.Error, match="immutable"):
        ws.sql("update _records set text = 'other'")


def test_the_timeline_pages_newest_first(ws, entity):
    ws.ingest(
        *(
            note(entity, str(n)) if n % 2 else note(entity, str(n), collection="facts", key=str(n))
            for n in range(5)
        )
    )
    first = ws.client.timeline(entity=entity, limit=3)
    rest = ws.client.timeline(entity=entity, before_seq=first["next_before_seq"])
    assert [record["text"] for record in first["records"] + rest["records"]] == list("43210")
    assert (first["truncated"], rest["truncated"]) == (True, False)


@pytest.mark.parametrize("name", ["nots", "notes@1"])
def test_search_refuses_what_is_not_a_collections_name(ws, entity, name):
    with pytest.raises(psycopg.Error, match="no collection is named"):
        ws.sql("select * from search('tea', %s, collections => %s)", entity, [name])
