"""An entity that reads others, and whose saved answers are whose."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from memseek.sdk import SyncMemseekClient
from tests.context.parrot import parrot
from tests.support.chat import restate, think
from tests.support.traces import holders
from tests.support.worker import wait_until

TEXTS = {
    "ana": "The budget of Ana",
    "acme": "The budget of the team",
    "corp": "The budget of the board",
    "bo": "The budget of Bo",
}
NOTE = "This is the memory of entity ana. Rows of any other entity are shared with it."


@pytest.fixture(scope="module")
def ws(publish):
    ws = publish("agent_memory")
    ws.ingest(*({"collection": "messages", "entity": name, "text": text} for name, text in TEXTS.items()))
    ws.sql(
        "insert into memories (entity, text, memory_kind, priority) "
        "values ('acme', 'Never deploy on Fridays', 'instruction', 95)"
    )
    ws.sql("insert into persona (entity, key, text) values ('acme', 'stack', 'Uses PostgreSQL')")
    ws.sql("select configure_entity('ana', reads => '{acme}'), configure_entity('acme', reads => '{corp}')")
    ws.sql("delete from _pending")
    return ws


def answered(ws, server, client, question, **options):
    server.chat = parrot
    with ThreadPoolExecutor(1) as thread:
        asking = thread.submit(client.answer, question=question, **options)
        wait_until(lambda: think(ws, server) is not None and asking.done())
        return asking.result()


def test_searches_and_views_say_whose_each_row_is(ws):
    mine = {"ana": TEXTS["ana"], "acme": TEXTS["acme"]}
    for query in ("search('budget', 'ana', mode => 'text')", "memory_recall('ana', 'budget')"):
        assert {row["entity"]: row["text"] for row in ws.sql(f"select * from {query}")} == mine
    hits = ws.client.query_view("memory_recall", entity="ana", task="budget")["hits"]
    assert {hit["entity"]: hit["text"] for hit in hits} == mine
    assert ws.column("select entity from search('budget', 'bo', mode => 'text')") == ["bo"]


def test_the_brief_keeps_to_shared_rules(ws):
    brief = ws.value("select rendered from agent_context('ana', 'budget')")
    rules, persona, relevant = brief.split("## ")[1:]
    assert "entity acme | Never deploy on Fridays" in rules and "entity acme" in persona
    assert f"entity acme | user | {TEXTS['acme']}" in relevant
    assert brief.count(NOTE) == rules.count(NOTE) == 1
    assert TEXTS["ana"] in relevant and "board" not in brief
    assert "entity" not in ws.value("select rendered from agent_context('bo', 'budget')")


def test_shared_memory_is_read_only_and_is_not_passed_on(ws, login):
    held = login(ws, ["ana"])
    assert {row["entity"] for row in held.execute("table messages")} == {"ana", "acme"}
    assert [
        row["entity"] for row in held.execute("select * from search('budget', 'acme', mode => 'text')")
    ] == ["acme"]
    for statement in (
        "insert into messages (entity, text) values ('acme', 'Planted')",
        "update memories set text = 'Deploy on Fridays'",
        "select forget(id) from memories",
        "select erase(entity => 'acme')",
        "select erase(ids => array(select id from memories))",
    ):
        with pytest.raises(psycopg.Error, match="may change only ana"):
            held.execute(statement)


@pytest.mark.parametrize("removal", ["forget(%s)", "correct(%s, 'No budget')", "erase(ids => array[%s])"])
def test_removing_ones_own_claim_leaves_the_shared_turn_that_it_cites_alone(ws, login, removal):
    held = login(ws, ["ana"])
    claim = held.execute(
        "insert into memories (text, derived_from) select 'A team budget', array[id] from messages "
        "where entity = 'acme' returning id"
    ).fetchone()["id"]
    held.execute(f"select {removal}", [claim])
    brief = ws.client.render_artifact("agent_context", entity="acme", task="budget")["rendered"]
    assert TEXTS["acme"] in brief and "claim superseded" not in brief
    assert ws.sql("table _struck") == []
    ws.sql(
        "select erase(ids => array_agg(id)) from records "
        "where (entity, collection) = ('ana', 'memories') having count(*) > 0"
    )
    ws.sql("delete from _pending")


def test_an_answer_draws_on_shared_memory_and_is_saved_for_its_asker(ws, server):
    with SyncMemseekClient(ws.url, workspace=ws.name, held_to="ana") as client:
        saved = [
            answered(ws, server, client, "budget", save=True, **about)["saved_id"]
            for about in ({}, {"entities": ["acme", "bo"]})
        ]
    own, about_others = (request.prompt for request in server.chat_requests)
    assert TEXTS["ana"] in own and f"entity acme | user | {TEXTS['acme']}" in own
    assert NOTE in own
    assert TEXTS["acme"] in about_others and not any(word in own + about_others for word in ("board", "Bo"))
    assert [ws.client.record(id_)["entity"] for id_ in saved] == ["ana", "ana"]
    several = answered(ws, server, ws.client, "budget", entities=["ana", "bo"], save=True)
    assert ws.client.record(several["saved_id"])["entity"] == "answer"


def test_no_internal_entity_counts_as_a_second_one(publish, server):
    ws = publish("agent_memory")
    ws.sql("insert into messages (entity, text) values ('me', 'I keep bees')")
    answered(ws, server, ws.client, "bees", save=True)
    ws.client.feedback.for_use(
        ws.client.artifact("agent_context").bind({"entity": "me", "task": "bees"}).id
    ).thumbs_up()
    assert ws.column("select distinct entity from records order by 1") == ["artifact:agent_context", "me"]
    assert "I keep bees" in ws.column("select text from search('bees')")


def test_a_derivation_reads_its_own_entity_alone(publish, server):
    ws = publish("""
