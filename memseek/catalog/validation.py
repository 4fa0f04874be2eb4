"""Turns pydantic's findings into one error with a file and a line."""

import re
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from memseek.catalog.errors import CatalogError, shown, suggestion
from memseek.catalog.models.base import Model
from memseek.catalog.yaml_reader import locate

M = TypeVar("M", bound=Model)


def validated(model: type[M], data: Any) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise located(error.errors()[0], data) from None


def located(error: ErrorDetails, data: Any) -> CatalogError:
    path, value, context = list(error["loc"]), error["input"], error.get("ctx", {})
    if error["type"].startswith("union_tag"):
        path.append(context["discriminator"].strip("'"))
    key = path[-1] if error["type"] in ("missing", "union_tag_not_found") else _written_key(data, path)
    match error["type"]:
        case "missing" | "union_tag_not_found":
            message = f"the key `{key}` is missing"
        case "literal_error" | "union_tag_invalid" if "'" in (
            expected := context.get("expected") or context["expected_tags"]
        ):
            value = context.get("tag", value)
            message = f"`{key}` cannot be {shown(value)}"
            message += suggestion(str(value), re.findall(r"'([^']*)'", expected))
        case "model_type" | "model_attributes_type" | "dict_type":
            message = f"`{key}` holds keys and values, not {shown(value)}"
        case "list_type" if isinstance(value, str):
            message = f"`{key}` is a list; write [{shown(value)}]"
        case "int_type" if isinstance(value, str) and value.isdecimal():
            message = f"`{key}` is a number; write {value} without quotes"
        case "int_parsing":
            message = f"`{key}` is {shown(value)}, but should be a valid integer"
        case "string_type" if isinstance(value, int | float):
            message = f"`{key}` is text; put {shown(value)} in quotes"
        case _:
            problem = re.sub(r"^(Value error, |(Input|String|List|Dictionary|Tuple) )", "", error["msg"])
            message = f"`{key}` is {shown(value)}, but {problem.replace(' after validation', '')}"
    return CatalogError("schema", message, locate(data, *path))


def _written_key(data: Any, path: list[str | int]) -> str:
    """The last key of `path` that the author wrote; pydantic also lists the members of unions."""
    key = ""
    for step in path:
        if isinstance(data, dict) and step in data:
            key, data = str(step), data[step]
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
    return key
