"""A structured view as a plain SELECT, with the index that serves it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from memseek.catalog.checks.filters import RANGES
from memseek.catalog.models.collections import Collection
from memseek.compiler.columns import Value, value_named
from memseek.compiler.conditions import Condition, compiled_conditions
from memseek.compiler.indexes import Index
from memseek.compiler.operands import Operands, ShapeVariesError, constant, indented, is_constant, mapping
from memseek.compiler.sql import literal

# More keys than these could make an entry too long for a B-tree.
_MOST_KEYS = 4
# Up to this many candidates are sorted. Where there are more, reading in order soon meets enough matches.
_FEW = 500
# Always true. Only a view's query says so, which keeps its index from queries that the planner would misjudge.
_OWN_INDEX = "seq > 0"


@dataclass(frozen=True)
class _SortKey:
    value: Value
    of_start: bool
    direction: str
    # The condition on a parameter under which this key applies.
    only_if: str | None = None

    def sql(self, row: str) -> str:
        key = self.value.comparable(row)
        key = f"memseek.text_start({key})" if self.of_start else key
        return f"case when {self.only_if} then {key} end" if self.only_if else key

    @property
    def is_indexable(self) -> bool:
        return not self.only_if and (self.of_start or self.value.kind not in ("string", None))


class StructuredQuery:
    """Constant conditions choose the index's rows, equalities that every call has lead its keys, and the order
    follows. The other conditions are loose. Raises ShapeVariesError for a filter that needs a jsonpath."""

    def __init__(self, query: dict[str, Any], collections: Sequence[Collection], operands: Operands) -> None:
        order_by = query.get("order_by") or []
        if not isinstance(order_by, list):
            raise ShapeVariesError
        self._rows = list(_scope_conditions(query.get("scope") or {}))
        self._keys = [key for order in order_by for key in _sort_keys(mapping(order), collections, operands)]
        self._conditions = compiled_conditions(mapping(query.get("where") or {}), collections, operands)
        varying = [c for c in self._conditions if not c.is_constant]
        equalities = [c for c in varying if c.operator == "eq" and not c.value.is_array and not c.optional]
        self._leading = equalities[: _MOST_KEYS - 1]
        self._loose = [c for c in varying if c not in self._leading and not self._bounds_the_order(c)]

    def _bounds_the_order(self, condition: Condition) -> bool:
        """The index finds where such a range starts and ends."""
        is_range = condition.operator in RANGES and condition.value.kind != "string"
        return is_range and any(key.value == condition.value and key.is_indexable for key in self._keys[:1])

    @property
    def plans_each_call(self) -> bool:
        """Whether an index is to be entered at a bound that may be left out."""
        bounds = [c for c in self._conditions if c.optional and c.operator in RANGES]
        return any(c in self._loose or not self._leading for c in bounds)

    @property
    def reads_in_order(self) -> bool:
        return len(self._index_keys()) > len(self._leading)

    def _index_keys(self) -> list[str]:
        """Those after the entity."""
        keys = [c.equality_key for c in self._leading]
        for key in self._keys:
            if not key.is_indexable or len(keys) == _MOST_KEYS:
                return keys
            keys.append(f"({key.sql('')}){key.direction}")
        return [*keys, "seq"]

    def index(self, view: str) -> Index | None:
        keys = self._index_keys()
        constants = [c.test("") for c in self._conditions if c.is_constant]
        if not constants and keys in ([], ["seq"]):
            return None
        present = [f"{c.equality_key} is not null" for c in self._leading]
        return Index(view, "btree", ("entity", *keys), (*self._rows, *constants, *present, _OWN_INDEX))

    def statements(self, scope: str, k: str) -> list[str]:
        tests = [c.keyed_test() if c in self._leading else c.if_given(c.test("r.")) for c in self._conditions]
        tests.append(f"_in_scope(r.*, {scope})")
        rows = " and ".join(f"r.{condition}" for condition in (*self._rows, _OWN_INDEX))
        places = [f"{place}{key.direction}" for place, key in enumerate(self._keys, start=1)]
        first = f"order by {', '.join([*places, str(len(places) + 1)])} limit {k} + 1"
        columns = ", ".join([*(key.sql("r.") for key in self._keys), "r.seq"])
        where = _where(f"r.entity = whose.entity and {rows}", *tests)
        of_one = f"select {columns}\nfrom _records r\n{where}\n{first}"
        # Each entity is read apart, so that the index gives it in order.
        each = f"unnest({scope}.entities) as whose (entity), lateral (\n{indented(of_one)}\n) as head"
        ordered = _returned(k, f"select head.* from {each} {first}")
        if not (probes := list(self._probes(scope, rows))):
            return [ordered]
        few = "unnest(_few) as few (seq), _record_at(few.seq) as r"
        of_few = f"select {columns}\nfrom {few}\n{_where(*tests)}\n{first}"
        return [
            "-- Fields have no statistics, so each index is asked whether it leaves few records.",
            "_few := coalesce(\n" + indented(",\n".join(probes)) + ");",
            "if _few is not null then",
            indented(_returned(k, of_few)),
            "end if;",
            ordered,
        ]

    def _probes(self, scope: str, rows: str) -> Iterator[str]:
        """For each field with loose conditions, its records if they are few, and else null."""

        def probe(*tests: str) -> str:
            where = _where(f"r.entity = any ({scope}.entities)", *tests)
            return (
                f"_if_fewer({_FEW}, array(\n"
                + indented(f"select r.seq from _records r\n{where}\nlimit {_FEW}")
                + "))"
            )

        indexed = [c for c in self._loose if c.operator != "exists" and not c.value.is_column]
        if not indexed or "is_current" not in self._rows:
            return
        if self._leading:
            constants = [c.test("r.") for c in self._conditions if c.is_constant]
            yield probe(rows, *constants, *(c.keyed_test() for c in self._leading))
        for value in dict.fromkeys(c.value for c in indexed):
            ranges = [c for c in indexed if c.value == value and c.operator in RANGES]
            for group in filter(
                None, [*([c] for c in indexed if c.value == value and c not in ranges), ranges]
            ):
                found = probe("r.is_current", *(c.indexed_test(scope) for c in group))
                given = [condition for c in group if (condition := c.is_indexed)]
                yield (
                    f"case when {' or '.join(given)} then {found} end" if len(given) == len(group) else found
                )


def _where(*tests: str) -> str:
    return "where " + "\n    and ".join(tests)


def _returned(k: str, query: str) -> str:
    return f"return _first({k}, array(select listed.seq from (\n{indented(query)}\n) as listed));"


def _sort_keys(
    order: dict[str, Any], collections: Sequence[Collection], operands: Operands
) -> Iterator[_SortKey]:
    value = value_named(constant(order["field"]), collections)
    written = order.get("direction") or "asc"
    directions: dict[str, str | None] = {written: None}
    if not is_constant(written):
        chosen = operands.item(written, "string")
        operands.assume(f"{chosen} in ('asc', 'desc')")
        directions = {direction: f"{chosen} = '{direction}'" for direction in ("asc", "desc")}
    for direction, only_if in directions.items():
        for of_start in (True, False) if value.kind == "string" else (False,):
            yield _SortKey(value, of_start, " desc nulls last" * (direction == "desc"), only_if)


def _scope_conditions(scope: dict[str, Any]) -> Iterator[str]:
    """What _in_scope also says, in a form that an index can use."""
    if names := constant(scope.get("collections")):
        yield f"collection in ({', '.join(map(literal, names))})"
    if scope.get("status") in (None, "active") and scope.get("versions") != "all" and not scope.get("as_of"):
        yield "is_current"
