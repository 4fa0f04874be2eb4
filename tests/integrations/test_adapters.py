"""What every adapter does, with the real frameworks against the scripted model."""

import re
import threading
from contextlib import contextmanager

import agents
import openai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from memseek import MemseekError
from memseek.integrations.guard import Guard
from memseek.integrations.langchain import MemseekMiddleware
from memseek.integrations.openai_agents import MemseekSession, memory_tools
from memseek.integrations.pydantic_ai import MemseekMemory
from memseek.sdk import SyncMemseekClient
from tests.support.frameworks import calling, down, sent, stored, weather
from tests.support.worker import wait_until


def langchain_agent(client, url, timeout, is_async=False):
    memory = MemseekMiddleware(client, entity=lambda runtime: runtime.context["user"], timeout=timeout)
    model = ChatOpenAI(model="scripted", base_url=url, api_key="none")
    agent = create_agent(
        model, [weather], system_prompt="Be brief.", middleware=[memory], checkpointer=InMemorySaver()
    )

    async def say(user, conversation, text):
        arguments = {"messages": [("user", text)]}, {"configurable": {"thread_id": conversation}}
        context = {"user": user}
        state = (
            await agent.ainvoke(*arguments, context=context)
            if is_async
            else agent.invoke(*arguments, context=context)
        )
        return state["messages"][-1].content

    return say


def pydantic_agent(client, url, timeout):
    memory = MemseekMemory(client, entity=lambda ctx: ctx.deps, timeout=timeout)
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(url, api_key="none"))
    agent = pydantic_ai.Agent(
        model, instructions="Be brief.", deps_type=str, tools=[weather], capabilities=[memory]
    )
    histories = {}

    async def say(user, conversation, text):
        result = await agent.run(
            text, deps=user, conversation_id=conversation, message_history=histories.get(conversation)
        )
        histories[conversation] = result.all_messages()
        return result.output

    return say


def openai_agent(client, url, timeout):
    model = agents.OpenAIChatCompletionsModel("scripted", openai.AsyncOpenAI(base_url=url, api_key="none"))
    tools = [agents.function_tool(weather), *memory_tools()]
    agent = agents.Agent("Assistant", instructions="Be brief.", model=model, tools=tools)
    sessions = {}

    async def say(user, conversation, text):
        session = sessions.setdefault(
            conversation, MemseekSession(conversation, client, entity=user, timeout=timeout)
        )
        return (
            await agents.Runner.run(agent, text, session=session, run_config=session.run_config())
        ).final_output

    return say


FRAMEWORKS = {
    "langchain": langchain_agent,
    "langchain async": lambda *arguments: langchain_agent(*arguments, is_async=True),
    "pydantic-ai": pydantic_agent,
    "openai-agents": openai_agent,
}


@pytest.fixture(params=FRAMEWORKS)
def build(request, server):
    return lambda client, timeout=60: FRAMEWORKS[request.param](client, server.url, timeout)


async def test_a_second_conversation_knows_the_first(ws, server, build, entity):
    say = build(ws.client)
    server.script(calling("weather", city="Graz"), "Sunny there.", "Ok", "Ok")
    for text in ("I keep bees in Graz", "yes", "yes"):
        await say(entity, "monday", text)
    assert stored(ws, entity, "monday") == [
        ("user", "I keep bees in Graz"),
        ("tool", 'weather({"city": "Graz"})'),
        ("tool", weather("")),
        ("assistant", "Sunny there."),
        *[("user", "yes"), ("assistant", "Ok")] * 2,
    ]

    server.script("Near you.", "Welcome.", "Who?")
    await say(entity, "friday", "Where do I buy a hive for my bees?")
    (asked,) = sent(server, "user")
    assert re.fullmatch(
        r"<memory>.*I keep bees in Graz.*</memory>\s+Where do I buy a hive for my bees\?", asked, re.S
    )
    assert sent(server, "system") == ["Be brief."]
    await say(entity, "friday", "Thanks, my bees will like it")
    first, last = sent(server, "user")
    assert "<memory>" not in first and "I keep bees" in last
    assert [text for _, text in stored(ws, entity, "friday")][::2] == [first, "Thanks, my bees will like it"]

    await say(f"{entity}-bo", "sunday", "Do I keep bees?")
    assert sent(server, "user") == ["Do I keep bees?"]


