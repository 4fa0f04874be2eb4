"""Fills in the defaults that depend on other parts of the catalog, and makes references exact."""

from collections.abc import Iterable, Sequence
from typing import Any

from memseek.catalog.errors import shown
from memseek.catalog.inline_plans import inline_plan
from memseek.catalog.models.artifacts import Artifact
from memseek.catalog.models.base import JsonSchema, Model, Versioned
from memseek.catalog.models.catalog import Catalog, V, by_reference
from memseek.catalog.models.collections import Collection
from memseek.catalog.models.derivations import Derivation, Emit
from memseek.catalog.models.packages import Tool
from memseek.catalog.models.parameters import Parameter
from memseek.catalog.models.sources import Scope, ViewSource
from memseek.catalog.models.tasks import LlmTask
from memseek.catalog.models.triggers import ScopedCondition
from memseek.catalog.models.views import View


def complete(catalog: Catalog) -> None:
    catalog.triggers += [derivation.trigger for derivation in catalog.derivations if derivation.trigger]
    catalog.retentions += catalog.package.retentions
    _refuse_duplicates(catalog)
    for parts in (catalog.collections, catalog.views, catalog.artifacts):
        _choose_active(parts)
    for collection in catalog.collections:
        if collection.markdown is None:
            takes_files = "body" in collection.properties or collection.properties.keys() <= {"text"}
            collection.markdown = takes_files and collection.can_hold_pages
    for derivation in catalog.derivations:
        _complete_derivation(catalog, derivation)
    for artifact in catalog.artifacts:
        _complete_artifact(catalog, artifact)
    for processor in catalog.processors:
        processor.input.collections = processor.input.collections or sorted(
            {
                c.name
                for c in catalog.collections
                if processor.name in c.required_processors + c.optional_processors
            }
        )
    for retention in catalog.retentions:
        collection = resolve(retention, "collection", retention.collection, catalog.collections, "collection")
        retention.collection = collection.reference
        if collection.source and "max_pages" not in retention.model_fields_set:
            # An application deletes rows by the thousand, where a person deletes a few pages.
            retention.max_pages = 10_000
    _complete_tools(catalog)


def resolve(owner: Model, what: str, reference: str, parts: Sequence[V], *path: str | int) -> V:
    """The part that `owner` refers to at `path`."""
    known = by_reference(parts)
    if reference not in known and any(part.name == reference for part in parts):
        owner.fail("reference", f"no version of the {what} {shown(reference)} is active", *path)
    spelt_alike = [name for name in known if ("@" in name) == ("@" in reference)]
    owner.require_known(what, reference, spelt_alike, *path)
    return known[reference]


def _refuse_duplicates(catalog: Catalog) -> None:
    groups: list[Sequence[Any]] = [
        *(catalog.collections, catalog.views, catalog.artifacts, catalog.mcp, catalog.triggers),
        *(catalog.retentions, [*catalog.processors, *catalog.derivations]),
        *(interface.tools for interface in catalog.mcp),
    ]
    for parts in groups:
        seen: dict[str, Model] = {}
        for part in parts:
            name = getattr(part, "reference", part.name)
            if name in seen:
                part.fail("duplicate", f"{shown(name)} is already declared at {seen[name].place}")
            seen[name] = part


def _choose_active(parts: Sequence[Versioned]) -> None:
    for name in {part.name: None for part in parts}:
        versions = sorted((part for part in parts if part.name == name), key=lambda part: part.version)
        active = [part for part in versions if part.active]
        undecided = [part for part in versions if "active" not in part.model_fields_set]
        if len(active) > 1:
            active[1].fail("duplicate", f"{active[0].reference} is already the active version", "active")
        if undecided and not active:
            undecided[-1].active = True


def _pass_on(view: View, arguments: dict[str, Any], available: Iterable[str]) -> None:
    """A call that leaves out the entity, or a mandatory parameter, hands on its own value of that name."""
    for name in available:
        if name in view.parameters and (name == "entity" or view.parameters[name].mandatory):
            arguments.setdefault(name, "{{" + name + "}}")


def _complete_artifact(catalog: Catalog, artifact: Artifact) -> None:
    views = [
        (resolve(b, "view", b.view, catalog.views, "view"), b) for b in artifact.blocks.values() if b.view
    ]
    if any(b.document and "entity" not in b.document.model_fields_set for b in artifact.blocks.values()):
        artifact.parameters.setdefault("entity", Parameter(required=True, description="Whose memory to read"))
    for view, block in views:
        if "entity" in view.parameters and "entity" not in block.args:
            artifact.parameters.setdefault("entity", view.parameters["entity"])
        _pass_on(view, block.args, artifact.parameters)


