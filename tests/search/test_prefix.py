"""Searching every entity under a prefix, with and without the indexes over all of them."""

import random

import pytest

from memseek.catalog import parse_catalog
from memseek.errors import MemseekError
from memseek.settings import Settings
from memseek.worker.handlers import handlers_for
from tests.support.worker import drain

CATALOG = """
models:
  providers: {none: {adapter: fake}}
  embedding: {provider: none, model: none, dimensions: 8}
collections:
  lines: {mode: event}
  notes:
    mode: keyed
    schema: {properties: {shelf: integer}}
    fields: {shelf: {path: content.shelf, type: integer, filter: true}}
"""
EAST = [1, 0, 0, 0, 0, 0, 0, 0]


def note(entity, key, text, **more):
    return {"collection": "notes", "entity": entity, "key": key, "text": text, **more}


@pytest.fixture(scope="module")
def w(publish):
    w = publish(CATALOG)
    chance = random.Random(0)
    words = [f"w{number}" for number in range(300)]
    w.ingest(
        *(
            note(
                f"{'acme' if number % 2 else 'bolt'}/{number}",
                "k",
                "daily " + " ".join(chance.choices(words, k=6)),
                content={"shelf": number},
                embedding=[chance.gauss(0, 1) for _ in EAST],
            )
            for number in range(600)
        ),
        note("acme/1", "pet", "a tame marmot"),
        note("bolt/2", "pet", "a wild marmot"),
        note("acme%", "pet", "a painted marmot"),
    )
    for row in w.sql("select * from _wide_indexes()"):
        w.sql(f"create index {row['name']} on {row['definition']}")
        w.sql(f"alter index {row['name']} alter column 1 set statistics 0")
    return w


def found(w, query, prefix, options=""):
    return w.column(f"select entity from search(%s, prefix => %s{options})", query, prefix)


def test_a_prefix_is_plain_text_and_the_empty_one_is_everyone(w):
    assert found(w, "marmot", "acme/") == ["acme/1"]
    assert found(w, "marmot", "acme%") == ["acme%"]
    assert sorted(found(w, "marmot", "")) == ["acme%", "acme/1", "bolt/2"]
    assert found(w, "marmot", "nobody/") == []
    assert w.column("select id from search('marmot', entity => 'acme/')") == []


def test_the_indexes_choose_a_few_entities_and_the_same_results(w):
    assert (
        w.value(
            "select cardinality((_likely_under(_scope_of(null), '', 'daily w7', 10, 'text', null)).entities)"
        )
        == 30
    )
    for options in (", mode => 'text', k => 5", f", mode => 'vector', embedding => '{EAST}'"):
        for prefix in ("", "acme/"):
            exact = found(w, "daily w7", prefix, options + ", exhaustive => true")
            assert found(w, "daily w7", prefix, options) == exact != []


@pytest.mark.parametrize("mode", ["text", "hybrid", "vector", "recent"])
@pytest.mark.parametrize(("lowest", "count"), [(0, 150), (590, 5)])
def test_filters_come_before_any_cut(w, mode, lowest, count):
    options = f""", mode => '{mode}', k => 150, embedding => '{EAST}', filter => '{{"shelf": {{"gte": {lowest}}}}}'"""
    entities = found(w, "daily", "acme/", options)
    assert len(entities) == count
    assert all(name.startswith("acme/") and int(name[5:]) >= lowest for name in entities)


def test_a_typo_a_replaced_record_and_another_language(w):
    assert found(w, "marmott", "bolt/") == ["bolt/2"]
    w.sql("select configure_entity('bolt/4', language => 'german')")
    w.ingest(note("bolt/4", "bill", "Die Rechnungen"), note("bolt/6", "old", "heron"))
    w.ingest(note("bolt/6", "old", "stork"))
    assert (found(w, "Rechnung", ""), found(w, "heron", "")) == (["bolt/4"], [])


def test_a_held_caller_finds_only_what_it_may_read(w):
    with w.connect() as held:
        for entities, expected in [("{bolt/}", ["bolt/2"]), ("{acme/1}", ["acme/1"]), ("{acme/3}", [])]:
            held.execute("select set_config('memseek.entities', %s, false)", [entities])
            rows = held.execute("select entity from search('marmot', prefix => '')")
            assert [row["entity"] for row in rows] == expected


def test_every_interface_takes_it(w):
    replies = [
        w.client.search(query="marmot", prefix="acme/"),
        w.client.call("quick_search", q="marmot", prefix="acme/"),
    ]
    assert [[hit["entity"] for hit in reply["hits"]] for reply in replies] == [["acme/1"]] * 2
    listing = {"scope": {"entity_prefix": "acme/"}, "where": {"shelf": {"gte": 590}}}
    assert len(w.client.call("search", spec=listing)["hits"]) == 5
    printed = w.cli("search", "marmot", "--prefix", "").stdout
    assert all(name in printed for name in ("acme/1", "bolt/2"))
    with pytest.raises(MemseekError, match="not both"):
        w.client.search(query="marmot", prefix="acme/", entity="bolt/2")


def test_a_catalog_names_its_entities():
    view = "views: {wide: {query: {q: x, scope: {entity_prefix: acme/, collections: [notes]}}}}"
    with pytest.raises(MemseekError, match="for a search on request"):
        parse_catalog({"catalog.yaml": CATALOG + view}, trusted=True)


def test_the_worker_builds_the_indexes_of_a_large_workspace_and_keeps_them_out_of_pg_stats(w):
    built = "select count(*) from _wide_indexes() where _is_built(name)"
    w.sql("alter index _wide_terms alter column 1 set statistics 100; analyze _indexed")
    w.sql("select tick()")
    handlers = handlers_for(Settings(), ["vector_index"])
    drain(w, handlers=handlers)
    assert w.value(built) == 1

    w.ingest(*(note("acme/1", None, "x") | {"collection": "lines"} for _ in range(10_000)))
    drain(w, handlers=handlers)
    w.sql("analyze _indexed, _vectors")
    assert w.value(built) == 2
    sampled = "select tablename from pg_stats where schemaname = current_schema() and tablename ~ '^_wide'"
    assert w.column(sampled) == []
