"""A record's JSON values as typed SQL: for columns, and in the forms that indexes hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memseek.catalog.models.collections import Collection, FieldType
from memseek.compiler.sql import one_line_literal

_RECORD_COLUMNS: dict[str, FieldType] = {
    "key": "string",
    "type": "string",
    "collection": "string",
    "occurred_at": "datetime",
    "created_at": "datetime",
}


class Typed(NamedTuple):
    sql_type: str
    value: str


@dataclass(frozen=True)
class Value:
    """A place in a record: one of its columns, then steps into the JSON there. `kind` is None if undeclared."""

    path: tuple[str, ...]
    kind: str | None
    is_array: bool = False

    @classmethod
    def of(cls, path: Sequence[str], kind: FieldType | None) -> "Value":
        return cls(tuple(path), kind[0], True) if isinstance(kind, list) else cls(tuple(path), kind)

    @property
    def is_column(self) -> bool:
        return len(self.path) == 1

    def json(self, row: str = "") -> str:
        return " -> ".join([row + self.path[0], *map(one_line_literal, self.path[1:])])

    def text(self, row: str = "") -> str:
        if self.is_column:
            return row + self.path[0]
        return f"{Value(self.path[:-1], None).json(row)} ->> {one_line_literal(self.path[-1])}"

    def column(self, row: str = "") -> Typed:
        """As users read it."""
        match self.kind, self.is_array:
            case "string", False:
                return Typed("text", self.text(row))
            case "string", True:
                return Typed("text[]", f"memseek.as_texts({self.json(row)})")
            case "datetime", False:
                time = self.text(row)
                return Typed("timestamptz", time if self.is_column else f"memseek.as_time({time})")
            case "integer", False:
                return Typed("bigint", f"memseek.as_bigint({self.json(row)})")
            case "number", False:
                return Typed("numeric", f"memseek.as_number({self.json(row)})")
            case "boolean", False:
                return Typed("boolean", f"memseek.as_boolean({self.json(row)})")
        return Typed("jsonb", self.json(row))

    def comparable(self, row: str = "") -> str:
        """As conditions and sorting read it, which an integer beyond 64 bits does not escape."""
        if self.kind == "integer" and not self.is_array:
            return f"memseek.as_number({self.json(row)})"
        return self.column(row).value if self.kind else f"nullif({self.json(row)}, 'null')"


def value_named(name: str, collections: Sequence[Collection]) -> Value:
    """What a checked filter or order means by `name`; as _field in SQL."""
    fields = [collection.fields[name] for collection in collections if name in collection.fields]
    is_property = [name.partition(".")[0] in c.properties for c in collections if name not in c.fields]
    if fields:
        alike = len({str(field.type) for field in fields}) == 1 and not any(is_property)
        path, kind = fields[0].path.split("."), fields[0].type if alike else None
    elif any(is_property):
        path, kind = ["content", *name.split(".")], None
    else:
        path, kind = name.split("."), _RECORD_COLUMNS.get(name)
    return Value(("text",), "string") if path == ["content", "text"] else Value.of(path, kind)
