"""JSON values under a namespace and a key, kept as the records of `agent_memory`'s collection `items`."""

from collections.abc import Mapping, Sequence
from typing import Any

from memseek.sdk import SyncMemseekClient
from memseek.sdk.operation import Json

COLLECTION = "items"


def item_record(
    entity: str, namespace: Sequence[str], key: str, value: Mapping[str, Any] | None, text: str = ""
) -> Json:
    """A query finds it by `text`. With no `value`, the record deletes it."""
    slot = {"collection": COLLECTION, "entity": entity, "key": f"{'.'.join(namespace)}..{key}"}
    if value is None:
        return slot | {"tombstone": True}
    # A record needs a text, and this one has no word.
    return slot | {"text": text.strip() or "-", "content": {"value": value}}


def find_items(
    client: SyncMemseekClient, entity: str | None, namespace: Sequence[str], **request: Any
) -> list[Json]:
    """With no entity, those of all that the client may read."""
    whose = {"prefix": ""} if entity is None else {"entity": entity}
    items: list[Json] = client.call("items", collection=COLLECTION, namespace=namespace, **whose, **request)[
        "items"
    ]
    return items
