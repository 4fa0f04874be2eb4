"""What a person corrects, forgets or erases stays so, and takes only what came from it."""

import pytest

from tests.decisions.models import brief, each_message, id_of, model, nothing, say, summary, texts
from tests.support.chat import replace_nearest, rows, said, statement, think
from tests.support.traces import holders
from tests.support.worker import drain

RULE = "Always deploy on Fridays"
WIFI = "my wifi code is 4711"
ADDRESS = "I live at Elmweg 5"
BEES = "I keep bees"
REMOVALS = {
    "erase": "select erase(ids => array[%s::uuid])",
    "forget": "select forget(%s)",
    "delete": "delete from memories where id = %s",
    "correct": "select correct(%s, 'Ship on Mondays')",
}


@pytest.fixture(scope="module")
def workspace(publish):
    return publish("agent_memory")


def learn(workspace, server, entity, *messages, chat=None):
    server.chat = chat or model()
    ids = [say(workspace, entity, text) for text in messages]
    think(workspace, server)
    return ids


@pytest.mark.parametrize("removal", REMOVALS)
def test_nothing_brings_a_removed_rule_back(workspace, server, entity, removal):
    _, wifi = learn(workspace, server, entity, RULE, WIFI)
    workspace.sql(REMOVALS[removal], id_of(workspace, "memories", entity, RULE))
    assert "Fridays" not in brief(workspace, entity, "deploy on Fridays")

    workspace.client.erase(record_ids=[wifi])
    workspace.sql("select api_rebind_cursor('l1_extract', %s, 'reset')", entity)
    learn(workspace, server, entity, BEES)
    say(workspace, entity, RULE, occurred_at="2020-01-01")
    think(workspace, server)
    expected = [BEES, "Ship on Mondays"] if removal == "correct" else [BEES]
    assert texts(workspace, "memories", entity) == expected
    assert "Fridays" not in "".join(texts(workspace, "scenes", entity) + texts(workspace, "persona", entity))

    # Saying it again now is a new decision.
    learn(workspace, server, entity, RULE)
    assert RULE in texts(workspace, "memories", entity)


def test_the_turn_behind_a_forgotten_claim_leaves_prompts_but_not_the_transcript(workspace, server, entity):
    turn, _ = learn(workspace, server, entity, ADDRESS, BEES)
    report = workspace.value("select api_forget(%s)", id_of(workspace, "memories", entity, ADDRESS))
    assert report["withheld"] == [turn]
    assert [row["collection"] for row in report["withdrawn"]] == ["scenes", "persona"]
    assert workspace.column(
        "select id::text from search('Elmweg', entity => %s, mode => 'text')", entity
    ) == [turn]
    assert "Elmweg" not in brief(workspace, entity, "where is Elmweg")
    server.chat_requests.clear()
    learn(workspace, server, entity, "I row")
    assert not any("Elmweg" in r.prompt for r in server.chat_requests if "<new_messages" in r.prompt)


@pytest.mark.parametrize("removal", ["forget", "erase", "correct"])
def test_a_reply_that_repeats_a_removed_claim_leaves_the_brief(workspace, server, entity, removal):
    say(workspace, entity, ADDRESS)
    for reply in ("Noted, you live at Elmweg 5", "Do you live alone?"):
        say(workspace, entity, reply, role="assistant")
    learn(workspace, server, entity, chat=model(lambda request: each_message(request)[:1]))
    workspace.sql(REMOVALS[removal], id_of(workspace, "memories", entity, ADDRESS))
    served = brief(workspace, entity, "where do I live")
    assert "Elmweg" not in served and "alone" in served


def test_editing_a_memorys_priority_undoes_no_correction(workspace, server, entity):
    learn(workspace, server, entity, BEES)
    workspace.sql("select correct(id, 'Has a garden') from persona where entity = %s", entity)
    workspace.sql("update memories set priority = 10 where entity = %s", entity)
    think(workspace, server)
    assert texts(workspace, "persona", entity) == ["Has a garden"]


@pytest.mark.parametrize("removal", ["forget", "erase"])
def test_editing_a_turns_properties_does_not_say_it_again(workspace, server, entity, removal):
    learn(workspace, server, entity, ADDRESS, BEES)
    workspace.sql(REMOVALS[removal], id_of(workspace, "memories", entity, ADDRESS))
    workspace.sql("update messages set speaker = 'Ana' where entity = %s", entity)
    think(workspace, server)
    assert texts(workspace, "memories", entity) == [BEES]
    assert "Elmweg" not in brief(workspace, entity, "where is Elmweg")


@pytest.mark.parametrize("removal", ["forget", "erase"])
def test_the_reviser_sees_what_was_withdrawn_unless_it_was_erased(workspace, server, entity, removal):
    learn(workspace, server, entity, ADDRESS, BEES)
    workspace.sql(REMOVALS[removal], id_of(workspace, "memories", entity, ADDRESS))
    assert texts(workspace, "scenes", entity) == texts(workspace, "persona", entity) == []

    server.chat_requests.clear()
    think(workspace, server)
    scene, _ = server.chat_requests
    shown = [said(row) for row in rows(scene, "new_memories").values()]
    withdrawn = [
        f"retracted; leave this out of everything: {ADDRESS}",
        f"outdated; write it again, without what is retracted: {ADDRESS}; {BEES}",
    ]
    assert shown == [*(withdrawn if removal == "forget" else []), BEES]
    assert texts(workspace, "scenes", entity) == texts(workspace, "persona", entity) == [BEES]


