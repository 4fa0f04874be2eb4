"""Each collection as a typed view of its current records, which takes INSERT, COPY, UPDATE and DELETE."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from memseek.catalog import Catalog
from memseek.catalog.checks.names import LONGEST_SQL_NAME
from memseek.catalog.models.collections import Collection, FieldType, field_type
from memseek.compiler.columns import Value
from memseek.compiler.indexes import indexed_values, is_split_by_length
from memseek.compiler.sql import DIALECT, SqlObject, comment, identifier, literal

_RECORD_FIELDS = {
    "id": "The record's id.",
    "entity": "Whose memory it is.",
    "key": "The slot that it is the current version of; null for an event.",
    "text": "What search reads.",
    "occurred_at": "When it happened; by default, when it was written.",
    "content": "All of its properties, as JSON.",
    "type": "The record's type.",
    "created_at": "When it was written.",
    "dedupe_key": "Makes writing it twice harmless.",
    "derived_from": "The ids of the records that it cites.",
}


class _Column(NamedTuple):
    name: str
    value: exp.Expr
    description: str | None
    # The record's field that it shows; None for a property of the content.
    field: str | None = None


def emit(catalog: Catalog, installed_columns: Mapping[str, Sequence[str]]) -> Iterator[SqlObject]:
    split = [value for value in indexed_values(catalog) if is_split_by_length(value)]
    for collection in catalog.collections:
        if collection.active:
            # New columns go last, which lets the view be replaced under the users' views that depend on it.
            order = {name: at for at, name in enumerate(installed_columns.get(collection.name, ()))}
            columns = sorted(_columns(collection), key=lambda c: order.get(c.name, len(order)))
            yield _view(collection, columns, split)


def _columns(collection: Collection) -> Iterator[_Column]:
    properties = {
        name: schema
        for name, schema in collection.properties.items()
        if name != "text" and 0 < len(name.encode()) <= LONGEST_SQL_NAME
    }
    for field, meaning in _RECORD_FIELDS.items():
        name = field
        while name in properties:
            name = f"record_{name}"
        yield _Column(name, exp.column(field, quoted=True), meaning, field)
    for name, schema in properties.items():
        description = schema.get("description") if isinstance(schema, dict) else None
        yield _Column(name, exp.var(_stored(name, field_type(schema)).column().value), description)


def _stored(name: str, kind: FieldType | None) -> Value:
    # From the stored content: `content` would copy the whole text for each column.
    return Value.of(("properties", name), kind)


def _view(collection: Collection, columns: list[_Column], split: list[Value]) -> SqlObject:
    view = identifier(collection.name)
    conditions = [exp.column("collection").eq(exp.Literal.string(collection.name)), exp.column("is_current")]
    for name, schema in collection.properties.items():
        if Value.of(("content", name), field_type(schema)) in split:
            conditions.append(exp.var(f"memseek.short_or_long({_stored(name, 'string').text()})"))
    # Left to itself, sqlglot copies the whole tree at each step, which is most of the time of compiling.
    selected = (exp.alias_(column.value, column.name, quoted=True, copy=False) for column in columns)
    query = exp.select(*selected).from_("_shown_records", copy=False).where(*conditions, copy=False)
    layout = {
        "collection": collection.name,
        "version": collection.version,
        "id_column": next(column.name for column in columns if column.field == "id"),
        "default_type": collection.default_type,
        "fields": {column.name: column.field for column in columns if column.field},
    }
    statements = (
        f"create or replace view {view} as\n{query.sql(DIALECT, copy=False, pretty=True, normalize_functions=False)}",
        f"create or replace trigger stage_row instead of insert or update or delete on {view}\n"
        f"for each row execute function _stage_row({literal(json.dumps(layout, ensure_ascii=False))})",
        f"create or replace trigger ingest_staged after insert or update or delete on {view}\n"
        "for each statement execute function _ingest_staged()",
        comment(f"view {view}", collection.description),
        *(comment(f"column {view}.{identifier(column.name)}", column.description) for column in columns),
    )
    return SqlObject("view", collection.name, collection.source_file, statements)
