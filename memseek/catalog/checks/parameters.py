"""Parameters' defaults, and the arguments with which one part of a catalog calls a view."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    TypeAdapter,
    ValidationError,
)

from memseek.catalog.errors import shown
from memseek.catalog.models.artifacts import Artifact
from memseek.catalog.models.base import Model
from memseek.catalog.models.parameters import Parameter
from memseek.catalog.models.search_spec import Moment
from memseek.catalog.models.views import View


def check_parameters(owner: View | Artifact) -> None:
    for name, parameter in owner.parameters.items():
        for key, values in (("enum", parameter.enum or []), ("default", [parameter.default])):
            for value in values:
                if (value is not None or key == "enum") and not accepts(parameter, value):
                    message = f"the {key} value {shown(value)} does not fit the parameter {name}"
                    owner.fail("schema", message, "parameters", name, key)


def check_call(owner: Model, view: View, arguments: Mapping[str, Any], key: str) -> None:
    for name, value in arguments.items():
        owner.require_known(f"parameter of {view.name}", name, view.parameters, key, name)
        if value is not None and "{{" not in str(value) and not accepts(view.parameters[name], value):
            owner.fail(
                "schema", f"{shown(value)} does not fit the parameter {name} of {view.name}", key, name
            )
    for name, parameter in view.parameters.items():
        if parameter.mandatory and name not in arguments:
            owner.fail("reference", f"the view {view.name} needs the parameter {shown(name)}", key)


def accepts(parameter: Parameter, value: Any) -> bool:
    bounds = Field(ge=parameter.minimum, le=parameter.maximum)
    types: dict[str, Any] = {
        "string": Annotated[
            StrictStr, Field(min_length=parameter.min_length, max_length=parameter.max_length)
        ],
        "string_array": Annotated[
            list[StrictStr], Field(min_length=parameter.min_items, max_length=parameter.max_items)
        ],
        "integer": Annotated[StrictInt, bounds],
        "number": Annotated[StrictFloat, bounds],
        "boolean": StrictBool,
        "datetime": Moment,
    }
    try:
        TypeAdapter(types[parameter.type]).validate_python(value)
    except ValidationError:
        return False
    return value in (parameter.enum or [value]) and not (
        parameter.item_enum and set(value) - set(parameter.item_enum)
    )
