"""What the database needs in order to run a derivation in the writer's transaction."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from memseek.catalog.errors import shown
from memseek.catalog.models.collections import Collection
from memseek.catalog.models.derivations import Derivation
from memseek.catalog.models.inline_tasks import FactsConfig, RelationsConfig, SqlConfig
from memseek.catalog.models.sources import ChangesSource, Scope, SnapshotSource
from memseek.catalog.models.triggers import Trigger
from memseek.catalog.patterns import postgres_pattern
from memseek.catalog.sql_text import checked_select

Plan = dict[str, Any]
# The classes are those of sql/shared/53_word_classes.sql.
_KINDS_OF_CUE: dict[str, Plan] = {
    "verbs": {"class": "V"},
    "bare_verbs": {"class": "V", "bare": True},
    "inverse_verbs": {"class": "V", "inverse": True},
    "hints": {"class": "V", "certainty": "hint"},
    "roles": {"class": "R"},
    "occupations": {"class": "R", "common": True},
    "inverse_roles": {"class": "R", "inverse": True},
    "denials": {"class": "R", "certainty": "denied"},
    "deeds": {"class": "D"},
    "phrases": {"class": "X"},
    "asks": {"class": "V", "asks": True},
}


def inline_plan(derivation: Derivation, target: Collection, triggers: list[Trigger]) -> Plan:
    """`target` is the collection that it emits to. Limits bound prompts, so the plan has none of them."""
    _refuse_what_needs_a_run(derivation, triggers)
    driver, task = derivation.driver, derivation.tasks[0]
    plan: Plan = {
        "use": task.use,
        "collections": driver.collections,
        "types": driver.types,
        "collection_versions": driver.collection_versions,
        "keyed": driver.keyed if task.use == "sql" else True,
        "collection": target.name,
        "collection_version": target.version,
        "type": derivation.emit.type,
    }
    if isinstance(task.with_, RelationsConfig):
        return plan | _relations(derivation, task.with_, target)
    if isinstance(task.with_, FactsConfig):
        return plan | _facts(derivation, task.with_, target)
    assert isinstance(task.with_, SqlConfig)
    return plan | _sql(derivation, task.with_)


def _refuse_what_needs_a_run(derivation: Derivation, triggers: list[Trigger]) -> None:
    driver, use = derivation.driver, derivation.tasks[0].use
    reason = f"{use} runs in the writer's transaction, on every change to its source"
    if len(derivation.tasks) > 1:
        derivation.fail("capability", f"{reason}; give each such task a derivation of its own", "tasks", 1)
    if not isinstance(driver, ChangesSource | SnapshotSource) or getattr(driver, "window", None):
        driver.fail("capability", f"{reason}, which must be of kind `changes`", "kind")
    if driver.statuses != ["active"]:
        driver.fail("capability", f"{reason}, and never sees drafts", "statuses")
    for name, source in derivation.sources.items():
        repeats = isinstance(source, Scope) and set(source.collections) == set(driver.collections)
        if source is not driver and (use == "sql" or not repeats):
            derivation.fail("capability", f"{reason}, and reads no other source", "sources", name)
    scopes = [source for source in derivation.sources.values() if isinstance(source, Scope)]
    for scope in [*scopes, *(scope for trigger in triggers for scope in trigger.scoped_conditions.values())]:
        for key in ("where", "max_chars"):
            if getattr(scope, key):
                scope.fail("capability", f"{reason}; narrow that with `types`, not with `{key}`", key)
    for key in ("review", "driver_key", "max_active_keys", "inherit", "skip_repeats", "grounded"):
        if getattr(derivation.emit, key):
            derivation.emit.fail("capability", f"{reason}, and does not support `{key}`", key)


def _unwanted(target: Collection, optional: list[str]) -> list[str]:
    """The details that a closed schema has no room for."""
    closed = target.schema_.get("additionalProperties") is False
    return [name for name in optional if closed and name not in target.properties]


def _keyword(target: Collection, name: str, keyword: str) -> Any:
    schema = target.properties.get(name)
    return schema.get(keyword) if isinstance(schema, dict) else None


def _relations(derivation: Derivation, config: RelationsConfig, target: Collection) -> Plan:
    if derivation.emit.keyed or target.mode == "keyed":
        derivation.emit.fail("schema", "extract_relations emits events, which have no keys")
    predicates = [*config.all_predicates, *(rule.predicate for rule in config.page_rules)]
    predicates += ["mentions"] if config.emit_mentions else []
    for predicate in predicates if (allowed := _keyword(target, "predicate", "enum")) else ():
        if predicate not in allowed:
            derivation.tasks[0].fail(
                "reference",
                f"the predicate {shown(predicate)} is not in the enum of {target.name}; add it there, "
                "or set it to null under `predicates`",
            )
    page_types = config.all_page_types
    return {
        "predicates": list(dict.fromkeys(predicates)),
        "cues": list(_cues(config)),
        # A page of no known type may be called anything, and has * to say so.
        "called": {name: _own_words(page_type.called) for name, page_type in page_types.items()}
        | {"": _own_words(chain(["*", "he", "she", "they", "it"], *(t.called for t in page_types.values())))},
        "dated_type": next((name for name, page_type in page_types.items() if page_type.dated), None),
        "type_names": {
            name: canonical
            for canonical, page_type in page_types.items()
            for name in (*page_type.names, canonical)
        },
        "between": {
            name: list(map(list, p.between)) for name, p in config.all_predicates.items() if p.between
        },
        "implies": {name: p.implies for name, p in config.all_predicates.items() if p.implies},
        "property_predicates": _property_predicates(target),
        "page_rules": [rule.spec() for rule in config.page_rules],
        "emit_mentions": config.emit_mentions,
        "context_chars": min(config.context_chars, _keyword(target, "context", "maxLength") or 2000),
        "dir_pattern": config.dir_pattern and postgres_pattern(f"^(?:{config.dir_pattern})$"),
        "unwanted_properties": _unwanted(target, ["link_source", "context", "confidence"]),
    }


def _property_predicates(target: Collection) -> list[str] | None:
    """The predicates that a property's name may become; None for any."""
    if any(_keyword(target, "predicate", keyword) for keyword in ("pattern", "minLength", "maxLength")):
        return []
    allowed: list[str] | None = _keyword(target, "predicate", "enum")
    return allowed