collections: {notes: {mode: event}, claims: {mode: event}}
views:
  about: {parameters: {entity: string}, query: {q: budget, scope: {entities: ["{{entity}}"]}}}
derivations:
  - name: claim
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}, seen: {kind: view, view: about}, near: {kind: related, collections: [notes]}}
    tasks:
      - {id: found, use: search, with: {q: budget, spec: {}}}
      - {id: said, use: llm, with: {prompt: "{{new.rendered}}\\n{{seen.rendered}}\\n{{near.rendered}} {{found}}"}}
    emit: {collection: claims}
""")
    ws.sql("select configure_entity('ana', reads => '{acme}')")
    ws.ingest(*({"collection": "notes", "entity": name, "text": TEXTS[name]} for name in ("ana", "acme")))
    server.chat = lambda request: {"records": restate(request)["records"][:1]}
    think(ws, server)
    assert sorted(("Ana" in r.prompt, "team" in r.prompt) for r in server.chat_requests) == [
        (False, True),
        (True, False),
    ]


def test_a_sql_task_searches_its_own_entity_alone(publish):
    ws = publish("""
collections: {notes: {mode: event}, echoes: {mode: event}}
derivations:
  - name: echo
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}}
    tasks:
      - id: near
        use: sql
        with:
          query: |
            select array[c.id] as citations, 'Seen: ' || concat((
                select string_agg(text, ', ')
                from search('team', c.entity, collections => '{notes}', mode => 'text'))) as text
            from new c
    emit: {collection: echoes}
