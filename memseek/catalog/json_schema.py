"""Checks that a JSON Schema uses only what the compiler can enforce in SQL."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NoReturn
from urllib.parse import unquote

from memseek.catalog.errors import nearest, shown, suggestion
from memseek.catalog.models.base import JsonSchema, Model
from memseek.catalog.patterns import postgres_pattern
from memseek.catalog.templates import Path

# Counted with each $ref expanded, as the compiler expands it; a long part counts as several.
MAX_SUBSCHEMAS = 1000
MAX_DEPTH = 24

TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
# Besides a type's name, what may stand for a property's whole schema.
SHORTHANDS = {
    "datetime": {"type": "string", "format": "date-time"},
    "date": {"type": "string", "format": "date"},
}
# memseek.has_format implements these.
FORMATS = ("date-time", "date", "time", "duration", "uuid", "email", "uri", "hostname", "ipv4", "ipv6")

_ANNOTATIONS = (
    *("$schema", "$id", "$comment", "$defs", "definitions", "title", "description", "default", "examples"),
    *("deprecated", "readOnly", "writeOnly", "contentMediaType", "contentEncoding"),
)
_UNSUPPORTED = (
    *("unevaluatedProperties", "unevaluatedItems", "contentSchema"),
    *("$anchor", "$dynamicAnchor", "$dynamicRef", "$vocabulary"),
)
_ONE_SCHEMA = ("additionalProperties", "propertyNames", "items", "contains", "not", "if", "then", "else")
_SCHEMA_LISTS = ("prefixItems", "allOf", "anyOf", "oneOf")
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas")
_COUNTS = (
    *("minLength", "maxLength", "minItems", "maxItems"),
    *("minContains", "maxContains", "minProperties", "maxProperties"),
)
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+](0\d|1[0-5]):[0-5]\d)", re.ASCII)


def is_time(text: object) -> bool:
    """As memseek.has_format has date-time."""
    try:
        return isinstance(text, str) and bool(_TIME.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def is_annotation(keyword: str) -> bool:
    return keyword in _ANNOTATIONS or keyword.startswith("x-")


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


_SHAPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "type": ("a type or a list of types", lambda v: isinstance(v, str) or (_is_names(v) and bool(v))),
    "enum": ("a list of values", lambda v: isinstance(v, list) and bool(v)),
    "const": ("any value", lambda v: True),
    "required": ("a list of property names", _is_names),
    "dependentRequired": (
        "lists of names",
        lambda v: isinstance(v, dict) and all(map(_is_names, v.values())),
    ),
    "uniqueItems": ("true or false", lambda v: isinstance(v, bool)),
    "multipleOf": ("a number above 0", lambda v: type(v) in (int, float) and v > 0),
    **dict.fromkeys(("pattern", "format", "$ref"), ("text", lambda v: isinstance(v, str))),
    **dict.fromkeys(_COUNTS, ("a whole number, 0 or more", lambda v: type(v) is int and v >= 0)),
    **dict.fromkeys(_BOUNDS, ("a number", lambda v: type(v) in (int, float))),
    **dict.fromkeys(_ONE_SCHEMA, ("a schema, true or false", lambda v: isinstance(v, dict | bool))),
    **dict.fromkeys(_SCHEMA_LISTS, ("a list of schemas", lambda v: isinstance(v, list) and bool(v))),
    **dict.fromkeys(_SCHEMA_MAPS, ("a map of schemas", lambda v: isinstance(v, dict))),
}


def referenced(root: JsonSchema, reference: str) -> tuple[Any, Path]:
    """The schema that a local $ref points at, and its path. Raises LookupError if there is none."""
    if reference != "#" and not reference.startswith("#/"):
        raise LookupError(reference)
    target: Any = root
    path: Path = ()
    for escaped in unquote(reference).split("/")[1:]:
        name = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(target, dict):
            target, path = target[name], (*path, name)
        elif isinstance(target, list) and name.isdecimal():
            target, path = target[int(name)], (*path, int(name))
        else:
            raise LookupError(reference)
    return target, path


def patterns_in(tree: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each pattern that translates, with its path. An example or a default may have such a key too."""
    for step, child in (
        tree.items() if isinstance(tree, dict) else enumerate(tree if isinstance(tree, list) else ())
    ):
        is_pattern = path[-1:] == ("patternProperties",) or (step == "pattern" and isinstance(child, str))
        with suppress(ValueError):
            if is_pattern and postgres_pattern(pattern := child if isinstance(child, str) else str(step)):
                yield (*path, step), pattern
        yield from patterns_in(child, (*path, step))


