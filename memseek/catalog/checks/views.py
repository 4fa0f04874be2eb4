"""Views, and the catalog's own rank expressions."""

from typing import Any

from memseek.catalog.checks.parameters import check_parameters
from memseek.catalog.checks.search_specs import check_scores, check_spec
from memseek.catalog.checks.templates import check_templates
from memseek.catalog.errors import CatalogError
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.parameters import Parameter
from memseek.catalog.models.views import Graph, View
from memseek.catalog.sql_text import in_reading_order


def check(catalog: Catalog) -> None:
    for mode, expression in catalog.rank.variants.items():
        check_scores(catalog, catalog.rank, expression, "variants", mode)
    in_reading_order(catalog.views)
    for view in catalog.views:
        try:
            _check_query(catalog, view)
        except CatalogError:
            if not catalog.vetted:
                raise
            view._is_faulty = True
        for key in ("edges", "nodes"):
            if view.graph and (name := getattr(view.graph, key)):
                view.graph.require_known("collection", name, catalog.collection_names, key)
        if view.graph:
            _check_edge_fields(catalog, view.graph)


def _check_query(catalog: Catalog, view: View) -> None:
    check_parameters(view)
    if view.query is not None:
        check_templates(view, view.query, dict.fromkeys(view.parameters, ()), "query")
        samples = {name: _sample(name, parameter) for name, parameter in view.parameters.items()}
        check_spec(catalog, view, "query", view.query, samples)


def _check_edge_fields(catalog: Catalog, graph: Graph) -> None:
    """A misspelt property would give an empty graph."""
    declared = {name for c in catalog.collections if c.name == graph.edges for name in c.properties} - {
        "text"
    }
    for key in ("subject", "object", "predicate", "weight") if declared else ():
        if key in ("subject", "object", *graph.model_fields_set) and (name := getattr(graph, key)):
            graph.require_known(f"property of {graph.edges}", name, sorted(declared), key)


def _sample(name: str, parameter: Parameter) -> Any:
    template = "{{" + name + "}}"
    match parameter.type:
        case "integer" | "number":
            return parameter.default or max(parameter.minimum or 1, 1)
        case "boolean":
            return True
        case "string_array":
            return [template]
    return template
