"""Finds a misspelt filter while its file and line are known. memseek.where_jsonpath has the last word."""

from collections.abc import Sequence
from typing import Any

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model
from memseek.catalog.models.collections import Collection, CollectionField

_JSON_TYPES = {"string": str, "datetime": str, "boolean": bool, "integer": int | float, "number": int | float}
_OPERATORS = ("eq", "in", "gt", "gte", "lt", "lte", "exists", "contains_any", "contains_all")
_BUILT_IN = {
    "filter": ("key", "type", "collection"),
    "sort": ("key", "occurred_at", "created_at"),
    "project": (),
}


def check_field(
    owner: Model, name: str, use: str, collections: Sequence[Collection], *path: str | int
) -> CollectionField | None:
    """`use` is filter, sort or project. Gives the field, if `name` is a declared one."""
    declared = [collection.fields[name] for collection in collections if name in collection.fields]
    if declared and not any(getattr(field, use) for field in declared):
        owner.fail("reference", f"the field {shown(name)} is declared without `{use}: true`", *path)
    root, dot, _ = name.partition(".")
    is_path = bool(dot) and use != "project" and root in ("content", "annotations", "scores")
    if not (declared or is_path or "{{" in name or any(root in c.properties for c in collections)):
        known = [field for collection in collections for field in collection.fields]
        owner.require_known("field", name, [*known, *_BUILT_IN[use]], *path)
    return declared[0] if len({str(field.type) for field in declared}) == 1 else None


def check_where(
    owner: Model, where: dict[str, Any], collections: Sequence[Collection], *path: str | int
) -> None:
    for name, condition in where.items():
        field = check_field(owner, name, "filter", collections, *path, name)
        if condition is None or condition == {}:
            owner.fail("schema", f"the filter on {shown(name)} has no operator", *path, name)
        for operator, operand in (condition if isinstance(condition, dict) else {"eq": condition}).items():
            owner.require_known("operator", operator, _OPERATORS, *path, name, operator)
            if problem := _operand_problem(operator, operand, field):
                message = f"`{operator}` on {shown(name)} {problem}, not {shown(operand)}"
                owner.fail("schema", message, *path, name, operator)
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


def _operand_problem(operator: str, operand: Any, field: CollectionField | None) -> str | None:
    if isinstance(operand, str) and "{{" in operand:
        return None
    if operator == "exists":
        return None if isinstance(operand, bool) else "takes true or false"
    holds_arrays = isinstance(field.type, list) if field else operator == "eq" and isinstance(operand, list)
    takes_list = operator in ("in", "contains_any", "contains_all") or (operator == "eq" and holds_arrays)
    if takes_list != isinstance(operand, list) or operand is None or (operand == [] and operator != "eq"):
        return "takes a list of values" if takes_list else "takes one value"
    if field:
        kind = field.type[0] if isinstance(field.type, list) else field.type
        for value in operand if takes_list else [operand]:
            if not isinstance(value, _JSON_TYPES[kind]) and "{{" not in str(value):
                return f"takes {kind}s"
    return None
