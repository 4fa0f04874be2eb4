"""A structured view's filter as SQL over typed values. Tests hold it to memseek.where_jsonpath."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memseek.catalog.checks.filters import MAX_LISTED, RANGES, conditions
from memseek.catalog.models.collections import Collection
from memseek.catalog.templates import sole_reference
from memseek.compiler.columns import Value, value_named
from memseek.compiler.operands import Operands, ShapeVariesError, constant, is_constant

_SYMBOLS = {"eq": "=", "in": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_SQL_TYPES = {"string": "text", "datetime": "timestamptz", "boolean": "boolean"}


@dataclass(frozen=True)
class Condition:
    value: Value
    operator: str
    # As SQL: jsonb if the value is an array.
    operand: str
    is_constant: bool
    # The parameter without which there is no condition.
    optional: str | None

    def test(self, row: str) -> str:
        value = self.value
        if self.operator == "exists":
            present = value.text(row) if value.is_column else f"nullif({value.json(row)}, 'null')"
            return f"({present} is not null) = {self.operand}"
        if value.is_array:
            if self.operator == "contains_any":
                items = (
                    "memseek.json_items({})"
                    if self.is_constant
                    else "(select memseek.json_items({}))::jsonb[]"
                )
                return f"{value.json(row)} @> any ({items.format(self.operand)})"
            return f"{value.json(row)} {'=' if self.operator == 'eq' else '@>'} {self.operand}"
        stored = value.comparable(row)
        if value.kind == "string" and self.operator in RANGES:
            stored = f'({stored}) collate "C"'
        return f"{stored} {_SYMBOLS[self.operator]} {self.operand}"

    def if_given(self, test: str) -> str:
        return f"({self.optional} is null or {test})" if self.optional else test

    @property
    def equality_key(self) -> str:
        """What a view's index holds for this equality."""
        stored = self.value.comparable()
        return f"memseek.text_hash({stored})" if self.value.kind == "string" else f"({stored})"

    def keyed_test(self) -> str:
        """The equality, such that an index with its key can serve it."""
        if self.value.kind == "string":
            return f"memseek.same_text({self.value.text('r.')}, {self.operand})"
        return self.test("r.")

    @property
    def is_indexed(self) -> str | None:
        """SQL for whether the field's index can be asked about these arguments; None if it always can."""
        if self.value.kind == "string" and not self.value.is_array and self.operator not in RANGES:
            texts = self.operand.removeprefix("any ") if self.operator == "in" else f"(array[{self.operand}])"
            return f"{self.optional} is not null and " * bool(self.optional) + f"memseek.are_short{texts}"
        return self.optional and f"{self.optional} is not null"

    def indexed_test(self, scope: str) -> str:
        """One that the field's own index can serve, and that holds wherever this does, given `is_indexed`."""
        value, text = self.value, self.value.text("r.")
        if value.is_array:
            holding = (
                f"memseek.holding('{{}}', {self.operand}, {str(self.operator == 'contains_any').lower()})"
            )
            return f"array[r.entity] && {scope}.entities and {value.json('r.')} @@ (select {holding})"
        if self.operator not in RANGES:
            return self.test("r.") + f" and not memseek.is_long({text})" * (value.kind == "string")
        if value.kind == "string":
            symbol = _SYMBOLS[self.operator][0] + "="
            return self.if_given(
                f'memseek.text_start({text}) collate "C" {symbol} memseek.text_start({self.operand})'
            )
        return self.if_given(self.test("r."))


def compiled_conditions(
    where: dict[str, Any], collections: Sequence[Collection], operands: Operands
) -> list[Condition]:
    compiled = []
    for name, operator, written in conditions(where):
        value = value_named(constant(name), collections)
        # One moment has many spellings, so an array of them cannot be compared as JSON.
        if value.kind is None or (value.is_array and value.kind == "datetime"):
            raise ShapeVariesError
        operand = _operand(value, operator, written, operands)
        optional = operands.variable(str(sole_reference(written))) if operands.is_optional(written) else None
        compiled.append(Condition(value, operator, operand, is_constant(written), optional))
    return compiled


def _operand(value: Value, operator: str, written: Any, operands: Operands) -> str:
    types = ("integer", "number") if value.kind in ("integer", "number") else (str(value.kind),)
    if operator == "exists":
        return operands.scalar(written, "boolean")
    if not value.is_array and operator != "in":
        return operands.scalar(written, *types)
    if isinstance(written, str):
        if value.kind != "string":
            raise ShapeVariesError
        listed = operands.texts(written)
        if operator != "eq":
            operands.assume(f"cardinality({listed}) between 1 and {MAX_LISTED}")
        return f"to_jsonb({listed})" if value.is_array else f"any ({listed})"
    if value.is_array:
        return operands.json(written)
    items = ", ".join(operands.item(item, *types) for item in written)
    return f"any (array[{items}]::{_SQL_TYPES.get(str(value.kind), 'numeric')}[])"
