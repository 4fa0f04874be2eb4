"""Finds the JSON object in what a chat model wrote."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from json_repair import repair_json

_LANDMARK = re.compile(
    r"""</?(?:think|thinking|thought|reasoning)>
    | \{(?=\s*(?:["'}]|\Z))
    | \[(?=\s*\{\s*(?:["'}]|\Z))
    | ^\[(?=\s*(?:"|\][ \t\r]*$))""",
    re.VERBOSE | re.MULTILINE,
)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)|[\[\]{}]', re.DOTALL)
_PUNCTUATION = re.compile(r"""\\[bfnrt]|[\s"',:\\\[\]{}]""")
# Repairing is slow, and nothing that a schema here asks for is longer or deeper.
_LONGEST_REPAIR = 100_000
_DEEPEST = 64


class UnreadableReplyError(ValueError):
    """The reply holds no single, whole JSON object. The message is written for the model to act on."""


def _finite(number: str) -> float:
    value = float(number)
    if not math.isfinite(value):
        raise ValueError(f"{number} is not a JSON number")
    return value


# Not strict: models often put a raw line break inside a string.
_DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


def read_object(reply: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """The one object in `reply`, whatever prose, code fences or reasoning surround it.

    Values are decoded, not matched by pattern, so braces, backticks and tags inside their strings are
    just text. The schema's required properties tell the answer from other objects in the prose.
    """
    values = _values(reply)
    required = set(schema.get("required", ()))
    objects = list(_objects(values))
    answers = [found for found in objects if found.keys() >= required]
    lists = [name for name, part in schema.get("properties", {}).items() if _is_list(part)]
    if len(lists) == 1 and required <= set(lists) and not any(lists[0] in found for found in objects):
        # The list alone, without the object around it.
        answers = [{lists[0]: value} for value in values if isinstance(value, list)] or answers
    answers = answers or objects
    if not answers:
        raise UnreadableReplyError("the reply holds no JSON object")
    if any(answer != answers[0] for answer in answers):
        raise UnreadableReplyError("the reply holds several different JSON objects")
    return answers[0]


def _is_list(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "array"


def _objects(values: list[Any]) -> Iterator[dict[str, Any]]:
    for value in values:
        yield from (
            item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)
        )


def _values(reply: str) -> list[Any]:
    """The objects and arrays that follow the reasoning."""
    values: list[Any] = []
    problem: str | None = None
    position = 0
    while landmark := _LANDMARK.search(reply, position):
        position = landmark.end()
        if landmark[0].startswith("</"):
            # All before it was reasoning, even if the server swallowed the opening tag.
            values, problem = [], None
        elif landmark[0].startswith("<"):
            problem = "the reply ends inside its reasoning"
        elif problem is None:
            try:
                found, position = _decode(reply, landmark.start())
                values.append(found)
            except (ValueError, RecursionError) as error:
                # Nothing after this counts: it may be a piece of the broken value.
                problem = f"the JSON is cut off or malformed ({error})"
    if problem:
        raise UnreadableReplyError(problem)
    return values


def _decode(reply: str, start: int) -> tuple[Any, int]:
    end = _closing(reply, start)
    try:
        return _DECODER.raw_decode(reply, start)
    except json.JSONDecodeError:
        if end is None or end - start > _LONGEST_REPAIR:
            raise
        written = reply[start:end]
        repaired = repair_json(written, skip_json_loads=True, ensure_ascii=False)
        # The library always returns something. Only a change of punctuation is sure to mean the same.
        if _substance(repaired) != _substance(written) or _empties(repaired) > _empties(written):
            raise
        return _DECODER.decode(repaired), end


def _closing(reply: str, start: int) -> int | None:
    """Where the bracket at `start` is closed. None means that the reply was cut off, which no repair may hide."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(reply, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0:
            return token.end()
        if depth > _DEEPEST:
            raise ValueError("it is nested too deeply")
    return None


def _substance(text: str) -> str:
    plain = re.sub(r"(?:\\u[0-9a-fA-F]{4})+", lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    return _PUNCTUATION.sub("", plain).replace("None", "null").lower()


def _empties(text: str) -> int:
    """The library fills in a missing value with an empty one."""
    return len(re.findall(r"""(?<!\\)""|''|\[\s*\]|\{\s*\}""", text))
