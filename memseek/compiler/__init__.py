"""From a checked catalog to SQL text. The same catalog always gives the same text."""

from collections.abc import Mapping, Sequence

from memseek.catalog import Catalog
from memseek.compiler import (
    artifacts,
    collection_views,
    content_rules,
    derivations,
    graph,
    memory_library,
    sql_views,
    tables,
    views,
)
from memseek.compiler.sql import SqlObject, identifier

# In order of installation: an object may depend on those before it.
_PASSES = (
    content_rules.emit,
    views.emit,
    artifacts.emit,
    graph.emit,
    sql_views.emit,
    graph.emit_derivations,
    derivations.emit,
    memory_library.emit,
    tables.emit,
)


def compile_catalog(
    catalog: Catalog, installed_columns: Mapping[str, Sequence[str]] | None = None
) -> list[SqlObject]:
    """`installed_columns` gives the column order of views that exist already, which is kept."""
    return [
        *collection_views.emit(catalog, installed_columns or {}),
        *(sql_object for emit in _PASSES for sql_object in emit(catalog)),
    ]


def compile_script(catalog: Catalog, workspace: str) -> str:
    header = (
        f"-- {catalog.package.reference}, as `memseek publish` installs it.\n"
        f"set search_path = {identifier(workspace)}, public, pg_temp;\n"
    )
    return "\n".join([header, *(sql_object.script for sql_object in compile_catalog(catalog))])
