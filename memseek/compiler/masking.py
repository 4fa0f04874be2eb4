"""The rules that tell a secret, as SQL. They are the same for every catalog."""

import re
from collections.abc import Iterator
from configparser import ConfigParser
from functools import cache

from memseek import resources
from memseek.catalog import Catalog
from memseek.catalog.patterns import postgres_pattern
from memseek.compiler.sql import SqlObject, function_body, literal

_REPLACEMENT = r"\1[masked]"


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    yield from _functions()


@cache
def _functions() -> list[SqlObject]:
    parser = ConfigParser()
    parser.read_string((resources.PLUGIN_RULES / "secrets.ini").read_text("utf-8"))
    hints: set[str] = set()
    # Under the C collation, classes such as \w are ASCII, whatever the database's locale.
    lines = ["declare", '    lowered constant text := lower(words collate "C");', "begin"]
    for name in parser.sections():
        rule = parser[name]
        own_hints = rule["hints"].split()
        hints.update(own_hints)
        before, secret = (postgres_pattern(rule[part].replace("\n", "")) for part in ("before", "secret"))
        hinted = " or ".join(f"strpos(lowered, {literal(hint)}) > 0" for hint in own_hints)
        pattern = literal(f"({before})(?:{secret})")
        lines += [
            f"    -- {name}",
            f"    if {hinted} then",
            f"""        words := regexp_replace(words collate "C", {pattern}, {literal(_REPLACEMENT)}, 'g');""",
            "    end if;",
        ]
    any_hint = literal("|".join(map(re.escape, sorted(hints))))
    return [
        _function("_mask_once", "text", [*lines, "    return words;", "end"]),
        _function(
            "_hints_at_secret", "boolean", ["begin", f'    return words collate "C" ~* {any_hint};', "end"]
        ),
    ]


def _function(name: str, result: str, lines: list[str]) -> SqlObject:
    body = function_body("\n".join(lines))
    create = f"create or replace function {name}(words text) returns {result}\nlanguage plpgsql immutable as {body}"
    return SqlObject("function", name, "the rules for secrets", (create,))
