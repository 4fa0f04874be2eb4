"""Collections and the processors that they bind."""

from memseek.catalog.checks import tables
from memseek.catalog.checks.templates import check_templates
from memseek.catalog.errors import nearest, shown
from memseek.catalog.json_schema import check_schema
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.collections import VALUE_TYPES, Collection, field_type
from memseek.catalog.models.processors import Processor


def check(catalog: Catalog) -> None:
    for collection in catalog.collections:
        _check_content(collection)
        _check_bindings(catalog, collection)
    tables.check(catalog)
    scores: set[str] = set()
    for processor in catalog.processors:
        _check_processor(catalog, processor)
        for score in processor.score_names:
            if score in scores:
                processor.fail("duplicate", f"another processor already gives the score {shown(score)}")
            scores.add(score)


def _check_content(collection: Collection) -> None:
    check_schema(collection.schema_, collection, "schema")
    _check_properties(collection)
    values = dict.fromkeys([*collection.properties, "key"])
    if not collection.source:
        check_templates(collection, collection.text_projection, values, "text_projection")
    check_templates(collection, collection.defaults, values, "defaults")
    for name, templates in collection.defaults.items():
        collection.require_known("property", name, collection.properties, "defaults", name)
        if not templates:
            collection.fail("schema", f"the default of {shown(name)} lists no template", "defaults", name)
    for index, name in enumerate(collection.shown_properties or ()):
        collection.require_known("property", name, collection.properties, "shown_properties", index)
    for key, named in collection.context or ():
        for name in [named] if isinstance(named, str) else named or ():
            collection.require_known("property", name, collection.properties, "context", key)
    if (
        collection.schema_.get("additionalProperties") is False
        and "patternProperties" not in collection.schema_
    ):
        for index, name in enumerate(collection.schema_["required"]):
            collection.require_known("property", name, collection.properties, "schema", "required", index)
        for field in collection.fields.values():
            root, name, *_ = field.path.split(".")
            if root == "content":
                field.require_known("property", name, collection.properties, "path")


def _check_properties(collection: Collection) -> None:
    """Two things that JSON Schema allows, and that would make writes fail."""
    required = collection.schema_["required"]
    optional = [name for name in collection.properties if name not in required]
    for name in required:
        if name not in collection.properties and nearest(name, optional, cutoff=0.8):
            collection.require_known("property", name, optional, "schema", "required")
    for name, schema in collection.properties.items():
        kind = field_type(schema)
        if not isinstance(kind, str) or (default := schema.get("default")) is None:
            continue
        if type(default) not in VALUE_TYPES[kind] or default not in schema.get("enum", [default]):
            wanted = f"one of {shown(schema['enum'])}" if "enum" in schema else f"of type {kind}"
            message = f"the default of {shown(name)} is {shown(default)}, but should be {wanted}"
            collection.fail("schema", message, "schema", "properties", name, "default")


def _check_bindings(catalog: Catalog, collection: Collection) -> None:
    processors = {processor.name: processor for processor in catalog.processors}
    for key in ("required_processors", "optional_processors"):
        for index, name in enumerate(getattr(collection, key)):
            collection.require_known("processor", name, processors, key, index)
            if collection.name not in processors[name].input.collections:
                message = f"the processor {name} does not list {collection.name} in its `input.collections`"
                collection.fail("reference", message, key, index)
            if key == "required_processors" and processors[name].input.types:
                message = f"the processor {name} skips some types, so it cannot be required"
                collection.fail("schema", message, key, index)
    for name in filter(None, [collection.search_profile, *collection.allowed_search_profiles]):
        key = "search_profile" if name == collection.search_profile else "allowed_search_profiles"
        collection.require_known("search profile", name, catalog.profile_names, key)


def _check_processor(catalog: Catalog, processor: Processor) -> None:
    for index, name in enumerate(processor.input.collections):
        processor.input.require_known("collection", name, catalog.collection_names, "collections", index)
    if processor.model:
        processor.require_known("model alias", processor.model, catalog.models.aliases, "model")
    if processor.output_schema is not None:
        check_schema(processor.output_schema, processor, "output_schema")
