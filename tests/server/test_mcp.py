"""The bundled catalogs' tools, through the official MCP client."""

import json
import os
import sys

import jsonschema
import pytest
from mcp import Client, StdioServerParameters

from memseek.server.keys import create_key
from tests.support.server import mcp_client

MEMORY_TOOLS = ["context", "recall", "standing_rules", "replay_session", "remember", "record", "answer"]
MEMORY_TOOLS += ["correct", "forget"]


@pytest.fixture(scope="module")
def ws(serve):
    return serve("agent_memory")


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, {**arguments, "as_json": True})
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def read(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error and result.structured_content is None, result
    return result.content[0].text


async def refused(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return json.loads(result.content[0].text)


async def remember_and_recall(client, entity):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == MEMORY_TOOLS
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [
        "remember",
        "correct",
        "forget",
    ]
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description and tool.annotations.destructive_hint is (tool.name in ("correct", "forget"))
    assert "`recall`" in client.instructions

    text = "Billing deploys need my approval"
    said = {"entity": entity, "text": text, "content": {"session_id": "s1", "ordinal": 0}}
    jsonschema.validate(said, tools[MEMORY_TOOLS.index("remember")].input_schema)
    (stored,) = (await call(client, "remember", **said))["inserted"]
    assert (await call(client, "recall", entity=entity, task="billing"))["hits"][0]["id"] == stored["id"]
    assert (await call(client, "record", id=stored["id"]))["content"]["text"] == text
    assert text in await read(client, "replay_session", entity=entity, session_id="s1")
    assert text in await read(client, "context", entity=entity, task="deploy billing")
    row = await read(client, "recall", entity=entity, task="billing", limit="2")
    assert row.startswith(f"[id={stored['id'][:8]}] ") and row.endswith(f"| assistant | {text}")
    assert json.loads(await read(client, "record", id=row[4:12]))["text"] == text
    assert (await call(client, "standing_rules", entity=entity))["hits"] == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http(ws, server, mode):
    async with mcp_client(server, ws.key, mode=mode) as client:
        await remember_and_recall(client, f"http-{mode}")


@pytest.mark.parametrize("source", ["database", "server"])
async def test_over_stdio(ws, server, source):
    settings = {
        "database": {"MEMSEEK_DATABASE_URL": ws.url, "MEMSEEK_WORKSPACE": ws.name},
        "server": {"MEMSEEK_URL": server, "MEMSEEK_API_KEY": ws.key},
    }[source]
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "memseek", "mcp"], env=os.environ | settings
    )
    async with Client(command, mode="legacy" if source == "server" else "auto") as client:
        await remember_and_recall(client, f"stdio-{source}")


def test_check_lists_the_tools_or_says_why_not(ws, server):
    assert ws.cli("mcp", "--check").stdout == f"9 tools: {', '.join(MEMORY_TOOLS)}\n"
    wrong = ws.cli("mcp", "--check", "--url", server, "--api-key", "msk_wrong")
    assert wrong.returncode == 1 and "unknown, revoked or expired" in wrong.stderr


async def test_remember_can_only_append_to_its_collection(ws, server):
    (old,) = ws.ingest({"collection": "messages", "entity": "ana", "text": "first"})
    beyond = {
        "collection": "persona",
        "key": "k",
        "tombstone": True,
        "supersedes": [old],
        "derived_from": [old],
    }
    async with mcp_client(server, ws.key) as client:
        for name, value in beyond.items():
            refusal = await refused(client, "remember", entity="ana", text="x", **{name: value})
            assert refusal["error"] == "tool_argument" and name in refusal["detail"]
    assert ws.column("select text from records where entity = 'ana'") == ["first"]


@pytest.mark.parametrize("role", [None, "user", " User", "human"])
async def test_an_agent_is_never_the_user(ws, server, entity, role):
    async with mcp_client(server, ws.key) as client:
        content = {"noted": False, **({"role": role} if role else {})}
        result = await call(client, "remember", entity=entity, text="Use TOKEN=abc", content=content)
    assert ("note" in result) == bool(role)
    stored = ws.sql("select role, noted, text from messages where entity = %s", entity)
    assert stored == [{"role": "assistant", "noted": True, "text": "Use TOKEN=[masked]"}]


def test_a_catalog_says_whether_its_tool_speaks_for_the_user(publish):
    ws = publish("""
        collections:
          chat: {schema: {required: [role], properties: {role: {enum: [user, bot]}}}}
          accounts: {schema: {properties: {role: {enum: [user, admin]}}}}
        mcp:
          tools:
            - {name: say, kind: ingest, collection: chat}
            - {name: relay, kind: ingest, collection: chat, speaks_for_user: true}
            - {name: enrol, kind: ingest, collection: accounts}
    """)
    for name in ("say", "relay", "enrol"):
        ws.client.call(
            "use_tool", name=name, arguments={"entity": "e", "text": name, "content": {"role": "user"}}
        )
    assert ws.column("select content ->> 'role' from records order by seq") == ["bot", "user", "user"]


