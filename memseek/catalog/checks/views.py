"""Views, and the catalog's own rank expressions."""

from typing import Any

from memseek.catalog.checks.parameters import check_parameters
from memseek.catalog.checks.search_specs import check_scores, check_spec
from memseek.catalog.checks.templates import check_templates
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.parameters import Parameter


def check(catalog: Catalog) -> None:
    for mode, expression in catalog.rank.variants.items():
        check_scores(catalog, catalog.rank, expression, "variants", mode)
    for view in catalog.views:
        check_parameters(view.parameters)
        if view.query is not None:
            check_templates(view, view.query, dict.fromkeys(view.parameters, ()), "query")
            samples = {name: _sample(name, parameter) for name, parameter in view.parameters.items()}
            check_spec(catalog, view, "query", view.query, samples)
        for key in ("edges", "nodes"):
            if view.graph and (name := getattr(view.graph, key)):
                view.graph.require_known("collection", name, catalog.collection_names, key)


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
