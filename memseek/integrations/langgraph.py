"""A LangGraph store, searched by words and by meaning with no embedding model to set up."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
    validate_op_namespace,
)

from memseek.integrations.guard import require_blocking
from memseek.integrations.items import COLLECTION, find_items, item_record
from memseek.sdk import SyncMemseekClient
from memseek.sdk.operation import Json


class MemseekStore(BaseStore):
    """An item belongs to the entity named at position `entity_at` of its namespace, and is erased with it.

    That is 0 for `(user_id, "memories")` and 1 for `("memories", user_id)`. The key counts as the last label.
    `fields` are the paths in a value that a query searches; left out, all its strings are.
    """

    def __init__(
        self, client: SyncMemseekClient, *, entity_at: int = 0, fields: Sequence[str] | None = None
    ) -> None:
        self._client = require_blocking(client)
        self._entity_at = entity_at
        self._fields = fields

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, the reads see none of the batch's writes."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        if records := [self._record(op) for op in ops if isinstance(op, PutOp)]:
            self._client.records.ingest_many(records)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
        if isinstance(op, GetOp):
            found = find_items(self._client, self._owner(op), op.namespace, key=op.key)
            return Item(**_fields_of(found[0])) if found else None
        if isinstance(op, SearchOp):
            page = {"query": op.query or None, "filter": op.filter, "limit": op.limit, "offset": op.offset}
            found = find_items(
                self._client, self._entity_in(op.namespace_prefix), op.namespace_prefix, **page
            )
            return [SearchItem(**_fields_of(item), score=item["score"]) for item in found]
        paths = {f"{kind}s_with": path for kind, path in map(_condition, op.match_conditions or ())}
        entity = self._entity_in(paths.get("starts_with", ()))
        listed = self._client.call(
            "item_namespaces",
            collection=COLLECTION,
            **({"prefix": ""} if entity in (None, "*") else {"entity": entity}),
            **paths,
            max_depth=op.max_depth,
            limit=op.limit,
            offset=op.offset,
        )
        return [tuple(namespace) for namespace in listed["namespaces"]]

    def _record(self, op: PutOp) -> Json:
        paths = self._fields if op.index is None else op.index or []
        texts = (
            _strings(op.value)
            if paths is None
            else (t for path in paths for t in get_text_at_path(op.value, path))
        )
        return item_record(self._owner(op), op.namespace, op.key, op.value, "\n".join(texts))

    def _entity_in(self, labels: Sequence[str]) -> str | None:
        return labels[self._entity_at] if len(labels) > self._entity_at else None

    def _owner(self, op: GetOp | PutOp) -> str:
        return self._entity_in(op.namespace) or op.key


def _condition(condition: Any) -> tuple[str, Sequence[str]]:
    return {"prefix": "start", "suffix": "end"}[condition.match_type], condition.path


def _fields_of(item: Json) -> Json:
    times = {name: datetime.fromisoformat(item[name]) for name in ("created_at", "updated_at")}
    return {"namespace": tuple(item["namespace"]), "key": item["key"], "value": item["value"], **times}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
