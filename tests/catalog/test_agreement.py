"""What both the compiler and SQL must check: whatever compiles also runs, and what cannot run does not compile."""

import json
import random

import psycopg
import pytest

from memseek.catalog import parse_catalog
from memseek.catalog.checks.parameters import accepts
from memseek.catalog.errors import CatalogError
from memseek.catalog.models.parameters import Parameter
from memseek.catalog.models.search_spec import SearchSpec
from memseek.catalog.patterns import is_too_complex, postgres_pattern
from memseek.database.publish import publish as publish_catalog

PROPERTIES = {
    "size": "integer", "colour": "string", "done": "boolean", "due": "datetime", "meta": "object",
    "tags": ["string"], "times": ["datetime"], "hidden": "string",
}  # fmt: skip
COLLECTIONS = {
    "items": {"schema": {"properties": PROPERTIES}, "fields": {"hidden": {"project": True}}},
    "logs": {"searchable": False, "fields": {"colour": {"path": "content.hue", "filter": True}}},
}
PARAMETERS = {
    "text": {"type": "string", "min_length": 1, "max_length": 3},
    "word": {"type": "string", "enum": ["a", "red"]},
    "whole": {"type": "integer", "minimum": 1, "maximum": 2},
    "real": {"type": "number", "maximum": 1.5},
    "flag": {"type": "boolean"},
    "moment": {"type": "datetime"},
    "words": {"type": "string_array", "item_enum": ["a", "red"], "min_items": 1, "max_items": 2},
}
TIMES = [
    *("2026-03-01T09:30:00Z", "2026-03-01T09:30:00.123456789-08:00", "tomorrow", "2026-03-01"),
    *("2026-02-30T09:30:00Z", "2026-03-01 09:30:00Z", "2026-03-01T09:30:00", "2026-03-01T09:30:00+19:00"),
]
SCALARS = ["", "a", "red", "long", 0, 1, 2.0, 1.5, 3, True, None, {"a": 1}, *TIMES]


@pytest.fixture(scope="module")
def workspace(publish):
    views = {"every": {"parameters": PARAMETERS, "query": {}}}
    workspace = publish(json.dumps({"collections": COLLECTIONS, "views": views}))
    workspace.ingest({"collection": "items", "entity": "ana", "text": "item"})
    return workspace


def compiles(query):
    try:
        parse_catalog(
            {"c.yaml": json.dumps({"collections": COLLECTIONS, "views": {"v": {"query": query}}})},
            trusted=True,
        )
    except CatalogError:
        return False
    return True


def runs(workspace, statement, *arguments):
    try:
        workspace.sql(statement, *arguments)
    except psycopg.Error as error:
        assert error.sqlstate == "MS422", error
        return False
    return True


def assert_agree(workspace, queries):
    verdicts = [compiles(query) for query in queries]
    for query, verdict in zip(queries, verdicts, strict=True):
        assert verdict == runs(workspace, "select api_search(%s)", query), query
    assert 0.1 < sum(verdicts) / len(verdicts) < 0.9


def test_filters(workspace):
    chance = random.Random(2)
    operators = ["eq", "in", "gt", "lte", "exists", "contains_any", "contains_all"]

    def query():
        name = chance.choice([*PROPERTIES, "meta.topic", "content.other", "key", "nope", "occurred_at"])
        listed = chance.choices(SCALARS, k=1) * chance.choice([0, 1, 1, 2, 101])
        operand = listed if chance.random() < 0.4 else chance.choice(SCALARS)
        return {"scope": {"collections": ["items"]}, "where": {name: {chance.choice(operators): operand}}}

    many = [{"where": {f"content.p{n}": {"gt": 0, "lt": 2} for n in range(size)}} for size in (32, 33)]
    assert_agree(workspace, [*(query() for _ in range(500)), *many])


def test_rank_expressions(workspace):
    chance = random.Random(4)

    def expression(depth):
        number = chance.choice([2, 0.5, 2, 0.5, 2, 0, True, "2"])
        if depth == 0:
            return chance.choice(
                [["relevance"], ["const", number], ["age_hours", "created_at"], ["text_match"]] * 3
                + [["age"]]
            )
        below = expression(depth - 1)
        return chance.choice(
            [
                ["normalize", below],
                ["product", number, below],
                ["sum", [below, *[["similarity"]] * chance.choice([0, 1, 6])]],
                ["decay", below, {"midpoint": number, "exponent": 1}],
            ]
        )

    assert_agree(workspace, [{"q": "item", "rank": expression(chance.randrange(9))} for _ in range(150)])


