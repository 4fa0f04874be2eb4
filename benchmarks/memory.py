"""What `Memory` costs: python -m benchmarks.memory [--full]

Text is made-up words drawn by Zipf's law. One user has 2,000 memories (20,000 with --full), embedded by the
local model, and a task of 10,000 events, whose vectors are random; another has 100 memories. `Memory.search` and
a call of `memory_search` on a plain psycopg connection take turns on the same queries, and their medians are
compared. A document's time runs from the call of `record_long_input` until a word of its last line has been
found, with sentences picked as facts and no worker running. One sentence in ten holds a figure, and a heading
comes every 3 KB or so. Each purged user has ten memories and a task of one turn, in a workspace of their agent's own.
"""

import argparse
import asyncio
import random
import time

import numpy as np

from benchmarks.context import sentence
from benchmarks.harness import benchmark_database, p50, p95, published, report
from memseek import Memory
from memseek.settings import Settings
from tests.support.worker import drain

AGENT, USER = "agent", "ana"


async def milliseconds(work):
    started = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - started)


def open_memory(workspace, **options):
    settings = Settings(model=None, vocabulary_size=0)
    return Memory(workspace.url, workspace=workspace.name, settings=settings, **options)


async def fill(workspace, size, rng):
    """Returns the task's id."""
    async with open_memory(workspace, worker=False, agent_id=AGENT) as memory:
        texts = [("Never " if n % 100 == 0 else "") + sentence(rng, 12) for n in range(size)]
        await memory.add_batch({"content": text, "user_id": "bo"} for text in texts[:100])
        single = [await milliseconds(memory.add(text, user_id=USER)) for text in texts[:100]]
        report("add, p50", p50(single), "ms")
        batch = await milliseconds(
            memory.add_batch({"content": text, "user_id": USER} for text in texts[100:])
        )
        report("add_batch", 1000 * (size - 100) / batch, "memories/s")
        task = (await memory.start_task(sentence(rng, 8), user_id=USER)).task_run_id
        turns = [
            await milliseconds(memory.record_turn(task, sentence(rng, 20), sentence(rng, 20)))
            for _ in range(50)
        ]
        report("record_turn, p50", p50(turns), "ms")
        await memory.create_checkpoint(task, sentence(rng, 40), pending_steps=[sentence(rng, 6)])
    content = {"role": "user", "event_type": "user_message", "task_run_id": task}
    event = {"collection": "events", "entity": f"{AGENT}/{USER}", "content": content}
    for vectors in np.split(np.random.default_rng(0).normal(size=(9900, 384)).round(3), 11):
        workspace.ingest(
            *(event | {"text": sentence(rng, 20), "embedding": str(v.tolist())} for v in vectors)
        )
    await asyncio.to_thread(drain, workspace)
    return task


async def searching(workspace, user, label, rng):
    async with open_memory(workspace, agent_id=AGENT, user_id=user) as memory:
        cursor = workspace.connection.cursor()

        async def in_sql(query):
            cursor.execute("select * from memory_search(%s, %s, %s)", [query, AGENT, user]).fetchall()

        times = {in_sql: [], memory.search: []}
        for number in range(420):
            query = sentence(rng, 5)
            # Whichever goes second finds the pages warm.
            for search in list(times)[:: 1 if number % 2 else -1]:
                times[search].append(await milliseconds(search(query)))
        direct, through = (p50(taken[20:]) for taken in times.values())
        report(f"memory_search in SQL, {label}, p50", direct, "ms")
        report(f"Memory.search over the SQL call, {label}", through / direct, "x", at_most=1.2)


async def building(workspace, task, rng):
    async with open_memory(workspace) as memory:
        built = [await milliseconds(memory.build_context(task, query=sentence(rng, 8))) for _ in range(210)][
            10:
        ]
        report("build_context on 10,000 events, p50", p50(built), "ms", at_most=15)
        report("build_context on 10,000 events, p95", p95(built), "ms")


async def listing(workspace, task, rng):
    async with open_memory(workspace, agent_id=AGENT, user_id=USER) as memory:
        for name, call in {
            "list_events of a task": lambda: memory.list_events(task_run_id=task),
            "list_events of a user": memory.list_events,
            "search_events of a task": lambda: memory.search_events(sentence(rng, 5), task_run_id=task),
            "search_events of a user": lambda: memory.search_events(sentence(rng, 5)),
            "get_history": memory.get_history,
            "list_recent": memory.list_recent,
            "list_tasks": memory.list_tasks,
        }.items():
            report(f"{name}, p50", p50([await milliseconds(call()) for _ in range(30)]), "ms")


def document(size, rng):
    parts, length = [], 0
    while length < size:
        figure = f" within {rng.randrange(1, 365)} days" if rng.random() < 0.1 else ""
        ending = rng.choices([" ", "\n\n", f"\n\n## Part {len(parts)}\n\n"], [25, 4, 1])[0]
        parts.append(f"{sentence(rng, 15).capitalize()}{figure}.{ending}")
        length += len(parts[-1])
    return "".join(parts) + "The quokka sleeps."


async def long_input(url, size, rng):
    """Seconds until the document is searchable, in a fresh workspace."""
    with published(url, "task_memory") as workspace:
        async with open_memory(workspace, worker=False) as memory:
            task = (await memory.start_task("Review", AGENT)).task_run_id
            text = document(size, rng)
            started = time.perf_counter()
            await memory.record_long_input(task, text)
            context = await memory.build_long_input_context(task, query="quokka")
            assert "The quokka sleeps." in context.text
            return time.perf_counter() - started


async def purging(url, users, rng):
    """Seconds to purge an agent with this many users."""
    with published(url, "task_memory") as workspace:
        async with open_memory(workspace, worker=False) as memory:
            for user in map(str, range(users)):
                await memory.add_batch(
                    [{"content": sentence(rng, 12), "agent_id": AGENT, "user_id": user} for _ in range(10)]
                )
                task = await memory.start_task("Review", AGENT, user_id=user)
                await memory.record_turn(task.task_run_id, sentence(rng, 12), sentence(rng, 12))
            return await milliseconds(memory.purge(AGENT)) / 1000


async def purges(url, rng):
    few = p50([await purging(url, 50, rng) for _ in range(3)])
    report("purging 50 users", few, "s")
    report("500 users over 50", await purging(url, 500, rng) / few, "x", at_most=12)


async def main(full):
    rng = random.Random(0)
    with benchmark_database() as url:
        with published(url, "task_memory") as workspace:
            size = 20_000 if full else 2_000
            task = await fill(workspace, size, rng)
            await searching(workspace, "bo", "100 memories", rng)
            await searching(workspace, USER, f"{size:,} memories", rng)
            await building(workspace, task, rng)
            await listing(workspace, task, rng)
        small = p50([await long_input(url, 1_000_000, rng) for _ in range(3)])
        report("a 1 MB document, chunked and searchable", small, "s", at_most=2)
        large = await long_input(url, 10_000_000, rng)
        report("a 10 MB document", large, "s")
        report("10 MB over 1 MB", large / small, "x", at_most=12)
        await purges(url, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    asyncio.run(main(parser.parse_args().full))
