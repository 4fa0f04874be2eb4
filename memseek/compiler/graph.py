"""Graph views as functions, and the triggers that keep graphs and model-free derivations exact."""

from collections.abc import Iterator, Sequence

from memseek.catalog import Catalog
from memseek.catalog.models.derivations import Derivation
from memseek.catalog.models.views import View
from memseek.compiler.parameters import checked_arguments_sql, read_function
from memseek.compiler.sql import SqlObject, comment, identifier, literal, records_trigger
from memseek.compiler.sql_views import query_function

_READERS = {
    "graph": (
        "_graph_paths",
        "nodes text[], depth integer, predicates text[], edge_ids uuid[], citations uuid[], "
        "weight double precision, truncated boolean",
    ),
    "graph_orphans": (
        "_graph_orphans",
        "id uuid, entity text, key text, text text, content jsonb, truncated boolean",
    ),
}
_TRANSITION_TABLES = {
    "insert": "new table as new_rows",
    "update": "old table as old_rows new table as new_rows",
    "delete": "old table as old_rows",
}
_CHANGED_COLUMNS = (
    "id uuid, entity text, collection text, key text, type text, text text, content jsonb, "
    "occurred_at timestamptz"
)


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    """Everything that catalog SQL may read."""
    edge_collections = {view.graph.edges for view in catalog.views if view.graph}
    for derivation in catalog.derivations:
        plan = derivation.inline_plan or {}
        if plan.get("use") == "extract_relations":
            edge_collections.add(plan["collection"])
        elif plan.get("use") == "extract_facts":
            yield _facts_view(derivation, plan["key"])
    if edge_collections:
        yield from _triggers("_mirror_edges", "the graphs", "_mirror_edges", sorted(edge_collections))
    for view in catalog.views:
        if view.graph and view.active:
            yield _graph_function(view)


def emit_derivations(catalog: Catalog) -> Iterator[SqlObject]:
    for derivation in catalog.derivations:
        if plan := derivation.inline_plan:
            if plan["use"] == "sql":
                query = (
                    f"with {identifier(derivation.driver_name)} as (\n"
                    f"    select * from jsonb_to_recordset($1) as changed ({_CHANGED_COLUMNS})\n"
                    f")\nselect * from (\n{plan['query']}\n) result"
                )
                yield query_function(catalog, plan["function"], str(derivation.tasks[0].place), query)
            arguments = [derivation.name, *plan["collections"]]
            yield from _triggers(
                f"_inline_{derivation.name}", derivation.source_file, "_derive_inline", arguments
            )


def _triggers(prefix: str, source: str, function: str, arguments: Sequence[str]) -> Iterator[SqlObject]:
    for event, transition in _TRANSITION_TABLES.items():
        yield records_trigger(f"{prefix}_{event}", source, event, transition, function, arguments)


def _graph_function(view: View) -> SqlObject:
    reader, columns = _READERS[view.kind]
    query = f"select * from {reader}({literal(view.reference)}, {checked_arguments_sql(view)})"
    return read_function(view, f"table ({columns})", query)


def _facts_view(derivation: Derivation, key: str) -> SqlObject:
    """Every fact in full, under the name of the index that holds the first of them."""
    name = identifier(key)
    statements = (
        f"create or replace view {name} as\n"
        "select e.entity, f.page_key, f.ordinal, f.text, r.id as page_id\n"
        "from _facts f\n"
        "join _inline_derivations d using (derivation_id)\n"
        "join _entities e using (entity_id)\n"
        "left join _records r on r.seq = f.page_seq\n"
        f"where d.name = {literal(derivation.name)} and memseek.among(e.entity, (select patterns from _seen))",
        comment(f"view {name}", "Every fact that a current page declares, in full."),
    )
    return SqlObject("view", key, derivation.source_file, statements)
