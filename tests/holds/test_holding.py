"""What a held key or login can do, and how it is held."""

import json
import re
import sys
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from mcp import Client, StdioServerParameters
from psycopg.rows import dict_row

from memseek.sdk import MemseekError, SyncMemseekClient
from memseek.server.keys import create_key
from tests.support.claude_code import ClaudeSession, context
from tests.support.databases import Workspace
from tests.support.server import mcp_client

PEOPLE = ["ana", "ana_", "an%", "acme/bo", "acme/cy", "acme", "acme2/di", "ana\nx"]


@pytest.fixture(scope="module")
def ws(publish):
    ws = publish("agent_memory")
    ws.ingest(*({"collection": "messages", "entity": name, "text": f"Salary of {name}"} for name in PEOPLE))
    return ws


def column(connection, query, *parameters):
    return [next(iter(row.values())) for row in connection.execute(query, parameters or None)]


@pytest.mark.parametrize(
    ("hold", "seen"),
    [(["ana"], ["ana"]), (["an%", "acme"], ["acme", "an%"]), (["acme/"], ["acme/bo", "acme/cy"])],
)
def test_a_hold_is_of_whole_names_and_prefixes(ws, login, http_url, hold, seen):
    assert column(login(ws, hold), "select entity from messages order by 1") == seen
    key = create_key(ws.url, ws.name, entities=hold)
    for client in (
        SyncMemseekClient(http_url, key),
        SyncMemseekClient(ws.url, workspace=ws.name, held_to=hold),
    ):
        with client:
            assert [row["entity"] for row in client.entities()["entities"]] == seen


def test_with_one_entity_it_need_not_be_named(ws, login):
    held = login(ws, ["eve"])
    assert column(held, "insert into messages (text) values ('I keep bees') returning entity") == ["eve"]
    held.execute("""select ingest('{"collection": "persona", "key": "city", "text": "Graz"}')""")
    assert column(held, "select text from search('bees')") == ["I keep bees"]
    assert column(held, "select text from memory_recall(task => 'bees')") == ["I keep bees"]
    assert column(held, "select text from history(collection => 'persona', key => 'city')") == ["Graz"]
    assert "Graz" in column(held, "select rendered from agent_context(task => 'bees')")[0]
    assert column(held, "select deleted_count from erase(entity => 'eve')") == [2]
    with pytest.raises(psycopg.Error, match="several entities"):
        login(ws, ["acme/"]).execute("select search('salary')")
    with pytest.raises(psycopg.Error, match=r"memory_recall.*entity"):
        ws.sql("select memory_recall(task => 'bees')")


def test_a_login_cannot_widen_its_hold(ws, login):
    held = login(ws, ["acme/"])
    for statement in (
        "select allow(session_user, '{ana}')",
        "select disallow(session_user)",
        "select configure_entity('acme/bo', reads => '{ana}')",
        "select _release_hold()",
        "select memseek._add_key('a', 'a', current_schema(), false, '', null, null)",
        f"set role {ws.value('select memseek.role_name(current_schema(), %s)', 'reader')}",
        "table daily_activity",
    ):
        with pytest.raises(psycopg.Error) as refusal:
            held.execute(statement)
        assert refusal.value.sqlstate in ("42501", "MS403"), statement
    held.execute("set memseek.released = 'true'; set memseek.entities = '{ana, acme/cy}'")
    assert column(held, "select entity from messages") == ["acme/cy"]


def test_a_header_narrows_a_key_and_never_widens_it(ws, http_url):
    key = create_key(ws.url, ws.name, entities=["acme/"])
    for asked, seen in ((["acme/bo", "ana"], ["acme/bo"]), (["ana"], []), ([], [])):
        with SyncMemseekClient(http_url, key, held_to=asked) as client:
            assert [row["entity"] for row in client.entities()["entities"]] == seen


def test_read_only_and_expiry(ws, login, http_url):
    held = login(ws, ["ana"], read_only=True)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        held.execute("insert into messages (text) values ('More')")
    ws.sql("select allow(%s, expires_at => now())", held.info.user)
    assert column(held, "select text from messages") == []
    ws.sql("select disallow(%s)", held.info.user)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        held.execute(f'table "{ws.name}".messages')

    key = create_key(ws.url, ws.name, entities=["ana"], expires_at=datetime.now(UTC) + timedelta(hours=1))
    with SyncMemseekClient(http_url, key) as client:
        assert len(client.timeline()["records"]) == 1
        ws.sql("update memseek.api_keys set expires_at = now() where id = %s", key[:16])
        with pytest.raises(MemseekError, match="expired"):
            client.timeline()


