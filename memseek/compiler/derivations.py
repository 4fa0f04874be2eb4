"""For work that needs a model: the triggers that note its inputs, and what checks the model's reply."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from memseek.catalog import Catalog
from memseek.catalog.models.derivations import Derivation
from memseek.catalog.models.sources import ChangesSource
from memseek.catalog.models.tasks import LlmTask
from memseek.compiler.json_schema import spellings
from memseek.compiler.sql import SqlObject, function_body, literal, records_trigger


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    yield spellings([*(c.schema_ for c in catalog.collections), *_output_schemas(catalog).values()])
    yield _property_orders(catalog)
    # Triggers fire in name order, so constant scores are in place when a derivation's filter reads them.
    for processor in catalog.processors:
        if processor.source in ("llm", "constant") and processor.kind != "embedding":
            name, collections = processor.name, processor.input.collections
            yield _trigger("_annotate", "_note_processor_inputs", name, collections, processor.source_file)
    for derivation in catalog.derivations:
        if not derivation.in_transaction and (watched := _watched(catalog, derivation)):
            yield _trigger(
                "_pend", "_note_derivation_inputs", derivation.name, watched, derivation.source_file
            )


def _watched(catalog: Catalog, derivation: Derivation) -> set[str]:
    triggers = catalog.triggers_of(derivation)
    # The other drivers find their inputs when they run, so writes matter only if they can start one.
    if not triggers and not isinstance(derivation.driver, ChangesSource):
        return set()
    scopes = [derivation.driver, *(trigger.census for trigger in triggers if trigger.census)]
    return {collection for scope in scopes for collection in scope.collections}


def _trigger(prefix: str, function: str, owner: str, collections: Iterable[str], source: str) -> SqlObject:
    arguments = [owner, *sorted(collections)]
    return records_trigger(f"{prefix}_{owner}", source, "insert", "new table as added", function, arguments)


def _output_schemas(catalog: Catalog) -> dict[str, Any]:
    return {
        f"{derivation.name}.{task.id}": task.with_.output_schema
        for derivation in catalog.derivations
        for task in derivation.tasks
        if isinstance(task, LlmTask)
    } | {f"{p.name}.": p.output_schema for p in catalog.processors if p.source == "llm"}


def _property_orders(catalog: Catalog) -> SqlObject:
    """A model writes properties in the order of its schema, and jsonb forgets that order."""
    orders: dict[str, list[list[str]]] = {}
    for owner, schema in _output_schemas(catalog).items():
        orders.setdefault(owner.rpartition(".")[0], []).extend(_property_lists(schema))
    body = function_body(f"select {literal(json.dumps(orders))}::jsonb -> $1")
    create = (
        f"create or replace function _property_orders(name text) returns jsonb\nlanguage sql stable as {body}"
    )
    return SqlObject("function", "_property_orders", "the output schemas", (create,))


def _property_lists(schema: Any) -> Iterator[list[str]]:
    if isinstance(schema, dict):
        if isinstance(properties := schema.get("properties"), dict) and len(properties) > 1:
            yield list(properties)
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from _property_lists(part)
