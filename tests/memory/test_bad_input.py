from types import SimpleNamespace
from uuid import uuid4

import pytest

from memseek import (
    Memory,
    MemoryNotFoundError,
    MemseekError,
    TaskFinishedError,
    TaskNotFoundError,
    ValidationError,
)
from memseek.catalog import parse_catalog
from memseek.catalog.errors import CatalogError
from memseek.memory import EventNotFoundError
from memseek.resources import CATALOGS

NOTE = {"role": "agent", "event_type": "observation", "content": "x"}


@pytest.fixture
async def ana(memory, workspace, agent):
    """Her memories and tasks. The test fails if it writes anything more."""
    first, second, task, finished = [
        *[(await memory.add(text, agent, user_id="ana")).memory_id for text in ("one", "two")],
        *[(await memory.start_task("goal", agent, user_id="ana")).task_run_id for _ in range(2)],
    ]
    await memory.complete_task(finished)
    bos = (await memory.add("three", agent, user_id="bo")).memory_id
    async with memory.session(agent, "ana") as session:
        event = await memory.record_event(task_run_id=task, session_id=session.session_id, **NOTE)
    stored = (
        "select (select array_agg((id, is_current)::text order by seq) from records), count(*) from _entities"
    )
    before = workspace.sql(stored)
    yield SimpleNamespace(
        first=first,
        second=second,
        task=task,
        finished=finished,
        bos=bos,
        event=event.event_id,
        session=session.session_id,
    )
    assert workspace.sql(stored) == before


async def refused(error, calls):
    for call in calls:
        with pytest.raises(error):
            pytest.fail(f"{call.__name__} gave {await call}")


def memory_calls(m, id_, other, **scope):
    by_id = (m.get, m.get_current, m.get_lineage, m.explain_memory, m.reinforce, m.traverse)
    yield from (call(id_, **scope) for call in by_id)
    yield from (call(id_, content="new", **scope) for call in (m.update, m.revise))
    yield m.relate(id_, other, **scope)
    yield m.relate(other, id_, **scope)
    yield m.traverse_many([id_], skip_missing=False, **scope)


def task_calls(m, id_, **scope):
    yield m.record_turn(id_, "hello", "hi", **scope)
    yield m.record_event(task_run_id=id_, **NOTE, **scope)
    yield m.create_checkpoint(id_, "so far", **scope)
    yield m.record_long_input(id_, "a document", **scope)
    yield m.list_events(task_run_id=id_, **scope)
    yield m.search_events("hello", task_run_id=id_, **scope)
    yield from (call(id_, **scope) for call in (m.complete_task, m.resume_task, m.soft_delete_task))
    yield from (call(id_, **scope) for call in (m.get_task, m.build_context, m.build_long_input_context))


async def test_an_unknown_id(memory, ana):
    for unknown in (uuid4(), "mem_123", ""):
        await refused(MemoryNotFoundError, memory_calls(memory, unknown, ana.second))
        await refused(TaskNotFoundError, task_calls(memory, unknown))
        await refused(EventNotFoundError, [memory.redact_event(unknown), memory.redact_event(ana.first)])
        assert await memory.forget(unknown) is False
    await refused(MemoryNotFoundError, memory_calls(memory, ana.task, ana.second))
    await refused(MemoryNotFoundError, memory_calls(memory, None, ana.second))
    await refused(TaskNotFoundError, task_calls(memory, ana.first))
    await refused(TaskNotFoundError, [memory.record_turn(None, "hello", "hi", agent_id="a")])
    with pytest.raises(MemseekError, match="no event"):
        await memory.create_checkpoint(ana.task, "so far", source_event_ids=[ana.bos])


async def test_another_users_id(memory, open_memory, ana, agent):
    for scope in ({"user_id": "bo"}, {"agent_id": "other"}, {"agent_id": agent, "user_id": "bo"}):
        await refused(MemoryNotFoundError, memory_calls(memory, ana.first, ana.second, **scope))
        await refused(TaskNotFoundError, task_calls(memory, ana.task, **scope))
        await refused(EventNotFoundError, [memory.redact_event(ana.event, **scope)])
        assert await memory.forget(ana.first, **scope) is False
    await refused(MemoryNotFoundError, [memory.relate(ana.first, ana.bos)])
    async with open_memory(agent_id=agent, user_id="bo") as bo:
        await refused(MemoryNotFoundError, memory_calls(bo, ana.first, ana.bos))
        await refused(TaskNotFoundError, task_calls(bo, ana.task))
        assert await bo.list_tasks(all_users=True) == await bo.list_events(session_id=ana.session) == []
        await refused(ValidationError, [bo.search("one", user_id="ana"), bo.purge(agent, "ana")])
        assert [item.memory_id for item in await bo.get_memories(all_users=True)] == [ana.bos]


