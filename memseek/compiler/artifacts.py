"""Each artifact as a function with named, typed arguments that returns its text and its manifest."""

from collections.abc import Iterator

from memseek.catalog import Catalog
from memseek.compiler.parameters import arguments_sql, read_function
from memseek.compiler.sql import SqlObject, literal


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    for artifact in catalog.artifacts:
        if artifact.active:
            arguments = f"{literal(artifact.reference)}, {arguments_sql(artifact.parameters)}"
            query = f"select * from _render_artifact({arguments})"
            yield read_function(artifact, "table (rendered text, manifest jsonb)", query)
