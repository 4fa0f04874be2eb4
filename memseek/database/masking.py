"""The engine's one generated script: the rules that tell a secret, which the plugin reads too."""

from collections import defaultdict
from configparser import ConfigParser, SectionProxy

from memseek.catalog.patterns import postgres_pattern
from memseek.compiler.sql import function_body, literal

_REPLACEMENT = r"\1[masked]"


def masking_script(written: str) -> str:
    parser = ConfigParser()
    parser.read_string(written)
    rules = [parser[name] for name in parser.sections()]
    masking = []
    for rule in rules:
        before, secret = (postgres_pattern(rule[part].replace("\n", "")) for part in ("before", "secret"))
        pattern = literal(f"({before})(?:{secret})")
        # Under the C collation, classes such as \w are ASCII, whatever the database's locale.
        masking += [
            f"    -- {rule.name}",
            f"    if {_holds_any(_hints(rule))} then",
            f"""        words := regexp_replace(words collate "C", {pattern}, {literal(_REPLACEMENT)}, 'g');""",
            "    end if;",
        ]
    hints = [hint for rule in rules for hint in _hints(rule)]
    mask_once = _function("_mask_once", "text", [*masking, "    return words;"])
    return mask_once + _function("_hints_at_secret", "boolean", [f"    return {_holds_any(hints)};"])


def _hints(rule: SectionProxy) -> list[str]:
    return [hint.strip() for hint in rule["hints"].split(",")]


def _holds_any(hints: list[str]) -> str:
    """Every message pays for this. One pattern of all the hints took 35 µs; most need a sign that prose seldom has."""
    by_sign: dict[str, list[str]] = defaultdict(list)
    for hint in sorted(set(hints)):
        if not any(other in hint for other in hints if other != hint):
            sign = next((sign for sign in ("key", "pass", *"_-<xz") if sign in hint), "")
            by_sign[sign].append(f"strpos(lowered, {literal(hint)}) > 0")
    return " or ".join(
        f"strpos(lowered, {literal(sign)}) > 0 and ({' or '.join(tests)})"
        if sign and tests[1:]
        else " or ".join(tests)
        for sign, tests in by_sign.items()
    )


def _function(name: str, result: str, lines: list[str]) -> str:
    opening = ["declare", '    lowered constant text := lower(words collate "C");', "begin"]
    body = function_body("\n".join([*opening, *lines, "end"]))
    return f"create or replace function {name}(words text) returns {result}\nlanguage plpgsql immutable as {body};\n"
