"""The hand-written functions behind `memseek.Memory`, for the catalogs that ask for them."""

import re
from collections.abc import Iterator

from memseek import resources
from memseek.catalog import Catalog
from memseek.compiler.sql import SqlObject

_BETWEEN_OBJECTS = re.compile(r"\n\n(?=(?:--.*\n)*create )")
_CREATES = re.compile(r"^create (?:or replace )?(function|type|index) (\w+)", re.MULTILINE)
# A connection keeps its plans, and one made while the workspace was tiny must still be right when it is not.
_PLANNING = "set enable_seqscan = off set jit = off"


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    if catalog.memory is None:
        return
    for file in sorted((resources.SQL / "memory").glob("*.sql")):
        for script in _BETWEEN_OBJECTS.split(file.read_text(encoding="utf-8")):
            for kind, name in _CREATES.findall(script):
                statements = [script.strip().removesuffix(";")]
                if kind == "function" and not name.startswith("_"):
                    statements.append(f"alter function {name} {_PLANNING}")
                yield SqlObject(kind, name, f"sql/memory/{file.name}", tuple(statements))
