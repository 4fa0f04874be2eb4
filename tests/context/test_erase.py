import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest
from psycopg import sql
from psycopg.types.json import Jsonb

from memseek.catalog import read_files
from memseek.sdk import MemseekError
from tests.context.parrot import parrot
from tests.support.chat import think
from tests.support.model_server import Reply
from tests.support.traces import holders, relations
from tests.support.worker import drain, wait_until

SECRET = "quetzal"
PERSON = "zenobia"
HOSTED_EMBEDDING = """
providers: {{hosted: {{adapter: openai_compat, base_url: "{url}"}}}}
embedding: {{provider: hosted, model: hashes, dimensions: 16, space: hashes}}
"""


def settle(ws, server):
    """Derive, embed, refresh and analyze, so that every copy that can exist does."""
    drain(ws, model="openai/scripted", model_api_base=server.url)
    ws.sql("select tick(), refresh_views(force => true)")
    for name in relations(ws):
        ws.sql(sql.SQL("analyze {}").format(sql.Identifier(name)))


def bundled(publish, server, name):
    server.chat = parrot
    return publish({**read_files(name), "conf/models.yaml": HOSTED_EMBEDDING.format(url=server.url)})


def message(entity, text):
    return {"collection": "messages", "entity": entity, "text": text}


def ask(ws, entity, question):
    return ws.value("select api_answer(%s, array[%s], save => true)", question, entity)


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


@pytest.mark.parametrize("whole_entity", [True, False], ids=["entity", "message"])
def test_no_trace_is_left_in_agent_memory(publish, server, whole_entity):
    ws = bundled(publish, server, "agent_memory")
    secret, _, _ = ws.ingest(
        message(PERSON, f"My {SECRET} is ill"), message(PERSON, "I keep bees"), message("bo", "I row")
    )
    settle(ws, server)
    request = {"entity": PERSON, "task": "who is ill", "skill": "care"}
    use = ws.client.artifact("agent_context").bind(request, snapshot=True)
    ws.client.feedback.for_use(use.id).thumbs_down(actual_excerpt=f"Sorry about your {SECRET}")
    ask(ws, PERSON, "who is ill")
    settle(ws, server)
    ask(ws, PERSON, f"how is my {SECRET}")
    assert set(ws.column("select collection from records where text like %s", f"%{SECRET}%")) == {
        *("messages", "memories", "scenes", "persona"),
        *("snapshots", "learning_signals", "procedures", "syntheses"),
    }
    others = ws.sql("select * from records where entity = 'bo' order by seq")

    ws.client.erase(**({"entity": PERSON} if whole_entity else {"record_ids": [secret]}))
    assert holders(ws, SECRET) == set()
    settle(ws, server)
    assert holders(ws, SECRET) == set()
    assert ws.sql("select * from records where entity = 'bo' order by seq") == others
    if whole_entity:
        assert holders(ws, PERSON) == set()
    else:
        assert "bees" in ws.value("select text from persona where entity = %s", PERSON)


@pytest.mark.parametrize("whole_entity", [True, False], ids=["entity", "page"])
def test_no_trace_is_left_in_gbrain(publish, server, whole_entity):
    ws = bundled(publish, server, "gbrain")
    pages = {
        f"people/{SECRET}": f"{SECRET} founded [[companies/acme]] and [[{SECRET} labs]].\n\n## Facts\n- {SECRET} flies",
        "people/maya": "Maya works at [[companies/acme]].\n\n## Facts\n- Maya rows",
        "companies/acme": "Acme makes anvils.",
    }
    for key, body in pages.items():
        ws.sql("insert into pages (entity, key, body) values (%s, %s, %s)", PERSON, key, body)
    ws.sql("insert into transcripts (entity, text) values (%s, 'Maya likes anvils')", PERSON)
    ask(ws, PERSON, "who founded acme")
    settle(ws, server)
    ws.sql(f"create materialized view public.{ws.name}_mine as select key from pages")
    assert {"edges", "facts", "patterns", "concepts", "takes", "syntheses"} <= set(
        ws.column("select collection from records where text like %s", f"%{SECRET}%")
    )

    slot = ws.column("select id from history(%s, 'pages', %s)", PERSON, f"people/{SECRET}")
    result = ws.client.erase(**({"entity": PERSON} if whole_entity else {"record_ids": slot}))
    assert result["views_to_refresh"] == [f"public.{ws.name}_mine"]
    assert holders(ws, SECRET) == set()
    if whole_entity:
        assert holders(ws, PERSON) == set()
        # These hold hashes and vectors of the words, which no scan for the words would find.
        for table in ("_indexed", "_recent_postings", "_postings", "_vectors", "_word_vectors"):
            assert ws.value(f"select count(*) from {table}") == 0, table
    else:
        assert ws.column("select key from pages order by key") == ["companies/acme", "people/maya"]
        assert ws.column("select subject from edges") == ["people/maya"]
        assert "Maya rows" in ws.value("select text from facts")
        settle(ws, server)
        assert holders(ws, SECRET) == set()