def _complete_derivation(catalog: Catalog, derivation: Derivation) -> None:
    for source in derivation.sources.values():
        if isinstance(source, ViewSource):
            _pass_on(resolve(source, "view", source.view, catalog.views, "view"), source.params, ["entity"])
    emit = derivation.emit
    collection = resolve(emit, "collection", emit.target, catalog.collections, "collection")
    emit.type = emit.type or collection.default_type
    for trigger in catalog.triggers_of(derivation):
        if trigger.read:
            # Reads never write, so they cannot ask for a run. Running on every input has it ready for them.
            inputs = derivation.driver.model_dump(include=set(Scope.model_fields))
            trigger.write = ScopedCondition(**inputs, ignore_own_outputs=emit.driver_key)
        # Events are retired with what they were made of, so a removal is worth a call only if it is asked for.
        if trigger.changed and not emit.keyed and "transitions" not in trigger.changed.model_fields_set:
            trigger.changed.transitions = ["added", "changed"]
    if derivation.in_transaction:
        derivation._inline_plan = inline_plan(derivation, collection, catalog.triggers_of(derivation))
    for task in derivation.tasks:
        if isinstance(task, LlmTask) and task.with_.output_schema is None:
            read, _, key = emit.from_.strip("{} ").partition(".")
            if read != task.id or not key or "." in key:
                task.fail(
                    "schema", f"the task {task.id} needs `output_schema`, as `emit` does not read it", "with"
                )
            task.with_.output_schema = _object({key: _drafts_schema(emit, collection)}, [key])
            if "$defs" in collection.schema_:
                task.with_.output_schema["$defs"] = collection.schema_["$defs"]


def _object(properties: dict[str, Any], required: list[str]) -> JsonSchema:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _drafts_schema(emit: Emit, collection: Collection) -> JsonSchema:
    draft: dict[str, Any] = {}
    if emit.keyed:
        draft["key"] = {"type": "string"} | ({"enum": emit.keys} if emit.keys else {})
    draft["text"] = collection.properties["text"]
    citations = {"type": "array", "items": {"type": "string"}, "minItems": 1}
    if emit.kinds:
        # In this order the model has a statement before it as it sorts it, and again as it rewrites it.
        sorting = {"said": {"type": "string"}, "kind": {"type": "string", "enum": list(emit.kinds)}}
        statement = _object({"citations": citations} | sorting | draft, ["citations", "kind"])
        return {"type": "array", "items": statement}
    content = {name: schema for name, schema in collection.properties.items() if name != "text"}
    required_content = [
        name
        for name, schema in content.items()
        if name in collection.schema_["required"]
        and name not in collection.defaults
        and not (isinstance(schema, dict) and "default" in schema)
    ]
    if content:
        draft["content"] = _object(content, required_content)
    draft["citations"] = citations
    required = [name for name in draft if name != "content" or required_content]
    return {"type": "array", "items": _object(draft, required), "maxItems": emit.max_records}


def _choose_pages(catalog: Catalog, tool: Tool) -> None:
    fitting = [collection for collection in catalog.collections if collection.markdown and collection.active]
    fitting = [collection for collection in fitting if "body" in collection.properties] or fitting
    if tool.collection:
        named = resolve(tool, "collection", tool.collection, catalog.collections, "collection")
        fitting = [named] if named.markdown else []
    if len(fitting) != 1:
        message = f"a tool of kind {tool.kind} needs one `collection` of pages: a keyed one that has a `body`"
        tool.fail("schema", message, "collection" if tool.collection else "kind")
    tool.collection = fitting[0].reference


def _complete_tools(catalog: Catalog) -> None:
    targets: dict[str, Sequence[Versioned]] = {
        "view": catalog.views,
        "artifact": catalog.artifacts,
        "collection": catalog.collections,
    }
    for interface in catalog.mcp:
        for tool in interface.tools:
            if tool.is_for_pages:
                _choose_pages(catalog, tool)
            for key, parts in targets.items():
                if reference := getattr(tool, key):
                    target = resolve(tool, key, reference, parts, key)
                    setattr(tool, key, target.reference)
                    tool.description = tool.description or target.description
                    if isinstance(target, Collection) and target.mode == "keyed" and tool.kind == "ingest":
                        message = f"an ingest tool takes no key, and {target.name} is keyed; name another collection"
                        tool.fail("schema", message, key)
    package = catalog.package
    interfaces = sorted(catalog.mcp, key=lambda interface: interface.version)
    known = {i.reference: i for i in interfaces} | {i.name: i for i in interfaces}
    if package.mcp:
        package.require_known("MCP interface", package.mcp, known, "mcp")
        package.mcp = known[package.mcp].reference
    # A package that lists its contents offers only what it lists.
    elif interfaces and not package.collections:
        if len({interface.name for interface in interfaces}) > 1:
            interfaces[-1].fail(
                "package_reference", "several MCP interfaces: name one in the package's `mcp`"
            )
        package.mcp = interfaces[-1].reference
