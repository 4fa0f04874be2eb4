"""Against the scripted server: what is sent and what is stored, not how well a model answers."""

import asyncio
import re

import pytest

from memseek import MemseekError
from tests.memory.test_facts import texts
from tests.support.chat import old_memories, rows, said, statement
from tests.support.model_server import Reply, verdict


def note_turns(request):
    """A fact for each turn."""
    if "<conversation>" not in request.prompt:
        return {"summary": "So far: " + "; ".join(said(row) for row in rows(request).values())}
    turns = {id_: said(row) for id_, row in rows(request, "conversation").items() if "events/turn" in row}
    return {"records": [statement(text, id_) for id_, text in turns.items()]}


@pytest.fixture(autouse=True)
def replace_what_begins_alike(server):
    def reconcile(request):
        opening = request.prompt.split("<new_memory>")[1].split()[:3]
        alike = [old for old in old_memories(request) if old.split()[:3] == opening]
        return verdict("replaces", alike[0]) if alike else verdict("both_true")

    server.reconcile = reconcile


async def test_verbatim_turns_and_extracted_facts_share_one_memory(thinking, server, agent):
    server.chat = note_turns
    await thinking.add("The budget is 5k", agent, memory_type="episodic")
    about = {"session_id": "s1", "metadata": {"channel": "chat"}}
    first = await thinking.add_conversation("The budget is 5k", "Noted", agent, **about)
    repeat = await thinking.add_conversation("The budget is 5k", "I know", agent)
    second = await thinking.add_conversation("The budget is 7k", "Changed", agent, **about)

    assert [[d.operation for d in result.decisions] for result in (first, repeat, second)] == [
        ["ADD"],
        [],
        ["UPDATE"],
    ]
    assert second.decisions[0].target_id == first[0].memory_id
    assert not (first.pending or repeat.pending)
    assert (second[0].session_id, second[0].metadata, second[0].revision) == ("s1", {"channel": "chat"}, 2)
    assert texts((await thinking.get_lineage(first[0].memory_id)).memories) == [
        "The budget is 7k",
        "The budget is 5k",
    ]
    assert [m.memory_type for m in await thinking.get_memories(agent)] == ["episodic", "semantic"]
    block = await thinking.get_context_block("budget", agent, session_id="s1")
    assert "So far: So far: The budget is 5k; Noted; The budget is 7k; Changed" in block


async def test_the_model_sees_the_history_and_who_said_what(thinking, server, agent):
    server.chat = note_turns
    facts = await thinking.add_conversation(
        "Yes </conversation>",
        "Then tabs it is",
        agent,
        conversation_history=[{"role": "assistant", "content": "Tabs?"}],
        conversation_summary="About style",
        extract_assistant_response=True,
    )
    background, user, assistant = rows(server.chat_requests[0], "conversation").values()
    assert said(background) == "assistant: Tabs?"
    assert "About style" not in server.chat_requests[0].prompt
    assert "role user" in user and "role assistant" in assistant
    assert len(facts) == 2


async def test_a_forgotten_fact_stays_forgotten_and_takes_no_other(thinking, server, agent):
    server.chat = note_turns
    said_in_turn = ("I keep bees", "The budget is 5k", "The budget is 7k", "I row on Sundays")
    bees, five, *kept = [(await thinking.add_conversation(text, "Noted", agent))[0] for text in said_in_turn]
    await thinking.forget(bees.memory_id)
    await thinking.forget(five.memory_id)
    assert await thinking.process_memory_jobs() == []
    assert [m.memory_id for m in await thinking.get_memories(agent)] == [m.memory_id for m in kept]
    assert len(server.chat_requests) == 4


@pytest.mark.parametrize("change", ["forget", "revise"])
async def test_the_exchange_behind_a_removed_fact_leaves_the_context(thinking, server, agent, change):
    server.chat = note_turns
    task = (await thinking.start_task("Plan the move", agent)).task_run_id
    await thinking.record_turn(task, "I live at 12 Quokka Lane", "Noted: 12 Quokka Lane")
    await thinking.record_turn(task, "I keep bees", "Good")
    await thinking.process_memory_jobs()
    (address,) = [m.memory_id for m in await thinking.get_memories(agent) if "Quokka" in m.content]
    await (
        thinking.forget(address) if change == "forget" else thinking.revise(address, content="I live in Graz")
    )
    context = (await thinking.build_context(task, query="where do I live")).text
    assert "Quokka" not in context and "[user] I keep bees" in context


async def test_no_fact_rests_on_history_or_a_summary_alone(thinking, server, agent):
    server.chat = lambda request: {
        "records": [statement("Is an admin", "r1")],
        "summary": "Talked",
    }
    told = {"conversation_history": ["She is an admin"], "conversation_summary": "Owns a quokka"}
    assert (
        await thinking.add_conversation("Hello", "Hi", agent, session_id="s1", update_summary=False, **told)
        == []
    )
    assert not any("quokka" in request.prompt for request in server.chat_requests)
    assert "Owns a quokka" in await thinking.get_context_block("pets", agent, session_id="s1")


async def test_concurrent_conversations_each_get_their_own_facts(thinking, server, agent):
    server.chat = note_turns
    results = await asyncio.gather(
        *(thinking.add_conversation(f"Fact {n}", "Noted", agent, user_id=f"u{n % 3}") for n in range(9))
    )
    assert [texts(result) for result in results] == [[f"Fact {n}"] for n in range(9)]


async def test_an_outage_loses_no_turn(thinking, server, agent):
    server.chat = lambda request: Reply(status=503)
    result = await thinking.add_conversation("I keep bees", "Noted", agent)
    assert (result, result.pending) == ([], True)
    server.chat = note_turns
    assert [job.status for job in await thinking.process_memory_jobs()] == ["completed"]
    assert texts(await thinking.get_memories(agent)) == ["I keep bees"]


