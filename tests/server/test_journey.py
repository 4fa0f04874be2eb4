"""agent_memory from end to end, through the SDK and through the Claude Code plugin. The model is scripted."""

import asyncio
import hashlib
import json
import re
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from memseek.sdk import MemseekClient
from memseek.server.keys import create_key
from memseek.settings import Settings
from memseek.worker.loop import run_worker
from memseek.worker.runs import run_handlers
from tests.support.chat import rows, said, statement, think
from tests.support.claude_code import ClaudeSession, context
from tests.support.model_server import ModelServer
from tests.support.server import mcp_client

RULE = "billing deploys always need my explicit approval"


def reply(request):
    """Makes a rule of each user message, carries it up the layers, and answers with the first row shown."""
    if "<new_messages" in request.prompt:
        by_user = {id_: row for id_, row in rows(request, "new_messages").items() if "role user" in row}
        return {
            "records": [
                statement(f"Rule: {said(row)}", id_, kind="permanent_rule") for id_, row in by_user.items()
            ]
        }
    for tag in ("new_memories", "changed_scenes"):
        if f"<{tag}" in request.prompt:
            return {
                "records": [
                    {"key": "approval", "text": "Signs off on deploys", "citations": list(rows(request, tag))}
                ]
            }
    if "records" in request.body["response_format"]["json_schema"]["schema"]["properties"]:
        return {"records": []}
    return {"answer": "Billing deploys [r1].", "citations": ["r1"], "gaps": ["Other services"]}


@asynccontextmanager
async def thinking(ws, model):
    settings, stop = Settings(model="openai/scripted", model_api_base=model.url), asyncio.Event()
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(
            run_worker(
                ws.url, workspace=ws.name, stop=stop, settings=settings, handlers=run_handlers(settings)
            )
        )
        yield
        stop.set()


@pytest.fixture
def model():
    with ModelServer(chat=reply) as started:
        yield started


