"""Collections that follow an application's table."""

from collections.abc import Iterator

from pydantic import TypeAdapter, ValidationError

from memseek.catalog.errors import CatalogError, Place, shown
from memseek.catalog.models.base import Model
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.collections import Collection
from memseek.catalog.models.tables import (
    SHAPES_FILE,
    TIME_TYPES,
    ColumnReference,
    TableShape,
    TableSource,
    projection_pieces,
)


def check(catalog: Catalog) -> None:
    for collection, _ in catalog.followed:
        template = collection.text_projection or ""
        pieces = projection_pieces(template)
        if any(isinstance(piece, str) and "{{" in piece for piece in pieces):
            message = f"{shown(template)} has a {{{{ that starts no {{{{column}}}}"
            collection.fail("template", message, "text_projection")
        if not any(isinstance(piece, ColumnReference) for piece in pieces):
            collection.fail("template", f"{shown(template)} names no {{{{column}}}}", "text_projection")
    tables = {collection.name: source.table for collection, source in catalog.followed}
    for owner, reference, key in _writers(catalog):
        if (name := reference.partition("@")[0]) in tables:
            owner.fail(
                "reference", f"{name} follows the table {tables[name]}, and nothing else can write to it", key
            )


def _writers(catalog: Catalog) -> Iterator[tuple[Model, str, str]]:
    for derivation in catalog.derivations:
        yield derivation.emit, derivation.emit.target, "collection"
    for artifact in catalog.artifacts:
        if artifact.snapshot:
            yield artifact.snapshot, artifact.snapshot.collection, "collection"
    for setting in (catalog.answers, catalog.feedback):
        if "collection" in setting.model_fields_set:
            yield setting, setting.collection, "collection"


def take_shapes(catalog: Catalog, written: str) -> None:
    try:
        shapes = TypeAdapter(dict[str, TableShape]).validate_json(written)
    except ValidationError:
        raise CatalogError(
            "schema", "is not as publishing writes it; leave it out", Place(SHAPES_FILE)
        ) from None
    for collection in catalog.collections:
        # Files that were read back and edited may name more than was looked up for them.
        shape = shapes.get(collection.reference)
        if (
            collection.source
            and shape
            and {*shape["key"], *collection.named_columns} <= shape["columns"].keys()
        ):
            collection.take_shape(shape)


def check_shape(collection: Collection, source: TableSource, shape: TableShape) -> None:
    """What only the database can tell."""
    if not shape["key"]:
        source.fail("schema", f"{source.table} has no primary key, which would be its records' key", "table")
    for name, path in collection.named_columns.items():
        if name == "text" and name not in shape["columns"] and collection.written("text_projection") is None:
            message = f'{source.table} has no column `text`; say what to search, as in text_projection: "{{{{title}}}}"'
            collection.fail("schema", message, "source")
        collection.require_known(f"column of {source.table}", name, shape["columns"], *path)
    if source.occurred_at:
        column = shape["columns"][source.occurred_at]
        if column["base"] not in TIME_TYPES or column["is_array"]:
            source.fail(
                "schema", f"the column {shown(source.occurred_at)} is no timestamp or date", "occurred_at"
            )
