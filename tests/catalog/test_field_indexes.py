"""Field indexes: that reads use them, and that they cost no write, no erasure and no writer's time."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from memseek.database import indexes
from memseek.settings import Settings
from memseek.worker.handlers import handlers_for
from tests.support.worker import drain, wait_until

PLAIN = """
collections:
  tickets:
    schema:
      properties:
        customer: string
        status: string
        amount: number
        due: datetime
        tags: [string]
        day: date
        serial: integer
        meta: object
"""
CATALOG = (
    PLAIN.replace("meta: object", "meta: {type: object, index: true}")
    + """
    fields: {serial: {index: true}}
views:
  of_customer:
    parameters: {customer: string}
    query: {where: {customer: "{{customer}}", status: open}, order_by: [{field: due, direction: desc}]}
  newest:
    query: {scope: {collections: [tickets]}, order_by: [{field: day, direction: desc}, {field: amount}]}
  matching:
    parameters:
      status: {default: open}
      above: {type: number}
      tags: {type: string_array}
      since: {type: string}
      customer: {type: string}
    query:
      scope: {collections: [tickets]}
      where:
        status: {in: ["{{status}}"]}
        amount: {gt: "{{above}}"}
        tags: {contains_any: "{{tags}}"}
        day: {gte: "{{since}}"}
        customer: "{{customer}}"
      order_by: [{field: occurred_at, direction: desc}]
"""
)
SIZE = 6000
FILL = """
    insert into tickets (entity, text, customer, status, amount, due, tags, day, serial, meta)
    select 'shop', 'printer jam', 'c' || n / 10, 'open', n, '2026-01-01Z'::timestamptz + n * interval '1 hour',
        array['all', 't' || n / 10], '2000-01-01'::date + n, n, jsonb_build_object('all', 1, 'batch', n / 10)
    from generate_series(0, %s - 1) as n