def test_a_job_in_flight_writes_nothing(publish, server):
    ws = publish("agent_memory")
    server.chat = parrot
    ws.ingest(message(PERSON, f"First about the {SECRET}"))
    think(ws, server)
    ws.ingest(*(message(PERSON, f"The {SECRET}, part {n}") for n in range(249)))
    stored, calls = ws.value("select count(*) from records"), len(server.chat_requests)
    gate = threading.Event()
    server.chat = lambda request: Reply(parrot(request), gate=gate)
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(think, ws, server)
        try:
            wait_until(lambda: len(server.chat_requests) > calls, seconds=30)
            assert ws.value("select deleted_count from erase(entity => %s)", PERSON) == stored == 253
        finally:
            gate.set()
        working.result()
    assert holders(ws, SECRET) == holders(ws, PERSON) == set()


def test_an_answer_in_flight_is_withdrawn(publish, server):
    ws = publish("gbrain")
    secret = ws.ingest({"collection": "transcripts", "entity": "ana", "text": f"The {SECRET} is ill"})
    ws.sql("delete from _job_requests")
    asked = ask(ws, "ana", "who is ill")

    def erase_meanwhile(request):
        ws.client.erase(record_ids=secret)
        return parrot(request)

    server.chat = erase_meanwhile
    think(ws, server)
    assert len(server.chat_requests) == 1 and holders(ws, SECRET) == set()
    with pytest.raises(psycopg.Error, match="erased"):
        ws.value("select api_answer_result(%s)", asked["id"])


def test_a_dry_run_shows_what_then_goes(ws):
    said = ws.ingest(message("ana", "One"), message("ana", "Two"))
    shared = {"collection": "memories", "entity": "team", "text": "Shared", "derived_from": said[:1]}
    claim = ws.value("select id::text from _ingest(%s, derived_by => 'l1_extract')", [shared])
    kept = ws.ingest(shared | {"text": "By hand"}, *(message("bo", f"Mine {n}") for n in range(2)))

    preview = ws.client.erase(entity="ana", dry_run=True)
    assert [(r["id"], r["named"]) for r in preview["records"]] == [
        *((id_, True) for id_ in said),
        (claim, False),
    ]
    assert "Would erase 3 record(s)" in ws.cli("erase", "--entity", "ana", "--dry-run").stdout
    assert ws.value("select count(*) from records") == 6

    assert (
        ws.cli("erase", "--entity", "ana", input="").stdout
        == "Erased 3 record(s) (1 in memories, 2 in messages).\n"
    )
    assert ws.column("select id::text from records order by seq") == kept
    assert ws.client.record(kept[0])["citations"] == []
    assert ws.sql("select deleted_count, affected_entity_count from erasures") == [
        {"deleted_count": 3, "affected_entity_count": 2}
    ]


def test_an_empty_or_misspelt_filter_erases_nothing(ws):
    (kept,) = ws.ingest(message("cy", "Still here"))
    for wrong, code in (
        ({}, "request_schema"),
        ({"entity": ""}, "request_schema"),
        ({"record_ids": []}, "request_schema"),
        ({"entity": "cy", "record_ids": [kept]}, "request_schema"),
        ({"entitty": "cy"}, "request_schema"),
        ({"entity": "Cy"}, "entity_not_found"),
        ({"entity": "*"}, "entity_not_found"),
        ({"record_ids": [kept, uuid4()]}, "record_not_found"),
    ):
        with pytest.raises(MemseekError) as refusal:
            ws.client.call("erase", **wrong)
        assert refusal.value.code == code
    with ws.connect("reader") as reader, pytest.raises(psycopg.errors.InsufficientPrivilege):
        reader.execute("select erase(entity => 'cy')")
    assert ws.client.record(kept)


def test_erasing_a_version_does_not_revive_the_one_before(ws):
    trait = {"collection": "persona", "entity": "di", "key": "city"}
    _, latest = ws.ingest(trait | {"text": "Porto"}, trait | {"text": "Graz"})
    ws.client.erase(record_ids=[latest])
    assert ws.client.document(entity="di")["beliefs"] == []
    assert ws.column("select text from history('di', 'persona', 'city')") == ["Porto"]


def racing(ws, write, erase_with):
    """Erase while a transaction that did `write` is open, and let that commit once the erasure waits for it."""
    with ws.connect() as writer, ws.connect() as eraser, ThreadPoolExecutor(1) as thread:
        with writer.transaction():
            derived_by = "l1_extract" if "derived_from" in write else None
            writer.execute("select _ingest(%s, derived_by => %s)", [Jsonb(write), derived_by])
            erasing = thread.submit(erase_with, eraser)
            wait_until(lambda: ws.value("select pg_blocking_pids(%s)", eraser.info.backend_pid))
        return erasing.result()


@pytest.mark.parametrize("cites", [True, False], ids=["claim", "append"])
def test_a_write_that_commits_during_an_erasure_goes_too(ws, cites):
    said = ws.ingest(message("eve", "Early"))
    late = message("elsewhere", SECRET) | {"derived_from": said} if cites else message("eve", SECRET)
    erased = racing(
        ws, late, lambda eraser: eraser.execute("select * from erase(entity => 'eve')").fetchone()
    )
    assert erased["deleted_count"] == 2
    assert holders(ws, SECRET) == set()


