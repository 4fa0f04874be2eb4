"""A search view's query as the statements that find its hits. _spec_hits in SQL makes the same calls for a spec."""

from collections.abc import Iterator
from typing import Any

from memseek.catalog import Catalog
from memseek.catalog.checks.filters import conditions
from memseek.catalog.models.search_spec import MAX_ENTITIES, MAX_HITS, MAX_QUERY_CHARS
from memseek.catalog.scopes import searched_collections, selections
from memseek.compiler.operands import Operands, ShapeVariesError, constant, indented, is_constant, mapping
from memseek.compiler.structured import StructuredQuery

_TIMES = ("as_of", "occurred_after", "occurred_before")
# The keys whose parameters become SQL. The others, if they hold any, make the shape vary.
_OPERAND_KEYS = ("q", "k", "min_relevance", "scope", "where", "order_by", "sources", "graph_boost")


def _call(function: str, *given: str, **named: str | None) -> str:
    arguments = [*given, *(f"{name} => {value}" for name, value in named.items() if value)]
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= 100 and "\n" not in line:
        return line
    return f"{function}(\n" + indented(",\n".join(arguments)) + ")"


class Search:
    """Raises ShapeVariesError if no one query can be written."""

    def __init__(self, catalog: Catalog, query: dict[str, Any], operands: Operands) -> None:
        self._query, self._operands = query, operands
        # Variable -> the scope that it holds.
        self.scopes: dict[str, str] = {}
        self.structured: StructuredQuery | None = None
        constant({key: value for key, value in query.items() if key not in _OPERAND_KEYS})
        sources = query.get("sources") or []
        if query.get("embedding") or not isinstance(sources, list):
            raise ShapeVariesError
        parts = [mapping(source) for source in sources] and [part for part, _ in selections(catalog, query)]
        if parts:
            self.statements = [f"return {self._fused(parts)};"]
        elif query.get("boost"):
            self.statements = [f"return {self._best(self._source(query, '_within'))};"]
        else:
            self.statements = self._selected(catalog) or [
                f"return {self._source(query, '_within', with_bonus=True)};"
            ]

    def _mode(self, part: dict[str, Any]) -> str:
        if part.get("mode"):
            return str(constant(part["mode"]))
        if self._query.get("q") is None:
            return "structured"
        # Left out, it would make this a structured search.
        self._operands.item(self._query["q"], "string")
        return "hybrid"

    def _text(self) -> str | None:
        if (written := self._query.get("q")) is None:
            return None
        text = self._operands.scalar(written, "string")
        if not is_constant(written):
            self._operands.assume(f"length({text}) <= {MAX_QUERY_CHARS}")
        return text

    def _k(self, part: dict[str, Any]) -> str:
        written = part.get("k") or 20
        k = self._operands.scalar(written, "integer")
        given = self._operands.parameter(written)
        if given and ((given.minimum or 0) < 1 or (given.maximum or MAX_HITS + 1) > MAX_HITS):
            self._operands.assume(f"{k} between 1 and {MAX_HITS}")
        return f"coalesce({k}, 20)" if self._operands.is_optional(written) else k

    def _floor(self) -> str | None:
        if (written := self._query.get("min_relevance")) is None:
            return None
        floor = self._operands.scalar(written, "number")
        if not is_constant(written):
            self._operands.assume(f"{floor} between 0 and 1")
        return floor

    def _selected(self, catalog: Catalog) -> list[str] | None:
        """A structured view whose filter can be plain SQL."""
        if self._mode(self._query) != "structured" or self._query.get("graph_boost"):
            return None
        if "exclude_thread" in mapping(self._query.get("scope") or {}):
            return None
        scope, k = self._scope(self._query), self._k(self._query)
        try:
            structured = StructuredQuery(
                self._query, searched_collections(catalog, self._query), self._operands
            )
        except ShapeVariesError:
            return None
        self.scopes["_within"], self.structured = scope, structured
        return structured.statements("_within", k)

    def _source(self, part: dict[str, Any], variable: str, *, with_bonus: bool = False) -> str:
        constant([part.get(key) for key in ("name", "weight", "rank", "params", "order_by")])
        filtered = self._filtered(self._scope(part), mapping(part.get("where") or {}))
        self.scopes[variable] = self._without_thread(filtered, mapping(part.get("scope") or {}))
        mode, json = self._mode(part), self._operands.json
        order_by = json(part["order_by"]) if part.get("order_by") else None
        if mode == "structured":
            if with_bonus and self._query.get("graph_boost"):
                raise ShapeVariesError
            return _call("_structured", variable, k=self._k(part), order_by=order_by)
        candidates = (part.get("params") or {}).get("candidates")
        return _call(
            "_ranked",
            variable,
            query=self._text(),
            mode=self._operands.scalar(mode),
            k=self._k(part),
            rank=json(part["rank"]) if part.get("rank") else None,
            candidates=candidates and str(candidates),
            bonus=self._bonus() if with_bonus else None,
            order_by=order_by,
            explained="true" if "signals" in (self._query.get("include") or ()) else None,
            min_relevance=self._floor(),
        )

    def _fused(self, parts: list[dict[str, Any]]) -> str:
        sources = [self._source(part, f"_within_{place}") for place, part in enumerate(parts, start=1)]
        fused = _call(
            "_fused",
            "array[\n" + indented(",\n".join(sources)) + "]",
            names=self._operands.texts([part["name"] for part in parts]),
            weights=f"array{[part.get('weight', 1) for part in parts]}",
            rank_constant=str((self._query.get("fuse") or {}).get("rank_constant", 60)),
        )
        return self._best(fused)

    def _best(self, hits: str) -> str:
        boost = self._query.get("boost")
        return _call(
            "_best",
            hits,
            k=self._k(self._query),
            query=self._text() or "null",
            boost=self._operands.json(boost) if boost else None,
            bonus=self._bonus(),
        )

    def _bonus(self) -> str | None:
        settings = dict(mapping(self._query.get("graph_boost") or {}))
        if not settings:
            return None
        anchor = self._operands.scalar(settings.pop("anchor"), "string")
        named = {f'"{key}"': self._operands.scalar(value) for key, value in constant(settings).items()}
        return _call("_near", " || ".join(f"{scope}.entities" for scope in self.scopes), anchor, **named)

    def _scope(self, part: dict[str, Any]) -> str:
        scope = {key: value for key, value in mapping(part.get("scope") or {}).items() if value is not None}
        entities = self._entities(scope.pop("entities", []))
        return _call("_scope_of", f"_listed_entities({entities})", **dict(self._scope_arguments(scope)))

    def _entities(self, written: Any) -> str:
        if isinstance(written, list):
            return f"array[{', '.join(self._operands.scalar(name, 'string') for name in written)}]::text[]"
        listed = self._operands.texts(written)
        self._operands.assume(f"cardinality({listed}) <= {MAX_ENTITIES}")
        return listed

    def _scope_arguments(self, scope: dict[str, Any]) -> Iterator[tuple[str, str]]:
        operands = self._operands
        for key, value in scope.items():
            if key in ("exclude_thread", "exclude_from"):
                continue
            if key in _TIMES:
                yield key, operands.scalar(value, "datetime")
            elif key == "types" and value:
                yield (
                    key,
                    operands.texts(value)
                    if isinstance(value, list)
                    else f"nullif({operands.texts(value)}, '{{}}')",
                )
            elif constant(value) in ([], {}, "any", "active", "current"):
                continue
            elif key == "collections":
                yield key, operands.texts(value)
            elif key == "collection_versions":
                yield key, operands.json(value)
            elif key == "status":
                yield "statuses", operands.texts(["active", "draft"] if value == "all" else [value])
            elif key == "versions":
                yield "with_superseded", "true"
            else:
                yield {"depth_lte": "max_depth"}.get(key, key), operands.scalar(value)

    def _without_thread(self, scope: str, written: dict[str, Any]) -> str:
        thread, first = written.get("exclude_thread"), written.get("exclude_from")
        if thread is None:
            return scope
        scalar = self._operands.scalar
        return _call(
            "_without_thread", scope, scalar(thread, "string"), first=first and scalar(first, "integer")
        )

    def _filtered(self, scope: str, where: dict[str, Any]) -> str:
        if not where:
            return scope
        constant(list(where))
        written = self._operands.json(where)
        may_lack = any(self._operands.is_optional(operand) for _, _, operand in conditions(where))
        return _call("_where", scope, f"_supplied({written})" if may_lack else written)
