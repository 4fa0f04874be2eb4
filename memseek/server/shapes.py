"""Reading shapes.yaml as JSON Schemas."""

import re
from pathlib import Path
from typing import Any

import yaml

from memseek.sdk.operation import BOOLEAN, ID, INTEGER, NUMBER, OBJECT, TEXT, TIME, Json

COMPONENTS = "#/components/schemas/"
_KINDS = {
    "text": TEXT,
    "id": ID,
    "time": TIME,
    "int": INTEGER,
    "number": NUMBER,
    "bool": BOOLEAN,
    "object": OBJECT,
}
_PLAIN = {name: kind.schema for name, kind in _KINDS.items()} | {"null": {"type": "null"}, "any": {}}


def reference(name: str) -> Json:
    return {"$ref": COMPONENTS + name}


def reply_name(operation: str) -> str:
    return operation.title().replace("_", "") + "Reply"


def read_schemas() -> dict[str, Json]:
    """By name: each shape, and each operation's reply."""
    written = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    replies = {
        # The client adds it to any reply.
        reply_name(name): reply | {"cleaned?": "text[]"} if isinstance(reply, dict) else reply
        for name, reply in written["replies"].items()
    }
    shapes = written["shapes"] | replies
    return {name: _schema(shape, shapes) for name, shape in shapes.items()}


def _schema(shape: Any, shapes: Json) -> Json:
    if isinstance(shape, str):
        return _type(shape)
    if isinstance(shape, list):
        return {"type": "array", "items": _schema(shape[0], shapes)}
    schema: Json = {"type": "object", "properties": {}, "required": []}
    for names, kind in shape.items():
        parts = (
            [_PLAIN.get(base) or _schema(shapes[base], shapes) for base in kind.split()]
            if names == "..."
            else [_field(name, _schema(kind, shapes)) for name in names.split()]
        )
        for part in parts:
            schema |= part | {
                "properties": schema["properties"] | part.get("properties", {}),
                "required": schema["required"] + part.get("required", []),
            }
    return schema


def _field(name: str, schema: Json) -> Json:
    return {"properties": {name.rstrip("?"): schema}, "required": [] if name.endswith("?") else [name]}


def _type(written: str) -> Json:
    # Bars between parentheses belong to an inner type.
    options = re.split(r" \| (?![^(]*\))", written)
    if all(option.startswith("'") for option in options):
        return TEXT.schema | {"enum": [option.strip("'") for option in options]}
    if len(options) > 1:
        return {"anyOf": [_type(option) for option in options]}
    if written.endswith("[]"):
        return {"type": "array", "items": _type(written[:-2])}
    if written.endswith("{}"):
        return {"type": "object", "additionalProperties": _type(written[:-2])}
    if written.startswith("("):
        return _type(written[1:-1])
    return _PLAIN.get(written, reference(written))
