"""What an adapter adds to an agent's turn, and add_messages as a history grows: python -m benchmarks.frameworks

Each framework runs against the scripted server, with and without its adapter by turns, for a user of 1,000 embedded
records. The client is that of connect(), with its worker. Conversations have ten turns, a tenth of a second apart.
The records are those of benchmarks.context, in every layer, or with --data 1,000 turns of LoCoMo.
"""

import argparse
import asyncio
import os
import random
import time
from contextlib import nullcontext
from itertools import groupby

os.environ.update(LANGSMITH_TRACING="false", OPENAI_AGENTS_DISABLE_TRACING="1", LLM_FAKE="1")
os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1")

import agents
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import memseek
from benchmarks.context import fill, sentence
from benchmarks.corpora import read_corpora
from benchmarks.harness import benchmark_database, latencies, p50, p95, report
from memseek.integrations.langchain import MemseekMiddleware
from memseek.integrations.langgraph import MemseekStore
from memseek.integrations.openai_agents import MemseekSession, memory_tools
from memseek.integrations.pydantic_ai import MemseekMemory
from tests.support.databases import Workspace
from tests.support.model_server import ModelServer
from tests.support.worker import drain

TURNS, WARM_UP = 30, 10


def langchain(url, client, user):
    middleware = [MemseekMiddleware(client, entity=user)] if client else []
    model = ChatOpenAI(model="scripted", base_url=url, api_key="none")
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    return lambda session, text: agent.ainvoke(
        {"messages": [("user", text)]}, {"configurable": {"thread_id": session}}
    )


def pydantic(url, client, user):
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(url, api_key="none"))
    agent = pydantic_ai.Agent(model, capabilities=[MemseekMemory(client, entity=user)] if client else [])
    histories = {}

    async def say(session, text):
        result = await agent.run(text, conversation_id=session, message_history=histories.get(session))
        histories[session] = result.all_messages()

    return say


def openai_agents(url, client, user):
    model = agents.OpenAIChatCompletionsModel("scripted", openai.AsyncOpenAI(base_url=url, api_key="none"))
    agent = agents.Agent("Assistant", model=model, tools=memory_tools() if client else [])
    sessions = {}

    def say(name, text):
        if name not in sessions:
            sessions[name] = (
                MemseekSession(name, client, entity=user) if client else agents.SQLiteSession(name)
            )
        config = sessions[name].run_config() if client else None
        return agents.Runner.run(agent, text, session=sessions[name], run_config=config)

    return say


FRAMEWORKS = (langchain, pydantic, openai_agents)


class MadeUp:
    workspace = "made_up"

    def __init__(self):
        self.rng = random.Random()

    def fill(self, workspace, user):
        fill(workspace, user, 1000, self.rng)

    def question(self):
        return sentence(self.rng, 12)

    def turn(self):
        return sentence(self.rng, 25)


class Locomo:
    workspace = "locomo"

    def __init__(self, folder):
        corpora = read_corpora(folder, "LoCoMo")[:2]
        self.records = [record for corpus in corpora for record in corpus["records"]][:1000]
        self.questions = [asked["question"] for corpus in corpora for asked in corpus["questions"]]

    def fill(self, workspace, user):
        for session, records in groupby(self.records, lambda record: record["session_id"]):
            messages = [{"role": r["role"], "content": r["text"], "name": r["speaker"]} for r in records]
            workspace.client.entity(user).add(messages, session_id=str(session), all_new=True)

    def question(self):
        return random.choice(self.questions)

    def turn(self):
        return random.choice(self.records)["text"]


def load(url, texts):
    workspace = Workspace(url, texts.workspace)
    workspace.publish("agent_memory")
    if not workspace.client.entities()["entities"]:
        for framework in FRAMEWORKS:
            texts.fill(workspace, framework.__name__)
        store = MemseekStore(workspace.client)
        for key in range(1000):
            store.put(("store", "notes"), str(key), {"text": texts.turn()})
        drain(workspace, vocabulary_size=20_000)
        workspace.sql("select tick()")
        workspace.sql("vacuum analyze")
    workspace.close()


async def measure_turns(client, texts):
    with ModelServer(lambda request: texts.turn()) as server:
        for framework in FRAMEWORKS:
            user, run = framework.__name__, time.time_ns()
            times = {framework(server.url, given, user): [] for given in (None, client)}
            for turn in range(WARM_UP + TURNS):
                for say, taken in times.items():
                    started = time.perf_counter()
                    await say(f"{run}-{turn // 10}", texts.question())
                    taken.append(1000 * (time.perf_counter() - started))
                    await asyncio.sleep(0.1)
            assert "<memory>" in server.chat_requests[-1].prompt
            bare, remembering = (taken[WARM_UP:] for taken in times.values())
            report(f"{user}: a turn with no memory, p50", p50(bare), "ms")
            report(f"{user}: added, p50", p50(remembering) - p50(bare), "ms", at_most=15)
            report(f"{user}: added, p95", p95(remembering) - p95(bare), "ms")


def measure_calls(client, texts):
    store, notes = MemseekStore(client), ("store", "notes")
    for name, call in {
        "search": lambda n: store.search(notes, query=texts.question()),
        "get": lambda n: store.get(notes, str(n)),
        "put": lambda n: store.put(notes, str(n), {"text": texts.turn()}),
    }.items():
        report(f"store of 1,000 items: {name}, p50", p50(latencies(call, range(45))), "ms")
    ana = client.entity("langchain")
    brief = latencies(lambda n: ana.context(texts.question(), limit=10), range(45))
    report("a brief of ten records alone, p50", p50(brief), "ms")

    for size in (10, 100, 1000):
        history = [{"role": ("user", "assistant")[n % 2], "content": texts.turn()} for n in range(size + 40)]
        user = client.entity(f"history-{time.time_ns()}")
        user.add(history[:size])
        times = latencies(
            lambda end, user=user, history=history: user.add(history[:end]), range(size + 2, size + 41, 2)
        )
        report(f"adding a turn to a resent history of {size:,}, p50", p50(times), "ms")
        user.erase()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="a database to keep the loaded records in, for the next run")
    parser.add_argument("--data", help="the folder with locomo.json.gz")
    parser.add_argument("--only", choices=["load", "turns", "calls"])
    options = parser.parse_args()
    texts = Locomo(options.data) if options.data else MadeUp()
    with nullcontext(options.url) if options.url else benchmark_database() as url:
        load(url, texts)
        if options.only in (None, "turns"):
            with memseek.connect(url, workspace=texts.workspace) as client:
                asyncio.run(measure_turns(client, texts))
        if options.only in (None, "calls"):
            with memseek.connect(url, workspace=texts.workspace, worker=False) as client:
                measure_calls(client, texts)


if __name__ == "__main__":
    main()