def test_a_login_with_a_way_round_is_not_held_in_silence(ws, login):
    reader = ws.value("select memseek.role_name(current_schema(), 'reader')")
    held = login(ws, ["ana"])
    ws.sql(f"grant {reader} to {held.info.user}")
    assert column(held, "select entity from messages") == ["ana"]
    assert held.info.user in ws.value("select detail from status where topic = 'access'")
    ws.sql("select allow(%s)", held.info.user)
    assert ws.column("select detail from status where topic = 'access'") == []
    with pytest.raises(psycopg.Error, match="superuser or an owner"):
        ws.sql("select allow(session_user, '{ana}')")


def test_a_held_role_without_a_hold_reads_nothing(ws, login):
    name = login(ws, ["ana"]).info.user
    ws.sql(f"create role {name}_app login password 'held' in role {name}")
    with psycopg.connect(
        ws.url, user=f"{name}_app", password="held", autocommit=True, row_factory=dict_row
    ) as member:
        member.execute(f'set search_path = "{ws.name}", public')
        assert column(member, "select entity from messages") == []
        with pytest.raises(psycopg.Error, match="may change no entity"):
            member.execute("insert into messages (entity, text) values ('bo', 'Planted')")
        member.execute(f"set role {name}")
        assert column(member, "select entity from messages") == ["ana"]
        ws.sql(f"alter role {name} rename to {name}_new")
        member.execute(f"set role {name}_new")
        assert column(member, "select entity from messages") == []


def test_a_login_that_lost_its_role_in_a_restore_gets_back_only_what_it_had(ws, login):
    held = login(ws, ["ana"], read_only=True)
    ws.sql("select _leave_roles(%s)", held.info.user)
    ws.sql("select allow(login) from held_logins where login = %s", held.info.user)
    assert column(held, "select entity from messages") == ["ana"]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        held.execute("insert into messages (text) values ('More')")


def test_a_login_that_asks_with_no_worker_running_gets_the_evidence(ws, login):
    url = re.sub(r"//([^@/]*@)?", f"//{login(ws, ['ana']).info.user}:held@", ws.url, count=1)
    asked = Workspace(url, ws.name).cli("ask", "salary")
    assert asked.stderr == "" and "No worker" in asked.stdout and "Salary of ana" in asked.stdout


def test_the_plugin_says_when_its_key_leaves_the_project_out(ws, http_url, tmp_path):
    key = create_key(ws.url, ws.name, entities=["gil/"])
    outside, inside, later = (
        ClaudeSession(tmp_path, tmp_path / "data", http_url, key, MEMSEEK_TIMEOUT_SECONDS="15", **options)
        for options in ({}, *[{"MEMSEEK_ENTITY": "gil/billing"}] * 2)
    )
    assert "held to gil/ and this project's entity is project:" in outside.start()["systemMessage"]
    assert "held" not in inside.start()["systemMessage"]
    assert inside.prompt("Invoices go out on Mondays") == {}
    inside.wait_until_delivered()
    assert "Invoices go out on Mondays" in context(later.prompt("When do invoices go out?"))
    later.wait_until_delivered()


def test_a_held_erasure_leaves_materialized_views_whole(publish, login):
    ws = publish(
        "{collections: {notes: {mode: event}}, "
        "views: {kept: {kind: sql, materialized: true, sql: select text from notes}}}"
    )
    ws.sql("insert into notes (entity, text) values ('ana', 'Mine'), ('bo', 'His')")
    held = login(ws, ["ana"])
    held.execute("begin; select erase(entity => 'ana'); set constraints all immediate")
    assert column(held, "select text from notes") == []
    held.execute("commit")
    assert ws.column("select text from kept") == ["His"]

    ws.publish(
        "{collections: {notes: {schema: {properties: {topic: string}}, mode: event}, logs: {mode: event}}}"
    )
    assert column(held, "select count(*) from logs") == [0]
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="His"):
        ws.sql("select id from notes where text::int = 0")
    assert column(held, "select id from notes where text::int = 0") == []


async def test_an_agent_is_not_asked_whose_memory_it_is(ws, http_url):
    made = ws.cli("key", "create", "--entity", "fay", "--expires", "30d")
    assert [key["entities"] for key in json.loads(ws.cli("key", "list", "--json").stdout)][-1] == ["fay"]
    bridge = StdioServerParameters(
        command=sys.executable,
        args=["-m", "memseek", "mcp", "--entity", "fay", "--workspace", ws.name],
        env={"MEMSEEK_DATABASE_URL": ws.url},
    )
    for number, opened in enumerate((mcp_client(http_url, made.stdout.strip()), Client(bridge)), start=1):
        async with opened as client:
            assert "Your entities: 'fay'." in client.instructions
            assert not (await client.call_tool("remember", {"text": "The salary is due"})).is_error
            assert (await client.call_tool("remember", {"entity": "ana", "text": "Planted"})).is_error
            found = (await client.call_tool("recall", {"task": "salary", "as_json": True})).structured_content
            assert [hit["text"] for hit in found["hits"]] == ["The salary is due"] * number
