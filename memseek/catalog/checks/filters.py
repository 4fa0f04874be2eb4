"""Finds a wrong filter while its file and line are known. It refuses whatever memseek.where_jsonpath would."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memseek.catalog.errors import shown
from memseek.catalog.json_schema import is_time
from memseek.catalog.models.base import Model
from memseek.catalog.models.collections import VALUE_TYPES, Collection, FieldType
from memseek.catalog.models.parameters import Parameter
from memseek.catalog.templates import sole_reference

MAX_CONDITIONS = 64
MAX_LISTED = 100
RANGES = ("gt", "gte", "lt", "lte")
_OPERATORS = ("eq", "in", *RANGES, "exists", "contains_any", "contains_all")
_SAMPLES = {
    "string": "{{}}",
    "datetime": "{{}}",
    "integer": 1,
    "number": 1,
    "boolean": True,
    "string_array": ["{{}}"],
}
_BUILT_IN = {
    "filter": ("key", "type", "collection"),
    "sort": ("key", "occurred_at", "created_at"),
    "project": (),
}


def conditions(where: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each name, operator and operand."""
    for name, condition in where.items():
        for operator, operand in (condition if isinstance(condition, dict) else {"eq": condition}).items():
            yield name, operator, operand


def check_field(
    owner: Model, name: str, use: str, collections: Sequence[Collection], *path: str | int
) -> FieldType | None:
    """`use` is filter, sort or project. Gives the field's type, if it has one."""
    declared = [collection.fields[name] for collection in collections if name in collection.fields]
    if declared and not any(getattr(field, use) for field in declared):
        owner.fail("reference", f"the field {shown(name)} is declared without `{use}: true`", *path)
    root, dot, _ = name.partition(".")
    undeclared = any(root in c.properties and name not in c.fields for c in collections if c.active)
    paths = {c.fields[name].path for c in collections if c.active and name in c.fields}
    if len(paths | ({f"content.{name}"} if undeclared else set())) > 1:
        message = f"the field {shown(name)} has different paths in these collections: read them one at a time"
        owner.fail("reference", message, *path)
    is_path = bool(dot) and use != "project" and root in ("content", "annotations", "scores")
    if not (declared or is_path or "{{" in name or any(root in c.properties for c in collections)):
        known = [field for collection in collections for field in collection.fields]
        owner.require_known("field", name, [*known, *_BUILT_IN[use]], *path)
        return "string"
    if name == "text":
        return "string"
    return declared[0].type if len({str(field.type) for field in declared}) == 1 and not undeclared else None


def check_where(
    owner: Model,
    where: dict[str, Any],
    collections: Sequence[Collection],
    *path: str | int,
    parameters: Mapping[str, Parameter] | None = None,
) -> None:
    """`parameters` give templates their types, where those are known."""
    if len(list(conditions(where))) > MAX_CONDITIONS:
        owner.fail("budget", f"a filter has at most {MAX_CONDITIONS} conditions", *path)
    for name, condition in where.items():
        kind = check_field(owner, name, "filter", collections, *path, name)
        if condition is None or condition == {}:
            owner.fail("schema", f"the filter on {shown(name)} has no operator", *path, name)
        for _, operator, operand in conditions({name: condition}):
            owner.require_known("operator", operator, _OPERATORS, *path, name, operator)
            if problem := _operator_problem(operator, kind):
                owner.fail("schema", f"`{operator}` on {shown(name)}: {problem}", *path, name, operator)
            if problem := _operand_problem(
                operator, _sampled(operand, parameters), kind, known=parameters is not None
            ):
                parameter = (parameters or {}).get(sole_reference(str(operand)) or "")
                given = f"the {parameter.type} {operand}" if parameter else shown(operand)
                owner.fail(
                    "schema", f"`{operator}` on {shown(name)} {problem}, not {given}", *path, name, operator
                )
            if operator in ("eq", "in", "contains_any", "contains_all"):
                allowed = _allowed_values(name, collections)
                for value in operand if isinstance(operand, list) else [operand]:
                    if allowed and isinstance(value, str) and "{{" not in value:
                        owner.require_known(f"value of {name}", value, allowed, *path, name, operator)


def _allowed_values(name: str, collections: Sequence[Collection]) -> list[str]:
    """The strings of the field's `enum`, since any other would match nothing. Empty if a collection leaves it open."""
    allowed = []
    for collection in collections:
        if field := collection.fields.get(name):
            schema = collection.properties.get(field.path.removeprefix("content."))
            if isinstance(schema, dict):
                schema = schema.get("items", schema)
            if not isinstance(schema, dict) or "enum" not in schema:
                return []
            allowed += [value for value in schema["enum"] if isinstance(value, str)]
    return allowed


def _sampled(operand: Any, parameters: Mapping[str, Parameter] | None) -> Any:
    """With a value of each parameter's type in its place."""
    if isinstance(operand, list):
        return [_sampled(item, parameters) for item in operand]
    name = sole_reference(operand) if isinstance(operand, str) else None
    return _SAMPLES[parameters[name].type] if parameters and name and name in parameters else operand


def _operator_problem(operator: str, kind: FieldType | None) -> str | None:
    if isinstance(kind, list) and operator in ("in", *RANGES):
        return "the field holds arrays; use contains_any, contains_all, or eq with a whole array"
    if isinstance(kind, str) and operator.startswith("contains"):
        return f"the field holds single {kind}s; use eq or in"
    return None


def _operand_problem(operator: str, operand: Any, kind: FieldType | None, *, known: bool) -> str | None:
    def is_open(value: Any) -> bool:
        return not known and isinstance(value, str) and sole_reference(value) is not None

    if is_open(operand):
        return None
    if operator == "exists":
        return None if isinstance(operand, bool) else "takes true or false"
    holds_arrays = isinstance(kind, list) if kind else isinstance(operand, list)
    takes_list = operator in ("in", "contains_any", "contains_all") or (operator == "eq" and holds_arrays)
    if takes_list != isinstance(operand, list):
        return "takes a list of values" if takes_list else "takes one value"
    if takes_list and operator != "eq" and not 1 <= len(operand) <= MAX_LISTED:
        return f"takes a list of values, 1 to {MAX_LISTED} of them"
    item = kind[0] if isinstance(kind, list) else kind
    for value in operand if takes_list else [operand]:
        if type(value) not in (VALUE_TYPES[item] if item else (str, int, float, bool)) and not is_open(value):
            return f"takes {item}s" if item else "takes strings, numbers or booleans"
        if item == "datetime" and "{{" not in value and not is_time(value):
            return "takes times such as 2026-03-01T09:30:00Z"
    return None
