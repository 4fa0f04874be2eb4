"""The session for OpenAI Agents."""

import agents
import pytest

from memseek.integrations.guard import shared_guard
from memseek.integrations.openai_agents import MemseekSession
from memseek.sdk import SyncMemseekClient
from tests.support.frameworks import down, stored
from tests.support.worker import wait_until


async def test_a_session_that_began_in_an_outage_gets_its_history_after_it(ws, entity):
    ws.client.entity(entity).add("I keep bees", session_id="s")
    with SyncMemseekClient(ws.url, workspace=ws.name) as client:
        session = MemseekSession("s", client, entity=entity, timeout=60)
        with down(ws, client):
            await session.add_items([{"role": "user", "content": "And wasps"}])
            assert len(await session.get_items()) == 1
        wait_until(lambda: not shared_guard(client, 60).has_queued(entity))
        assert [item["content"] for item in await session.get_items()] == ["I keep bees", "And wasps"]


@pytest.mark.parametrize("history", [None, agents.SQLiteSession("s")], ids=["alone", "with a history"])
async def test_a_session_is_resumed_undone_and_cleared(ws, entity, history):
    def session():
        return MemseekSession("s", ws.client, entity=entity, history=history, timeout=60)

    items = [
        {"role": role, "content": text} for role, text in (("user", "I keep bees"), ("assistant", "Wasps?"))
    ]
    await session().add_items(items)
    assert (await session().get_items(), await session().get_items(limit=1)) == (items, items[1:])
    assert await session().pop_item() == items[1]
    assert await session().get_items() == items[:1]
    await session().clear_session()
    assert await session().get_items() == []
    await session().add_items(items[1:])
    assert await session().get_items() == items[1:]
    assert stored(ws, entity, "s") == [("user", "I keep bees")]
