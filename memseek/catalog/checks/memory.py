"""The functions that a `memory` section installs need the parts of task_memory that they name."""

from memseek.catalog.models.catalog import Catalog

_COLLECTIONS = (
    "memories",
    "relations",
    "summaries",
    "backgrounds",
    "tasks",
    "events",
    "checkpoints",
    "documents",
    "chunks",
)
_VIEW = "related_memories"


def check(catalog: Catalog) -> None:
    if catalog.memory is None:
        return
    declared = {collection.name for collection in catalog.collections}
    missing = [f"the collection {name}" for name in _COLLECTIONS if name not in declared]
    if _VIEW not in {view.name for view in catalog.views}:
        missing.append(f"the view {_VIEW}")
    if missing:
        catalog.memory.fail(
            "reference", f"`memory` needs {', '.join(missing)}; start from a copy of task_memory"
        )
