"""Turning what Python callers pass into plain JSON that PostgreSQL can hold."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from memseek.errors import MemseekError
from memseek.sdk import exact_json
from memseek.sdk.operation import Json

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def plain_json(request: Json) -> tuple[Json, list[str]]:
    """The request as JSON values, and the paths at which a NUL or a lone surrogate was replaced by U+FFFD."""
    # Walking the request in Python costs ten times as much, so it is done only when there may be a need.
    with suppress(orjson.JSONEncodeError):
        encoded = orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)
        if b"\\u0000" not in encoded:
            return orjson.loads(encoded), []
    cleaned: list[str] = []
    try:
        return exact_json.read_input(_encode(_clean(request, "", cleaned)).decode()), cleaned
    except RecursionError:
        raise MemseekError("request_schema", "the request is nested too deeply") from None


def storable(value: Any) -> Any:
    """Decoded JSON with each NUL and lone surrogate replaced."""
    return _clean(value, "", [])


def with_embedding_as_text(record: Any) -> Any:
    """As hundreds of JSON numbers, a vector takes PostgreSQL longer to read than the record takes to store."""
    if not isinstance(record, Mapping) or isinstance(record.get("embedding"), str | None):
        return record
    return {**record, "embedding": _encode(record["embedding"]).decode()}


def _encode(request: Any) -> bytes:
    try:
        return exact_json.write(request)
    except orjson.JSONEncodeError as error:
        raise MemseekError("request_schema", f"the request cannot be written as JSON: {error}") from error


def _clean(value: Any, path: str, cleaned: list[str]) -> Any:
    if isinstance(value, str) and _UNSTORABLE.search(value):
        # By way of UTF-16, two halves of one emoji join up and a lone half is replaced.
        whole = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x00", "\ufffd")
        if whole.count("\ufffd") > value.count("\ufffd"):
            cleaned.append(path.lstrip("."))
        return whole
    if isinstance(value, Mapping):
        named = ((_clean(key, path, cleaned), item) for key, item in value.items())
        return {key: _clean(item, f"{path}.{key}", cleaned) for key, item in named}
    if isinstance(value, list | tuple):
        return [_clean(item, f"{path}[{index}]", cleaned) for index, item in enumerate(value)]
    return value
