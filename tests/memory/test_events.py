import pytest

from memseek import TaskNotFoundError
from tests.memory.test_facts import texts
from tests.memory.test_models import note_turns


async def test_events_are_listed_and_searched_by_task_session_and_user(memory, agent):
    async with memory.session(agent, "ana", {"channel": "web"}) as session:
        assert session.is_active
        task = (
            await memory.start_task("Trip", agent, user_id="ana", session_id=session.session_id)
        ).task_run_id
        asked, replied = await memory.record_turn(task, "Book the ferry", "The ferry is booked")
    assert (session.is_active, session.metadata) == (
        False,
        {"channel": "web"},
    ) and session.duration_seconds > 0
    note = {"agent_id": agent, "role": "tool", "event_type": "observation", "content": "The ferry is late"}
    late, bos = [await memory.record_event(user_id=user, **note) for user in ("ana", "bo")]
    ana = {"agent_id": agent, "user_id": "ana"}
    for wanted, events in [
        ({"task_run_id": task}, [asked, replied]),
        ({"session_id": session.session_id}, [asked, replied]),
        ({"task_run_id": task, "session_id": "another"}, []),
        (ana, [asked, replied, late]),
        ({"agent_id": agent}, []),
        ({"agent_id": agent, "all_users": True}, [asked, replied, late, bos]),
    ]:
        assert await memory.list_events(**wanted) == events
        assert await memory.list_events(**wanted, limit=1) == events[-1:]
        assert {e.event_id for e in await memory.search_events("ferry", **wanted)} == {
            e.event_id for e in events
        }
    assert await memory.search_events("ferry", roles=["user"], **ana) == [asked]
    assert await memory.search_events("ferry", event_types=["observation"], **ana) == [late]
    assert await memory.search_events("ferry", since=late.created_at, until=late.created_at, **ana) == [late]


async def test_an_event_may_have_a_payload_and_no_words(memory, agent):
    task = (await memory.start_task("Check", agent)).task_run_id
    await memory.record_turn(task, "Run it", "")
    result = await memory.record_event(
        task_run_id=task, role="tool", event_type="tool_result", payload={"suite": "quokka"}
    )
    assert texts(await memory.list_events(task_run_id=task)) == ["Run it", "", ""]
    assert await memory.search_events("quokka", task_run_id=task) == [result]
    assert (await memory.build_context(task)).sections[
        "recent_events"
    ] == '- [user] Run it\n- [tool] {"suite": "quokka"}'


async def test_a_deleted_task_hides_its_events_and_no_others(memory, agent):
    kept, gone = [(await memory.start_task(goal, agent)).task_run_id for goal in ("kept", "gone")]
    wanted, _ = await memory.record_turn(kept, "A long question about the ferry to the island", "Yes")
    for _ in range(3):
        await memory.record_turn(gone, "ferry", "ferry")
    deleted = await memory.soft_delete_task(gone)
    assert deleted == await memory.soft_delete_task(gone) == await memory.get_task(gone, include_deleted=True)
    with pytest.raises(TaskNotFoundError):
        await memory.record_turn(gone, "Hello?", "No")
    assert [task.goal for task in await memory.list_tasks(agent_id=agent)] == ["kept"]
    assert await memory.search_events("ferry", agent_id=agent, limit=1) == [wanted]
    assert (await memory.recall("ferry", agent)).events == [wanted]
    assert await memory.list_events(task_run_id=gone) == []
    assert texts(await memory.list_events(agent_id=agent, limit=1)) == ["Yes"]
    assert len(await memory.list_tasks(agent_id=agent, include_deleted=True)) == 2
    (last,) = await memory.list_events(agent_id=agent, limit=1, include_deleted=True)
    assert last.deleted_at == deleted.deleted_at


async def test_redacted_words_are_nowhere(thinking, server, workspace, agent):
    server.chat = note_turns
    async with thinking.session(agent) as session:
        about = {"session_id": session.session_id}
        (bees,) = await thinking.add_conversation("I keep bees", "Noted", agent, **about)
        (fact,) = await thinking.add_conversation("My locker is zanzibar", "Noted", agent, **about)
    assert "zanzibar" in session.summary
    assert (await thinking.reinforce(fact.memory_id)).source_ids == fact.source_ids
    await thinking.revise(fact.memory_id, metadata={"checked": True})
    task = (await thinking.start_task("Read", agent)).task_run_id
    report = await thinking.record_long_input(
        task, "The zanzibar must never be told.", extract_with_llm=False
    )

    for event_id in (fact.source_ids[0], report.source_event_id):
        redacted = await thinking.redact_event(event_id)
        assert (redacted.event_id, redacted.content) == (event_id, "[REDACTED]") and redacted.redacted_at
    assert workspace.column("select text from records r where r::text ~ 'zanzibar'") == []
    assert await thinking.get_memories(agent) == [bees]


async def test_a_purge_inside_a_session_leaves_nothing(memory, workspace, agent):
    with pytest.raises(KeyError):
        async with memory.session(agent):
            await memory.purge(agent)
            raise KeyError
    assert workspace.column("select id from records where entity = %s", agent) == []


async def test_a_backfill_counts_the_events_that_got_vectors(memory, agent):
    await memory.record_event(
        agent_id=agent, role="user", event_type="user_message", content="Our puppy barks"
    )
    assert [await memory.backfill_event_embeddings(agent_id=agent) for _ in range(2)] == [1, 0]