@pytest.mark.parametrize("transport", ["postgresql", "http"])
async def test_the_sdk_publishes_stores_and_recalls(serve, server, model, transport, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    ws = serve("collections: {messages: {}}")
    client = (
        MemseekClient(server, ws.key) if transport == "http" else MemseekClient(ws.url, workspace=ws.name)
    )
    async with client as memseek:
        await memseek.catalog.publish(package="agent_memory@0.3.0", directory="examples/agent_memory_catalog")
        message = {
            "collection": "messages",
            "entity": "agent.alice",
            "type": "message",
            "text": RULE,
            "content": {"text": RULE, "role": "user", "session_id": "s1-platform-review", "ordinal": 0},
            "dedupe_key": "msg:s1:0",
        }
        (stored,) = (await memseek.records.ingest_many([message]))["inserted"]
        assert (await memseek.records.ingest_many([message]))["duplicates"][0]["id"] == stored["id"]
        think(ws, model)

        doc = await memseek.document(entity="agent.alice", collections="persona")
        assert [(b["key"], b["text"], len(b["citations"])) for b in doc["beliefs"]] == [
            ("approval", "Signs off on deploys", 1)
        ]
        assert doc["freshness"] and not any(layer["dirty"] for layer in doc["freshness"])

        async with thinking(ws, model):
            res = await memseek.answer(
                question="What do I need approval for before deploying?", entities=["agent.alice"]
            )
        assert res["answer"].startswith("Billing deploys") and res["gaps"] == ["Other services"]
        assert (await memseek.record(res["citations"][0]))["entity"] == "agent.alice"

        brief = await memseek.render_artifact(
            "agent_context", entity="agent.alice", task="rewrite billing and deploy tonight", skill="deploy"
        )
        assert f"Rule: {RULE}" in brief["rendered"] and brief["manifest"]["tokens"] > 0
        assert stored["id"] in brief["manifest"]["input_record_ids"]
        assert brief["manifest"]["rendered_sha256"] == hashlib.sha256(brief["rendered"].encode()).hexdigest()


@pytest.fixture(scope="module")
def ws(serve):
    return serve("agent_memory")


@pytest.fixture
def claude(ws, server, tmp_path):
    return lambda folder=tmp_path, key=ws.key, **options: ClaudeSession(
        folder, tmp_path / "data", server, key, **options
    )


async def test_a_rule_comes_back_in_a_later_session_and_leads_to_its_message(
    ws, server, claude, model, tmp_path
):
    ws.sql("select memseek._report_worker('journey', null)")
    first = claude()
    entity = re.fullmatch(r"Memseek connected for (project:.*)\.", first.start()["systemMessage"])[1]
    ws.sql("select memseek._retire_worker('journey')")
    first.prompt(f"{RULE}\nexport DB_PASSWORD=fake-plum-42")
    first.stop("Understood.")
    first.fire("SessionEnd", reason="prompt_input_exit")
    first.wait_until_delivered()
    think(ws, model)
    assert model.chat_requests and not any("plum" in request.prompt for request in model.chat_requests)

    later = claude()
    assert entity in context(later.start())
    brief = context(later.prompt("rewrite it in Fastify and ship it tonight"))
    rule_id = re.search(rf"## Standing rules.*\n+\[id=(\S+)\].*Rule: {RULE}", brief)[1]
    (tmp_path / "other").mkdir()
    assert claude(tmp_path / "other").prompt("billing deploys") == {}

    # What the explain skill has the model do.
    async with mcp_client(server, ws.key) as tools:
        (cited,) = json.loads((await tools.call_tool("record", {"id": rule_id})).content[0].text)[
            "derived_from"
        ]
        message = json.loads((await tools.call_tool("record", {"id": cited})).content[0].text)
        assert message["text"] == f"{RULE}\nexport DB_PASSWORD=[masked]"
        replay = await tools.call_tool(
            "replay_session",
            {"entity": entity, "session_id": message["content"]["session_id"], "as_json": True},
        )
        assert [hit["text"] for hit in replay.structured_content["hits"]] == [message["text"], "Understood."]

    later.prompt("/memseek-memory:memseek-feedback only production deploys")
    later.skill("feedback", "correction", stdin="only production deploys")
    later.stop("Sent.")
    later.wait_until_delivered()
    (signal,) = ws.sql("select text from learning_signals")
    assert "only production deploys" in signal["text"]


def test_the_person_corrects_and_forgets_a_rule_from_the_prompt(ws, claude, entity):
    rule = {"memory_kind": "instruction", "priority": 90}
    (old,) = ws.ingest(
        {"collection": "memories", "entity": entity, "text": "Deploy on Fridays", "content": rule}
    )
    session = claude(MEMSEEK_ENTITY=entity, MEMSEEK_TIMEOUT_SECONDS="10")
    said = session.prompt(f"/memseek-memory:memseek-correct {old} Never deploy on Fridays")["systemMessage"]
    (now,) = ws.sql("select id, text from standing_instructions(entity => %s)", entity)
    assert now["text"] == "Never deploy on Fridays" and str(now["id"]) in said
    assert "409" in session.prompt(f"/memseek-forget {old}")["systemMessage"]
    assert "is forgotten" in context(session.prompt(f"/memseek-forget {now['id']}"))
    assert ws.sql("select from standing_instructions(entity => %s)", entity) == []


def test_the_spool_does_not_bring_an_erased_entity_back(ws, claude, entity):
    ws.ingest({"collection": "messages", "entity": entity, "text": "Delivered"})
    claude(key="msk_wrong", MEMSEEK_ENTITY=entity).prompt("Still in the spool")
    ws.client.erase(entity=entity)
    session = claude(MEMSEEK_ENTITY=entity, MEMSEEK_TIMEOUT_SECONDS="10")
    session.prompt("Said afterwards")
    session.wait_until_delivered()
    assert ws.column("select text from messages where entity = %s", entity) == ["Said afterwards"]
    assert "Said afterwards" in context(session.start("compact"))


def test_a_session_says_what_is_wrong(ws, claude):
    assert "unknown, revoked or expired" in claude(key="msk_wrong").start()["systemMessage"]
    session = claude()
    assert "worker is stalled" in session.start()["systemMessage"]
    assert "worker is stalled" in session.skill("status")


def test_a_read_only_key_is_enough_with_capture_off(ws, claude):
    ws.ingest({"collection": "messages", "entity": "shared", "text": "Releases are cut on Tuesdays"})
    key = create_key(ws.url, ws.name, read_only=True)
    session = claude(key=key, MEMSEEK_CAPTURE_MODE="off", MEMSEEK_ENTITY="shared")
    assert "Tuesdays" in context(session.prompt("when are releases cut? " + "and so on " * 5000))