""")
    ws.sql("select configure_entity('ana', reads => '{acme}')")
    ws.ingest({"collection": "notes", "entity": "acme", "text": TEXTS["acme"]})
    with ws.connect() as connection, connection.transaction():
        connection.execute("insert into notes (entity, text) values ('ana', 'Mine')")
        assert connection.execute("select text from search('team', 'ana', mode => 'text')").fetchall()
    assert ws.column("select text from echoes where entity = 'ana'") == ["Seen: "]


def test_the_command_line_says_whose_each_row_is(ws):
    for command in ("search", "ask"):
        assert "  acme messages" in ws.cli(command, "budget", "--entity", "ana").stdout
    assert "bo messages" not in ws.cli("search", "budget", "--entity", "bo").stdout


@pytest.mark.parametrize("owner", ["ana", "artifact:ana"])
def test_a_saved_answer_is_repaired_only_from_what_its_entity_may_read(publish, server, owner):
    ws = publish("gbrain")
    ws.sql(
        "insert into pages (entity, key, body) "
        "values (%s, 'a', 'The budget of Ana'), ('bo', 'a', 'The budget of Bo')",
        owner,
    )
    planted = {"question": "budget", "entities": [owner, "bo"], "seen": ["%"]}
    cited = ws.column("select id::text from pages where entity = %s", owner)
    ws.ingest(
        {
            "collection": "syntheses",
            "entity": owner,
            "key": "q",
            "text": "?",
            "content": planted,
            "derived_from": cited,
        }
    )
    ws.sql("update pages set body = body || ' grew'")
    ws.sql("delete from _pending")
    ws.client.run_processor("repair_synthesis", entity=owner)
    server.chat = parrot
    think(ws, server)
    (request,) = server.chat_requests
    assert "Ana grew" in request.prompt and "Bo" not in request.prompt


def test_an_erased_entity_leaves_its_name_with_nobody(publish, server):
    ws = publish("agent_memory")
    ws.sql("insert into messages (entity, text) values ('acme', 'Closed in August'), ('bo', 'I keep goats')")
    ws.sql(
        "select configure_entity('bo', reads => '{acme, corp}'), configure_entity('cy', reads => '{acme}')"
    )
    ws.sql("delete from _pending")
    for entities in (["acme", "bo"], ["acme", "bo", "cy"]):
        answered(ws, server, ws.client, "goats", entities=entities, save=True)
    kept = answered(ws, server, ws.client, "goats", entities=["bo"], save=True)["saved_id"]
    ws.client.erase(entity="acme")
    assert holders(ws, "acme") == set()
    assert ws.column("select id::text from syntheses") == [kept]
    assert ws.sql("select entity, reads from _entities") == [{"entity": "bo", "reads": ["corp"]}]

    # These two never had a record.
    answered(ws, server, ws.client, "goats", entities=["stranger"])
    ws.sql("select erase(entity => 'stranger'), erase(entity => 'corp')")
    assert holders(ws, "stranger|corp") == set()


def test_nobody_is_held_to_the_answers_of_several_users(ws, server):
    answered(ws, server, ws.client, "What is the budget?", entities=["ana", "bo"], save=True)
    assert ws.client.timeline(entity="answer")["records"]
    with SyncMemseekClient(ws.url, workspace=ws.name, held_to=["answer"]) as client:
        assert client.timeline(entity="answer")["records"] == []


def test_nobody_is_held_to_everyones_feedback(ws, login):
    name = "artifact:agent_context"
    use = ws.client.artifact("agent_context").bind({"entity": "bo", "task": "budget"})
    assert ws.client.feedback.for_use(use.id).thumbs_up()["entity"] == name
    with SyncMemseekClient(ws.url, workspace=ws.name, held_to=[name]) as client:
        assert client.timeline(entity=name)["records"] == []
    held = login(ws, [name, "ana"])
    assert {row["entity"] for row in held.execute("table records")} == {"ana", "acme"}
    with pytest.raises(psycopg.Error, match="may change only ana"):
        held.execute("insert into messages (entity, text) values (%s, 'Planted')", [name])
    with pytest.raises(psycopg.Error, match="nothing was erased"):
        held.execute("select erase(entity => %s)", [name])


def test_memory_finds_shared_memories_and_says_whose_they_are(publish):
    ws = publish("task_memory")
    ws.sql(
        "select memory_add('The budget is tight', 'bot', 'ana'), memory_add('The budget is shared', 'team')"
    )
    ws.sql("select configure_entity('bot/ana', reads => '{team}')")
    assert set(ws.column("select agent_id from memory_search('budget', 'bot', 'ana')")) == {"bot", "team"}
    block = ws.value("select memory_context_block('budget', 'bot', 'ana') ->> 'text'")
    assert "(of team) The budget is shared" in block and block.count("(of ") == 1
    assert ws.column("select agent_id from memory_list('bot', 'ana')") == ["bot"]


def test_memory_keeps_to_the_callers_entities_whatever_a_record_names(publish, login):
    ws = publish("task_memory")
    ws.sql(
        "select configure_entity(name, reads => '{team}') from unnest('{bot/ana, bot/bo}'::text[]) as name"
    )
    event = ws.value("select task_record_event('user', 'user_message', 'We moved', 'team') ->> 'event_id'")
    bos = ws.value(
        "insert into memories (entity, text, derived_from) "
        "values ('bot/bo', 'Bo hates it', array[%s::uuid]) returning id",
        event,
    )
    held = login(ws, ["bot/ana"])
    assert held.execute("select * from memory_citing(array[%s::uuid])", [event]).fetchall() == []

    own = held.execute(
        "insert into memories (text, memory_id) values ('Mine', %s) returning id", [bos]
    ).fetchone()["id"]
    assert held.execute("select content from memory_get(%s)", [own]).fetchone() == {"content": "Mine"}
    held.execute("select memory_forget(%s)", [own])
    assert ws.column("select text from memories") == ["Bo hates it"]
