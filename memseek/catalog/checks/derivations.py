"""What derivations read, refer to, emit and wait for."""

from collections.abc import Collection

from memseek.catalog.checks.filters import check_where
from memseek.catalog.checks.parameters import check_call
from memseek.catalog.checks.search_specs import check_spec
from memseek.catalog.checks.templates import check_templates
from memseek.catalog.defaults import resolve
from memseek.catalog.errors import shown
from memseek.catalog.json_schema import check_schema
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.collections import RESERVED_TYPES
from memseek.catalog.models.derivations import Derivation
from memseek.catalog.models.sources import ChangesSource, RecordSource, Scope, ViewSource
from memseek.catalog.models.tasks import LlmTask, SearchTask
from memseek.catalog.models.triggers import Metric, Trigger
from memseek.catalog.templates import sole_reference

_RUN_VALUES: dict[str, Collection[str] | None] = {"entity": (), "run": ("now", "checkpoint", "source_ids")}
_SOURCE_VALUES = ("records", "rendered")
_TEMPLATED_CONFIG = ("prompt", "system", "template", "foreach", "q")
# These conditions count the driver's pending rows, so rows outside the driver could never fire them.
_WITHIN_DRIVER = ("write", "changed", "quiet", "retraction")


def check(catalog: Catalog) -> None:
    for derivation in catalog.derivations:
        _check_sources(catalog, derivation)
        _check_tasks(catalog, derivation)
        _check_flow(derivation)
        _check_emit(catalog, derivation)
    for trigger in catalog.triggers:
        _check_trigger(catalog, trigger)


def _check_scope(catalog: Catalog, scope: Scope) -> None:
    for index, name in enumerate(scope.collections):
        scope.require_known("collection", name, catalog.collection_names, "collections", index)
    for name, versions in scope.collection_versions.items():
        scope.require_known("collection of this scope", name, scope.collections, "collection_versions", name)
        for version in versions:
            resolve(
                scope, "collection", f"{name}@{version}", catalog.collections, "collection_versions", name
            )
    collections = [collection for collection in catalog.collections if collection.name in scope.collections]
    if not catalog.vetted:
        check_where(scope, scope.where, collections, "where")


def _check_sources(catalog: Catalog, derivation: Derivation) -> None:
    for source in derivation.sources.values():
        if isinstance(source, ViewSource):
            check_templates(source, source.params, _RUN_VALUES, "params")
            check_call(
                source, resolve(source, "view", source.view, catalog.views, "view"), source.params, "params"
            )
        elif isinstance(source, RecordSource):
            version = f"@{source.collection_version}" if source.collection_version else ""
            resolve(source, "collection", source.collection + version, catalog.collections, "collection")
        else:
            _check_scope(catalog, source)
        if isinstance(source, ChangesSource) and source.background:
            _check_scope(catalog, source.background)


def _check_tasks(catalog: Catalog, derivation: Derivation) -> None:
    limits = derivation.limits
    if len(derivation.tasks) > limits.max_tasks:
        derivation.fail("budget", f"{len(derivation.tasks)} tasks exceed `max_tasks`", "limits", "max_tasks")
    if (calls := sum(isinstance(task, LlmTask) for task in derivation.tasks)) > limits.max_llm_calls:
        derivation.fail("budget", f"{calls} llm tasks exceed `max_llm_calls`", "limits", "max_llm_calls")
    if derivation.model:
        derivation.require_known("model alias", derivation.model, catalog.models.aliases, "model")
    for task in derivation.tasks:
        if isinstance(task, LlmTask):
            check_schema(task.with_.output_schema or {}, task.with_, "output_schema")
            if task.with_.model:
                task.with_.require_known("model alias", task.with_.model, catalog.models.aliases, "model")
        elif isinstance(task, SearchTask) and not catalog.vetted:
            check_spec(catalog, task.with_, "spec", {"q": "{{item}}"} | task.with_.spec_, samples=None)
            if task.with_.foreach and not sole_reference(task.with_.foreach):
                task.with_.fail("template", "`foreach` is exactly one {{reference}} to a list", "foreach")


