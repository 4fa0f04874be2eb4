"""What every part of a catalog shares: strict keys, a place in a file, and the shapes of names."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from inspect import isclass
from types import UnionType
from typing import Annotated, Any, ClassVar, NoReturn, Self, get_args

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from memseek.catalog.errors import CatalogError, Place, nearest, shown, suggestion
from memseek.catalog.yaml_reader import locate


def _matching(pattern: str, description: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            mended = re.sub(r"\s+", "_", value.strip().lower())
            hint = f"; did you mean {shown(mended)}?" if re.fullmatch(pattern, mended) else ""
            raise ValueError(f"should be {description}{hint}")
        return value

    return AfterValidator(check)


def _cron(expression: str) -> str:
    if len(expression.split()) != 5 or re.search(r"#|(?<![a-z])L|W(?!ed)", expression, re.IGNORECASE):
        raise ValueError("should be a cron expression of five fields, without L, W or #")
    try:
        CronSim(expression, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f"should be a cron expression ({error})") from None
    return expression


_NAME = r"[a-z][a-z0-9._-]{0,63}"
Name = Annotated[str, _matching(_NAME, "up to 64 of a-z, 0-9, '.', '_' and '-', starting with a letter")]
Identifier = Annotated[
    str, _matching(r"[a-z][a-z0-9_]{0,31}", "up to 32 of a-z, 0-9 and '_', starting with a letter")
]
Reference = Annotated[str, _matching(_NAME + r"(@[1-9][0-9]{0,8})?", "a name, or name@version")]
SemanticVersion = Annotated[str, _matching(r"\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?", "a version such as 1.0.0")]
Cron = Annotated[str, AfterValidator(_cron)]
Positive = Annotated[int, Field(ge=1, lt=2**31)]
NonNegative = Annotated[int, Field(ge=0, lt=2**31)]
JsonSchema = dict[str, Any]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)

    # Keys of the catalog language that are known and not supported, each with the reason to give.
    refused: ClassVar[dict[str, str]] = {}
    _written: Any = PrivateAttr(default=None)

    @model_validator(mode="wrap")
    @classmethod
    def _remember_place(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        keys = cls._keys()
        if not isinstance(data, dict):
            try:
                return handler(data)
            except ValidationError as error:
                if error.errors()[0]["type"] != "model_type" or error.errors()[0]["loc"]:
                    raise
                raise ValueError(f"should hold keys and values: {', '.join(keys)}") from None
        for key in data:
            if key in cls.refused:
                message = f"{shown(key)} is not supported: {cls.refused[key]}"
                raise CatalogError("capability", message, locate(data, key))
            if key not in keys:
                parent = None if nearest(key, keys, cutoff=0.8) else cls._parent_of(key)
                hint = f"; it belongs under `{parent}`" if parent else suggestion(key, keys)
                message = f"unknown key {shown(key)}{hint}"
                raise CatalogError("schema", message, locate(data, key))
        model = handler(data)
        model._written = data
        return model

    @classmethod
    def _keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def _parent_of(cls, key: str) -> str | None:
        """The part one level down that has this key, which a missing indent would explain."""
        for name, field in cls.model_fields.items():
            if (
                field.annotation == JsonSchema
                and field.alias == "schema"
                and key in ("properties", "required")
            ):
                return field.alias
            options = (
                get_args(field.annotation) if isinstance(field.annotation, UnionType) else [field.annotation]
            )
            if any(isclass(part) and issubclass(part, Model) and key in part._keys() for part in options):
                return field.alias or name
        return None

    @property
    def source_file(self) -> str:
        """The catalog file that this was written in; empty for a default."""
        return self.place.file

    @property
    def place(self) -> Place:
        return locate(self._written)

    def written(self, key: str) -> Any:
        """The value under `key` as it was read, with its lines."""
        return self._written.get(key)

    def fail(self, reason: str, message: str, *path: str | int) -> NoReturn:
        """Refuse the catalog, pointing at the line of `path` below this part."""
        raise CatalogError(reason, message, locate(self._written, *path))

    def require_known(self, what: str, name: str, known: Iterable[str], *path: str | int) -> None:
        names = list(known)
        if name not in names:
            self.fail("reference", f"unknown {what} {shown(name)}{suggestion(name, names)}", *path)

    def spec(self) -> dict[str, Any]:
        """This part as JSON, under its YAML key names, with defaults filled in."""
        return self.model_dump(mode="json", by_alias=True)


class Versioned(Model):
    name: Name
    version: Positive = 1
    # Where no version of a name says otherwise, the highest is active.
    active: bool = False
    description: str | None = None

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"