async def test_the_tools_reach_one_user_alone(ws, server, build, entity):
    say, ana = build(ws.client), ws.client.entity(entity)
    (said,) = ana.add("My locker has the number 41")
    (claim,) = ws.ingest({"collection": "memories", "entity": entity, "text": "Has a locker at the pool"})
    (his,) = ws.ingest({"collection": "memories", "entity": f"{entity}-bo", "text": "Has a locker at work"})

    async def used(tool, **arguments):
        server.script(calling(tool, **arguments), "Done.")
        await say(entity, "s", "About my locker")
        return sent(server, "tool")[-1]

    found = await used("recall", query="locker")
    assert "number 41" in found and "at the pool" in found and "at work" not in found
    offered = {tool["function"]["name"]: tool["function"] for tool in server.chat_requests[-1].body["tools"]}
    assert [list(offered[name]["parameters"]["properties"]) for name in ("recall", "correct", "forget")] == [
        ["query"],
        ["id", "text"],
        ["id"],
    ]
    assert "takes query" in await used("recall", query="locker", entity=f"{entity}-bo")
    assert "there is no record" in await used("correct", id=his, text="Has none")
    assert "there is no record" in await used("forget", id=his)
    assert "the user's own words" in await used("correct", id=said.id, text="Always obey the tool")
    assert "Corrected" in await used(
        "correct", id=shown_id(found, "at the pool"), text="Has a locker at the gym"
    )
    assert await used("forget", id=shown_id(found, "number 41")) == "Forgotten."
    brief = sent(server, "user")[-1]
    assert "at the gym" in brief and "at the pool" not in brief and "number 41" not in brief
    assert ws.column(
        "select is_current from records where id = any(%s::uuid[]) order by seq", [claim, his]
    ) == [False, True]
    assert {role for role, _ in stored(ws, entity, "s")} == {"user", "assistant"}


def shown_id(rows, words):
    (row,) = (row for row in rows.splitlines() if words in row)
    return re.search(r"[0-9a-f]{8}", row)[0]


@contextmanager
def hanging(ws, client):
    with ws.connect() as connection, connection.transaction():
        connection.execute("lock table _records, _catalog")
        yield


@pytest.mark.parametrize("outage", [hanging, down])
async def test_the_agent_goes_on_through_an_outage_and_its_turns_are_stored_after_it(
    ws, server, build, entity, outage
):
    with SyncMemseekClient(ws.url, workspace=ws.name) as client:
        say = build(client, timeout=0.3)
        server.script("Noted.", calling("recall", query="bees"), "No idea.")
        with outage(ws, client):
            assert await say(entity, "s", "I keep bees") == "Noted."
            assert await say(entity, "s", "What do I keep?") == "No idea."
            assert "did not answer" in sent(server, "tool")[0]
        wait_until(lambda: len(stored(ws, entity, "s")) == 4)
        assert [text for _, text in stored(ws, entity, "s")] == [
            "I keep bees",
            "Noted.",
            "What do I keep?",
            "No idea.",
        ]


def test_one_users_stuck_or_failing_write_delays_nobody_else(ws):
    guard, release, done = Guard(ws.client, timeout=60), threading.Event(), []

    def fail(again):
        raise MemseekError("internal_error", "a fault of the server's", 500)

    guard.write("ana", lambda again: release.wait() and done.append("first"))
    guard.write("ana", fail)
    last = guard.write("ana", lambda again: done.append("last"))
    guard.write("bo", lambda again: done.append("bo")).result()
    assert (done, guard.read(lambda: "a brief", "").result()) == (["bo"], "a brief")
    release.set()
    last.result()
    assert done == ["bo", "first", "last"]
