"""An application's table that a collection follows: what the catalog says of it, and what the database does."""

import re
from typing import Annotated, Any, NamedTuple, Self

from pydantic import StringConstraints, model_validator
from typing_extensions import TypedDict

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model

_SQL_NAME = r'"(?:[^"]|"")+"|[^\W\d][\w$]*'
_TABLE = re.compile(rf"(?:({_SQL_NAME})\.)?({_SQL_NAME})")
# Wider than in other templates, since a column's name may hold anything.
_REFERENCE = re.compile(r'\{\{\s*((?:"(?:[^"]|"")+"|[^{}".]+?)(?:\.[^{}\s.]+)*)\s*\}\}')
_FIRST_STEP = re.compile(r'("(?:[^"]|"")+"|[^.]+)(.*)')
_TypeName = Annotated[str, StringConstraints(pattern=rf"^({_SQL_NAME})\.({_SQL_NAME})$")]

# Publishing adds this to a catalog's files, with each followed table's TableShape by collection. A stored or archived
# catalog then compiles as it did, wherever its tables are. Being hidden, it is never read from a folder.
SHAPES_FILE = ".tables.yaml"
TIME_TYPES = ("pg_catalog.timestamptz", "pg_catalog.timestamp", "pg_catalog.date")


class Column(TypedDict):
    # Qualified names: the column's type, and what that is underneath any domains, or holds if it is an array.
    declared: str
    base: _TypeName
    is_array: bool


class TableShape(TypedDict):
    key: list[str]
    columns: dict[str, Column]
    is_partitioned: bool


class ColumnReference(NamedTuple):
    column: str
    # Into a JSON column.
    path: list[str]


class TableSource(Model):
    table: str
    # Left out, all rows belong to one entity, which has the collection's name.
    entity: str | None = None
    occurred_at: str | None = None
    columns: list[str] = []

    @model_validator(mode="after")
    def _read_names(self) -> Self:
        if table_name(self.table) is None:
            message = (
                f'{shown(self.table)} should be a table as SQL names it: public.tickets, or crm."Open Deals"'
            )
            self.fail("schema", message, "table")
        self.entity = self.entity and _unquoted(self.entity)
        self.occurred_at = self.occurred_at and _unquoted(self.occurred_at)
        self.columns = [_unquoted(name) for name in self.columns]
        return self

    @property
    def schema_and_name(self) -> tuple[str, str]:
        names = table_name(self.table)
        assert names
        return names


def table_name(written: str) -> tuple[str, str] | None:
    """The schema and the name, read as SQL reads them; the schema is `public` if none is written."""
    if not (match := _TABLE.fullmatch(written.strip())):
        return None
    schema, name = (
        _unquoted(part) if part.startswith('"') else re.sub("[A-Z]", lambda m: m[0].lower(), part)
        for part in match.groups("public")
    )
    return schema, name


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")+"', name) else name


def projection_pieces(template: str) -> list[str | ColumnReference]:
    pieces: list[str | ColumnReference] = []
    for position, piece in enumerate(_REFERENCE.split(template)):
        if position % 2 and (steps := _FIRST_STEP.fullmatch(piece)):
            pieces.append(ColumnReference(_unquoted(steps[1]), steps[2].split(".")[1:]))
        elif piece:
            pieces.append(piece)
    return pieces


class Reading(NamedTuple):
    """How the values of a SQL type enter JSON."""

    # The widest type of its kind, so that widening a column changes nothing; None to leave the value as it is.
    cast: str | None
    schema: dict[str, Any]


_READINGS = {
    **dict.fromkeys(("int2", "int4", "int8"), Reading("bigint", {"type": "integer"})),
    **dict.fromkeys(("numeric", "money"), Reading("numeric", {"type": "number"})),
    **dict.fromkeys(("float4", "float8"), Reading(None, {"type": "number"})),
    **dict.fromkeys(
        ("timestamp", "timestamptz"), Reading("timestamptz", {"type": "string", "format": "date-time"})
    ),
    **dict.fromkeys(("json", "jsonb"), Reading(None, {})),
    "date": Reading(None, {"type": "string", "format": "date"}),
    "bool": Reading(None, {"type": "boolean"}),
}


def reading(column: Column) -> Reading:
    cast, schema = _READINGS.get(
        column["base"].removeprefix("pg_catalog."), Reading("text", {"type": "string"})
    )
    if not column["is_array"]:
        return Reading(cast, dict(schema))
    items = schema | {"type": [schema["type"], "null"]} if schema else {}
    return Reading(cast and f"{cast}[]", {"type": "array", "items": items})
