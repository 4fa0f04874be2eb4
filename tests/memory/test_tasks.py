import asyncio

import pytest


async def test_a_task_passes_its_scope_to_its_events(memory, agent):
    task = await memory.start_task("Ship billing", agent, user_id="ana", session_id="s1", metadata={"n": 1})
    events = await memory.record_turn(
        task.task_run_id,
        "Run the tests",
        "They pass",
        tool_calls=[{"name": "pytest"}],
        artifacts=["report.xml"],
    )
    events.append(
        await memory.record_event(
            agent_id=agent,
            task_run_id=task.task_run_id,
            role="agent",
            event_type="decision",
            content="Ship it",
        )
    )
    assert [(e.role, e.event_type, e.payload) for e in events] == [
        ("user", "user_message", {}),
        ("assistant", "assistant_message", {}),
        ("tool", "tool_call", {"name": "pytest"}),
        ("agent", "artifact", {}),
        ("agent", "decision", {}),
    ]
    assert {(e.agent_id, e.user_id, e.session_id, e.task_run_id) for e in events} == {
        (agent, "ana", "s1", task.task_run_id)
    }


@pytest.mark.parametrize(
    ("end", "status"), [("complete", "completed"), ("fail", "failed"), ("cancel", "cancelled")]
)
async def test_a_task_ends(memory, agent, end, status):
    task = await memory.start_task("Ship billing", agent)
    assert (await memory.pause_task(task.task_run_id)).ended_at is None
    await memory.resume_task(task.task_run_id)
    ended = await getattr(memory, f"{end}_task")(task.task_run_id, outcome="So it went")
    assert (ended.task_run_id, ended.status, ended.started_at) == (task.task_run_id, status, task.started_at)
    assert ended.ended_at > task.started_at
    assert await getattr(memory, f"{end}_task")(task.task_run_id) == ended
    await memory.record_turn(task.task_run_id, "Thanks", "Welcome")
    assert "So it went" in (await memory.build_context(task.task_run_id)).text
    assert (await memory.soft_delete_task(task.task_run_id)).ended_at == ended.ended_at


async def test_tasks_are_listed_by_their_last_change(memory, agent):
    first, second = [await memory.start_task(goal, agent, user_id="ana") for goal in ("one", "two")]
    bos = await memory.start_task("three", agent, user_id="bo")
    paused = await memory.pause_task(first.task_run_id)
    assert await memory.list_tasks(agent_id=agent, user_id="ana") == [paused, second]
    assert await memory.list_tasks(agent_id=agent, user_id="ana", status="active") == [second]
    assert await memory.list_tasks(agent_id=agent) == []
    assert await memory.list_tasks(agent_id=agent, all_users=True, limit=2) == [paused, bos]


async def test_context_holds_the_task_its_checkpoints_and_memory(memory, agent):
    task = (await memory.start_task("Ship billing", agent)).task_run_id
    other = (await memory.start_task("Plan lunch", agent)).task_run_id
    await memory.record_turn(other, "Soup?", "Soup.")
    await memory.add("Never deploy on Fridays", agent)
    hit, near = await memory.add("Billing uses Stripe", agent), await memory.add("Keys rotate monthly", agent)
    await memory.relate(hit.memory_id, near.memory_id, "needs")
    asked, _ = await memory.record_turn(task, "Start", "Started")
    checkpoint = await memory.create_checkpoint(
        task,
        "Schema done",
        pending_steps=["webhooks"],
        blockers=["no key"],
        source_event_ids=[asked.event_id],
    )
    assert checkpoint.source_event_ids == [asked.event_id]

    context = await memory.build_context(task)
    assert {name: body.split("] ", 1)[1] for name, body in context.sections.items()} == {
        "task": "Ship billing",
        "critical": "Never deploy on Fridays",
        "checkpoints": "Schema done | Pending: webhooks | Blocked by: no key",
        "memories": "Billing uses Stripe",
        "graph": "Keys rotate monthly",
        "recent_events": "Start\n- [assistant] Started",
    }
    bare = await memory.build_context(task, memory_limit=0, checkpoint_limit=0, recent_event_limit=0)
    assert set(bare.sections) == {"task", "critical"}


async def test_the_newest_events_are_kept_and_get_the_unused_budget(memory, agent):
    task = (await memory.start_task("Count", agent)).task_run_id
    for n in range(20):
        await memory.record_turn(task, f"question {n:02} " + "pad " * 10, f"answer {n:02}")
    context = await memory.build_context(task, max_tokens=200)
    assert context.text.endswith("answer 19") and "question 00" not in context.text
    assert 180 < context.token_estimate <= 200
    assert context.metadata["omitted"]["recent_events"]


async def test_a_huge_event_hides_no_other(memory, agent):
    task = (await memory.start_task("Read the log", agent)).task_run_id
    await memory.record_turn(task, "Fetch it", "Fetching")
    log = await memory.record_event(
        task_run_id=task, role="tool", event_type="tool_result", content=f"BEGIN {'line ' * 20_000} END"
    )
    context = await memory.build_context(task, max_tokens=300)
    assert all(words in context.text for words in ("Fetch it", "BEGIN", "truncated", "END"))
    assert context.metadata["shortened"] == [log.event_id]


async def test_with_no_model_turns_wait_visibly(memory, open_memory, workspace, agent):
    task = (await memory.start_task("Chat", agent)).task_run_id
    await memory.record_turn(task, "I keep bees", "Nice", enqueue_processing=False)
    waiting = "select count(*) from pending_inputs where entity = %s"
    assert workspace.value(waiting, agent) == 0
    result = await memory.add_conversation("I keep bees", "Nice", agent, session_id="s")
    assert (result, result.pending, await memory.process_memory_jobs()) == ([], True, [])
    stop = asyncio.Event()
    asyncio.get_running_loop().call_later(0.05, stop.set)
    async with open_memory() as working:
        assert await working.run_memory_worker(stop_event=stop) == 0
    assert workspace.value(waiting, agent) == 2
