"""A search spec written in a view or a task, where some values are still templates."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from memseek.catalog.checks.filters import check_field, check_where
from memseek.catalog.defaults import resolve
from memseek.catalog.models.base import Model
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.search import rank_nodes
from memseek.catalog.models.search_spec import SearchSpec
from memseek.catalog.models.views import View
from memseek.catalog.scopes import searched_collections
from memseek.catalog.templates import sole_reference
from memseek.catalog.validation import located
from memseek.catalog.yaml_reader import YamlList, YamlMap, locate

_WRONG_TYPE = ("int_type", "float_type", "bool_type", "list_type", "dict_type", "model_type")


def check_spec(
    catalog: Catalog, owner: Model, key: str, written: dict[str, Any], samples: Mapping[str, Any] | None
) -> None:
    """`samples` has a value of the right type for each name; None if the types are not known."""
    spec = _filled(written, samples or {}, owner.written(key))
    try:
        SearchSpec.model_validate(spec)
    except ValidationError as error:
        for found in error.errors():
            is_template = isinstance(found["input"], str) and "{{" in found["input"]
            if not is_template or (samples is not None and found["type"] in _WRONG_TYPE):
                raise located(found, spec) from None
    if not all(isinstance(part, dict) for part in [spec.get("scope") or {}, *(spec.get("sources") or [])]):
        return
    if spec.get("sources"):
        for name in ("mode", "where", "order_by", "rank"):
            if spec.get(name):
                owner.fail("schema", f"with `sources`, each source has its own `{name}`", key, name)
        names = [source["name"] for source in spec["sources"]]
        for index, source in enumerate(spec["sources"]):
            if source["name"] in names[:index]:
                owner.fail("duplicate", f"two sources are named {source['name']}", key, "sources", index)
            _check_selection(catalog, owner, spec, source, key, "sources", index)
    elif spec.get("fuse") is not None:
        owner.fail("schema", "`fuse` needs `sources`", key, "fuse")
    _check_selection(catalog, owner, spec, spec, key)
    for index, name in enumerate(_written_list(spec, "fields")):
        check_field(owner, name, "project", searched_collections(catalog, spec), key, "fields", index)
    for index, name in enumerate(_written_list(spec, "annotations")):
        owner.require_known(
            "processor", name, [p.name for p in catalog.processors], key, "annotations", index
        )
    check_scores(catalog, owner, _written_list(spec, "boost"), key, "boost")
    boost = spec.get("graph_boost")
    if isinstance(boost, dict) and "{{" not in (graph := boost.get("graph") or "{{"):
        graphs = [view for view in catalog.views if view.kind == "graph"]
        resolve(owner, "graph view", graph, graphs, key, "graph_boost", "graph")


def check_scores(catalog: Catalog, owner: Model, expression: list[Any], *path: str | int) -> None:
    for node in rank_nodes(expression) if expression else ():
        if node[0] == "score" and "{{" not in node[1]:
            owner.require_known("score", node[1], catalog.score_names, *path)


def _check_selection(
    catalog: Catalog, owner: Model, spec: dict[str, Any], part: dict[str, Any], *path: str | int
) -> None:
    scope = part.get("scope") if isinstance(part.get("scope"), dict) else {}
    for listing in ("collections", "collection_versions"):
        names = (scope or {}).get(listing)
        for index, name in enumerate(names if isinstance(names, list | dict) else []):
            if "{{" not in name:
                owner.require_known(
                    "collection", name, catalog.collection_names, *path, "scope", listing, index
                )
    collections = searched_collections(catalog, {"scope": spec.get("scope"), "sources": [{"scope": scope}]})
    if isinstance(where := part.get("where"), dict):
        parameters = owner.parameters if isinstance(owner, View) else None
        check_where(owner, where, collections, *path, "where", parameters=parameters)
    for index, order in enumerate(_written_list(part, "order_by")):
        if isinstance(order, dict):
            check_field(owner, order["field"], "sort", collections, *path, "order_by", index)
    check_scores(catalog, owner, _written_list(part, "rank"), *path, "rank")
    mode = part.get("mode") or (
        "structured" if spec.get("q") is None and not spec.get("embedding") else "hybrid"
    )
    is_ranked = mode in ("hybrid", "vector", "text")
    if mode == "structured" and part.get("rank"):
        owner.fail("schema", "a structured search has `order_by`, not `rank`", *path, "rank")
    if is_ranked and spec.get("q") is None and not spec.get("embedding"):
        owner.fail("schema", f"a {mode} search needs `q`", *path, "mode")
    is_named = (scope or {}).get("collections") or (spec.get("scope") or {}).get("collections")
    is_read = part is not spec or not spec.get("sources")
    if is_ranked and is_named and is_read and not any(c.searchable for c in collections):
        message = f"{collections[0].name} has `searchable: false`: read it with mode structured or recent"
        owner.fail("schema", message, *path, "scope", "collections")


def _written_list(part: dict[str, Any], key: str) -> list[Any]:
    value = part.get(key)
    return value if isinstance(value, list) else []


def _filled(tree: Any, samples: Mapping[str, Any], written: Any) -> Any:
    """A copy with the samples in place, which keeps the lines of what was `written`."""
    if isinstance(tree, dict):
        mapping = YamlMap(locate(written))
        for key, value in tree.items():
            below = written.get(key) if isinstance(written, dict) else None
            # A filter's own check names the parameter that does not fit.
            mapping.put(key, _filled(value, {} if key == "where" else samples, below), locate(written, key))
        return mapping
    if isinstance(tree, list):
        items = YamlList(locate(written))
        for index, value in enumerate(tree):
            items.put(_filled(value, samples, value), locate(written, index))
        return items
    return samples.get(sole_reference(tree) or "", tree) if isinstance(tree, str) else tree
