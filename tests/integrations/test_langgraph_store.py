"""The store for LangGraph."""

import random

import pytest
from langgraph.store.memory import InMemoryStore

from memseek import MemseekError
from memseek.integrations.langgraph import MemseekStore


@pytest.mark.parametrize("entity_at", [0, 1])
def test_the_store_agrees_with_langgraphs_own(ws, entity, entity_at):
    draw, stores = random.Random(entity_at), (MemseekStore(ws.client, entity_at=entity_at), InMemoryStore())
    filters = [None, {"n": 1}, {"n": {"$gte": 1, "$ne": 2}}, {"deep": {"tags": ["a"]}}, {"missing": None}]
    held = set()
    for _ in range(60):
        namespace = (entity, *draw.choices(["a", "ab", "é/%"], k=draw.randrange(3)))
        key, filter_ = draw.choice(["k", "a..b", ".", "ключ"]), draw.choice(filters)
        value = draw.choice(
            [None, *[{"n": draw.randrange(3), "deep": {"tags": [draw.choice("ab")], "x": None}}] * 3]
        )
        for store in stores:
            store.delete(namespace, key) if value is None else store.put(namespace, key, value)
        (held.discard if value is None else held.add)((namespace, key))
        ours, theirs = (
            (
                (item := store.get(namespace[:2], key)) and item.value,
                sorted(
                    (i.namespace, i.key, str(i.value["n"]))
                    for i in store.search(namespace[:2], filter=filter_, limit=99)
                ),
            )
            for store in stores
        )
        assert ours == theirs
    # LangGraph's also lists the namespaces that have been emptied.
    stores = stores[0], InMemoryStore()
    for namespace, key in held:
        stores[1].put(namespace, key, {})
    for asked in (
        {"max_depth": 2},
        {"suffix": ("*", "a")},
        {"limit": 3, "offset": 2},
        {"prefix": (entity, "*", "ab")},
    ):
        ours, theirs = (store.list_namespaces(**{"prefix": (entity,), **asked}) for store in stores)
        assert ours == theirs != []


async def test_the_store_ranks_pages_and_is_erased_with_its_user(ws, entity):
    store, mine = MemseekStore(ws.client, entity_at=1), ("memories", entity)
    await store.aput(mine, "food", {"text": "I love pizza"})
    await store.aput(mine, "job", {"text": "I am a plumber", "note": "pizza"}, index=["text"])
    await store.aput(mine, "hidden", {"text": "pizza"}, index=False)
    await store.aput(("memories", f"{entity}-bo"), "food", {"text": "pizza"})
    await store.aput(("other", entity), "food", {"text": "pizza pizza"})
    found = await store.asearch(mine, query="pizza")
    assert [(item.key, item.score is not None) for item in found] == [
        ("food", True),
        ("hidden", False),
        ("job", False),
    ]
    assert [item.key for item in store.search(mine, query="pizza", limit=1, offset=1)] == ["hidden"]
    assert len([item for item in store.search(("memories",), query="pizza") if item.score]) == 2

    store.put(mine, "food", {"text": "I love pasta"})
    item = store.get(mine, "food")
    assert item.created_at == found[0].created_at < item.updated_at
    with pytest.raises(MemseekError, match=r"\$in"):
        store.search(mine, filter={"n": {"$in": [1]}})
    ws.client.entity(entity).erase()
    assert [item.namespace[1] for item in store.search(("memories",))] == [f"{entity}-bo"]
