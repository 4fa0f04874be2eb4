"""The indexes of fields and of structured views. The engine builds them, so that no publish waits for one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from re import sub

from memseek.catalog import Catalog
from memseek.catalog.checks.filters import RANGES, conditions
from memseek.catalog.scopes import selections
from memseek.compiler.columns import Value, value_named
from memseek.compiler.sql import SqlObject, function_body, literal

_COLUMNS = ("entity", "seq", "(occurred_at)", "(created_at)")


@dataclass(frozen=True)
class Index:
    """An index on _records. `rows` are the conditions of those that it holds."""

    subject: str
    method: str
    keys: tuple[str, ...]
    rows: tuple[str, ...]
    # That of the field, if it is not a view's.
    path: str | None = None

    @property
    def definition(self) -> str:
        # A pending list would have every read scan the latest writes.
        options = " with (fastupdate = off)" * (self.method == "gin")
        keys, rows = ", ".join(self.keys), " and ".join(self.rows)
        return f"using {self.method} ({keys}){options}\n            where {rows}"

    @property
    def name(self) -> str:
        subject = sub(r"[^a-z0-9]+", "_", self.subject.lower())[:40]
        return f"_field_{subject}_{sha256(self.definition.encode()).hexdigest()[:8]}"

    @property
    def expressions(self) -> list[int]:
        return [place for place, key in enumerate(self.keys, start=1) if not key.startswith(_COLUMNS)]


def indexed_values(catalog: Catalog) -> dict[Value, bool]:
    """The values that have indexes, each with whether ranges of it are read."""
    found: dict[Value, bool] = {}

    def note(value: Value, ranged: bool = False) -> None:
        if value.path[0] in ("content", "annotations") and not value.is_column:
            whole = value if value.kind else Value(value.path[:2], None)
            found[whole] = found.get(whole, False) or ranged

    for collection in catalog.collections:
        thread = collection.context and collection.context.thread
        for name in [*collection.indexed, *([thread] if thread in collection.fields else [])]:
            schema = collection.properties.get(name)
            note(value_named(name, [collection]), isinstance(schema, dict) and schema.get("format") == "date")
    for view in catalog.views:
        for part, collections in selections(catalog, view.query) if view.query else ():
            where, order_by = part.get("where"), part.get("order_by")
            for name, operator, _ in conditions(where if isinstance(where, dict) else {}):
                value = value_named(name, collections)
                if value.kind or operator not in ("exists", *RANGES):
                    note(value, operator in RANGES)
            for order in order_by if isinstance(order_by, list) else ():
                if isinstance(order, dict) and (value := value_named(order["field"], collections)).kind:
                    note(value)
    return found


def is_split_by_length(value: Value) -> bool:
    """Whether its typed column has one index for short values and one for long ones."""
    return value.kind == "string"


def _field_indexes(value: Value, ranged: bool) -> Iterator[Index]:
    """Typed columns may be read across entities, so their index starts with the value. Views and filters name
    entities, and a range is read best within one."""
    subject, column, text = value.path[-1], value.column().value, value.text()
    current = (f"{column} is not null", "is_current")
    if value.is_array or value.kind is None:
        keys = ("(array[entity])", f"({value.json()}) jsonb_path_ops")
        yield Index(subject, "gin", keys, (f"{value.json()} is not null",))
    if is_split_by_length(value):
        short = (*current, f"not memseek.is_long({text})")
        if value.is_array:
            yield Index(subject, "gin", (f"({column})",), short)
        else:
            yield Index(subject, "btree", (f"({column})", "entity"), short)
        yield Index(f"{subject}_long", "btree", ("entity",), (f"memseek.is_long({text})",))
        if ranged and not value.is_array:
            start = f"memseek.text_start({text})"
            yield Index(
                subject, "btree", ("entity", f'{start} collate "C"'), (f"{start} is not null", "is_current")
            )
    elif value.kind and not value.is_array:
        yield Index(subject, "btree", (column, "entity"), current)
        if value.kind != "boolean":
            key = value.comparable()
            yield Index(subject, "btree", ("entity", key), (f"{key} is not null", "is_current"))


def wanted_indexes(catalog: Catalog, of_views: Iterable[Index]) -> SqlObject:
    of_fields = (
        replace(index, path=".".join(value.path))
        for value, ranged in indexed_values(catalog).items()
        for index in _field_indexes(value, ranged)
    )
    unique = {index.definition: index for index in (*of_views, *of_fields)}
    rows = [
        f"    ({literal(index.name)}, {literal(index.path) if index.path else 'null'}, "
        f"'{{{', '.join(map(str, index.expressions))}}}'::integer[],\n"
        f"        {_dollar_quoted(index.definition)})"
        for index in unique.values()
    ]
    query = "values\n" + ",\n".join(rows) if rows else "select null, null, null::integer[], null where false"
    statement = (
        "create or replace function _field_indexes()\n"
        "returns table (name text, path text, expressions integer[], definition text)\n"
        f"language sql immutable as {function_body(query)}"
    )
    return SqlObject("function", "_field_indexes", "the views and the fields", (statement,))


def _dollar_quoted(text: str) -> str:
    return literal(text) if "$" in text else f"$${text}$$"
