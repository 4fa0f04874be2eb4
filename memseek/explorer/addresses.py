"""The explorer's URLs. Names go in the query string, where a slash or `..` means nothing."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

ROOT = "/explorer"


def address(path: str, /, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", False, [])}
    return f"{ROOT}{path}?{urlencode(given, doseq=True, safe='/')}".removesuffix("?")


def address_of(record: Mapping[str, Any]) -> str:
    """A current page's is by its key, and so outlives this version."""
    if record.get("title") and record["is_current"]:
        return address("/page", entity=record["entity"], collection=record["collection"], name=record["key"])
    return address(f"/records/{record['id']}")
