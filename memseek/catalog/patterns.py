r"""Python-style regular expressions for PostgreSQL, where `\b` is a backspace and `.` takes newlines."""

import re
from re import _parser  # type: ignore[attr-defined]
from typing import Any

# PostgreSQL's largest bound in {m,n}. Larger ones are written as several.
_BOUND = 255
MAX_REPEAT = 2040
# PostgreSQL writes every repeat out. It calls a pattern too complex at about these many parts, or so many in a row.
_MOST_PARTS = 15_000
_MOST_REQUIRED = 7000
# Repeats of what may match nothing take it cubic time, and with an anchor inside, exponential.
_MOST_EMPTY_PARTS = 300
_MOST_EMPTY_ANCHORS = 16

_CLASSES = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s",
    "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w",
    "CATEGORY_NOT_WORD": r"\W",
}
_ANCHORS = {
    "AT_BEGINNING": "^",
    "AT_BEGINNING_STRING": "^",
    "AT_END": "$",
    "AT_END_STRING": "$",
    "AT_BOUNDARY": r"\y",
    "AT_NON_BOUNDARY": r"\Y",
}
_LINE_ANCHORS = {"AT_BEGINNING": r"(?<![^\n])", "AT_END": r"(?![^\n])"}
_UNSUPPORTED = {
    "GROUPREF": "a back reference",
    "GROUPREF_EXISTS": "a conditional group",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repeat",
}


def postgres_pattern(pattern: str) -> str:
    """A pattern that finds the same strings, with no capturing group and no flag, so it can be embedded.

    As in JSON Schema, `$` does not allow a last newline. Raises ValueError, saying why, if there is none.
    """
    try:
        tree = _parser.parse(pattern)
        return _sequence(tree, tree.state.flags)
    except (re.error, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    except RecursionError:
        raise ValueError("nests too deeply") from None


def is_too_complex(pattern: str) -> bool:
    """For a pattern that translates."""
    tree = _parser.parse(pattern)
    return _parts(tree) > _MOST_PARTS or bool(tree.getwidth()[0] > _MOST_REQUIRED)


def _parts(nodes: Any) -> int:
    """How many characters, classes and anchors there are once the repeats are written out."""
    total = 0
    for operator, value in nodes:
        match str(operator):
            case "BRANCH":
                total += sum(map(_parts, value[1]))
            case "SUBPATTERN" | "ASSERT" | "ASSERT_NOT":
                total += _parts(value[-1])
            case "MAX_REPEAT" | "MIN_REPEAT":
                low, high, body = value
                times, each = max(low, 1) if high == _parser.MAXREPEAT else high, _parts(body)
                if body.getwidth()[0] == 0 and (
                    low * each > _MOST_EMPTY_PARTS
                    or ("BOUNDARY" in str(body) and times > _MOST_EMPTY_ANCHORS)
                ):
                    return _MOST_PARTS + 1
                total += times * each
            case _:
                total += 1
    return total


def _sequence(nodes: Any, flags: int) -> str:
    return "".join(_node(str(operator), value, flags) for operator, value in nodes)


def _node(operator: str, value: Any, flags: int) -> str:
    match operator:
        case "LITERAL":
            cases = _cases(value, flags)
            return cases[0] if len(cases) == 1 else f"[{''.join(cases)}]"
        case "NOT_LITERAL":
            return f"[^{''.join(_cases(value, flags))}]"
        case "ANY":
            return "." if flags & re.DOTALL else r"[^\n]"
        case "IN":
            return f"[{''.join(_member(str(kind), member, flags) for kind, member in value)}]"
        case "AT":
            return (_ANCHORS | _LINE_ANCHORS if flags & re.MULTILINE else _ANCHORS)[str(value)]
        case "BRANCH":
            return f"(?:{'|'.join(_sequence(branch, flags) for branch in value[1])})"
        case "SUBPATTERN":
            _, added, removed, body = value
            return _sequence(body, (flags | added) & ~removed)
        case "MAX_REPEAT" | "MIN_REPEAT":
            low, high, body = value
            return _repeat(f"(?:{_sequence(body, flags)})", low, high, lazy=operator == "MIN_REPEAT")
        case "ASSERT" | "ASSERT_NOT":
            direction, body = value
            opening = ("<" if direction < 0 else "") + ("=" if operator == "ASSERT" else "!")
            return f"(?{opening}{_sequence(body, flags)})"
    raise ValueError(f"has {_UNSUPPORTED.get(operator, operator.lower())}, which is not supported")


def _repeat(body: str, low: int, high: int, *, lazy: bool) -> str:
    endless = high == _parser.MAXREPEAT
    if max(low, 0 if endless else high) > MAX_REPEAT:
        raise ValueError(f"repeats more than {MAX_REPEAT} times; use minLength and maxLength")
    if low > _BOUND or (high > _BOUND and not endless):
        taken = min(low, _BOUND)
        rest = _repeat(body, low - taken, high if endless else high - _BOUND, lazy=lazy)
        translated = _repeat(body, taken, _BOUND, lazy=lazy) + rest
        if len(translated) > 100_000:
            raise ValueError("is too complex")
        return translated
    return f"{body}{{{low},{'' if endless else high}}}{'?' if lazy else ''}"


def _member(kind: str, value: Any, flags: int) -> str:
    match kind:
        case "NEGATE":
            return "^"
        case "LITERAL":
            return "".join(_cases(value, flags))
        case "RANGE":
            low, high = value
            others = ""
            if flags & re.IGNORECASE:
                inside = {chr(point) for point in range(low, min(high, low + 2000) + 1)}
                swapped = {char.swapcase() for char in inside} - inside
                others = "".join(_character(char) for char in sorted(swapped) if len(char) == 1)
            return f"{_character(chr(low))}-{_character(chr(high))}{others}"
    if flags & re.ASCII:
        raise ValueError("has the flag (?a), which is not supported; write the class out, as in [0-9]")
    return _CLASSES[str(value)]


def _cases(point: int, flags: int) -> list[str]:
    char = chr(point)
    forms = {char, char.lower(), char.upper()} if flags & re.IGNORECASE else {char}
    return [_character(form) for form in sorted(forms) if len(form) == 1]


def _character(char: str) -> str:
    if not char.isprintable():
        return f"\\U{ord(char):08x}"
    return f"\\{char}" if char in r"\^$.|?*+()[]{}-" else char
