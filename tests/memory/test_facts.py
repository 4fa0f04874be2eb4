import asyncio
from datetime import UTC, datetime

import pytest

from memseek import DuplicateMemoryError, MemseekError
from memseek.memory import MemoryPolicy, SlotRule, TypeRule


def texts(memories):
    return [getattr(item, "memory", item).content for item in memories]


async def test_a_memory_comes_back_as_it_was_given(memory, agent):
    given = {
        "main_content": "said at the kick-off",
        "user_id": "a/b%2F",
        "session_id": "s1",
        "memory_type": "project",
        "metadata": {"tags": ["x"], "owner": None},
        "importance": 0.9,
    }
    added = await memory.add("Billing ships in May 🚢", agent, **given)
    assert added.model_dump(include=set(given)) == given
    assert (added.fact, added.agent_id, added.revision, added.status) == (
        "Billing ships in May 🚢",
        agent,
        1,
        "active",
    )
    assert await memory.get(added.memory_id) == added
    assert await memory.get_memories(agent, user_id="a/b%2F") == [added]


async def test_a_near_duplicate_is_kept_and_an_exact_one_is_not(memory, agent):
    three = await memory.add("The stand-up is at 3pm", agent)
    four = await memory.add("The stand-up is at 4pm", agent)
    again = await memory.add("The stand-up is at 3pm", agent, session_id="later", metadata={"room": 2})
    assert four.memory_id != three.memory_id == again.memory_id
    assert again.metadata == {"room": 2}
    assert len(await memory.get_memories(agent)) == 2


async def test_the_same_words_with_other_metadata_or_as_another_episode_are_kept(memory, agent):
    await memory.add_batch(
        [{"content": "Deploys are manual", "agent_id": agent, "metadata": {"repo": repo}} for repo in "aba"]
        + [{"content": "ok", "agent_id": agent, "memory_type": "episodic", "session_id": s} for s in "121"]
    )
    assert texts(await memory.get_memories(agent)) == ["Deploys are manual"] * 2 + ["ok"] * 2


async def test_a_batch_gives_one_item_for_each_in_order(memory, agent):
    contents = ["My manager is Dana", "one", "one", "My manager is Lee", *(f"note {n}" for n in range(510))]
    added = await memory.add_batch({"content": content, "agent_id": agent} for content in contents)
    assert texts(added) == contents
    assert added[1].memory_id == added[2].memory_id
    assert [item.status for item in added[:4]] == ["superseded", "active", "active", "active"]
    assert await memory.add_batch([]) == []


async def test_concurrent_adds_of_one_text_make_one_memory(memory, agent):
    added = await asyncio.gather(*(memory.add("Invoices go out on the 3rd", agent) for _ in range(8)))
    assert len({item.memory_id for item in added}) == 1


async def test_only_a_plain_statement_takes_a_slot(memory, agent):
    dana = await memory.add("My manager is Dana", agent)
    for other in ("I use a password manager", "My manager is on holiday", "Dana's manager is Kim"):
        await memory.add(other, agent)
    assert (await memory.get(dana.memory_id)).status == "active"
    lee = await memory.add("My manager is Lee", agent)
    assert (lee.lineage_id, lee.revision) == (dana.lineage_id, 2)
    assert (await memory.get(dana.memory_id)).superseded_by_memory_id == lee.memory_id


async def test_a_conflict_key_supersedes_but_a_backfill_does_not(memory, agent):
    def city(name, month):
        when = datetime(2024, month, 1, tzinfo=UTC)
        return memory.add(f"Home is {name}", agent, metadata={"conflict_key": "home"}, occurred_at=when)

    for name, month in (("Oslo", 3), ("Porto", 6), ("Graz", 1), ("Graz", 1)):
        last = await city(name, month)
    assert texts(await memory.get_memories(agent)) == ["Home is Porto"]
    assert texts((await memory.get_lineage(last.memory_id)).memories) == [
        "Home is Porto",
        "Home is Oslo",
        "Home is Graz",
    ]