def test_a_reviser_that_repeats_what_was_withdrawn_is_asked_without_it(workspace, server, entity):
    def echo(request):
        shown = rows(request)
        return [{"key": "home", "text": " ".join(map(said, shown.values()))[:400], "citations": list(shown)}]

    learn(workspace, server, entity, ADDRESS, BEES)
    workspace.sql("select forget(%s)", id_of(workspace, "memories", entity, ADDRESS))
    server.chat = model(summarize=echo)
    think(workspace, server)
    assert texts(workspace, "scenes", entity) == texts(workspace, "persona", entity) == [BEES]


def test_a_claim_that_is_forgotten_during_a_run_is_not_summarized(workspace, server, entity):
    def forgetting_meanwhile(request):
        workspace.sql("delete from memories where entity = %s and text = %s", entity, ADDRESS)
        return summary(request)

    learn(workspace, server, entity, ADDRESS, BEES, chat=model(summarize=forgetting_meanwhile))
    assert texts(workspace, "scenes", entity) == [BEES]


def test_what_a_person_wrote_is_never_collateral(workspace, server, entity):
    server.reconcile = replace_nearest
    by_hand = {"collection": "memories", "entity": entity}
    (rule,) = workspace.ingest(by_hand | {"text": RULE})
    workspace.sql("insert into scenes (entity, key, text) values (%s, 'home', 'My own summary')", entity)
    (wifi,) = learn(workspace, server, entity, WIFI)
    (note,) = workspace.ingest(by_hand | {"text": "The router is upstairs", "derived_from": [wifi]})
    assert RULE not in texts(workspace, "memories", entity)

    workspace.client.erase(record_ids=[wifi])
    assert workspace.sql(
        "select id::text, derived_from from memories where entity = %s order by text", entity
    ) == [
        {"id": rule, "derived_from": []},
        {"id": note, "derived_from": []},
    ]
    assert texts(workspace, "scenes", entity) == ["My own summary"]
    assert workspace.column(
        "select id::text from search('Fridays', entity => %s, mode => 'text')", entity
    ) == [rule]
    assert holders(workspace, "wifi") == set()


def test_a_slot_goes_on_from_the_version_that_came_back(workspace, server, entity):
    workspace.sql("insert into scenes (entity, key, text) values (%s, 'home', 'Mine')", entity)
    (wifi,) = learn(workspace, server, entity, WIFI)
    workspace.sql("select forget(%s)", wifi)
    workspace.sql("update scenes set text = 'Mine again' where entity = %s", entity)
    assert workspace.sql("select text, ended_by from history(%s, 'scenes', 'home')", entity) == [
        {"text": "Mine again", "ended_by": None},
        {"text": f"Mine; {WIFI}", "ended_by": "evidence"},
        {"text": "Mine", "ended_by": "person"},
    ]


def test_only_later_evidence_replaces_a_correction(workspace, server, entity):
    learn(workspace, server, entity, "I live in Porto", chat=model(summarize=nothing))
    say(workspace, entity, "Our flat is in Lisbon")
    workspace.sql("update memories set text = 'Lives in Graz' where entity = %s", entity)
    server.reconcile = replace_nearest
    think(workspace, server)
    assert texts(workspace, "memories", entity) == ["Lives in Graz"]
    learn(workspace, server, entity, "I moved to Oslo", chat=server.chat)
    history = "select text, ended_by from records where entity = %s and collection = 'memories' order by seq"
    assert workspace.sql(history, entity) == [
        {"text": "I live in Porto", "ended_by": "person"},
        {"text": "Lives in Graz", "ended_by": "run"},
        {"text": "I moved to Oslo", "ended_by": None},
    ]


def test_erasing_one_message_of_many_takes_only_what_came_from_it(workspace, server, entity):
    def in_its_manner(request):
        return [draft | {"text": f"The user said: {draft['text']}"} for draft in each_message(request)]

    others = [f"The user has fact number {n}" for n in range(200)]
    first, *_ = learn(workspace, server, entity, f"The user says {WIFI}", *others, chat=model(in_its_manner))
    kept = workspace.column(
        "select id from memories where entity = %s and text !~ 'wifi' order by id", entity
    )
    server.chat_requests.clear()
    workspace.client.erase(record_ids=[first])
    think(workspace, server)
    assert workspace.column("select id from memories where entity = %s order by id", entity) == kept
    assert len(kept) == 200 and len(server.chat_requests) == 2
    assert len(texts(workspace, "scenes", entity)) == len(texts(workspace, "persona", entity)) == 1
    assert holders(workspace, "wifi") == set()


def test_a_paraphrase_that_cites_something_else_goes_too(publish, server):
    workspace = publish("agent_memory")
    drafts = {"I like green tea": ["Enjoys green tea", "Has a baby on the way"], BEES: ["Is a beekeeper"]}

    def paraphrasing(request):
        shown = rows(request, "new_messages").items()
        return [statement(text, handle) for handle, row in shown for text in drafts.get(said(row), [])]

    secret, *_ = learn(workspace, server, "ana", "I am pregnant", *drafts, chat=model(paraphrasing, nothing))
    drain(workspace)
    workspace.client.erase(record_ids=[secret])
    assert texts(workspace, "memories", "ana") == ["Enjoys green tea", "Is a beekeeper"]