def test_the_rules_between_a_specs_keys(workspace):
    source = {"name": "a", "mode": "recent"}
    items, logs = {"collections": ["items"]}, {"collections": ["logs"]}
    queries = [
        *({"q": "x", "scope": scope, "mode": mode} for scope in (items, logs) for mode in ("text", "recent")),
        *({"scope": scope, "where": {"colour": "red"}} for scope in (items, logs, {})),
        *(
            {"scope": items, "order_by": [{"field": name}]}
            for name in ("size", "tags", "hidden", "type", "meta.x", "key")
        ),
        *({"scope": items, "fields": [name]} for name in ("hidden", "nope", "key")),
        *({"scope": {"as_of": time}} for time in TIMES),
        *(
            {"sources": [source], **more}
            for more in ({}, {"mode": "recent"}, {"fuse": {}}, {"where": {"size": 1}})
        ),
        *({"sources": [source, source]}, {"fuse": {}}, {"mode": "text"}, {"rank": ["relevance"]}),
        *({"mode": "structured", "rank": ["relevance"]}, {"rerank": {"backend": "llm_judge"}}, {"k": 101}),
    ]
    assert_agree(workspace, queries)


def test_arguments(workspace):
    for name, written in PARAMETERS.items():
        for value in [*(v for v in SCALARS if v not in (None, 2.0)), [], ["a"], ["b"], ["a", "a", "a"], [1]]:
            is_run = runs(workspace, "select api_query_view('every', %s)", {name: value})
            assert accepts(Parameter(**written), value) == is_run, (name, value)


def test_the_form_of_a_search_spec(workspace):
    model = SearchSpec.model_json_schema()

    def plain(schema):
        """With references followed, and without null, words for people and keywords that allow everything."""
        if "$ref" in schema:
            return plain(model["$defs"][schema["$ref"].rpartition("/")[2]])
        if choices := [plain(part) for part in schema.get("anyOf", []) if part != {"type": "null"}]:
            return {"anyOf": choices} if len(choices) > 1 else choices[0]
        kept = {
            k: v
            for k, v in schema.items()
            if k not in ("title", "description", "default", "$defs") and v is not True and v != {}
        }
        for key in {"items", "additionalProperties"} & {k for k, v in kept.items() if v}:
            kept[key] = plain(kept[key])
        return (
            kept | {"properties": {n: plain(p) for n, p in kept["properties"].items()}}
            if "properties" in kept
            else kept
        )

    assert workspace.value("select memseek.search_spec_schema()") == plain(model)


@pytest.mark.parametrize(
    ("largest", "too_large"),
    [
        ("(a{1,120}){1,120}b", "(a{1,200}){1,200}b"),
        ("(a{83}){83}", "(a{100}){100}"),
        (r"(\b|a){8}", r"(\b|a){30}"),
    ],
)
def test_patterns(workspace, largest, too_large):
    assert workspace.value("select '-' ~ %s", postgres_pattern(largest)) is False
    assert not is_too_complex(largest)
    with pytest.raises(CatalogError, match=r"c\.yaml:4: the pattern .* is too complex"):
        catalog = (
            f"collections:\n  items:\n    schema:\n      properties: {{code: {{pattern: '{too_large}'}}}}"
        )
        parse_catalog({"c.yaml": catalog}, trusted=True)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("where: {due: {gte: tomorrow}}", "takes times such as"),
        ("where: {size: {contains_any: [1]}}", "use eq or in"),
        ('where: {size: {gte: "{{word}}"}}', "takes integers, not the string {{word}}"),
        ('where: {size: {exists: "{{word}}"}}', "takes true or false"),
        ("rank: " + "[normalize, " * 8 + "[relevance]" + "]" * 8, "at most 5 deep"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_line(line, why):
    catalog = f"""\
collections:
  items: {{schema: {{properties: {{size: integer, due: datetime}}}}}}
views:
  v:
    parameters: {{word: string}}
    query:
      q: x
      {line}
"""
    with pytest.raises(CatalogError, match=r"c\.yaml:8") as raised:
        parse_catalog({"c.yaml": catalog}, trusted=True)
    assert why in str(raised.value)


def test_a_catalog_that_was_published_with_such_mistakes_still_installs(publish):
    catalog = """
        collections:
          items: {schema: {properties: {due: datetime, code: {pattern: "(a{1,200}){1,200}b"}}}}
        views:
          late: {query: {where: {due: {gte: tomorrow}}}}
    """
    workspace = publish("collections: [items]")
    publish_catalog(
        workspace.url, workspace.name, parse_catalog({"c.yaml": catalog}, trusted=True, vetted=True)
    )
    workspace.sql("insert into items (entity, text) values ('ana', 'item')")
    with pytest.raises(psycopg.Error, match="is not a time"):
        workspace.sql("select * from late()")
