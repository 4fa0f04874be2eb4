import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from memseek.sdk import MemseekError


def fact(entity, text, key="city", **fields):
    return {"collection": "facts", "entity": entity, "key": key, "text": text, **fields}


def current(ws, entity):
    return ws.column("select text from facts where entity = %s order by key", entity)


def test_a_backfill_does_not_displace_the_present(ws, entity):
    ws.ingest(fact(entity, "Porto", occurred_at="2024-06-01"))
    ws.ingest(fact(entity, "Graz", occurred_at="2024-01-01"))
    assert current(ws, entity) == ["Porto"]
    assert ws.column("select text from search('Graz Porto', entity => %s)", entity) == ["Porto"]
    assert ws.column(
        "select text from search('Graz Porto', entity => %s, as_of => '2024-03-01')", entity
    ) == ["Graz"]
    assert ws.column("select text from as_of('2024-03-01', %s)", entity) == ["Graz"]
    assert ws.column("select text from history(%s, 'facts', 'city')", entity) == ["Porto", "Graz"]


def test_a_future_date_does_not_outrank_later_writes(ws, entity):
    ws.ingest(fact(entity, "Oslo", occurred_at="2999-01-01"))
    ws.ingest(fact(entity, "Bern"))
    assert current(ws, entity) == ["Bern"]


def test_the_second_writer_from_one_revision_gets_a_conflict(ws, entity):
    *_, fourth = ws.ingest(*(fact(entity, f"plan {n}", "plans/q3") for n in range(4)))
    ws.ingest(fact(entity, "A's plan", "plans/q3", expected_id=fourth, occurred_at="2001-01-01"))
    with pytest.raises(MemseekError, match="revision 5") as raised:
        ws.client.records.ingest(**fact(entity, "B's plan", "plans/q3", expected_id=fourth))
    assert raised.value.status_code == 409
    assert current(ws, entity) == ["A's plan"]


def test_repeating_the_head_writes_nothing(ws, entity):
    assert len(set(ws.ingest(fact(entity, "Graz"), fact(entity, "Graz")))) == 1


def test_a_retraction_hides_the_slot_and_keeps_its_history(ws, entity):
    ws.ingest(fact(entity, "Graz"), fact(entity, None, tombstone=True))
    assert current(ws, entity) == []
    versions = ws.client.document_history(entity=entity, collection="facts", key="city")["versions"]
    assert [version["tombstone"] for version in versions] == [True, False]


def test_a_draft_is_never_current(ws, entity):
    ws.ingest(fact(entity, "Graz"), fact(entity, "Linz", status="draft"))
    assert current(ws, entity) == ["Graz"]


def test_supersession_by_id_happens_once_and_within_the_entity(ws, entity):
    event = {"collection": "notes", "entity": entity}
    (old,) = ws.ingest(event | {"text": "Standup is at 3pm"})
    with pytest.raises(psycopg.Error, match="has no record"):
        ws.ingest(event | {"entity": "someone else", "text": "x", "supersedes": [old]})
    (new,) = ws.ingest(event | {"text": "Standup is at 4pm", "supersedes": [old]})
    assert ws.column("select id::text from notes where entity = %s", entity) == [new]
    assert ws.column("select id::text from lineage(%s)", old) == [new, old]
    with pytest.raises(psycopg.Error, match="already superseded"):
        ws.ingest(event | {"text": "Standup is at 5pm", "supersedes": [old]})


def test_concurrent_writers_leave_one_head(ws, entity):
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda n: ws.client.records.ingest(**fact(entity, f"city {n}")), range(30)))
    history = ws.sql("select revision, is_current from history(%s, 'facts', 'city')", entity)
    assert history == [{"revision": n, "is_current": n == 30} for n in range(30, 0, -1)]


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_dated_writes_gives_the_same_past(ws, entity, seed):
    chance = random.Random(seed)
    start = datetime(2024, 1, 1, tzinfo=UTC)
    writes = [(chance.randrange(12), n, chance.choice("ab"), chance.random() < 0.2) for n in range(40)]
    records = [
        fact(entity, None if gone else str(n), key, tombstone=gone, dedupe_key=str(n))
        | {"occurred_at": (start + timedelta(day)).isoformat()}
        for day, n, key, gone in writes
    ]
    while records:
        size = chance.randint(1, 9)
        ws.ingest(*records[:size])
        del records[:size]
    for day in range(12):
        latest = {key: None if gone else str(n) for at, n, key, gone in sorted(writes) if at <= day}
        expected = [text for _, text in sorted(latest.items()) if text]
        assert (
            ws.column("select text from as_of(%s, %s) order by key", start + timedelta(day), entity)
            == expected
        )
    assert current(ws, entity) == expected
