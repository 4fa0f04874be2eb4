"""A tour of `memseek.Memory`: python examples/basic_usage.py

It needs no set-up. With MEMSEEK_MODEL or OPENAI_API_KEY set, a model also draws facts from the turns.
"""

import asyncio

from memseek import Memory

AGENT, USER = "example_basic_usage", "ana"


async def facts(memory: Memory) -> None:
    budget = await memory.add("The launch budget is $5k", AGENT, user_id=USER, memory_type="project")
    await memory.add_batch(
        {"content": text, "agent_id": AGENT, "user_id": USER}
        for text in (
            "My name is Ana",
            "Never deploy on Fridays",
            "I prefer short answers",
            "Our puppy is called Miso",
        )
    )
    await memory.update(budget.memory_id, importance=0.9, metadata={"team": "growth"})
    await memory.revise(budget.memory_id, content="The launch budget is $7k", reason="Raised at the review")
    print("Current:", (await memory.get_current(budget.memory_id)).content)
    for item in (await memory.get_lineage(budget.memory_id)).memories:
        print(f"  revision {item.revision}, {item.status}: {item.content}")

    mistake = await memory.add("The launch is cancelled", AGENT, user_id=USER)
    print("Forgotten:", await memory.forget(mistake.memory_id))
    print("Stored:", [item.content for item in await memory.get_memories(AGENT, user_id=USER)])


async def searching(memory: Memory) -> None:
    for hit in await memory.search("do we have a dog?", AGENT, user_id=USER, limit=2):
        print(f"  {hit.score:.2f} {hit.memory.content}")
    deep = await memory.deep_search("money for the launch", AGENT, user_id=USER, limit=1)
    print("Deep search:", [hit.memory.content for hit in deep])
    print("Always applies:", [item.content for item in await memory.recall_critical(AGENT, user_id=USER)])

    found = await memory.recall("What was the budget before?", AGENT, user_id=USER, compose_answer=False)
    print("Recall:", found.conflict_note)
    trace = await memory.trace_recall(
        "launch budget", AGENT, user_id=USER, expected_terms=["$7k", "deadline"]
    )
    print(f"Trace: kept {len(trace.kept_memory_ids)}, lacks {trace.missing_expected_terms}")
    print(await memory.get_context_block("launch", AGENT, user_id=USER, limit=3, group_by_type=True))


async def graph(memory: Memory) -> None:
    outage, cause, remedy = await memory.add_batch(
        {"content": text, "agent_id": AGENT, "user_id": USER}
        for text in ("Checkout was down on Monday", "A certificate had expired", "Renewal is now automatic")
    )
    await memory.relate(outage.memory_id, cause.memory_id, "caused_by", 0.9)
    await memory.relate(cause.memory_id, remedy.memory_id, "led_to", 0.8)
    print(memory.render_graph_context(await memory.traverse(outage.memory_id)))
    between = await memory.traverse_many([outage.memory_id, remedy.memory_id], max_depth=1)
    print("Next to either end:", [result.content for result in between])


async def tasks(memory: Memory) -> None:
    task_id = (await memory.start_task("Fix checkout before the launch", AGENT, user_id=USER)).task_run_id
    await memory.record_turn(
        task_id, "Our shop runs on Stripe. Is checkout healthy?", "It is, since the renewal."
    )
    decision = await memory.record_event(
        task_run_id=task_id, role="agent", event_type="decision", content="Watch the certificate's expiry"
    )
    await memory.create_checkpoint(
        task_id, "Cause found", pending_steps=["Add an alert"], source_event_ids=[decision.event_id]
    )
    print("Jobs done:", len(await memory.process_memory_jobs(limit=10)))
    print((await memory.build_context(task_id, max_tokens=400)).text)
    print("The task is", (await memory.complete_task(task_id, outcome="Alert added")).status)


async def main() -> None:
    async with Memory(memory_policy="default") as memory:
        for part in (facts, searching, graph, tasks):
            print(f"\n=== {part.__name__} ===")
            await part(memory)

    # Without `async with`:
    memory = Memory()
    await memory.connect()
    try:
        print("\nPurged:", await memory.purge(AGENT, USER))
    finally:
        await memory.close()


if __name__ == "__main__":
    asyncio.run(main())