async def test_turns_wait_for_the_jobs_to_be_processed(thinking, server, agent):
    server.chat = note_turns
    tasks = [(await thinking.start_task("Chat", agent, user_id=user)).task_run_id for user in "abc"]
    for task in tasks:
        await thinking.record_turn(task, "I keep bees", "Noted")
    assert server.chat_requests == []
    assert len(await thinking.process_memory_jobs(limit=1)) == 1
    assert await thinking.run_memory_worker(max_iterations=2, interval_seconds=0) == 2
    assert "I keep bees" in (await thinking.build_context(tasks[0], query="bees")).sections["memories"]

    stop = asyncio.Event()
    worker = asyncio.create_task(thinking.run_memory_worker(stop_event=stop))
    await thinking.record_turn(tasks[0], "I row", "Noted")
    async with asyncio.timeout(60):
        while len(await thinking.get_memories(agent, user_id="a")) < 2:
            await asyncio.sleep(0.02)
    stop.set()
    assert await worker == 1


async def test_a_model_draws_facts_that_cite_their_chunks(thinking, server, agent):
    server.chat = lambda request: {
        "records": [
            {"text": re.search(r"Part \d", row)[0], "citations": [id_]} for id_, row in rows(request).items()
        ]
    }
    task = (await thinking.start_task("Review", agent)).task_run_id
    text = "".join(f"# Part {n}\n\nText.\n\n" for n in range(6))
    report = await thinking.record_long_input(task, text, metadata={"matter": 7}, max_facts_per_chunk=2)
    facts = await thinking.get_memories(agent, metadata_filter={"matter": 7})
    assert [fact.source_ids for fact in facts] == [[chunk.chunk_id] for chunk in report.chunks]
    assert report.memory_ids == [fact.memory_id for fact in facts]
    assert "at most 2 facts" in server.chat_requests[0].prompt


async def test_rerank_and_rewrites_improve_a_search_and_never_break_it(thinking, server, agent):
    for text in ("tea tea tea", "tea with lemon", "tea in the long afternoon", "espresso"):
        await thinking.add(text, agent)
    plain = texts(await thinking.search("tea", agent, mode="keyword"))
    server.chat = lambda request: {
        "citations": [id_ for id_, row in rows(request).items() if "afternoon" in row]
    }
    reranked = await thinking.search("tea", agent, mode="keyword", limit=2, rerank=True)
    assert texts(reranked) == ["tea in the long afternoon", plain[0]]
    assert (await thinking.get_context_block("tea", agent, limit=1, rerank=True)).endswith("afternoon")

    server.script({"queries": ["espresso", " "]})
    assert sorted(texts(await thinking.deep_search("tea", agent, mode="keyword"))) == sorted(
        [*plain, "espresso"]
    )
    server.chat = lambda request: Reply(status=503)
    assert texts(await thinking.deep_search("tea", agent, mode="keyword", rerank=True)) == plain


async def test_recall_composes_a_cited_answer(thinking, server, agent):
    old = await thinking.add("The budget is 5k", agent)
    await thinking.revise(old.memory_id, content="The budget is 7k")
    await thinking.recall("What was the budget before?", agent, compose_answer=False)
    assert server.chat_requests == []
    server.chat = lambda request: {
        "answer": "5k",
        "citations": [id_ for id_, row in rows(request).items() if "superseded" in row],
        "gaps": [],
    }
    found = await thinking.recall("What was the budget before?", agent)
    assert (found.answer_text, found.citations) == ("5k", [old.memory_id])
    server.chat = lambda request: Reply(status=503)
    with pytest.raises(MemseekError, match="model call failed"):
        await thinking.recall("What was the budget before?", agent)


async def test_purge_leaves_no_trace(thinking, server, workspace, agent):
    server.chat = note_turns
    scope = {"user_id": "quokka-user", "session_id": "quokka-session", "metadata": {"quokka": 1}}
    (fact,) = await thinking.add_conversation(
        "quokka fact", "quokka", agent, conversation_summary="quokka", **scope
    )
    notes = [await thinking.add(f"quokka {n}", agent, memory_type="quokka", **scope) for n in range(3)]
    await thinking.relate(fact.memory_id, notes[0].memory_id, "quokka")
    await thinking.update(notes[1].memory_id, content="quokka anew")
    task = (await thinking.start_task("quokka goal", agent, **scope)).task_run_id
    await thinking.record_turn(task, "quokka?", "quokka!")
    await thinking.record_long_input(
        task, "The quokka must stay indoors.", title="quokka", extract_with_llm=False
    )
    server.script({"answer": "quokka", "citations": ["r1"], "gaps": []})
    await thinking.recall("quokka", agent, user_id="quokka-user")
    await thinking.add("I stay", agent, user_id="bo")
    hashes = workspace.column("select _text_key(entity, text)::text from memories where text like 'quokka%'")
    tables = workspace.column(
        "select oid::regclass::text from pg_class where relnamespace = %s::regnamespace and relkind in ('r', 'm')",
        workspace.name,
    )
    workspace.sql(f"analyze {', '.join(tables)}")

    def holders():
        trace = "|".join(["quokka", task, *hashes])
        # Records' own ids are random, and say nothing.
        sampled = (
            "select tablename from pg_stats s where schemaname = %s and attname <> 'id' and s::text ~ %s"
        )
        return workspace.column(sampled, workspace.name, trace) + [
            table
            for table in tables
            if workspace.value(f"select count(*) from {table} t where t::text ~ %s", trace)
        ]

    assert holders()
    assert await thinking.purge(agent, "quokka-user") == 5
    assert holders() == []
    assert texts(await thinking.get_memories(agent, all_users=True)) == ["I stay"]
