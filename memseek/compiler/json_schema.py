"""A JSON Schema as one quick SQL condition, so that nothing reads the schema while fitting records are written.

memseek.violation in SQL has the last word, and gives the reason. The condition is never true or null for a value that
breaks the schema, and is seldom false for one that fits.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from memseek.catalog.json_schema import is_annotation, patterns_in, referenced
from memseek.catalog.models.base import JsonSchema
from memseek.catalog.patterns import is_too_complex, postgres_pattern
from memseek.catalog.templates import strings
from memseek.compiler.sql import SqlObject, function_body, json_literal, literal

_BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_SIZES = {"min": ">=", "max": "<="}


def quick_checks(schema: JsonSchema, value: str) -> list[str]:
    """Conditions on the jsonb `value`, none of which is false if it is null."""
    return list(_checks(schema, value, schema, 0))


def _checks(schema: JsonSchema | bool, value: str, root: JsonSchema, depth: int) -> Iterator[str]:
    if isinstance(schema, bool):
        yield from () if schema else [f"{value} is null"]
        return
    rest = {keyword: given for keyword, given in schema.items() if not is_annotation(keyword)}
    yield from _scalar_checks(rest, value)
    for part in [
        *rest.pop("allOf", []),
        *([referenced(root, rest.pop("$ref"))[0]] if "$ref" in rest else []),
    ]:
        yield from _checks(part, value, root, depth)
    if parts := rest.pop("anyOf", None):
        yield "(" + " or ".join(f"({_all(_checks(part, value, root, depth))})" for part in parts) + ")"
    members = list(_member_checks(rest, value, root, depth))
    yield from _if_type(value, "array", list(_item_checks(rest, value, root, depth)))
    # A record's content is an object, and its properties read best one to a line.
    yield from members if value == "content" else _if_type(value, "object", members)
    if rest:
        # Below its own root, a $ref would mean something else.
        is_whole = "$ref" not in json.dumps(rest)
        yield f"_violation({json_literal(rest)}, {value}) is null" if is_whole else f"{value} is null"


def _all(checks: Iterable[str]) -> str:
    return " and ".join(checks) or "true"


def _if_type(value: str, kind: str, checks: list[str]) -> list[str]:
    return [f"case jsonb_typeof({value}) when '{kind}' then {_all(checks)} end"] if checks else []


def _scalar_checks(rest: JsonSchema, value: str) -> Iterator[str]:
    """Like the others below, it removes from `rest` the keywords that it covers."""
    text, number = f"{value} #>> '{{}}'", f"memseek.as_numeric({value})"
    if types := rest.pop("type", None):
        names = [types] if isinstance(types, str) else types
        stored = dict.fromkeys("number" if name == "integer" else name for name in names)
        yield f"jsonb_typeof({value}) in ({', '.join(map(literal, stored))})"
        if "integer" in names and "number" not in names:
            yield f"{number} % 1 = 0"
    for allowed in filter(None, [rest.pop("enum", None), [rest.pop("const")] if "const" in rest else None]):
        yield f"{value} in ({', '.join(literal(json.dumps(one, ensure_ascii=False)) for one in allowed)})"
    for keyword, symbol in _BOUNDS.items():
        if keyword in rest:
            yield f"{number} {symbol} {rest.pop(keyword)}"
    for end, symbol in _SIZES.items():
        if f"{end}Length" in rest:
            yield f"length({text}) {symbol} {rest.pop(f'{end}Length')}"
    if "pattern" in rest:
        yield f"{text} ~ {literal(postgres_pattern(rest.pop('pattern')))}"
    if "format" in rest:
        yield f"memseek.has_format({text}, {literal(rest.pop('format'))})"


def _item_checks(rest: JsonSchema, value: str, root: JsonSchema, depth: int) -> Iterator[str]:
    for end, symbol in _SIZES.items():
        if f"{end}Items" in rest:
            yield f"jsonb_array_length({value}) {symbol} {rest.pop(f'{end}Items')}"
    if "items" in rest and "prefixItems" not in rest:
        item, items = f"item_{depth}", rest.pop("items")
        if items in ({"type": "string"}, {"type": "number"}, {"type": "object"}):
            # With no subquery, the whole condition stays on PL/pgSQL's fast path.
            yield f"""not {value} @? 'strict $[*] ? (@.type() != "{items["type"]}")'"""
        elif checks := list(_checks(items, item, root, depth + 1)):
            yield f"not exists (select from jsonb_array_elements({value}) as {item} where not ({_all(checks)}))"


def _member_checks(rest: JsonSchema, value: str, root: JsonSchema, depth: int) -> Iterator[str]:
    if required := rest.pop("required", None):
        yield f"{value} ?& array[{', '.join(map(literal, required))}]"
    if "patternProperties" in rest or isinstance(rest.get("additionalProperties"), dict):
        return
    properties = rest.pop("properties", {})
    if rest.pop("additionalProperties", True) is False:
        yield f"({value}) - array[{', '.join(map(literal, properties))}]::text[] = '{{}}'"
    for name, schema in properties.items():
        if checks := list(_checks(schema, f"{value} -> {literal(name)}", root, depth)):
            yield _all(checks)


def spellings(schemas: list[Any]) -> SqlObject:
    """What memseek.violation cannot read as the schemas write it: Python's patterns, and escaped references."""
    patterns = {pattern: postgres_pattern(pattern) for _, pattern in patterns_in(schemas)}
    references = {
        text: unquote(text) for path, text in strings(schemas) if path[-1] == "$ref" and "%" in text
    }
    found = {kind: spelt for kind, spelt in (("patterns", patterns), ("references", references)) if spelt}
    head = "create or replace function _schema_spellings() returns jsonb"
    statements = [f"{head}\nlanguage sql immutable as {function_body(f'select {json_literal(found)}')}"]
    # The server has the last word on what is too complex, and gives it now rather than at the first write.
    if patterns and not any(map(is_too_complex, patterns)):
        statements.append("select '' ~ value from jsonb_each_text(_schema_spellings() -> 'patterns')")
    return SqlObject("function", "_schema_spellings", "the schemas", tuple(statements))
