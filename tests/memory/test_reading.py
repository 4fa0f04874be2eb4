import random

from tests.memory.test_facts import texts


async def test_no_read_spans_users_unless_asked(memory, agent):
    for user in ("ana", "bo", None):
        await memory.add(f"Always use locker code {user}", agent, user_id=user)
    for user in ("ana", None):
        own = [f"Always use locker code {user}"]
        assert texts(await memory.search("locker", agent, user_id=user)) == own
        assert texts(await memory.deep_search("locker", agent, user_id=user)) == own
        assert texts(await memory.get_memories(agent, user_id=user)) == own
        assert texts(await memory.recall_critical(agent, user_id=user)) == own
        assert texts((await memory.recall("locker", agent, user_id=user)).evidence) == own
        assert texts(await memory.list_recent(agent, user)) == own
        assert texts(await memory.get_history(agent, user_id=user)) == own
        assert "bo" not in await memory.get_context_block("locker", agent, user_id=user)
    assert len(await memory.search("locker", agent, all_users=True)) == 3
    assert len(await memory.get_memories(agent, all_users=True)) == 3


async def test_what_was_just_added_is_found_by_meaning(open_memory, agent):
    async with open_memory() as memory:
        await memory.add_batch(
            {"content": text, "agent_id": agent}
            for text in ("Our puppy barks at night", "The invoice is overdue", "A dog needs a licence")
        )
        hits = await memory.search("dog", agent, mode="semantic")
        assert texts(hits)[-1] == "The invoice is overdue"
        assert hits[1].semantic_score > hits[2].semantic_score
        assert texts(await memory.search("dog", agent, mode="keyword")) == ["A dog needs a licence"]


async def test_filters_apply_before_the_limit(memory, agent):
    await memory.add_batch({"content": f"release release {n}", "agent_id": agent} for n in range(60))
    metadata = {'we"ird key': {"tags": ["a", "b"]}, "n": 1}
    rare = await memory.add(
        "a long note on one more release", agent, memory_type="project", metadata=metadata
    )
    for wanted in ({"memory_types": ["project"]}, {"metadata_filter": {'we"ird key': {"tags": ["b"]}}}):
        assert [hit.memory for hit in await memory.search("release", agent, limit=1, **wanted)] == [rare]
        assert await memory.get_memories(agent, **wanted) == [rare]
    assert await memory.search("release", agent, metadata_filter={"n": "1"}) == []
    assert await memory.search("release", agent, min_score=1.1) == []
    assert len(await memory.search("release", agent, metadata_filter={}, memory_types=[], limit=100)) == 61
    assert await memory.get_memories(agent, offset=60) == [rare]
    assert await memory.get_memories(agent, newest_first=True, limit=1) == [rare]


async def test_critical_memories_go_by_type_then_newest(memory, agent):
    for text in (
        "I prefer tea",
        "Never book red-eye flights",
        "It rained",
        "My name is Ana",
        "I prefer aisles",
    ):
        await memory.add(text, agent)
    await memory.add("The wifi is slow", agent, metadata={"critical": True})
    await memory.add("I prefer blue", agent, metadata={"critical": False})
    assert texts(await memory.recall_critical(agent)) == [
        "The wifi is slow",
        "My name is Ana",
        "Never book red-eye flights",
        "I prefer aisles",
        "I prefer tea",
    ]
    assert texts(await memory.recall_critical(agent, memory_types=["preference"], limit=1)) == [
        "I prefer aisles"
    ]


async def test_recall_gives_current_previous_and_dated_evidence_with_no_model(memory, agent):
    first = await memory.add("I work at Norda", agent)
    second = await memory.revise(first.memory_id, content="I joined Tidewater")
    event = await memory.record_event(
        agent_id=agent, role="user", event_type="user_message", content="I left Norda"
    )
    found = await memory.recall("Where did I work before, Norda?", agent, compose_answer=False)
    assert (found.intent, found.current, texts(found.previous)) == ("historical", second, ["I work at Norda"])
    assert (found.when_changed, found.events) == (second.valid_from, [event])
    assert "Tidewater" in found.conflict_note
    assert [s.memory_id or s.event_id for s in found.sources] == [
        second.memory_id,
        first.memory_id,
        event.event_id,
    ]
    assert (await memory.recall("Norda", agent, question_date="2001-01-01")).events == []
    nothing = await memory.recall("quokka", agent)
    assert (nothing.current, nothing.evidence, nothing.answer_text) == (None, [], "")