def test_an_erasure_whose_snapshot_misses_a_record_fails_and_can_be_repeated(ws):
    ws.ingest(message(PERSON, "Early"))
    with ws.connect() as eraser:
        eraser.execute("begin isolation level repeatable read; select from records")
        ws.ingest(message(PERSON, "Later news"))
        with pytest.raises(psycopg.errors.SerializationFailure):
            eraser.execute("select erase(entity => %s)", [PERSON])
        eraser.execute(
            f"rollback; begin isolation level repeatable read; select erase(entity => '{PERSON}'); commit"
        )
    assert holders(ws, PERSON) == set()


def test_a_refused_erasure_does_not_repeat_the_name(ws):
    with pytest.raises(psycopg.Error) as refusal:
        ws.sql("select erase(entity => %s)", PERSON)
    assert PERSON not in str(refusal.value)


def test_what_was_erased_is_not_stored_again(ws, entity):
    first, second = (message(entity, f"{SECRET} {n}") | {"dedupe_key": f"chat:{n}"} for n in range(2))
    ws.client.erase(record_ids=ws.ingest(first, second)[:1])
    replayed = ws.client.records.ingest_many([first, second])
    assert [row.get("erased") for row in replayed["duplicates"]] == [True, None]

    ws.client.erase(entity=entity)
    spooled = message(entity, SECRET) | {"captured_at": "2020-01-01T00:00:00Z"}
    assert ws.client.records.ingest_many([first, second, spooled])["inserted"] == []
    assert holders(ws, SECRET) == holders(ws, entity) == set()

    assert len(ws.client.records.ingest_many([second | {"text": "A fresh start"}])["inserted"]) == 1
    ws.sql("select allow_reimport(%s)", entity)
    assert len(ws.client.records.ingest_many([first])["inserted"]) == 1
    ws.client.erase(entity=entity)


def test_an_open_erasure_holds_up_nobody_else(publish, server):
    ws = bundled(publish, server, "gbrain")
    for name in (PERSON, "bo", "cy"):
        ws.sql(
            "insert into pages (entity, key, body) values (%s, 'a', '[[b]]'), (%s, 'b', 'Bees')", name, name
        )
    settle(ws, server)
    ws.sql("set lock_timeout = '5s'")
    with ws.connect() as eraser, eraser.transaction():
        eraser.execute("select erase(entity => %s)", [PERSON])
        ws.sql("select erase(entity => 'bo')")
        ws.sql("update pages set body = 'Wasps' where entity = 'cy' and key = 'b'")
        assert ws.column("select key from search('wasps', entity => 'cy', mode => 'text')") == ["b"]
        assert set(ws.column("select entity from graph_edges")) == {PERSON, "cy"}
    assert holders(ws, PERSON) == set()


def test_only_the_views_that_could_hold_it_are_refreshed(publish):
    ws = publish("""
collections: {notes: {mode: event}, logs: {mode: event}}
views:
  all_notes: {kind: sql, sql: select text from notes}
  kept_notes: {kind: sql, materialized: true, sql: select text from all_notes}
  kept_logs: {kind: sql, materialized: true, sql: select text from logs}
""")
    note = {"collection": "notes", "entity": "ana"}
    secret, _ = ws.ingest(note | {"text": SECRET}, note | {"text": "Other"})
    ws.sql("select refresh_views()")
    refreshed = "select name from view_freshness where refreshed_at > %s order by name"
    for named, expected in (
        ({"record_ids": [secret]}, []),
        ({"entity": "ana"}, ["daily_activity", "run_costs"]),
    ):
        before = ws.value("select clock_timestamp()")
        ws.client.erase(**named)
        assert ws.column(refreshed, before) == sorted([*expected, "kept_notes"])
        assert holders(ws, SECRET) == set()


def test_retention_purges_only_pages_retracted_long_ago(publish):
    ws = publish("gbrain")
    for key in (SECRET, "recent", "restored", "alive"):
        ws.sql("insert into pages (entity, key, body) values ('me', %s, 'First')", key)
    ws.sql("update pages set body = 'Second'")
    ws.sql("delete from pages where key <> 'alive'")
    ws.sql("insert into pages (entity, key, body) values ('me', 'restored', 'Third')")
    ws.sql("update _records set created_at = now() - interval '31 days' where key <> 'recent'")
    ws.sql("update _catalog set published_at = now() - interval '2 days'")
    ws.sql("select tick()")
    versions = ws.sql("select key, count(*) from records where collection = 'pages' group by key")
    assert {row["key"]: row["count"] for row in versions} == {"recent": 3, "restored": 4, "alive": 2}
    assert holders(ws, SECRET) == set()
    assert ws.column("select retention from erasures") == ["purge_pages"]
    assert ws.value("select apply_retention('purge_pages')") == 0
