"""Finds the JSON object in what a chat model wrote."""

import json
import math
import re
from collections.abc import Collection
from typing import Any

_LANDMARK = re.compile(r'</?think(?:ing)?>|\{(?=\s*(?:["}]|$))')


class UnreadableReplyError(ValueError):
    """The reply holds no single, whole JSON object. The message is written for the model to act on."""


def _finite(number: str) -> float:
    value = float(number)
    if not math.isfinite(value):
        raise ValueError(f"{number} is not a JSON number")
    return value


# Not strict: models often put a raw line break inside a string.
_DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


def read_object(reply: str, required: Collection[str] = ()) -> dict[str, Any]:
    """The one object in `reply`, whatever prose, code fences or reasoning surround it.

    Objects are decoded, not matched by pattern, so braces, backticks and tags inside their strings are
    just text. `required` names the answer's properties, to tell it from other objects in the prose.
    """
    objects: list[dict[str, Any]] = []
    problem: str | None = None
    position = 0
    while landmark := _LANDMARK.search(reply, position):
        position = landmark.end()
        if landmark[0].startswith("</"):
            # All before it was reasoning, even if the server swallowed the opening tag.
            objects, problem = [], None
        elif landmark[0].startswith("<"):
            problem = "the reply ends inside its reasoning"
        elif problem is None:
            try:
                found, position = _DECODER.raw_decode(reply, landmark.start())
                objects.append(found)
            except (ValueError, RecursionError) as error:
                # Nothing after this counts: it may be a piece of the broken object.
                problem = f"the JSON is cut off or malformed ({error})"
    if problem:
        raise UnreadableReplyError(problem)
    answers = [found for found in objects if found.keys() >= set(required)] or objects
    if not answers:
        raise UnreadableReplyError("the reply holds no JSON object")
    if any(answer != answers[0] for answer in answers):
        raise UnreadableReplyError("the reply holds several different JSON objects")
    return answers[0]