async def test_a_finished_task(memory, ana):
    await refused(TaskFinishedError, [memory.resume_task(ana.finished), memory.fail_task(ana.finished)])


async def test_blank_text(memory, ana, agent):
    def calls(blank):
        yield from (
            call(blank, agent) for call in (memory.add, memory.start_task, memory.search, memory.recall)
        )
        yield from (
            call(blank, agent) for call in (memory.deep_search, memory.trace_recall, memory.get_context_block)
        )
        yield from (call(ana.task, blank) for call in (memory.create_checkpoint, memory.record_long_input))
        yield memory.add("text", blank)
        yield memory.purge(blank)
        yield memory.add_batch(
            [{"content": "good", "agent_id": "new"}, {"content": blank, "agent_id": "new"}]
        )
        yield memory.add_conversation(blank, "hi", agent, conversation_summary="earlier")
        yield memory.record_turn(ana.task, blank, "hi")
        yield memory.search_events(blank, agent_id=agent)
        yield memory.list_tasks(agent_id=blank)
        yield memory.list_events(agent_id=blank, session_id="of whom?")
        if blank is not None:
            yield from (call(ana.first, content=blank) for call in (memory.update, memory.revise))
            yield memory.purge(agent, blank)

    for blank in ("", " \n\t", "\u00a0\u3000", None):
        await refused(ValidationError, calls(blank))


async def test_the_error_names_the_argument(memory, ana, agent):
    good = {"content": "good", "agent_id": agent}
    for call, words in {
        lambda: memory.add_batch(
            [good, good | {"content": "b", "importance": 2}]
        ): r"memories\[1\].*importance",
        lambda: memory.add_batch([good, good | {"metdata": {}}]): r"memories\[1\]\.metdata",
        lambda: memory.add_batch(["good"]): "list of objects",
        lambda: memory.add("text", agent, metadata=["a"]): "memory.*metadata",
        lambda: memory.add("text", agent, occurred_at="last week"): "occurred_at",
        lambda: memory.revise(ana.first, importance=-1): "importance",
        lambda: memory.reinforce(ana.first, -0.1): "importance_boost",
        lambda: memory.get_history(agent, since="lately"): "lately",
        lambda: memory.search("one", agent, mode="fuzzy"): "mode",
        lambda: memory.search("one", agent, limit=0): "limit",
        lambda: memory.search("one", agent, limit="many"): "many",
        lambda: memory.relate(ana.first, ana.first): "itself",
        lambda: memory.relate(ana.first, ana.second, weight=1.5): "weight",
        lambda: memory.traverse(ana.first, direction="up"): "direction",
        lambda: memory.record_event(agent_id=agent, **NOTE | {"role": "robot"}): "event.*role",
        lambda: memory.record_turn(ana.task, "a", "b", tool_calls={"name": "x"}): "tool_calls",
        lambda: memory.record_long_input(ana.task, "text", max_chunk_tokens=0): "max_chunk_tokens",
        lambda: memory.build_context(ana.task, max_tokens=0): "max_tokens",
    }.items():
        with pytest.raises(ValidationError, match=words):
            await call()


async def test_a_memory_that_is_not_connected_or_whose_workspace_is_taken(publish):
    other = publish("collections: {notes: {mode: event}}")
    memory = Memory(other.url, workspace=other.name)
    with pytest.raises(MemseekError, match="no `memory` section"):
        await memory.connect()
    with pytest.raises(MemseekError, match="connect"):
        await memory.add("text", "agent")


def test_a_catalog_that_clashes_with_the_functions_or_lacks_their_collections():
    root = CATALOGS / "task_memory"
    files = {str(path.relative_to(root)): path.read_text() for path in root.rglob("*.yaml")}
    view = "views:\n  memory_search: {kind: graph, graph: {edges: relations}}"
    with pytest.raises(CatalogError, match=r"mine\.yaml:2.*memory_search.*built-in"):
        parse_catalog(files | {"mine.yaml": view}, trusted=True)
    with pytest.raises(CatalogError, match="needs the collection memories"):
        parse_catalog(
            {"catalog.yaml": "collections: {notes: {mode: event}}\nmemory: {policies: {}}"}, trusted=True
        )