def _cues(config: RelationsConfig) -> Iterator[Plan]:
    """What memseek.grammar takes. A predicate is `personal` if nothing that is called "it" can do it."""
    page_types = config.all_page_types
    for name, predicate in config.all_predicates.items():
        doers = [page_types[doer].called for doer, _ in predicate.between if doer in page_types]
        personal = {"personal": True} if doers and "it" not in chain(*doers) else {}
        for key, kind in _KINDS_OF_CUE.items():
            if written := getattr(predicate, key):
                yield {"predicate": name, "written": written} | kind | personal
        if pattern := config.predicate_regex_overrides.get(name):
            yield {"predicate": name, "pattern": postgres_pattern(pattern)}


def _own_words(called: Iterable[str]) -> Plan:
    return {word: "P" if word in ("he", "she", "they") else "T" for word in called}


def _facts(derivation: Derivation, config: FactsConfig, target: Collection) -> Plan:
    if len(derivation.emit.keys) != 1:
        derivation.emit.fail("schema", "extract_facts keeps one index: name it in `keys`", "keys")
    return config.spec() | {
        "key": derivation.emit.keys[0],
        "max_pages": _keyword(target, "page_keys", "maxItems") or config.max_facts,
        "unwanted_properties": _unwanted(target, ["facts", "page_keys", "truncated", "omitted_facts"]),
    }


def _sql(derivation: Derivation, config: SqlConfig) -> Plan:
    select = checked_select(config.query, config, "query")
    if select.parameters:
        config.fail("schema", f"a sql task takes no templates; it reads `{derivation.driver_name}`", "query")
    if derivation.driver_name not in select.reads:
        config.fail("reference", f"the SQL must read the source `{derivation.driver_name}`", "query")
    if select.columns is not None and "citations" not in select.columns:
        config.fail("schema", "the SQL needs a `citations` column: the ids that each row rests on", "query")
    return {"function": f"_task_{derivation.name}", "query": select.text, "keys": derivation.emit.keys}
