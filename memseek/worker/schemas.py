"""A reply's JSON Schema as providers take it, and a reply as that schema takes it."""

from typing import Any

Json = dict[str, Any]

# Servers build a grammar from the schema, and fail on these. The prompt still shows them, and SQL checks them.
_UNPORTABLE = frozenset(
    ("minLength", "maxLength", "pattern", "multipleOf", "uniqueItems", "minProperties", "maxProperties")
)
_BOUNDS = frozenset(("maxItems", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "format"))
# A short list keeps its bound, without which a small model repeats one citation until it is cut off.
_LONGEST_BOUNDED_LIST = 20
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_VALUES = ("enum", "const", "default", "examples", "required", "dependentRequired")


def portable(schema: Any, *, with_bounds: bool = True, in_bounded_list: bool = False) -> Any:
    """It takes every reply that `schema` does."""
    if isinstance(schema, list):
        return [portable(part, with_bounds=with_bounds, in_bounded_list=in_bounded_list) for part in schema]
    if not isinstance(schema, dict):
        return schema
    left_out = _UNPORTABLE if with_bounds else _UNPORTABLE | _BOUNDS
    kept = {keyword: value for keyword, value in schema.items() if keyword not in left_out}
    if in_bounded_list or kept.get("maxItems", 0) > _LONGEST_BOUNDED_LIST:
        kept.pop("maxItems", None)
    if kept.get("minItems", 0) > 1:
        kept["minItems"] = 1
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