def check_schema(root: JsonSchema, owner: Model, key: str) -> None:
    """Refuse the catalog unless `root`, written under `owner`'s `key`, is a schema that can be enforced."""
    visited = 0

    def fail(message: str, path: Path, reason: str = "schema") -> NoReturn:
        owner.fail(reason, message, key, *path)

    def check_pattern(pattern: str, path: Path) -> None:
        try:
            postgres_pattern(pattern)
        except ValueError as error:
            fail(f"the pattern {shown(pattern)} {error}", path)

    def visit(schema: Any, path: Path, ancestors: tuple[Path, ...]) -> None:
        nonlocal visited
        visited += 1 + len(str(schema)) // 2000
        if visited > MAX_SUBSCHEMAS or len(ancestors) > MAX_DEPTH:
            fail(f"a schema has at most {MAX_SUBSCHEMAS} parts, nested {MAX_DEPTH} deep", path, "budget")
        if isinstance(schema, bool):
            return
        if not isinstance(schema, dict):
            example = f"{{enum: {shown(schema)}}}" if isinstance(schema, list) else "{type: string}"
            fail(f"{shown(schema)} should be a schema, such as {example}", path)
        for keyword, value in schema.items():
            if not is_annotation(keyword):
                check_keyword(keyword, value, (*path, keyword), (*ancestors, path))

    def check_keyword(keyword: str, value: Any, path: Path, ancestors: tuple[Path, ...]) -> None:
        if keyword in _UNSUPPORTED:
            fail(f"the schema keyword {shown(keyword)} is not supported", path, "capability")
        if keyword not in _SHAPES:
            is_property = value in (*TYPES, *SHORTHANDS) or (isinstance(value, dict) and "type" in value)
            known = [*_SHAPES, *_ANNOTATIONS]
            if is_property and not nearest(keyword, known, cutoff=0.8):
                fail(f"unknown schema keyword {shown(keyword)}; a property belongs under `properties`", path)
            fail(f"unknown schema keyword {shown(keyword)}{suggestion(keyword, known)}", path)
        shape, fits = _SHAPES[keyword]
        if not fits(value):
            hint = '; put "null" in quotes' if keyword == "type" and "null" in shown(value) else ""
            if keyword == "required" and isinstance(value, bool):
                hint = ", written beside `properties`"
            fail(f"`{keyword}` is {shown(value)}, but should be {shape}{hint}", path)
        if keyword in _ONE_SCHEMA:
            visit(value, path, ancestors)
        elif keyword in _SCHEMA_LISTS or keyword in _SCHEMA_MAPS:
            for step, child in value.items() if isinstance(value, dict) else enumerate(value):
                if keyword == "patternProperties":
                    check_pattern(str(step), (*path, step))
                visit(child, (*path, step), ancestors)
        elif keyword == "type":
            for name in [value] if isinstance(value, str) else value:
                if name in SHORTHANDS:
                    fail(f"unknown type {shown(name)}; write {shown(SHORTHANDS[name])}", path)
                if name not in TYPES:
                    fail(f"unknown type {shown(name)}{suggestion(name, [*TYPES, *SHORTHANDS])}", path)
        elif keyword == "format" and value not in FORMATS:
            fail(
                f"the format {shown(value)} is not supported{suggestion(value, FORMATS)}", path, "capability"
            )
        elif keyword == "pattern":
            check_pattern(value, path)
        elif keyword == "$ref":
            try:
                target, target_path = referenced(root, value)
            except LookupError:
                fail(
                    f"{shown(value)} points at nothing in this schema; only #/... is followed",
                    path,
                    "reference",
                )
            if target_path in ancestors:
                fail(f"{shown(value)} makes the schema recursive, which is not supported", path, "capability")
            visit(target, target_path, ancestors)

    visit(root, (), ())
