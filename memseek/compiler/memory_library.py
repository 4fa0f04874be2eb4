"""The hand-written functions behind `memseek.Memory`, for the catalogs that ask for them."""

import re
from collections.abc import Iterator
from typing import Any

from memseek import resources
from memseek.catalog import Catalog
from memseek.compiler.sql import SqlObject

_BETWEEN_OBJECTS = re.compile(r"\n\n(?=(?:--.*\n)*create )")
_CREATES = re.compile(r"^create (?:or replace )?(function|type|index) (\w+)", re.MULTILINE)


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    if catalog.memory is None:
        return
    for file in sorted((resources.SQL / "memory").glob("*.sql")):
        for script in _BETWEEN_OBJECTS.split(file.read_text(encoding="utf-8")):
            created: list[Any] = _CREATES.findall(script)
            for kind, name in created:
                yield SqlObject(kind, name, f"sql/memory/{file.name}", (script.strip().removesuffix(";"),))
