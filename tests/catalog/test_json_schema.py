"""The SQL validator, and the quick check compiled in front of it, against the `jsonschema` package."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from psycopg.rows import tuple_row

from memseek.catalog.json_schema import FORMATS, TYPES
from memseek.catalog.patterns import postgres_pattern
from memseek.compiler.json_schema import quick_checks, spellings

QUICK = {"derandomize": True, "deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}


@pytest.fixture(scope="module")
def connection(publish):
    with publish("collections: [notes]").connect() as connection:
        connection.row_factory = tuple_row
        yield connection


def violations(connection, schema, values, *, plain=False):
    """With `plain`, the quick check must pass all that fits, as well as nothing else."""
    connection.execute(spellings([schema]).script.encode())
    quick = " and ".join(quick_checks(schema, "value") or ["true"]).replace("%", "%%")
    rows = connection.execute(
        f"select _violation(%s::jsonb, value), ({quick}) is not false"
        " from jsonb_array_elements(%s::jsonb) with ordinality order by ordinality",
        [json.dumps(schema), json.dumps(values)],
    ).fetchall()
    for value, (violation, passes) in zip(values, rows, strict=True):
        assert not (violation and passes), (value, violation)
        assert violation or passes or not plain, value
    return [violation for violation, _ in rows]


names = st.sampled_from(["a", "b", "ab", "it's"])
numbers = st.sampled_from([-1, 0, 1, 1.0, 1.5, 2, 3, 10**20])
scalars = st.none() | st.booleans() | numbers | st.sampled_from(["", "a", "ab", "b\\", "1", "é🙂", "null"])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)
counts = st.integers(0, 3)
patterns = st.sampled_from(["^a", "b$", r"^\d+$", "^.$", r"\\"])


def keyword(name, strategy):
    return st.fixed_dictionaries({name: strategy})


def merged(keywords):
    return st.lists(keywords, min_size=1, max_size=3).map(
        lambda parts: {k: v for p in parts for k, v in p.items()}
    )


plain_keywords = st.one_of(
    keyword("type", st.sampled_from(TYPES) | st.lists(st.sampled_from(TYPES), min_size=1, unique=True)),
    keyword("const", scalars),
    keyword("enum", st.lists(scalars, min_size=1, max_size=3)),
    keyword("required", st.lists(names, max_size=2, unique=True)),
    keyword("dependentRequired", st.dictionaries(names, st.lists(names, max_size=1), max_size=1)),
    keyword("pattern", patterns),
    keyword("uniqueItems", st.booleans()),
    keyword("multipleOf", st.sampled_from([0.5, 2, 3])),
    *(keyword(name, numbers) for name in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")),
    *(keyword(end + size, counts) for end in ("min", "max") for size in ("Length", "Items", "Properties")),
)


def nesting(inner):
    several = st.lists(inner, min_size=1, max_size=3)
    return merged(
        st.one_of(
            plain_keywords,
            keyword("properties", st.dictionaries(names, inner, max_size=2)),
            keyword("patternProperties", st.dictionaries(patterns, inner, max_size=2)),
            keyword("dependentSchemas", st.dictionaries(names, inner, max_size=1)),
            *(keyword(name, inner) for name in ("additionalProperties", "propertyNames", "items", "not")),
            *(keyword(name, several) for name in ("prefixItems", "allOf", "anyOf", "oneOf")),
            keyword("anyOf", inner.map(lambda schema: [schema, {"type": "null"}])),
            st.fixed_dictionaries(
                {"contains": inner}, optional={"minContains": counts, "maxContains": counts}
            ),
            st.fixed_dictionaries({"if": inner}, optional={"then": inner, "else": inner}),
        )
    )


schemas = nesting(st.recursive(st.booleans() | merged(plain_keywords), nesting, max_leaves=4))
SAMPLES = [
    *(None, True, False, -1, 0, 1, 1.0, 1.5, 2, 3, "", "a", "ab", "b\\", "1", "é🙂"),
    *([], [1], [1, 1.0], [1, True], ["a", "ab", None], [[1], {"a": 1}], [0, 2, "b\\"]),
    *({}, {"a": 1}, {"a": None}, {"b": "a", "ab": [2]}, {"a": {"b": 1}, "it's": True, "1": ""}),
]


@settings(max_examples=250, **QUICK)
@given(schema=schemas, drawn=st.lists(values, max_size=3))
def test_agrees_with_the_jsonschema_package(connection, schema, drawn):
    reference = Draft202012Validator(schema)
    candidates = SAMPLES + drawn
    for value, violation in zip(candidates, violations(connection, schema, candidates), strict=True):
        assert (violation is None) == reference.is_valid(value), (value, violation)


@pytest.mark.parametrize("name", FORMATS)
def test_formats_agree_with_the_jsonschema_package(connection, name):
    texts = [
        *("2024-02-29T10:00:00Z", "2023-02-29T10:00:00Z", "2024-01-01T10:00:00.123456789+05:30"),
        *("2024-01-01T10:00:00", "2024-01-01 10:00:00Z", "2024-01-01T24:00:00Z", "2024-02-29", "2024-13-01"),
        *(
            "10:00:00Z",
            "10:00",
            "P1DT2H",
            "P",
            "PT",
            "P2W",
            "ana@example.com",
            "example.com",
            "-a.com",
            "a b",
        ),
        *(
            "6f1c0c9e-8a54-4c0b-9d55-0d1f3a3f7a10",
            "6f1c0c9e8a544c0b9d550d1f3a3f7a10",
            "https://example.com/a?b#c",
        ),
        *("http://a b", "10.0.0.1", "10.0.0.256", "10.0.0.1/8", "010.0.0.1", "::1", ":::", ""),
    ]
    reference = Draft202012Validator({"format": name}, format_checker=Draft202012Validator.FORMAT_CHECKER)
    passing = [
        t for t, v in zip(texts, violations(connection, {"format": name}, texts), strict=True) if not v
    ]
    assert passing == [text for text in texts if reference.is_valid(text)] != []


@pytest.mark.parametrize(
    "part",
    [
        {"type": "string", "maxLength": 1},
        {"type": "string", "enum": ["a", 1]},
        {"type": "string", "minLength": 2},
        {"type": "integer", "minimum": 1},
        {"type": "integer", "maximum": 1, "multipleOf": 2},
        {"type": "array", "items": {"type": "string", "enum": ["a", "ab"]}, "maxItems": 2},
        {"type": "array", "items": {"type": "string", "maxLength": 1}},
        {"type": "array", "items": False},
    ],
)
def test_so_do_the_members_that_are_passed_in_one_step(connection, part):
    schema = {"properties": {"a": part}}
    objects = [{"a": value} for value in [*SAMPLES, ["a"], ["ab"], ["b"], ["a"] * 3, [["a"]]]]
    fitting = [violation is None for violation in violations(connection, schema, objects)]
    assert fitting == list(map(Draft202012Validator(schema).is_valid, objects))


def test_what_fits_an_ordinary_schema_never_has_it_read(connection):
    schema = {
        "$defs": {
            "a b": {
                "type": "object",
                "required": ["n"],
                "properties": {"n": {"type": "integer", "minimum": 1}},
            }
        },
        "additionalProperties": False,
        "properties": {
            "name": {"type": ["string", "null"], "maxLength": 3, "pattern": r"^\w+\b"},
            "due": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
            "tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": True},
            "parts": {"type": "array", "maxItems": 2, "items": {"$ref": "#/$defs/a%20b"}},
        },
    }
    fitting = [
        {},
        {"name": None, "due": None},
        {"name": "é", "due": "2026-01-01", "tags": ["a"], "parts": [{"n": 1}]},
    ]
    assert violations(connection, schema, [*fitting, {"parts": [{"n": 0}]}], plain=True) == [
        *[None] * 3,
        "parts.0.n: must be at least 1",
    ]


def test_a_violation_names_the_field_and_never_quotes_the_value(connection):
    schema = {
        "$defs": {"tag": {"type": "string", "maxLength": 3}},
        "type": "object",
        "required": ["tags"],
        "additionalProperties": False,
        "properties": {"tags": {"items": {"properties": {"name": {"$ref": "#/$defs/tag"}}}}},
    }
    assert violations(
        connection, schema, [{}, {"tags": [{}, {"name": "secret"}]}, {"tags": [], "x": 1}, 3]
    ) == [
        "tags: is required",
        "tags.1.name: must have at most 3 characters",
        "x: is not allowed; expected tags",
        "must be an object",
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            r"\bco-?founder\b",
            r"(?i)^CO[a-f-]+\w",
            r"a.b",
            r"(?s)a.b",
            r"(?m)^b$",
            r"[^\W\d]{2}\Z",
            r"(?<!-)\Bo",
        ),
        *(r"^(?P<x>a|co)+?[\]\\^.-]", r"^a{256,300}$", r"^a{0,600}$", r"^a{290,}$", "(?x) a \\  b", r"é|\t"),
    ],
)
def test_patterns_find_what_python_finds(connection, pattern):
    texts = ["a co-founder", "cofounders", "a\nb", "a b", "a]", "co.", "é", "12", "", "a" * 280, "a" * 301]
    query = "select t from unnest(%s::text[]) with ordinality as u(t, n) where t ~ %s order by n"
    found = [row[0] for row in connection.execute(query, [texts, postgres_pattern(pattern)])]
    assert found == [text for text in texts if re.search(pattern, text)] != []


@pytest.mark.parametrize(
    ("pattern", "why"),
    [(r"(a)\1", "back reference"), ("a++", "possessive"), ("(", "not a regular"), ("a{9999}", "maxLength")],
)
def test_untranslatable_patterns_are_refused(pattern, why):
    with pytest.raises(ValueError, match=why):
        postgres_pattern(pattern)
