"""The filter language, against a plain reading of it in Python."""

import operator
import random

import psycopg
import pytest

from memseek.errors import MemseekError

CATALOG = """
collections:
  items:
    schema:
      properties:
        size: {type: [number, "null"]}
        colour: string
        done: boolean
        due: datetime
        tags: {type: array, items: {type: string}}
        meta: object
        secret: string
    fields:
      secret: {project: true}
"""
COLOURS = ["red", 'say "red"', "back\\slash", "é", "$.x || true"]
TESTS = {
    "eq": operator.eq, "gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le,
    "in": lambda value, listed: value in listed,
    "contains_any": lambda value, listed: bool(set(value) & set(listed)),
    "contains_all": lambda value, listed: set(listed) <= set(value),
}  # fmt: skip


@pytest.fixture(scope="module")
def workspace(publish):
    return publish(CATALOG)


def store(workspace, entity, contents):
    records = [
        {"collection": "items", "entity": entity, "text": f"item {n}", "content": content}
        for n, content in enumerate(contents)
    ]
    workspace.ingest(*records)


def matching(workspace, entity, where, mode="structured"):
    spec = {"mode": mode, "q": "item", "scope": {"entities": [entity]}, "where": where, "k": 100}
    found = workspace.client.call("search", spec=spec)
    return sorted(int(hit["text"].split()[1]) for hit in found["hits"])


def holds(content, where):
    return all(
        (content.get(name) is not None) == operand
        if test == "exists"
        else content.get(name) is not None and TESTS[test](content[name], operand)
        for name, condition in where.items()
        for test, operand in condition.items()
    )


def test_random_filters_match_what_they_should(workspace):
    chance = random.Random(3)
    values = {
        "size": lambda: chance.choice([-1, 0, 1.5, 2, 2.0, 1e20]),
        "colour": lambda: chance.choice(COLOURS),
        "done": lambda: chance.random() < 0.5,
        "tags": lambda: chance.sample(COLOURS, chance.randrange(3)),
    }
    contents = [{name: draw() for name, draw in values.items() if chance.random() < 0.8} for _ in range(40)]
    contents.append({"size": None})
    store(workspace, "random", contents)

    def condition(name):
        scalar_tests = ["eq", "in", "gt", "gte", "lt", "lte"]
        test = chance.choice(
            ["exists", *(["eq", "contains_any", "contains_all"] if name == "tags" else scalar_tests)]
        )
        if test == "exists":
            return {test: chance.random() < 0.5}
        if test == "in" or test.startswith("contains"):
            return {test: [values["colour" if name == "tags" else name]() for _ in range(2)]}
        return {test: values[name]()}

    for _ in range(150):
        where = {name: condition(name) for name in chance.sample(sorted(values), chance.randint(1, 2))}
        expected = [n for n, content in enumerate(contents) if holds(content, where)]
        assert matching(workspace, "random", where, chance.choice(["structured", "text"])) == expected, where


def test_times_compare_as_moments_however_they_are_spelt(workspace):
    times = [
        "2026-03-01T09:00:00Z",
        "2026-03-01T10:00:00+02:00",
        "2026-03-01T09:00:00.5Z",
        "2026-03-01T09:00:00.123456789Z",
    ]
    store(workspace, "times", [{"due": time} for time in times])
    assert matching(workspace, "times", {"due": {"gt": "2026-03-01T04:00:00-05:00"}}) == [2, 3]
    assert matching(workspace, "times", {"due": {"lte": "2026-03-01T09:00:00Z"}}) == [0, 1]
    assert matching(workspace, "times", {"due": "2026-03-01T08:00:00Z"}) == [1]


def test_paths_reach_undeclared_and_nested_values(workspace):
    store(workspace, "paths", [{"meta": {"topic": "bees"}}, {"meta": {"topic": "tax"}, "extra": 1}])
    assert matching(workspace, "paths", {"meta.topic": "bees"}) == [0]
    assert matching(workspace, "paths", {"content.extra": {"gte": 1}, "collection": "items"}) == [1]


@pytest.mark.parametrize(
    ("where", "why"),
    [
        ({"color": "red"}, "no such field; expected colour, done"),
        ({"colour": {}}, "no operator"),
        ({"colour": None}, "null is no operand"),
        ({"colour": {"equals": "red"}}, 'unknown operator "equals"'),
        ({"colour": {"in": []}}, "1 to 100 values"),
        ({"size": {"gt": "2"}}, "holds numbers"),
        ({"due": {"gt": "yesterday"}}, "is not a time"),
        ({"tags": "red"}, "use contains_any"),
        ({"secret": "x"}, "without `filter: true`"),
    ],
)
def test_a_wrong_filter_is_an_error_and_not_an_empty_result(workspace, where, why):
    with pytest.raises(MemseekError, match=why):
        matching(workspace, "nobody", where)


def test_search_takes_the_same_filters_but_not_an_empty_one(workspace):
    store(workspace, "sql", [{"size": 1}, {"size": 5}])
    query = "select text from search('item', entity => 'sql', filter => %s::jsonb)"
    assert workspace.sql(query, '{"size": {"gt": 2}}') == [{"text": "item 1"}]
    with pytest.raises(psycopg.Error, match="at least one field"):
        workspace.sql(query, "{}")
