"""Whatever a package lists must exist."""

from collections.abc import Iterable

from memseek.catalog.models.catalog import Catalog, by_reference


def check(catalog: Catalog) -> None:
    listings: dict[str, tuple[str, Iterable[str]]] = {
        "collections": ("collection", by_reference(catalog.collections)),
        "views": ("view", by_reference(catalog.views)),
        "artifacts": ("artifact", by_reference(catalog.artifacts)),
        "processors": (
            "processor",
            [p.name for p in catalog.processors] + [d.name for d in catalog.derivations],
        ),
        "triggers": ("trigger", [trigger.name for trigger in catalog.triggers]),
        "search_profiles": ("search profile", catalog.profile_names),
        "optional_search_profiles": ("search profile", catalog.profile_names),
    }
    for key, (what, known) in listings.items():
        for index, name in enumerate(getattr(catalog.package, key)):
            catalog.package.require_known(what, name, known, key, index)
    for retention in catalog.retentions:
        if catalog.collection(retention.collection).mode == "event":
            message = f"retention erases retracted keys, and {retention.collection} holds events"
            retention.fail("schema", message, "collection")
    for tool in (tool for interface in catalog.mcp for tool in interface.tools):
        for index, name in enumerate(tool.collections or ()):
            tool.require_known("collection", name, catalog.collection_names, "collections", index)
        for name in tool.fixed:
            tool.require_known(
                "property", name, catalog.collection(tool.collection or "").properties, "fixed", name
            )
