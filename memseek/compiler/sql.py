"""What compiler passes produce, and the only two ways in which a catalog's text enters SQL."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from sqlglot import exp

DIALECT = "postgres"
DEFINER = "security definer set search_path from current"


@dataclass(frozen=True)
class SqlObject:
    """One thing in the workspace, with the statements that make it, its comments and its own triggers.

    The statements use `create or replace` where there is one; whatever cannot be replaced is dropped first.
    Names are unqualified. A trigger is one on `_records`.
    """

    kind: Literal["function", "view", "materialized view", "trigger", "index", "type"]
    name: str
    source: str
    statements: tuple[str, ...]

    @property
    def script(self) -> str:
        header = " ".join(f"{self.kind} {self.name}, from {self.source}".split())
        return f"-- {header}\n" + "".join(f"{statement};\n" for statement in self.statements)


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(DIALECT)


@lru_cache(maxsize=4096)
def literal(text: str) -> str:
    return exp.Literal.string(text).sql(DIALECT)


def one_line_literal(text: str) -> str:
    """For SQL that will be indented, which would change a literal of several lines."""
    if "\n" not in text:
        return literal(text)
    return "E" + literal(text.replace("\\", "\\\\").replace("\n", "\\n"))


def json_literal(value: Any) -> str:
    return literal(json.dumps(value, ensure_ascii=False)) + "::jsonb"


def function_body(body: str) -> str:
    """The body in dollar quotes that nothing inside it can close."""
    tag = "$body$"
    while tag in body:
        tag = f"${tag[1:-1]}_$"
    return f"{tag}\n{body}\n{tag}"


def comment(target: str, description: str | None) -> str:
    return f"comment on {target} is {literal(description) if description else 'null'}"


def records_trigger(
    name: str, source: str, event: str, transition: str, function: str, arguments: Iterable[str]
) -> SqlObject:
    statement = (
        f"create or replace trigger {identifier(name)} after {event} on _records referencing {transition}\n"
        f"for each statement execute function {function}({', '.join(map(literal, arguments))})"
    )
    return SqlObject("trigger", name, source, (statement,))
