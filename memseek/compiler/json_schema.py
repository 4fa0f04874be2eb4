"""A JSON Schema as one SQL expression, so that nothing reads the schema while records are written."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from memseek.catalog.json_schema import referenced
from memseek.catalog.models.base import JsonSchema
from memseek.catalog.patterns import postgres_pattern
from memseek.compiler.sql import json_literal, literal

_PASSES = "null::text"
_ARTICLES = {"integer": "an ", "object": "an ", "array": "an ", "null": ""}
_BOUNDS = {
    "minimum": ("<", "at least"),
    "maximum": (">", "at most"),
    "exclusiveMinimum": ("<=", "above"),
    "exclusiveMaximum": (">=", "below"),
}


def violation_sql(schema: JsonSchema, value_sql: str, name: str = "") -> str:
    """SQL that is NULL if the jsonb `value_sql` fits `schema`, and otherwise "field.path: reason".

    Paths start with `name`. A reason never quotes the value, since reasons end up in logs.
    `schema` must have passed `catalog.json_schema.check_schema`.
    """
    operand = value_sql if value_sql.isidentifier() else f"({value_sql})"
    return _violation(schema, _Value(schema, operand, (name,) if name else ()))


@dataclass(frozen=True)
class _Sql:
    text: str


@dataclass(frozen=True)
class _Value:
    """A place in the document. Its SQL is NULL where the place is absent, and an absent value passes."""

    root: JsonSchema
    sql: str
    path: tuple[str | _Sql, ...]
    depth: int = 0

    @property
    def row(self) -> str:
        """The alias for a loop over this value, distinct from those of the loops around it."""
        return f"_part{self.depth}"

    @property
    def new_line(self) -> str:
        return "\n" + "    " * (3 + 2 * self.depth)

    def call(self, function: str) -> str:
        return function + (self.sql if self.sql.startswith("(") else f"({self.sql})")

    def child(self, step: str | int) -> "_Value":
        key = literal(step) if isinstance(step, str) else step
        return _Value(self.root, f"({self.sql} -> {key})", self._below(str(step)), self.depth + 1)

    def each(self, step_sql: str) -> "_Value":
        return _Value(self.root, f"{self.row}.value", self._below(_Sql(step_sql)), self.depth + 1)

    def _below(self, step: str | _Sql) -> tuple[str | _Sql, ...]:
        return (*self.path, ".", step) if self.path else (step,)

    def message(self, reason: str) -> str:
        pieces, text = [], ""
        for piece in (*self.path, ": " if self.path else "", reason):
            if isinstance(piece, str):
                text += piece
            else:
                pieces += [literal(text), piece.text] if text else [piece.text]
                text = ""
        return " || ".join([*pieces, literal(text)])

    def fails_when(self, condition: str, reason: str) -> str:
        return f"case when {condition} then {self.message(reason)} end"


def _first(checks: Iterable[str], new_line: str) -> str:
    possible = [check for check in checks if check != _PASSES]
    if len(possible) < 2:
        return possible[0] if possible else _PASSES
    return f"coalesce({','.join(new_line + check for check in possible)})"


def _only_when(condition: str, check: str) -> str:
    return check if check == _PASSES else f"case when {condition} then {check} end"


def _first_of_rows(check: str, rows: str, condition: str = "true") -> str:
    if check == _PASSES:
        return check
    # `offset 0` keeps the planner from copying the check into the outer filter.
    return (
        f"(select reason from (select {check} as reason from {rows} where {condition} offset 0) as reasons"
        " where reason is not null limit 1)"
    )


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _violation(schema: JsonSchema | bool, value: _Value) -> str:
    if isinstance(schema, bool):
        return _PASSES if schema else value.fails_when(f"{value.sql} is not null", "is not allowed")
    return _first(
        [_by_type(schema, value), *_values(schema, value), *_combinations(schema, value)], value.new_line
    )


def _by_type(schema: JsonSchema, value: _Value) -> str:
    declared = schema.get("type", [])
    types = [declared] if isinstance(declared, str) else declared
    stored = {"number" if name == "integer" else name for name in types}
    wrong_type = "must be " + " or ".join(_ARTICLES.get(name, "a ") + name for name in types)
    checks = {
        "string": list(_string(schema, value)),
        "number": list(_number(schema, value)),
        "array": list(_array(schema, value)),
        "object": list(_object(schema, value)),
    }
    if "integer" in types and "number" not in types:
        checks["number"].insert(0, value.fails_when(f"{value.sql}::numeric % 1 <> 0", wrong_type))
    arms = []
    if types:
        allowed = ", ".join(literal(name) for name in sorted(stored))
        arms.append(f"when {value.call('jsonb_typeof')} not in ({allowed}) then {value.message(wrong_type)}")
    for name, listed in checks.items():
        if (check := _first(listed, value.new_line + "    ")) != _PASSES and (name in stored or not types):
            arms.append(f"when {value.call('jsonb_typeof')} = '{name}' then {check}")
    return f"case {value.new_line.join(arms)} end" if arms else _PASSES


def _values(schema: JsonSchema, value: _Value) -> Iterator[str]:
    if "const" in schema:
        yield value.fails_when(
            f"{value.sql} <> {json_literal(schema['const'])}", f"must be {_json(schema['const'])}"
        )
    if "enum" in schema:
        yield value.fails_when(
            f"{value.sql} not in ({', '.join(map(json_literal, schema['enum']))})",
            f"must be one of {', '.join(map(_json, schema['enum']))}",
        )


def _size(schema: JsonSchema, value: _Value, suffix: str, size_sql: str, unit: str) -> Iterator[str]:
    for prefix, operator, words in (("min", "<", "at least"), ("max", ">", "at most")):
        if (limit := schema.get(prefix + suffix)) is not None:
            yield value.fails_when(f"{size_sql} {operator} {limit}", f"must have {words} {limit} {unit}")


def _matches(text_sql: str, pattern: str) -> str:
    return f"{text_sql} ~ {literal(postgres_pattern(pattern))}"


def _string(schema: JsonSchema, value: _Value) -> Iterator[str]:
    text = f"({value.sql} #>> '{{}}')"
    yield from _size(schema, value, "Length", f"length{text}", "characters")
    if "pattern" in schema:
        yield value.fails_when(f"not {_matches(text, schema['pattern'])}", f"must match {schema['pattern']}")
    if name := schema.get("format"):
        example = ", such as 2026-03-01T09:30:00Z" if name == "date-time" else ""
        yield value.fails_when(
            f"not memseek.has_format({text}, {literal(name)})", f"must be a valid {name}{example}"
        )


def _number(schema: JsonSchema, value: _Value) -> Iterator[str]:
    for keyword, (operator, words) in _BOUNDS.items():
        if (bound := schema.get(keyword)) is not None:
            yield value.fails_when(f"{value.sql}::numeric {operator} {bound}", f"must be {words} {bound}")
    if step := schema.get("multipleOf"):
        yield value.fails_when(f"{value.sql}::numeric % {step} <> 0", f"must be a multiple of {step}")


def _array(schema: JsonSchema, value: _Value) -> Iterator[str]:
    yield from _size(schema, value, "Items", value.call("jsonb_array_length"), "items")
    prefix = schema.get("prefixItems", [])
    for index, item_schema in enumerate(prefix):
        yield _violation(item_schema, value.child(index))
    rows = f"jsonb_array_elements({value.sql}) with ordinality as {value.row}(value, place)"
    item = value.each(f"({value.row}.place - 1)")
    yield _first_of_rows(
        _violation(schema.get("items", True), item), rows, f"{value.row}.place > {len(prefix)}"
    )
    if schema.get("uniqueItems"):
        repeats = f"(select count(distinct {item.sql}) < count(*) from {rows})"
        yield value.fails_when(repeats, "must not repeat an item")
    if "contains" in schema:
        count = f"(select count(*) from {rows} where {_violation(schema['contains'], item)} is null)"
        low, high = schema.get("minContains", 1), schema.get("maxContains")
        allowed = f">= {low}" if high is None else f"<@ numrange({low}, {max(low, high + 1)})"
        amount = f"at least {low}" if high is None else f"{low} to {high}"
        yield value.fails_when(
            f"not {count}::numeric {allowed}", f"must have {amount} items that fit `contains`"
        )


def _object(schema: JsonSchema, value: _Value) -> Iterator[str]:
    for name in schema.get("required", []):
        yield value.child(name).fails_when(f"not {value.sql} ? {literal(name)}", "is required")
    properties, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    names = f"array[{', '.join(map(literal, properties))}]::text[]"
    key = f"{value.row}.key"
    member = value.each(f"left({key}, 80)")
    others = f"({value.sql} - {names})"
    additional = schema.get("additionalProperties", True)
    if additional is False and not patterns:
        # The common case needs no subquery, which keeps the whole expression on PL/pgSQL's fast path.
        unknown = value.each(f"left(jsonb_path_query_first({others}, '$.keyvalue().key') #>> '{{}}', 80)")
        yield unknown.fails_when(
            f"{others} <> '{{}}'", f"is not allowed; expected {', '.join(properties) or 'nothing'}"
        )
    else:
        unmatched = " and ".join(f"not {_matches(key, pattern)}" for pattern in patterns) or "true"
        yield _first_of_rows(
            _violation(additional, member), f"jsonb_each({others}) as {value.row}", unmatched
        )
    for name, property_schema in properties.items():
        yield _violation(property_schema, value.child(name))
    rows = f"jsonb_each({value.sql}) as {value.row}"
    for pattern, property_schema in patterns.items():
        yield _first_of_rows(_violation(property_schema, member), rows, _matches(key, pattern))
    yield _first_of_rows(
        _violation(schema.get("propertyNames", True), replace(member, sql=f"(to_jsonb({key}))")), rows
    )
    yield from _size(schema, value, "Properties", f"(select count(*) from {rows})", "properties")
    dependents = [(name, {"required": names}) for name, names in schema.get("dependentRequired", {}).items()]
    for name, dependent in [*dependents, *schema.get("dependentSchemas", {}).items()]:
        yield _only_when(f"{value.sql} ? {literal(name)}", _violation(dependent, value))


def _combinations(schema: JsonSchema, value: _Value) -> Iterator[str]:
    present = f"{value.sql} is not null"
    if "$ref" in schema:
        yield _violation(referenced(value.root, schema["$ref"])[0], value)
    for part in schema.get("allOf", []):
        yield _violation(part, value)
    match schema.get("anyOf"):
        # An optional value: its one real alternative can give the exact reason.
        case [only, {"type": "null", **rest}] if not rest:
            yield _only_when(f"{value.sql} <> 'null'", _violation(only, value))
        case [*parts]:
            failing = " and ".join(f"{_violation(part, value)} is not null" for part in parts)
            yield value.fails_when(failing, "must fit one of the alternatives in `anyOf`")
    if parts := schema.get("oneOf", []):
        fitting = " + ".join(f"({_violation(part, value)} is null)::integer" for part in parts)
        yield value.fails_when(f"{present} and {fitting} <> 1", "must fit exactly one alternative in `oneOf`")
    if "not" in schema:
        yield value.fails_when(
            f"{present} and {_violation(schema['not'], value)} is null", "must not fit `not`"
        )
    if "if" in schema:
        then, otherwise = (_violation(schema.get(branch, True), value) for branch in ("then", "else"))
        yield f"case when {_violation(schema['if'], value)} is null then {then} else {otherwise} end"
