"""JSON that passes through Python unchanged: numbers keep their digits, and no depth is too deep to read."""

import json
import re
import secrets
import sys
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from typing import Any, Self

import orjson

# Deeper than any reply around a record of 100 levels, and within what orjson and pydantic can write.
_DEEPEST = 120
_MOST_DIGITS = sys.int_info.default_max_str_digits
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)


class ExactNumber(float):
    """A float that remembers how it was written. `Decimal(str(number))` has every digit."""

    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = str(written)
        return number

    def __repr__(self) -> str:
        return self.written


class Unparsed:
    """The part of a value that lies too deep for Python. Only the first release let such values in."""

    def __init__(self, written: str) -> None:
        self.written = written


def read_input(text: str, **options: Any) -> Any:
    """For what is on its way to the database, where 19.90 is not quite 19.9. Options are those of json.loads."""
    return _read(text, read_number, options)


def read_number(written: str) -> float:
    number = float(written)
    return number if repr(number) == written else ExactNumber(written)


def read_reply(text: str) -> Any:
    """A number is a plain float, unless that would change its value."""
    return _read(text, _by_value, {})


def write(value: Any, option: int = 0) -> bytes:
    option |= orjson.OPT_SERIALIZE_NUMPY
    try:
        return orjson.dumps(value, _as_json, option)
    except orjson.JSONEncodeError as error:
        if "64-bit" not in str(error):
            raise
        return orjson.dumps(_with_long_integers(value), _as_json, option)


def _by_value(written: str) -> float:
    number = float(written)
    return (
        number
        if repr(number) == written or Decimal(repr(number)) == Decimal(written)
        else ExactNumber(written)
    )


def _read(text: str, number: Callable[[str], float], options: dict[str, Any]) -> Any:
    # Brackets inside strings make this a guess, but a quick one.
    steps = text.encode(errors="replace").translate(_STEPS, _NOT_BRACKETS)
    if len(steps) <= _DEEPEST or max(accumulate(memoryview(steps).cast("b"))) <= _DEEPEST:
        with suppress(RecursionError, ValueError):
            return json.loads(text, parse_float=number, **options)
    # Each part that is too deep gives way to a number that no one writes, and comes back in its place.
    marker = f"0.{secrets.randbits(64)}"
    shallow, parts = _without_deep_parts(text, f" {marker} ")
    remaining = iter(parts)
    return json.loads(
        shallow,
        parse_float=lambda written: Unparsed(next(remaining)) if written == marker else number(written),
        parse_int=lambda written: int(written) if len(written) < _MOST_DIGITS else ExactNumber(written),
        **options,
    )


def _without_deep_parts(text: str, marker: str) -> tuple[str, list[str]]:
    kept, parts, depth, start = [], [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        bracket = text[token.start()]
        depth += (bracket in "[{") - (bracket in "]}")
        if bracket in "[{" and depth == _DEEPEST + 1:
            kept.append(text[start : token.start()])
            start = token.start()
        elif bracket in "]}" and depth == _DEEPEST:
            parts.append(text[start : token.end()])
            start = token.end()
    if len(kept) > len(parts):
        raise json.JSONDecodeError("A deeply nested bracket is never closed", text, start)
    return marker.join([*kept, text[start:]]), parts


def _as_json(value: Any) -> Any:
    if isinstance(value, ExactNumber | Unparsed):
        return orjson.Fragment(value.written)
    if isinstance(value, Decimal) and value.is_finite():
        return orjson.Fragment(str(value))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    raise TypeError


def _with_long_integers(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_long_integers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_long_integers(item) for item in value]
    return Decimal(value) if type(value) is int else value
