"""The title, type and aliases that a page declares in its YAML front matter."""

import re
from collections.abc import Callable
from typing import Any

import yaml

_OPENING = re.compile(r"\ufeff?---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
# One of our properties, with the indented lines or list items under it.
_PROPERTY = re.compile(r"^(title|type|alias(?:es)?):(.*)(?:\n[ \t-].*)*", re.MULTILINE)
# libyaml recurses once for each level of nesting, with no limit of its own.
_MAX_CHARACTERS = 20_000


def declared_properties(body: str, warn: Callable[[str], None]) -> dict[str, Any]:
    """Whichever of `title`, `type` and `aliases` can be read. Broken front matter is only warned about."""
    start = re.sub(r"\r\n?", "\n", body[:_MAX_CHARACTERS])
    opening = _OPENING.match(start)
    if not opening:
        return {}
    closing = _CLOSING.search(start, opening.end())
    if not closing:
        warn("it opens with --- but no front matter ends in its first 20,000 characters; read as plain text")
        return {}
    block = start[opening.end() : closing.start()]

    found = _parse(block)
    if found is None:
        warn("its front matter is not a YAML mapping (quote values that hold a colon); the page is imported")
        found = {}
        for match in _PROPERTY.finditer(block):
            found |= _parse(match[0]) or {match[1]: match[2]}

    properties: dict[str, Any] = {
        name: text for name in ("title", "type") if (text := _text(found.get(name)))
    }
    aliases = found.get("aliases") or found.get("alias") or []
    if names := [text for alias in _as_list(aliases) if (text := _text(alias))]:
        properties["aliases"] = names
    return properties


def _parse(block: str) -> dict[str, Any] | None:
    try:
        # The base loader leaves every value a string: `title: NO` and `title: 2024-05-01` stay as typed.
        parsed = yaml.load(block, yaml.CBaseLoader) or {}
    except (yaml.YAMLError, RecursionError):
        return None
    return {name.lower(): value for name, value in parsed.items()} if isinstance(parsed, dict) else None


def _as_list(value: Any) -> list[Any]:
    return value.split(",") if isinstance(value, str) else list(value)


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""
