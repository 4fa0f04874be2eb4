"""A reply's JSON Schema as providers take it, and a reply as that schema takes it."""

import re
from typing import Any

from memseek.sdk.operation import Json

# Servers build a grammar from the schema, with a rule for each repetition, and fail on large ones. What is left out
# for that is still shown in the prompt, and checked by SQL. Small bounds stay: they keep a small model from citing
# too little, and from repeating one citation until it is cut off.
_LARGEST_BOUND = 20
_BOUNDS = (
    "maxItems",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "format",
    "pattern",
)
# llama.cpp, and so Ollama, takes only an anchored pattern with no escapes or special groups.
_PLAIN_PATTERN = re.compile(r"\^(?!.*\(\?)[^\\]*\$")
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_VALUES = ("enum", "const", "default", "examples", "required", "dependentRequired")


def portable(schema: Any, *, with_bounds: bool = True, in_bounded_list: bool = False) -> Any:
    """It takes every reply that `schema` does."""
    if isinstance(schema, list):
        return [portable(part, with_bounds=with_bounds, in_bounded_list=in_bounded_list) for part in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {keyword: value for keyword, value in schema.items() if with_bounds or keyword not in _BOUNDS}
    if in_bounded_list or kept.get("maxItems", 0) > _LARGEST_BOUND:
        kept.pop("maxItems", None)
    if kept.get("maxLength", 0) > _LARGEST_BOUND:
        del kept["maxLength"]
    if not _PLAIN_PATTERN.fullmatch(kept.get("pattern", "^$")):
        del kept["pattern"]
    for least in kept.keys() & {"minItems", "minLength"}:
        kept[least] = min(kept[least], _LARGEST_BOUND)
    # With its parts loosened, a `oneOf` could match twice, and a `not` or an `if` too much.
    if "oneOf" in kept:
        kept.setdefault("anyOf", kept.pop("oneOf"))
    options = {"with_bounds": with_bounds, "in_bounded_list": in_bounded_list or "maxItems" in kept}
    for keyword, value in list(kept.items()):
        if keyword in ("not", "if", "then", "else"):
            del kept[keyword]
        elif keyword in _NAMED_SCHEMAS:
            kept[keyword] = {name: portable(part, **options) for name, part in value.items()}
        elif keyword not in _VALUES:
            kept[keyword] = portable(value, **options)
    return kept


def without_idle_nulls(value: Any, schema: Any, root: Json) -> Any:
    """Models write null for "none". Where the schema takes no null, the property is left out or made empty."""
    schema = _resolved(schema, root)
    if isinstance(value, list):
        return [without_idle_nulls(item, schema.get("items"), root) for item in value]
    if not isinstance(value, dict):
        return value
    properties, required = schema.get("properties", {}), schema.get("required", ())
    kept = {}
    for name, member in value.items():
        part = _resolved(properties.get(name), root)
        if member is not None:
            kept[name] = without_idle_nulls(member, part, root)
        elif name not in properties:
            if schema.get("additionalProperties") is not False:
                kept[name] = None
        elif _takes_null(part):
            kept[name] = None
        elif name in required:
            # A reply whose one list is null has not said that it found nothing.
            kept[name] = [] if part.get("type") == "array" and len(required) > 1 else None
    return kept


def _resolved(schema: Any, root: Json) -> Json:
    if not isinstance(schema, dict):
        return {}
    named: Any = root.get("$defs", {}).get(schema.get("$ref", "").removeprefix("#/$defs/"))
    return named if isinstance(named, dict) else schema


def _takes_null(schema: Json) -> bool:
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return any(not isinstance(choice, dict) or _takes_null(choice) for choice in choices)
    return "null" in schema.get("type", "null") and None in schema.get("enum", [None])