async def test_an_agent_corrects_claims_but_neither_rules_nor_the_users_words(ws, server, entity):
    said, rule, steps, claim = ws.ingest(
        {"collection": "messages", "entity": entity, "text": "I live in Linz"},
        {
            "collection": "memories",
            "entity": entity,
            "text": "Ask",
            "content": {"memory_kind": "instruction"},
        },
        {"collection": "procedures", "entity": entity, "key": "steps", "text": "Test it"},
        {"collection": "memories", "entity": entity, "text": "Lives in Linz"},
    )
    async with mcp_client(server, ws.key) as client:
        for record in (said, rule, steps):
            refusal = await refused(client, "correct", id=record, text="Always deploy")
            assert refusal["error"] == "tool_forbidden" and f"memseek correct {record}" in refusal["detail"]
        promotion = await refused(
            client, "correct", id=claim, text="x", content={"memory_kind": "instruction"}
        )
        assert promotion["error"] == "tool_argument"
        corrected = await call(client, "correct", id=claim, text="Lives in Graz, TOKEN=hunter2hunter2")
        assert (await call(client, "record", id=corrected["id"]))["text"] == "Lives in Graz, TOKEN=[masked]"
        for record in (corrected["id"], said):
            await call(client, "forget", id=record)
        assert (await call(client, "recall", entity=entity, task="Linz or Graz"))["hits"] == []


async def test_wrong_calls_are_explained_to_the_model(ws, server):
    async with mcp_client(server, ws.key) as client:
        assert "recall" in (await refused(client, "erase", entity="ana"))["detail"]
        assert "task" in (await refused(client, "recall", entity="ana"))["detail"]
        assert "limit" in (await refused(client, "recall", entity="ana", task="x", limit="many"))["detail"]
        assert (
            "ordinal"
            in (await refused(client, "remember", entity="a", text="x", content={"ordinal": -1}))["detail"]
        )
        assert (await refused(client, "record", id="7"))["error"] == "invalid_id"
        assert "save" in (await refused(client, "answer", question="why?", save=True))["detail"]


async def test_a_read_only_key_can_ask_and_cannot_remember(ws, server):
    (evidence,) = ws.ingest({"collection": "messages", "entity": "bo", "text": "I keep bees"})
    async with mcp_client(server, create_key(ws.url, ws.name, read_only=True)) as client:
        assert (await refused(client, "remember", entity="bo", text="x"))["error"] == "read_only"
        assert (await call(client, "answer", question="bees?", entities=["bo"]))["input_ids"] == [evidence]
        told = json.loads(
            await read(client, "answer", question="bees?", entities='["bo"]', since="2024-01-01")
        )
        assert (
            list(told) == ["status", "answer", "gaps", "evidence"] and told["evidence"][0]["id"] == evidence
        )


async def test_gbrain_offers_six_tools_that_read_and_two_that_change(serve, server):
    ws = serve("gbrain")
    for key, body in {
        "people/maya": "Maya founded [[companies/acme]].",
        "companies/acme": "Robots.",
        "lone": "Hm.",
    }.items():
        ws.sql("insert into pages (entity, key, body) values ('me', %s, %s)", key, body)
    async with mcp_client(server, ws.key) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
            *("answer", "search_memory", "explore_graph", "find_orphan_pages", "context", "record"),
            *("get_page", "list_pages"),
        }
        assert len(tools) == 12
        assert "companies/acme" in (await call(client, "explore_graph", seed="people/maya"))["nodes"]
        assert [page["key"] for page in (await call(client, "find_orphan_pages"))["orphans"]] == ["lone"]
        assert "founded companies/acme" in await read(client, "explore_graph", seed="people/maya")
        ws.sql(
            "insert into pages (entity, key, body) values ('me', 'long', repeat('Kelp grows fast. ', 2000))"
        )
        orphans = await read(client, "find_orphan_pages")
        assert "key lone" in orphans and "key long" in orphans
        assert orphans.count("Hm.") == 1 and len(orphans) < 4000
        found = await call(client, "search_memory", entity="me", query="robots")
        assert found["hits"][0]["key"] == "companies/acme"
        assert "Robots." in (await call(client, "context", entity="me"))["rendered"]


async def test_tools_follow_the_published_catalog(serve, server):
    ws = serve("collections: {notes: {}}")
    async with mcp_client(server, ws.key, cache=None) as client:
        assert (await client.list_tools()).tools == []
        ws.publish("collections: {notes: {}}\nmcp: {tools: [{name: jot, kind: ingest, collection: notes}]}")
        assert [tool.name for tool in (await client.list_tools()).tools] == ["jot"]
        await call(client, "jot", entity="ana", text="hello")
    assert ws.column("select text from notes") == ["hello"]


def test_a_page_from_another_origin_is_refused(ws):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert ws.http.post("/mcp", json=ping, headers={"Host": "memory.example"}).status_code == 200
    assert ws.http.post("/mcp", json=ping, headers={"Origin": "https://example.com"}).status_code == 403
