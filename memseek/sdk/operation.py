"""What an operation is, and how a request is checked against one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from difflib import get_close_matches
from functools import cached_property
from typing import Any
from uuid import UUID

from memseek.errors import MemseekError
from memseek.sdk.exact_json import ExactNumber

Json = dict[str, Any]


def _exactly(*kinds: type) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if type(value) not in kinds:
            raise ValueError
        return value

    return read


def _list_of(read: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    """One string stands for a list of one, and callers' lists, tuples and sets are all lists by now."""
    return lambda value: [
        read(item) for item in ([value] if isinstance(value, str) else _exactly(list)(value))
    ]


def _uuid(value: Any) -> str:
    return str(UUID(_exactly(str)(value)))


def _record_id(value: Any) -> str:
    """The database reads it. This keeps out only what would change the route of a URL."""
    if not re.fullmatch(r"[^/.]+", _exactly(str)(value)):
        raise ValueError
    return str(value)


def _time(value: Any) -> str:
    moment = datetime.fromisoformat(_exactly(str)(value))
    if moment.tzinfo is None:
        raise ValueError
    return moment.isoformat()


def _day(value: Any) -> str:
    return date.fromisoformat(_exactly(str)(value)).isoformat()


@dataclass(frozen=True)
class Kind:
    """The type of a request's field: in SQL, in JSON Schema and in words."""

    sql: str
    schema: Json
    expected: str
    read: Callable[[Any], Any]
    error_code: str = "request_schema"


TEXT = Kind("text", {"type": "string"}, "a string", _exactly(str))
TEXTS = Kind("text[]", {"type": "array", "items": TEXT.schema}, "a list of strings", _list_of(TEXT.read))
ID = Kind("uuid", {"type": "string", "format": "uuid"}, "an id (a UUID)", _uuid, "invalid_id")
# The workspace's function of that name turns it into the whole id.
RECORD_ID = Kind("record_id", TEXT.schema, "a record's id, whole or short", _record_id, "invalid_id")
IDS = Kind("uuid[]", {"type": "array", "items": ID.schema}, "a list of ids", _list_of(_uuid), "invalid_id")
INTEGER = Kind("integer", {"type": "integer"}, "a whole number", _exactly(int))
SEQUENCE = Kind("bigint", INTEGER.schema, INTEGER.expected, INTEGER.read)
NUMBER = Kind("double precision", {"type": "number"}, "a number", _exactly(int, float, ExactNumber))
BOOLEAN = Kind("boolean", {"type": "boolean"}, "true or false", _exactly(bool))
TIME = Kind("timestamptz", {"type": "string", "format": "date-time"}, "an ISO 8601 time with a zone", _time)
DAY = Kind("date", {"type": "string", "format": "date"}, "a day, such as 2026-03-01", _day)
# Left unsaid, generators take the object for an empty one.
OBJECT = Kind("jsonb", {"type": "object", "additionalProperties": True}, "an object", _exactly(dict))
OBJECTS = Kind("jsonb", {"type": "array", "items": OBJECT.schema}, "a list of objects", _exactly(list))


@dataclass(frozen=True)
class Operation:
    """One route, served by the workspace's SQL function `api_<name>`, whose arguments are named as the fields.

    A route with free-form fields names the jsonb argument that takes them in `rest`. An omitted field leaves the
    function's own default in force.
    """

    name: str
    method: str
    path: str
    summary: str
    required: Mapping[str, Kind] = field(default_factory=dict)
    optional: Mapping[str, Kind] = field(default_factory=dict)
    rest: str | None = None
    writes: bool = False
    # A read that has to see open transactions, which a replica does not.
    on_primary: bool = False
    status: int = 200

    @cached_property
    def fields(self) -> dict[str, Kind]:
        return {**self.required, **self.optional, **({self.rest: OBJECT} if self.rest else {})}

    @cached_property
    def path_fields(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    def checked(self, request: Json) -> Json:
        """The function's arguments. Free-form fields arrive already gathered under `rest`; null means omitted."""
        arguments = {}
        for name, value in request.items():
            kind = self.fields.get(name)
            if kind is None:
                nearest = get_close_matches(name[:80], self.fields, 1)
                hint = (
                    f"did you mean {nearest[0]}?"
                    if nearest
                    else f"it takes {', '.join(self.fields) or 'none'}"
                )
                raise MemseekError("request_schema", f"{name[:80]!r} is not a field of this request; {hint}")
            if value is not None:
                try:
                    arguments[name] = kind.read(value)
                except ValueError:
                    detail = f"{name}: must be {kind.expected}, not {repr(value)[:80]}"
                    raise MemseekError(kind.error_code, detail) from None
        for name in self.required:
            if name not in arguments:
                raise MemseekError("request_schema", f"{name}: is required")
        return arguments
