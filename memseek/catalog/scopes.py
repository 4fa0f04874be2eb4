"""Which collections a search reads."""

from collections.abc import Iterator
from typing import Any

from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.collections import Collection


def searched_collections(catalog: Catalog, spec: dict[str, Any]) -> list[Collection]:
    """Every version, the active ones first. A scope that is left open, or to a parameter, reads them all."""
    inherited = (spec.get("scope") or {}).get("collections")
    scopes = [
        (part.get("scope") or {}).get("collections", inherited) for part in spec.get("sources") or [spec]
    ]
    is_open = any(not names or "{{" in str(names) for names in scopes)
    found = [c for c in catalog.collections if is_open or any(c.name in (names or ()) for names in scopes)]
    return sorted(found, key=lambda collection: not collection.active)


def selections(catalog: Catalog, spec: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[Collection]]]:
    """Each source of a spec, or else the spec, with the spec's scope beneath its own and the collections it reads."""
    for part in spec.get("sources") or [spec]:
        scopes = [spec.get("scope") or {}, part.get("scope") or {}] if isinstance(part, dict) else [None]
        if all(isinstance(scope, dict) for scope in scopes):
            merged = part | {
                "scope": {k: v for scope in scopes for k, v in (scope or {}).items() if v is not None}
            }
            yield merged, searched_collections(catalog, merged)