async def test_a_policy_types_only_what_the_caller_left_untyped(memory, open_memory, agent):
    assert (await memory.add("Never deploy on Fridays", agent)).memory_type == "constraint"
    assert (
        await memory.add("Never mind, it rained", agent, memory_type="episodic")
    ).memory_type == "episodic"
    assert (await memory.add("Always is a film", agent, memory_type="semantic")).memory_type == "semantic"
    async with open_memory(memory_policy="legal", worker=False) as legal:
        assert (await legal.add("The tenant shall insure the flat", agent)).memory_type == "obligation"
    with pytest.raises(MemseekError, match="coding_agent"):
        await open_memory(memory_policy="codign").connect()


async def test_revisions_form_a_lineage_that_any_of_their_ids_names(memory, agent):
    first = await memory.add("The budget is $5k", agent, metadata={"team": "ops"})
    second = await memory.revise(first.memory_id, content="The budget is $7k", reason="raised")
    third = await memory.revise(first.memory_id, content="The budget is $9k")
    lineage = await memory.get_lineage(second.memory_id)
    assert (lineage.lineage_id, lineage.current_memory_id) == (first.memory_id, third.memory_id)
    assert [(m.revision, m.status, m.reason) for m in lineage.memories] == [
        (3, "active", None),
        (2, "superseded", "raised"),
        (1, "superseded", None),
    ]
    assert await memory.get_current(first.memory_id) == third
    assert third.metadata == {"team": "ops"}
    assert texts(await memory.search("budget", agent)) == ["The budget is $9k"]
    assert len(await memory.search("budget", agent, include_superseded=True)) == 3

    back = await memory.add("The budget is $5k", agent)
    assert (back.lineage_id, back.revision) == (first.lineage_id, 4)


async def test_a_revision_of_importance_or_metadata_alone_is_kept(memory, agent):
    first = await memory.add("Lena prefers tabs", agent)
    second = await memory.revise(first.memory_id, importance=0.9)
    third = await memory.revise(first.memory_id, metadata={"source": "review"})
    assert (second.revision, third.revision, third.importance, third.metadata) == (
        2,
        3,
        0.9,
        {"source": "review"},
    )
    assert await memory.revise(first.memory_id, importance=0.9, metadata={}) == third


async def test_concurrent_revisions_form_one_chain(memory, agent):
    first = await memory.add("count 0", agent)
    await asyncio.gather(*(memory.revise(first.memory_id, content=f"count {n}") for n in range(1, 7)))
    assert [m.revision for m in (await memory.get_lineage(first.memory_id)).memories] == [7, 6, 5, 4, 3, 2, 1]


async def test_an_update_keeps_the_id_and_the_revision(memory, agent):
    first = await memory.add("My name is Anna", agent, metadata={"a": 1})
    await memory.update(first.memory_id, content="My name is Ana", metadata={"b": 2})
    updated = await memory.update(first.memory_id, importance=1)
    assert (updated.memory_id, updated.revision, updated.created_at) == (first.memory_id, 1, first.created_at)
    assert (updated.content, updated.metadata, updated.importance) == ("My name is Ana", {"a": 1, "b": 2}, 1)
    assert (await memory.get_lineage(first.memory_id)).memories == [updated]
    assert texts(await memory.search("name", agent, include_superseded=True)) == ["My name is Ana"]
    other = await memory.add("Rain is due", agent)
    with pytest.raises(DuplicateMemoryError):
        await memory.update(other.memory_id, content="My name is Ana")


async def test_forgetting_takes_one_revision_and_revives_none(memory, workspace, agent):
    first = await memory.add("The door code is 1111", agent)
    second = await memory.revise(first.memory_id, content="The door code is 2222")
    await memory.update(second.memory_id, importance=0.9)
    third = await memory.revise(first.memory_id, content="The door code is 3333")

    assert await memory.forget(second.memory_id) is True
    assert workspace.value("select count(*) from records where text like '%2222'") == 0
    assert [m.revision for m in (await memory.get_lineage(first.memory_id)).memories] == [3, 1]
    await memory.forget(third.memory_id)
    assert (await memory.get_lineage(first.memory_id)).current_memory_id is None
    assert await memory.search("door code", agent) == []
    assert await memory.forget(third.memory_id) is False


