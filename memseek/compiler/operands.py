"""The values of a view's query as SQL over its parameters."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from memseek.catalog.models.parameters import Parameter
from memseek.catalog.templates import pieces, sole_reference, templates
from memseek.compiler.sql import identifier, json_literal, one_line_literal


class ShapeVariesError(Exception):
    """A parameter decides what kind of query this is, so no one query can be written for it."""


@dataclass
class Operands:
    parameters: Mapping[str, Parameter]
    # What the SQL written so far takes for granted about the arguments.
    assumptions: dict[str, None] = field(default_factory=dict)

    def variable(self, name: str) -> str:
        # PL/pgSQL's own FOUND hides a parameter of that name.
        return f"${list(self.parameters).index(name) + 1}" if name == "found" else identifier(name)

    def assume(self, condition: str) -> None:
        self.assumptions[condition] = None

    def parameter(self, written: Any) -> Parameter | None:
        """The one that `written` is exactly."""
        name = sole_reference(written) if isinstance(written, str) else None
        return self.parameters[name] if name else None

    def is_optional(self, written: Any) -> bool:
        parameter = self.parameter(written)
        return parameter is not None and not parameter.required and parameter.default is None

    def scalar(self, written: Any, *types: str) -> str:
        """`types` are those that a parameter may have here."""
        if not isinstance(written, str):
            return json.dumps(written)
        if name := sole_reference(written):
            if self.parameters[name].type not in types:
                raise ShapeVariesError
            return self.variable(name)
        parts = pieces(written)
        for name in parts[1::2]:
            if "string" not in types or name not in self.parameters or self.parameters[name].type != "string":
                raise ShapeVariesError
            self.assume(f"{self.variable(name)} is not null")
        joined = [
            self.variable(part) if at % 2 else one_line_literal(part) for at, part in enumerate(parts) if part
        ]
        return f"({' || '.join(joined)})" if len(joined) > 1 else one_line_literal(written)

    def item(self, written: Any, *types: str) -> str:
        """A member of a list, which would be a shorter list without it."""
        value = self.scalar(written, *types)
        if self.is_optional(written):
            self.assume(f"{value} is not null")
        return value

    def texts(self, written: Any) -> str:
        if isinstance(written, str):
            return self.scalar(written, "string_array")
        return f"array[{', '.join(self.item(value, 'string') for value in written)}]::text[]"

    def json(self, written: Any) -> str:
        """A parameter that was left out becomes null."""
        if is_constant(written):
            return json_literal(written)
        if isinstance(written, dict):
            pairs = (f"{one_line_literal(key)}, {self.json(value)}" for key, value in written.items())
            return f"jsonb_build_object({', '.join(pairs)})"
        if isinstance(written, list):
            for value in filter(self.is_optional, written):
                self.assume(f"{self.json(value)} is not null")
            return f"jsonb_build_array({', '.join(map(self.json, written))})"
        parameter = self.parameter(written)
        value = self.scalar(written, parameter.type if parameter else "string")
        return f"memseek.iso({value})" if parameter and parameter.type == "datetime" else value


def is_constant(written: Any) -> bool:
    return not any(templates(written))


def constant(written: Any) -> Any:
    if not is_constant(written):
        raise ShapeVariesError
    return written


def mapping(written: Any) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise ShapeVariesError
    return written


def indented(sql: str, depth: int = 1) -> str:
    """For SQL whose literals are on one line."""
    margin = "    " * depth
    return margin + sql.replace("\n", "\n" + margin)