def _check_flow(derivation: Derivation) -> None:
    """Each task sees the sources and the tasks before it, and nothing is read or computed for no use."""
    names = _RUN_VALUES | dict.fromkeys(derivation.sources, _SOURCE_VALUES)
    used = {derivation.driver_name}
    for task in derivation.tasks:
        spec = task.spec()
        config = spec.get("with", {})
        used |= check_templates(task, spec.get("input"), names, "input")
        used |= check_templates(task, {key: config.get(key) for key in _TEMPLATED_CONFIG}, names, "with")
        used |= check_templates(task, config.get("spec"), names | {"item": None, "index": ()}, "with", "spec")
        names[task.id] = (config.get("output_schema") or {}).get("properties")
    emit = derivation.emit
    if not sole_reference(emit.from_):
        emit.fail("template", f"`from` is exactly one {{{{reference}}}}, not {shown(emit.from_)}", "from")
    used |= check_templates(emit, emit.from_, {task.id: names[task.id] for task in derivation.tasks}, "from")
    if not derivation.in_transaction:
        for name, part in [*derivation.sources.items(), *((task.id, task) for task in derivation.tasks)]:
            if name not in used:
                part.fail("reference", f"{shown(name)} is never used: refer to it in a task, or remove it")


def _check_emit(catalog: Catalog, derivation: Derivation) -> None:
    emit = derivation.emit
    if emit.type in RESERVED_TYPES:
        emit.fail("schema", f"the record type {shown(emit.type)} is reserved", "type")
    for rule in emit.must_cite:
        if derivation.in_transaction:
            emit.fail(
                "schema", "`must_cite` checks a model's drafts, and this derivation has none", "must_cite"
            )
        check_where(rule, rule.when, [catalog.collection(emit.target)], "when")
        _check_scope(catalog, rule.evidence)
    for key in ("kinds", "reconcile"):
        if getattr(emit, key) and derivation.in_transaction:
            emit.fail("schema", f"`{key}` is for a model's drafts, and this derivation has none", key)
    if emit.reconcile:
        _check_scope(catalog, emit.reconcile)
    for kind, content in emit.kinds.items():
        for name in () if content == "skip" else content:
            emit.require_known(
                "property", name, catalog.collection(emit.target).properties, "kinds", kind, name
            )
    mode = catalog.collection(emit.target).mode
    if emit.keyed and mode == "event":
        emit.fail("schema", f"{emit.collection} holds events, which have no keys", "collection")
    if not emit.keyed and mode == "keyed" and not derivation.in_transaction:
        message = f"{emit.collection} is keyed: add `keys`, `driver_key: true` or `dynamic_keys: true`"
        emit.fail("schema", message, "collection")


def _check_trigger(catalog: Catalog, trigger: Trigger) -> None:
    trigger.require_known("derivation", trigger.processor, [d.name for d in catalog.derivations], "processor")
    derivation = catalog.derivation(trigger.processor)
    if trigger.urgent:
        _check_scope(catalog, trigger.urgent)
    for key, condition in trigger.scoped_conditions.items():
        _check_scope(catalog, condition)
        if condition.ignore_own_outputs and not derivation.emit.driver_key:
            condition.fail("schema", "`ignore_own_outputs` needs `emit.driver_key`", "ignore_own_outputs")
        for listing in ("collections", "types", "statuses") if key in _WITHIN_DRIVER else ():
            read = getattr(derivation.driver, listing)
            for index, name in enumerate(getattr(condition, listing)):
                if read and name not in read:
                    message = (
                        f"the trigger watches {shown(name)}, which the source {derivation.driver_name} omits"
                    )
                    condition.fail("reference", message, listing, index)
    if accumulator := trigger.accumulator:
        metric = accumulator.metric
        if not isinstance(metric, Metric):
            accumulator.require_known("score", metric, [*catalog.score_names, "count"], "metric")
        elif metric.scorer:
            metric.require_known("score", metric.scorer, catalog.score_names, "scorer")
        elif metric.annotation:
            metric.require_known(
                "processor", metric.annotation, [p.name for p in catalog.processors], "annotation"
            )