"""


@pytest.fixture(scope="module")
def workspace(publish):
    """Its indexes are built by a second publish, on a table too large to be indexed inside it."""
    workspace = publish(PLAIN)
    workspace.sql(FILL, SIZE)
    workspace.publish(CATALOG)
    workspace.sql("analyze _records")
    return workspace


def left_to_do(workspace):
    return workspace.column("select _field_index_statements()")


def run_worker(workspace):
    workspace.sql("select tick()")
    drain(workspace, handlers=handlers_for(Settings(), ["field_index"]))


def rows_and_records_read(workspace, query):
    fetched = """
        select sum(pg_stat_get_xact_tuples_fetched(oid) + pg_stat_get_xact_tuples_returned(oid) * (relkind = 'r')::int)
        from pg_class
        where oid = '_records'::regclass
            or oid in (select indexrelid from pg_index where indrelid = '_records'::regclass)
    """
    with workspace.connection.transaction():
        before = workspace.value(fetched)
        return len(workspace.sql(query)), workspace.value(fetched) - before


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("tickets where customer = 'c7'", 10),
        ("tickets where entity = 'shop' and customer in ('c7', 'c8')", 20),
        ("tickets where serial = 77", 1),
        ("tickets where amount between 10 and 14", 5),
        ("tickets where entity = 'shop' and due < '2026-01-01 03:00Z'", 3),
        ("tickets where tags @> '{t7}'", 10),
        ("of_customer('c7')", 10),
        ("newest()", 20),
        ("matching()", 20),
        ("matching(above => 5994)", 5),
        ("matching(above => 10, tags => '{t7,t8}')", 20),
        ("matching(customer => 'c7')", 10),
        ("matching(since => '2016-06-01')", 4),
    ],
)
def test_a_selective_read_leaves_most_records_unread(workspace, query, rows):
    found, read = rows_and_records_read(workspace, f"select 1 from {query}")
    assert found == rows
    assert read < SIZE / 4


@pytest.mark.parametrize(
    "where",
    [
        {"customer": "c7"},
        {"amount": {"gte": 70, "lt": 80}},
        {"serial": {"in": list(range(70, 80))}},
        {"due": {"gte": "2026-01-03T22:00:00Z", "lt": "2026-01-04T09:00:00+01:00"}},
        {"tags": {"contains_all": ["all", "t7"]}},
        {"meta.batch": 7, "meta.all": 1},
        {"status": "open", "tags": {"contains_any": ["t7"]}},
    ],
)
def test_a_selective_filter_does_too(workspace, where):
    spec = json.dumps({"where": where})
    for query in (
        f"select 1 from search('printer', k => 50, filter => '{json.dumps(where)}')",
        f"select 1 from search(null, mode => 'recent', k => 50, filter => '{json.dumps(where)}')",
        f"select 1 from jsonb_array_elements(api_search('{spec}') -> 'hits')",
    ):
        found, read = rows_and_records_read(workspace, query)
        assert found == 10
        assert read < SIZE / 2


def test_memorys_metadata_filters_do_too(publish):
    workspace = publish("task_memory")
    workspace.sql("""
        insert into memories (entity, text, metadata)
        select memory_entity('agent', 'ana'), 'fact ' || n,
            jsonb_build_object('batch', n / 10, 'tags', jsonb_build_array('t' || n / 10))
        from generate_series(0, 2999) as n
    """)
    workspace.sql("analyze _records")
    for wanted in ('{"batch": 7}', '{"tags": ["t7"]}'):
        for call in ("memory_list('agent', 'ana'", "memory_search('fact', 'agent', 'ana', 50"):
            found, read = rows_and_records_read(
                workspace, f"select 1 from {call}, metadata_filter => '{wanted}')"
            )
            assert found == 10
            assert read < 300


def test_no_value_is_too_long_to_write_or_to_find(workspace):
    chance = random.Random(1)
    text = "".join(chr(chance.randrange(0x10000, 0x1F000)) for _ in range(5000))
    digits = "".join(chance.choices("123456789", k=8000))
    workspace.sql(
        "insert into tickets (entity, text, content) values (%s, 'long', %s::jsonb || %s::jsonb)",
        text[:255],
        {"customer": text, "status": "open", "tags": [text], "meta": {text: text}},
        f'{{"amount": {digits}.{digits}, "serial": {digits}}}',
    )
    assert workspace.column("select text from tickets where customer = %s and tags @> %s", text, [text]) == [
        "long"
    ]
    assert workspace.column("select text from of_customer(%s, %s)", text, text[:255]) == ["long"]
    query = "select text from matching(customer => %s, tags => %s, above => 1e300, entity => %s)"
    assert workspace.column(query, text, [text], text[:255]) == ["long"]
    workspace.sql("select erase(entity => %s)", text[:255])


def samples(workspace):
    return workspace.column(
        "select tablename from pg_stats where schemaname = current_schema() and tablename ~ '^_field'"
    )


def test_values_stay_out_of_the_statistics(workspace):
    assert (left_to_do(workspace), samples(workspace)) == ([], [])


def test_an_index_that_was_analysed_too_soon_goes_with_an_erasure_and_is_built_again(publish):
    workspace = publish(CATALOG)
    workspace.sql(FILL, 100)
    index = workspace.value(
        "select name from _field_indexes() where path = 'content.customer' and name !~ 'long'"
    )
    workspace.sql(f"alter index {index} alter 1 set statistics 100")
    workspace.sql("analyze _records")
    assert samples(workspace)
    workspace.sql("select erase(entity => 'shop')")
    assert samples(workspace) == []
    run_worker(workspace)
    assert (workspace.value("select to_regclass(%s) is not null", index), left_to_do(workspace)) == (True, [])


def test_writers_go_on_while_an_index_is_built_and_the_worker_finishes_it(workspace, monkeypatch):
    monkeypatch.setattr(indexes, "PATIENCE_SECONDS", 1)
    workspace.publish(CATALOG.replace("{serial: {index: true}}", "{}"))
    with workspace.connect() as old, workspace.connect() as writer, ThreadPoolExecutor(1) as thread:
        old.execute("begin isolation level repeatable read; select 1")
        publishing = thread.submit(workspace.publish, CATALOG)
        wait_until(lambda: workspace.value("select _index_build_is_waiting()"))
        writer.execute("set lock_timeout = '200ms'")
        writer.execute("insert into tickets (entity, text, serial) values ('shop', 'meanwhile', -1)")
        assert publishing.result()["loaded"]
    assert workspace.column("select text from tickets where serial = -1") == ["meanwhile"]
    assert left_to_do(workspace)
    run_worker(workspace)
    assert left_to_do(workspace) == []
