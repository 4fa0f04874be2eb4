"""A collection's fields and an artifact's parameters in a form: what is shown, and what it means when it comes back."""

import re
from typing import Any

from memseek.sdk import exact_json
from memseek.sdk.operation import Json

_OPERATORS = {">=": "gte", "<=": "lte", ">": "gt", "<": "lt", "": "eq"}


def fields_of(collection: Json) -> dict[str, Json]:
    """In the order of their names, each with the `choices` that its schema leaves."""
    fields = {}
    for name, field in sorted(collection["fields"].items()):
        schema = collection["schema"]["properties"].get(name)
        schema = schema if isinstance(schema, dict) else {}
        kind = "date" if schema.get("format") == "date" else field["type"]
        fields[name] = field | {"type": kind, "choices": choices(schema | field)}
    return fields


def filters_of(collection: Json) -> dict[str, Json]:
    key: Json = {} if collection["mode"] == "event" else {"key": {"type": "string", "choices": None}}
    return key | {
        name: field for name, field in fields_of(collection).items() if field["filter"] and name != "body"
    }


def choices(spec: Json) -> list[Any] | None:
    return [True, False] if spec["type"] == "boolean" else spec.get("enum")


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def written(value: Any) -> str:
    """A property's value, as `typed` reads it back."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return "" if value is None else value if isinstance(value, str) else exact_json.write(value).decode()


def typed(text: str, kind: Any) -> Any:
    """What was typed for a field or parameter of that type. What does not fit stays text, for SQL to refuse."""
    if kind == "string_array" or isinstance(kind, list):
        return [typed(item.strip(), kind[0]) for item in text.split(",") if item.strip()]
    if kind in ("integer", "number", "boolean") and re.fullmatch(
        r"true|false|-?(0|[1-9]\d{0,30})(\.\d+)?", text
    ):
        return exact_json.read_input(text)
    return text


def condition(text: str, kind: Any) -> Json:
    """What was typed in a field's filter. Only numbers and times take an operator, since text may begin with one."""
    if isinstance(kind, list):
        return {"contains_all": typed(text, kind)}
    if kind not in ("integer", "number", "date", "datetime"):
        return {"eq": typed(text, kind)}
    operand = re.sub(r"^[<>]=?", "", text)
    return {_OPERATORS[text.removesuffix(operand)]: typed(operand.strip(), kind)}
