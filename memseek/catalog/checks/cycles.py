"""No derivation's output may, however indirectly, trigger that derivation again."""

from graphlib import CycleError, TopologicalSorter

from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.derivations import Derivation
from memseek.catalog.models.sources import Scope


def check(catalog: Catalog) -> None:
    writers: dict[str, list[Derivation]] = {}
    for derivation in catalog.derivations:
        writers.setdefault(derivation.emit.collection, []).append(derivation)
    causes = {
        derivation.name: [
            writer.name
            for scope in _watched(catalog, derivation)
            for collection in scope.collections
            for writer in writers.get(collection, [])
            if _emits_into(catalog, writer, scope)
            and not (writer is derivation and getattr(scope, "ignore_own_outputs", False))
        ]
        for derivation in catalog.derivations
    }
    try:
        TopologicalSorter(causes).prepare()
    except CycleError as error:
        cycle = error.args[1]
        message = f"this output would trigger its own derivation without end: {' -> '.join(cycle)}"
        catalog.derivation(cycle[0]).emit.fail("automatic_cycle", message, "collection")


def _watched(catalog: Catalog, derivation: Derivation) -> list[Scope]:
    triggers = catalog.triggers_of(derivation)
    scopes: list[Scope] = [scope for trigger in triggers for scope in trigger.scoped_conditions.values()]
    if derivation.in_transaction or any(trigger.accumulator or trigger.lifecycle for trigger in triggers):
        scopes.append(derivation.driver)
    return scopes


def _emits_into(catalog: Catalog, writer: Derivation, scope: Scope) -> bool:
    emit = writer.emit
    version = catalog.collection(emit.target).version
    return (
        version in scope.collection_versions.get(emit.collection, [version])
        and emit.type in (scope.types or [emit.type])
        and ("draft" if emit.review else "active") in scope.statuses
        and (scope.keyed in ("any", emit.keyed) or writer.in_transaction)
    )
