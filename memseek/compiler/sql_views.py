"""Views of kind `sql`: a function for each, and a view or a materialized view where it has no parameters."""

import hashlib
import json
from collections.abc import Iterator

from memseek.catalog import Catalog
from memseek.catalog.models.parameters import Parameter
from memseek.catalog.models.views import View
from memseek.catalog.sql_text import in_reading_order
from memseek.compiler.parameters import SQL_TYPES, checked_arguments_sql, read_function
from memseek.compiler.sql import SqlObject, comment, function_body, identifier, literal


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    # For each name, the collections behind it. A name that is missing could read any.
    sources = {name: {name} for name in catalog.collection_names}
    for view, select in in_reading_order(catalog.views):
        values = {name: _parameter_sql(name, parameter) for name, parameter in view.parameters.items()}
        function = str(view.query_function)
        yield query_function(catalog, function, str(view.place), select.with_parameters(values))
        if view.active:
            if select.reads <= sources.keys():
                sources[view.name] = {source for name in select.reads for source in sources[name]}
            yield from _public_objects(view, function, sources.get(view.name))


def query_function(catalog: Catalog, name: str, source: str, query: str) -> SqlObject:
    """Catalog SQL as a function of one jsonb argument, confined to reading the workspace."""
    # PostgreSQL records no dependency for a function's body, so it is checked again when what it can read changes.
    readable = [part.spec() for part in (*catalog.collections, *catalog.views)]
    digest = hashlib.sha256(json.dumps(readable, sort_keys=True).encode()).hexdigest()[:12]
    statement = (
        f"-- Checked against collections and views {digest}.\n"
        f"select _create_query_function({literal(name)}, {function_body(query)})"
    )
    return SqlObject("function", name, source, (statement,))


def _parameter_sql(name: str, parameter: Parameter) -> str:
    if parameter.type == "string_array":
        return f"(memseek.as_texts($1 -> {literal(name)}))"
    return f"(($1 ->> {literal(name)})::{SQL_TYPES[parameter.type]})"


def _public_objects(view: View, function: str, sources: set[str] | None) -> Iterator[SqlObject]:
    name = identifier(view.name)
    guard = f"select _require_unmaterialized({literal(view.reference)});\n"
    if view.materialized:
        yield _materialized(view, function, sources)
        yield read_function(view, f"setof {name}", f"{guard}select * from {name}")
        return
    # Only the database knows the query's columns. This view is never read: it gives their type a name.
    row_type = f"{function}_row"
    definition = (
        f"create or replace view {identifier(row_type)} as select * from {identifier(function)}('{{}}')"
    )
    yield SqlObject("view", row_type, view.source_file, (definition,))
    arguments = checked_arguments_sql(view)
    yield read_function(
        view, f"setof {identifier(row_type)}", f"{guard}select * from {identifier(function)}({arguments})"
    )
    if not view.parameters:
        statements = (f"create or replace view {name} as select * from {name}()", *_comments("view", view))
        yield SqlObject("view", view.name, view.source_file, statements)


def _materialized(view: View, function: str, sources: set[str] | None) -> SqlObject:
    name = identifier(view.name)
    # A concurrent refresh needs some unique key.
    numbering = "" if view.unique_key else ", row_number() over () as row_number"
    key = ", ".join(map(identifier, view.unique_key or ["row_number"]))
    listed = "null" if sources is None else f"array[{', '.join(map(literal, sorted(sources)))}]::text[]"
    statements = (
        f"create materialized view {name} as select *{numbering} from {identifier(function)}('{{}}') with no data",
        f"create unique index {identifier(function + '_key')} on {name} ({key})",
        f"select _keep_fresh({literal(view.name)}, {listed})",
        *_comments("materialized view", view),
    )
    return SqlObject("materialized view", view.name, view.source_file, statements)


def _comments(kind: str, view: View) -> Iterator[str]:
    yield comment(f"{kind} {identifier(view.name)}", view.description)
    for column, description in view.columns.items():
        yield comment(f"column {identifier(view.name)}.{identifier(column)}", description)