async def test_grouping_by_type_drops_no_type(memory, agent):
    kinds = ("preference", "constraint", "semantic", "summary")
    await memory.add_batch({"content": f"coffee\n## {k}", "agent_id": agent, "memory_type": k} for k in kinds)
    block = await memory.get_context_block("coffee", agent, group_by_type=True, header="Known")
    assert block.startswith("Known\n### ")
    assert all(f"### {kind.title()}\n" in block and f"coffee\n  : ## {kind}" in block for kind in kinds)
    assert await memory.get_context_block("quokka", agent) == ""


async def test_many_critical_memories_do_not_crowd_out_a_hit(memory, agent):
    await memory.add_batch(
        {"content": f"Never touch cabinet number {n}", "agent_id": agent} for n in range(50)
    )
    old = await memory.add("The launch is in March", agent)
    new = await memory.revise(old.memory_id, content="The launch is in May")
    trace = await memory.trace_recall("launch", agent, max_tokens=100, expected_terms=["MAY", "June"])
    assert new.memory_id in trace.kept_memory_ids
    assert trace.trimmed_memory_ids and len(trace.ranked_memory_ids) == 51
    assert (trace.superseded_memory_ids, trace.missing_expected_terms) == ([old.memory_id], ["June"])
    assert "expected_terms_missing_from_context" in trace.notes
    assert (trace.agent_id, trace.model_dump()["metadata"]["ranked_count"]) == (agent, 51)


async def test_no_block_passes_its_budget(memory, agent):
    chance = random.Random(7)
    task = (await memory.start_task("plan the trip", agent)).task_run_id
    for n in range(8):
        text = f"trip {n} " + chance.choice(["word ", "予算", "🐝"]) * chance.choice([2, 40, 900])
        await memory.add(chance.choice(["", "Never "]) + text, agent)
        await memory.record_event(task_run_id=task, role="tool", event_type="tool_result", content=text)
        await memory.record_long_input(task, text, max_facts_per_chunk=0)
    for budget in (1, 5, 20, 33, 70, 150, 611, 3000):
        blocks = [
            (await memory.build_context(task, max_tokens=budget)).text,
            (await memory.trace_recall("trip", agent, max_tokens=budget)).context,
            (await memory.build_long_input_context(task, max_tokens=budget)).text,
            await memory.get_context_block("trip", agent, max_tokens=budget, group_by_type=True),
        ]
        assert max(len(block.encode()) for block in blocks) <= 4 * budget
        assert budget < 70 or all(blocks)
        counted = await memory.build_context(task, max_tokens=budget, token_counter=len)
        assert counted.token_estimate == len(counted.text) <= budget


async def test_importance_decides_between_close_matches(memory, agent):
    await memory.add_batch(
        {"content": f"The {w} key is lost", "agent_id": agent} for w in ("red", "blue", "grey")
    )
    await memory.add("The cat is asleep", agent, importance=1)
    last = (await memory.search("lost key", agent))[-1].memory
    assert (await memory.reinforce(last.memory_id, 0.2)).importance == 0.7
    (best,) = await memory.search("lost key", agent, limit=1)
    assert best.memory.memory_id == last.memory_id and best.score <= 1
    assert (await memory.reinforce(last.memory_id, 5)).importance == 1
    assert len((await memory.get_lineage(last.memory_id)).memories) == 1


async def test_history_and_explanation_follow_a_lineage(memory, agent):
    old = await memory.add("Lives in Graz", agent, occurred_at="2020-01-01T00:00:00Z")
    await memory.update(old.memory_id, content="Lives in Graz, Austria")
    new = await memory.revise(old.memory_id, content="Lives in Linz", reason="Moved")
    await memory.reinforce(old.memory_id)
    history = await memory.get_history(agent)
    assert [(e.event_type, e.memory.content, e.previous_memory_id, e.reason) for e in history] == [
        ("revised", "Lives in Linz", old.memory_id, "Moved"),
        ("superseded", "Lives in Graz, Austria", None, None),
        ("added", "Lives in Graz, Austria", None, None),
    ]
    assert {e.current_memory_id for e in history} == {new.memory_id}
    assert await memory.get_history(agent, include_superseded=False) == history[:1]
    assert await memory.get_history(agent, since=new.created_at) == history[:2]
    assert await memory.get_history(agent, until=old.created_at) == history[2:]
    assert await memory.get_history(agent, memory_types=["episodic"]) == []

    earlier, later = [await memory.explain_memory(m.memory_id) for m in (old, new)]
    assert (earlier.supersedes, later.supersedes) == ([], [earlier.memory])
    assert (earlier.current, earlier.superseded_by, later.superseded_by) == (later.memory, later.memory, None)
    assert later.memory.importance == 0.6
