"""JSON properties as typed columns."""

from typing import NamedTuple

from sqlglot import exp

from memseek.catalog.models.collections import FieldType
from memseek.compiler.sql import call


class Typed(NamedTuple):
    sql_type: str
    value: exp.Expr


def typed(kind: FieldType | None, as_json: exp.Expr, as_text: exp.Expr) -> Typed:
    """The column for one property, which the caller can read both as jsonb and as text."""
    match kind:
        case "string":
            return Typed("text", as_text)
        case "datetime":
            return Typed("timestamptz", call("memseek.as_time", as_text))
        case "integer":
            return Typed("bigint", call("memseek.as_bigint", as_json))
        case "number":
            return Typed("numeric", call("memseek.as_numeric", as_json))
        case "boolean":
            return Typed("boolean", call("memseek.as_boolean", as_json))
        case ["string"]:
            return Typed("text[]", call("memseek.as_texts", as_json))
    return Typed("jsonb", as_json)
