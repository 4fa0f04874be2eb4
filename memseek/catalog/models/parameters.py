"""The parameters of views and artifacts."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from memseek.catalog.models.base import Identifier, JsonSchema, Model, NonNegative

ParameterType = Literal["string", "string_array", "number", "integer", "boolean", "datetime"]

_TYPES_OF_CONSTRAINT = {
    "item_enum": ("string_array",),
    "min_items": ("string_array",),
    "max_items": ("string_array",),
    "minimum": ("number", "integer"),
    "maximum": ("number", "integer"),
    "min_length": ("string",),
    "max_length": ("string",),
}


class Parameter(Model):
    type: ParameterType = "string"
    required: bool = False
    default: Any = None
    description: str | None = None
    enum: Annotated[list[Any], Field(min_length=1)] | None = None
    item_enum: Annotated[list[str], Field(min_length=1)] | None = None
    minimum: int | float | None = None
    maximum: int | float | None = None
    min_length: NonNegative | None = None
    max_length: NonNegative | None = None
    min_items: NonNegative | None = None
    max_items: NonNegative | None = None

    @property
    def mandatory(self) -> bool:
        return self.required and self.default is None

    @model_validator(mode="after")
    def _constraints_fit_type(self) -> Self:
        for key, types in _TYPES_OF_CONSTRAINT.items():
            if getattr(self, key) is not None and self.type not in types:
                self.fail("schema", f"`{key}` is for {' and '.join(types)} parameters, not {self.type}", key)
        for key in ("minimum", "maximum"):
            if self.type == "integer" and (getattr(self, key) or 0) % 1:
                self.fail("schema", f"`{key}` of an integer parameter is a whole number", key)
        return self

    def json_schema(self) -> JsonSchema:
        schema: JsonSchema = {"type": self.type}
        if self.type == "datetime":
            schema = {"type": "string", "format": "date-time"}
        elif self.type == "string_array":
            items = {"type": "string"} | ({"enum": self.item_enum} if self.item_enum else {})
            schema = {"type": "array", "items": items}
        keywords = {
            "description": self.description,
            "default": self.default,
            "enum": self.enum,
            "minimum": self.minimum,
            "maximum": self.maximum,
            "minLength": self.min_length,
            "maxLength": self.max_length,
            "minItems": self.min_items,
            "maxItems": self.max_items,
        }
        return schema | {keyword: value for keyword, value in keywords.items() if value is not None}


def _expand_shorthand(value: Any) -> Any:
    return {"type": value, "required": True} if isinstance(value, str) else value


Parameters = Annotated[
    dict[Identifier, Annotated[Parameter, BeforeValidator(_expand_shorthand)]], Field(max_length=32)
]


def input_schema(parameters: Mapping[str, Parameter]) -> JsonSchema:
    """The JSON Schema of a call's arguments."""
    return {
        "type": "object",
        "properties": {name: parameter.json_schema() for name, parameter in parameters.items()},
        "required": [name for name, parameter in parameters.items() if parameter.mandatory],
        "additionalProperties": False,
    }
