"""Each search view as a function with named, typed arguments, and the check on a search spec."""

from collections.abc import Iterator
from functools import cache

from sqlglot import exp

from memseek.catalog import Catalog
from memseek.catalog.checks.names import LONGEST_SQL_NAME
from memseek.catalog.models.base import Model
from memseek.catalog.models.collections import CollectionField
from memseek.catalog.models.search_spec import SearchScope, SearchSpec
from memseek.catalog.models.views import View
from memseek.catalog.scopes import searched_collections
from memseek.compiler.columns import Typed, typed
from memseek.compiler.json_schema import violation_sql
from memseek.compiler.parameters import arguments_sql, read_function
from memseek.compiler.sql import DIALECT, SqlObject, call, function_body, identifier, literal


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


def _record(column: str) -> exp.Expr:
    return exp.column(column, table="r")


def _columns(catalog: Catalog, view: View) -> dict[str, Typed]:
    """Those of `search`, then the fields that the view asks for."""
    columns: dict[str, Typed] = {
        "id": Typed("uuid", _record("id")),
        "collection": Typed("text", _record("collection")),
        "key": Typed("text", _record("key")),
        "text": Typed("text", _record("text")),
        "content": Typed("jsonb", call("memseek.with_text", _record("content"), _record("text"))),
        "occurred_at": Typed("timestamptz", _record("occurred_at")),
        "score": Typed("double precision", exp.column("score", table="hit")),
    }
    query = view.query or {}
    names = query.get("fields") or []
    for collection in searched_collections(catalog, query):
        for name, field in collection.fields.items():
            if name in names and name not in columns and len(name.encode()) <= LONGEST_SQL_NAME:
                columns[name] = _field_column(field)
    return columns


def _field_column(field: CollectionField) -> Typed:
    root, *steps = field.path.split(".")
    path = (_record(root), *map(exp.Literal.string, steps))
    as_json, as_text = call("jsonb_extract_path", *path), call("jsonb_extract_path_text", *path)
    return typed(field.type, as_json, as_text)


def _function(catalog: Catalog, view: View) -> SqlObject:
    columns = _columns(catalog, view)
    hits = call("_view_rows", exp.Literal.string(view.reference), exp.var(arguments_sql(view.parameters)))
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
