"""Compiled views against the search specs that they spell, which `POST /search` interprets."""

import json
import random

import psycopg
import pytest

from memseek.catalog import parse_catalog
from memseek.compiler import compile_script
from memseek.errors import MemseekError

LONG = "x" * 1500
VALUES = {
    "colour": ["red", "Red", "it's\n  two lines", "back\\slash $$", "é", LONG + "a", LONG + "b"],
    "size": [-1, 0, 1.5, 2, 1e20],
    "count": [-3, 0, 1, 2, 2**62],
    "done": [True, False],
    "due": ["2026-03-01T09:00:00Z", "2026-03-01T10:00:00+02:00", "2026-03-01T09:00:00.5Z"],
    "tags": [["a"], ["a", "b"], ["b", "c"], ["c", LONG]],
    "meta.topic": ["bees", "tax"],
}
TYPES = {"size": "number", "count": "integer", "done": "boolean", "due": "datetime", "tags": "string_array"}
COLLECTIONS = {
    "items": {
        "schema": {
            "properties": {"colour": "string", "meta": "object", **TYPES, "tags": ["string"]},
        }
    },
    "others": {},
}


def draw_view(chance):
    """A view, and arguments for it."""
    parameters, arguments = {}, {}

    def operand(value, kind):
        if chance.random() < 0.3:
            return value
        name = f"p{len(parameters)}"
        parameters[name] = {"type": kind, "required": chance.random() < 0.6}
        if parameters[name]["required"] or chance.random() < 0.6:
            arguments[name] = value
        return "{{" + name + "}}"

    def condition(name):
        kind, value = TYPES.get(name, "string"), chance.choice(VALUES[name])
        tests = ["eq", "contains_any", "contains_all"] if name == "tags" else ["eq", "eq", "in", "gt", "lte"]
        test = chance.choice([*tests, "exists"])
        if test == "exists":
            return {test: operand(chance.random() < 0.7, "boolean")}
        if test == "in" and kind == "string":
            return {test: operand(chance.sample(VALUES[name], 2), "string_array")}
        return {
            test: [operand(value, kind), chance.choice(VALUES[name])]
            if test == "in"
            else operand(value, kind)
        }

    def selection():
        sorts = chance.sample(
            ["colour", "size", "count", "done", "due", "key", "occurred_at"], chance.randrange(3)
        )
        scopes = [
            {},
            {"collections": ["items"]},
            {"collections": ["items"], "versions": "all"},
            {"keyed": True},
        ]
        return {
            "mode": chance.choice(["structured"] * 5 + ["text", "recent"]),
            "scope": dict(chance.choice(scopes)),
            "where": {name: condition(name) for name in chance.sample(sorted(VALUES), chance.randrange(3))},
            "order_by": [
                {"field": f, "direction": operand(chance.choice(["asc", "desc"]), "string")} for f in sorts
            ],
            "k": operand(chance.choice([3, 100]), "integer"),
        }

    query = selection()
    if chance.random() < 0.15:
        query = {"sources": [query | {"name": "a"}, selection() | {"name": "b", "weight": 2}], "scope": {}}
    query["scope"]["entities"] = operand(chance.choice([["ana"], ["ana", "bo", "ana"]]), "string_array")
    if isinstance(written := query["scope"]["entities"], str):
        arguments.setdefault(written.strip("{}"), ["bo"])
    return {"parameters": parameters, "query": query | {"q": "item"}}, arguments


def spelt(tree, arguments):
    """The spec for these arguments: what is left out takes along whatever it leaves empty."""
    if isinstance(tree, dict):
        kept = {key: filled for key, value in tree.items() if (filled := spelt(value, arguments)) is not None}
        return kept if kept or not tree else None
    if isinstance(tree, list):
        return [filled for value in tree if (filled := spelt(value, arguments)) is not None]
    return arguments.get(tree[2:-2]) if isinstance(tree, str) and tree.startswith("{{") else tree


def test_random_views_find_what_their_specs_find(publish):
    chance = random.Random(5)
    drawn = {f"v{n}": draw_view(chance) for n in range(70)}
    catalog = {"collections": COLLECTIONS, "views": {name: view for name, (view, _) in drawn.items()}}
    workspace = publish(json.dumps(catalog))

    def record(n):
        content = {name: chance.choice(values) for name, values in VALUES.items() if chance.random() < 0.85}
        content["meta"] = {"topic": content.pop("meta.topic", None)}
        key = {"key": f"k{n % 40}"} if n % 3 == 0 else {}
        return {
            "collection": "items",
            "entity": chance.choice(["ana", "bo"]),
            "text": f"item {n}",
            "content": content,
            **key,
        }

    workspace.ingest(*map(record, range(150)), {"collection": "others", "entity": "ana", "text": "item"})
    with_hits = 0
    for name, (view, arguments) in drawn.items():
        expected = workspace.client.call("search", spec=spelt(view["query"], arguments))
        found = workspace.client.query_view(name, **arguments)
        ids = [hit["id"] for hit in expected["hits"]]
        assert (found["input_record_ids"], found["truncated"]) == (ids, expected["truncated"]), (
            view,
            arguments,
        )
        named = ", ".join(f"{key} => %s::{SQL_TYPES[view['parameters'][key]['type']]}" for key in arguments)
        assert workspace.column(f"select id::text from {name}({named})", *arguments.values()) == ids
        with_hits += bool(ids)
    assert with_hits > 50


SQL_TYPES = {
    "string": "text", "string_array": "text[]", "number": "numeric", "integer": "bigint", "boolean": "boolean",
    "datetime": "timestamptz",
}  # fmt: skip
CATALOG = """
collections:
  items: {schema: {properties: {size: integer, colour: string}}}
views:
  sized:
    parameters: {found: {type: integer, default: 0}, r: {type: integer, default: 20}, key: {type: string_array}}
    query: {where: {size: {gte: "{{found}}"}, colour: {in: "{{key}}"}}, k: "{{r}}", order_by: [{field: occurred_at}]}
  sorted:
    parameters: {by: string}
    query: {order_by: [{field: "{{by}}", direction: desc}]}
"""


@pytest.fixture(scope="module")
def workspace(publish):
    workspace = publish(CATALOG)
    workspace.sql(
        "insert into items (entity, text, size, colour) select 'ana', n, n, 'red' from generate_series(1, 700) n"
    )
    return workspace


def test_few_matches_and_many_come_in_the_same_order(workspace):
    assert workspace.column("select text from sized(found => 2, r => 2)") == ["2", "3"]
    assert workspace.column("select text from sized(found => 690, r => 2)") == ["690", "691"]


def test_a_null_argument_means_the_default(workspace):
    assert workspace.value("select count(*) from sized(null, null)") == 20


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"r": 101}, "k: must be at most 100"),
        ({"r": 0}, "k: must be at least 1"),
        ({"key": []}, "1 to 100 values"),
    ],
)
def test_an_argument_that_a_spec_could_not_hold_is_refused(workspace, arguments, why):
    with pytest.raises(MemseekError, match=why):
        workspace.client.query_view("sized", **arguments)


def test_a_parameter_can_choose_the_shape_of_the_query(workspace):
    assert workspace.column("select text from sorted('size') limit 1") == ["700"]
    with pytest.raises(psycopg.Error, match="a field that can sort"):
        workspace.sql("select from sorted('size; drop')")


def test_the_output_shows_a_views_filter_and_order():
    script = compile_script(parse_catalog({"catalog.yaml": CATALOG}, trusted=True), "main")
    assert """memseek.as_number(r.content -> 'size') >= $1""" in script
    assert "select r.occurred_at, r.seq" in script
