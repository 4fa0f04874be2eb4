"""Each search view as a function with named, typed arguments, and the check on a search spec."""

from collections.abc import Iterator
from functools import cache

from sqlglot import exp

from memseek.catalog import Catalog
from memseek.catalog.models.base import Model
from memseek.catalog.models.collections import CollectionField
from memseek.catalog.models.search_spec import SearchScope, SearchSpec
from memseek.catalog.models.views import View
from memseek.catalog.scopes import searched_collections
from memseek.compiler.json_schema import violation_sql
from memseek.compiler.parameters import arguments_sql, read_function
from memseek.compiler.sql import DIALECT, SqlObject, function_body, identifier, literal

_Column = tuple[str, exp.Expr]


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    yield _spec_check()
    for view in catalog.views:
        if view.kind == "search" and view.active:
            yield _function(catalog, view)


@cache
def _spec_check() -> SqlObject:
    checks = "".join([*_key_checks(SearchSpec, ()), *_key_checks(SearchScope, ("scope",))])
    body = f"declare\n    violation text;\nbegin\n{checks}    return violation;\nend"
    statement = (
        "create or replace function _search_spec_violation(spec jsonb) returns text\n"
        f"language plpgsql stable as {function_body(body)}"
    )
    return SqlObject("function", "_search_spec_violation", "the search spec", (statement,))


def _key_checks(model: type[Model], path: tuple[str, ...]) -> Iterator[str]:
    """One statement for each key of the object at `path`, so that a call pays only for the keys that it has."""
    schema = model.model_json_schema()
    keys = schema.pop("properties")
    parts = {path: schema | {"properties": dict.fromkeys(keys, True)}}
    parts |= {
        (*path, key): part | {"$defs": schema.get("$defs")} for key, part in keys.items() if key != "scope"
    }
    for steps, part in parts.items():
        value = " -> ".join(["spec", *map(literal, steps)])
        yield (
            f"    if violation is null and {value} is not null then\n"
            f"        violation := {violation_sql(part, value, '.'.join(steps))};\n"
            "    end if;\n"
        )


def _call(function: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=function, expressions=list(arguments))


def _record(column: str) -> exp.Expr:
    return exp.column(column, table="r")


def _columns(catalog: Catalog, view: View) -> dict[str, _Column]:
    """Those of `search`, then the fields that the view asks for."""
    columns: dict[str, _Column] = {
        "id": ("uuid", _record("id")),
        "collection": ("text", _record("collection")),
        "key": ("text", _record("key")),
        "text": ("text", _record("text")),
        "content": ("jsonb", _call("memseek.with_text", _record("content"), _record("text"))),
        "occurred_at": ("timestamptz", _record("occurred_at")),
        "score": ("double precision", exp.column("score", table="hit")),
    }
    query = view.query or {}
    names = query.get("fields") or []
    for collection in searched_collections(catalog, query):
        for name, field in collection.fields.items():
            if name in names and name not in columns and len(name.encode()) <= 63:
                columns[name] = _field_column(field)
    return columns


def _field_column(field: CollectionField) -> _Column:
    root, *steps = field.path.split(".")
    path = (_record(root), *map(exp.Literal.string, steps))
    as_json, as_text = _call("jsonb_extract_path", *path), _call("jsonb_extract_path_text", *path)
    readers: dict[str, _Column] = {
        "string": ("text", as_text),
        "datetime": ("timestamptz", _call("memseek.as_time", as_text)),
        "integer": ("bigint", _call("memseek.as_bigint", as_json)),
        "number": ("numeric", _call("memseek.as_numeric", as_json)),
        "boolean": ("boolean", _call("memseek.as_boolean", as_json)),
    }
    if isinstance(field.type, str):
        return readers[field.type]
    return ("text[]", _call("memseek.as_texts", as_json)) if field.type == ["string"] else ("jsonb", as_json)


def _function(catalog: Catalog, view: View) -> SqlObject:
    columns = _columns(catalog, view)
    hits = _call("_view_rows", exp.Literal.string(view.reference), exp.var(arguments_sql(view.parameters)))
    query = (
        exp.select(*(value for _, value in columns.values()))
        .from_(exp.Table(this=hits).as_("hit"))
        .join(exp.table_("_records", alias="r"), on=_record("seq").eq(exp.column("seq", table="hit")))
        .order_by(exp.Ordered(this=exp.column("rank", table="hit"), nulls_first=False))
    )
    returns = ", ".join(f"{identifier(name)} {sql_type}" for name, (sql_type, _) in columns.items())
    return read_function(
        view, f"table ({returns})", query.sql(DIALECT, pretty=True, normalize_functions=False)
    )