async def test_forgetting_does_not_deadlock_with_a_waiting_writer(memory, workspace, agent):
    note = await memory.add("to go", agent)
    with workspace.connect() as holder, workspace.connect() as forgetter, workspace.connect() as writer:

        async def blocked(connection, query, *parameters):
            call = asyncio.create_task(asyncio.to_thread(connection.execute, query, parameters))
            while not workspace.value("select pg_blocking_pids(%s)", connection.info.backend_pid):
                await asyncio.sleep(0.01)
            return call

        with holder.transaction():
            holder.execute("select memory_add('first', %s)", [agent])
            calls = [
                await blocked(forgetter, "select memory_forget(%s)", note.memory_id),
                await blocked(writer, "select memory_add('second', %s)", agent),
            ]
        await asyncio.gather(*calls)
    assert texts(await memory.get_memories(agent)) == ["first", "second"]


async def test_purge_takes_one_user_or_all_and_no_other_agent(memory, agent):
    for owner, user in (
        (agent, None),
        (agent, "ana"),
        (agent, "bo"),
        (f"{agent}/ana", None),
        (f"{agent}2", "ana"),
    ):
        await memory.add("I keep bees", owner, user_id=user)
    assert await memory.purge(agent, "ana") == 1
    assert await memory.purge(agent, "ana") == 0
    assert await memory.purge(agent) == 2
    assert await memory.purge(f"{agent}/ana") == await memory.purge(f"{agent}2") == 1


async def test_relations_are_walked_and_outlive_revisions(memory, agent):
    a, b, c, d = [(await memory.add(text, agent)).memory_id for text in ("api", "billing", "cards", "docs")]
    await memory.relate(a, b, "supports", 0.2)
    await memory.relate(a, b, "supports", 0.8)
    await memory.relate(b, c, "causes", weight=0.5)
    await memory.relate(c, a)
    await memory.relate(d, a)
    b = (await memory.revise(b, content="billing\nv2")).memory_id

    walked = await memory.traverse(a)
    assert [(r.content, r.depth, r.path, r.relation_type, r.path_weight) for r in walked] == [
        ("billing\nv2", 1, [a, b], "supports", pytest.approx(0.8)),
        ("cards", 2, [a, b, c], "causes", pytest.approx(0.4)),
    ]
    assert texts(await memory.traverse(a, min_weight=0.6)) == ["billing\nv2"]
    assert texts(await memory.traverse(a, 3, "outbound", ["causes"])) == []
    assert sorted(texts(await memory.traverse(a, 1, "inbound"))) == ["cards", "docs"]
    assert texts(await memory.traverse_many([d, "gone"])) == ["api", "cards", "billing\nv2"]
    assert await memory.traverse_many([d], user_id="someone else") == []

    rendered = memory.render_graph_context(walked, header="Near")
    assert rendered == "Near\n- [supports, depth 1] billing v2\n- [causes, depth 2] cards"
    assert "cards" not in memory.render_graph_context(walked, max_tokens=15)
    assert memory.render_graph_context([]) == ""

    await memory.forget(b)
    assert await memory.traverse(a) == []


async def test_a_policy_made_in_python(open_memory, agent):
    policy = MemoryPolicy(
        critical_memory_types=["project"],
        type_rules=[TypeRule("project", (r"\bdeal\b", "^renewal"), metadata_values=["crm"])],
        slot_rules=[SlotRule("sales:lead", r"\bled by\b", memory_types=["project"])],
    )
    async with open_memory(memory_policy=policy, worker=False) as memory:
        for text in ("The Deal is led by Ana", "An ideal choir, led by Bo", "RENEWAL is Led By Cy"):
            await memory.add(text, agent)
        await memory.add("Acme called", agent, metadata={"category": "CRM"})
        assert texts(await memory.recall_critical(agent)) == ["Acme called", "RENEWAL is Led By Cy"]
        assert len(await memory.get_memories(agent)) == 3
    with pytest.raises(ValueError, match="not a regular expression"):
        open_memory(memory_policy=MemoryPolicy(type_rules=[TypeRule("project", ["("])]))
