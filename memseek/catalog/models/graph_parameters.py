"""The fixed parameters of graph views. A catalog may describe them, narrow them or change their defaults."""

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model
from memseek.catalog.models.parameters import Parameter

_ENTITY = {"description": "Whose graph to read; required once several entities have one"}
_LIMIT = {"type": "integer", "default": 50, "minimum": 1, "maximum": 10_000}
_FIXED: dict[str, dict[str, dict[str, object]]] = {
    "graph": {
        "seed": {"required": True, "description": "The node to start from: its key, or a page's name"},
        "entity": {**_ENTITY},
        "depth": {"type": "integer", "default": 1, "minimum": 1, "maximum": 10, "description": "Most steps"},
        "direction": {"default": "out", "enum": ["out", "in", "both"], "description": "Which way to walk"},
        "predicates": {"type": "string_array", "default": [], "description": "Edges to follow; empty is all"},
        "limit": {**_LIMIT, "description": "Most paths to return, shortest first"},
        "min_weight": {"type": "number", "description": "Follow only edges of at least this weight"},
    },
    "graph_orphans": {"entity": {**_ENTITY}, "limit": {**_LIMIT, "description": "Most nodes to return"}},
}


def graph_parameters(
    view: Model, kind: str, declared: dict[str, Parameter], *, weighted: bool
) -> dict[str, Parameter]:
    fixed = {name: spec for name, spec in _FIXED[kind].items() if weighted or name != "min_weight"}
    for name, parameter in declared.items():
        view.require_known(f"parameter of a {kind} view", name, fixed, "parameters", name)
        if "type" in parameter.model_fields_set and parameter.type != fixed[name].get("type", "string"):
            parameter.fail("schema", f"{shown(name)} is of type {fixed[name].get('type', 'string')}", "type")
    parameters = {}
    for name, spec in fixed.items():
        chosen = declared[name].model_dump(exclude_unset=True, exclude_none=True) if name in declared else {}
        if isinstance(most := chosen.get("maximum"), int) and isinstance(usual := spec.get("default"), int):
            chosen.setdefault("default", min(most, usual))
        parameters[name] = Parameter.model_validate(spec | chosen)
    return parameters
