"""The parameters of views and artifacts, as a function's typed arguments."""

from collections.abc import Iterator, Mapping
from typing import Any

from memseek.catalog.models.artifacts import Artifact
from memseek.catalog.models.parameters import Parameter
from memseek.catalog.models.views import View
from memseek.compiler.sql import (
    DEFINER,
    SqlObject,
    comment,
    function_body,
    identifier,
    literal,
    one_line_literal,
)

SQL_TYPES = {
    "string": "text",
    "string_array": "text[]",
    "number": "numeric",
    "integer": "bigint",
    "boolean": "boolean",
    "datetime": "timestamptz",
}


def in_call_order(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """As declared, but with the mandatory ones first, where PostgreSQL wants them."""
    return dict(sorted(parameters.items(), key=lambda item: not item[1].mandatory))


def signature(parameters: Mapping[str, Parameter]) -> str:
    """A held caller may leave `entity` out. All that follow then need a default, so the call checks those."""
    arguments, has_defaults = [], False
    for name, parameter in in_call_order(parameters).items():
        has_defaults = has_defaults or _is_entity(name, parameter) or not parameter.mandatory
        default = None if _is_entity(name, parameter) else parameter.default
        arguments.append(
            f"{identifier(name)} {SQL_TYPES[parameter.type]}"
            + f" default {_constant(default)}" * has_defaults
        )
    return f"({', '.join(arguments)})"


def _is_entity(name: str, parameter: Parameter) -> bool:
    return name == "entity" and parameter.type == "string"


def _constant(value: Any) -> str:
    if isinstance(value, list):
        return f"array[{', '.join(map(one_line_literal, value))}]::text[]"
    return "null" if value is None else one_line_literal(str(value))


def arguments_sql(parameters: Mapping[str, Parameter]) -> str:
    """The function's arguments as one JSON object. `$n` keeps a name from being read as a column's."""
    pairs = [
        f"{literal(name)}, "
        + (f"memseek.iso(${position})" if parameter.type == "datetime" else f"${position}")
        for position, (name, parameter) in enumerate(in_call_order(parameters).items(), start=1)
    ]
    return f"jsonb_build_object({', '.join(pairs)})"


def given_or_default(parameters: Mapping[str, Parameter]) -> str:
    """The function's arguments, to pass on. A null means the default, as it does in JSON."""
    passed = []
    for position, (name, parameter) in enumerate(in_call_order(parameters).items(), start=1):
        defaults = ["_sole_entity()"] if _is_entity(name, parameter) else []
        defaults += [] if parameter.default is None else [_constant(parameter.default)]
        passed.append(f"coalesce(${position}, {', '.join(defaults)})" if defaults else f"${position}")
    return ", ".join(passed)


def expectations(parameter: Parameter, variable: str) -> Iterator[str]:
    """What a typed argument must meet. None of it is false for an optional one that was left out."""
    if parameter.mandatory:
        yield f"{variable} is not null"
    for measure, low, high in (
        (variable, parameter.minimum, parameter.maximum),
        (f"length({variable})", parameter.min_length, parameter.max_length),
        (f"cardinality({variable})", parameter.min_items, parameter.max_items),
    ):
        if low is not None and high is not None:
            yield f"{measure} between {low} and {high}"
        elif low is not None or high is not None:
            yield f"{measure} >= {low}" if high is None else f"{measure} <= {high}"
    if parameter.enum:
        yield f"{variable} in ({', '.join(map(_constant, parameter.enum))})"
    if parameter.item_enum:
        yield f"{variable} <@ {_constant(parameter.item_enum)}"
    elif parameter.type == "string_array":
        yield f"num_nulls(variadic {variable}) = 0"


def checked_arguments_sql(view: View) -> str:
    return f"_check_arguments('view', {literal(view.name)}, {view.version}, {arguments_sql(view.parameters)})"


def read_function(part: View | Artifact, returns: str, query: str) -> SqlObject:
    """The function that bears a view's or an artifact's name."""
    name = identifier(part.name)
    types = ", ".join(SQL_TYPES[parameter.type] for parameter in in_call_order(part.parameters).values())
    described = [f"{key}: {p.description}" for key, p in part.parameters.items() if p.description]
    statements = (
        f"create or replace function {name}{signature(part.parameters)}\nreturns {returns}\n"
        f"language sql stable {DEFINER} as {function_body(query)}",
        comment(f"function {name}({types})", "\n".join(filter(None, [part.description, *described]))),
    )
    return SqlObject("function", part.name, part.source_file, statements)
