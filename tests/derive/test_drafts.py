"""What the engine does for a model that is small, careless or dear."""

from datetime import date, timedelta

import jsonschema
import pytest

from tests.support.chat import rows, said, think
from tests.support.worker import drain

NOTHING = {"records": []}
CATALOG = """
collections:
  turns: {schema: {properties: {role: string, chat: string}}, context: {thread: chat}}
  claims: {}
  topics: {mode: keyed}
derivations:
  - name: claim
    trigger:
      write: {collections: [turns]}
      debounce_s: 3
      pace_s: 90
      urgent: {collections: [turns], where: {role: user}, phrases: [never, "don't", 永远, c++]}
    sources:
      new: {collections: [turns], skip_small_talk: true}
      earlier: {kind: recent, collections: [turns]}
    tasks:
      - id: found
        use: llm
        with: {prompt: "<old>\\n{{earlier.rendered}}\\n</old>\\n<new>\\n{{new.rendered}}\\n</new>"}
    emit: {collection: claims, cite_input: true, grounded: true, skip_repeats: true}
  - name: topic
    sources:
      new: {collections: [claims]}
      known: {kind: current, collections: [topics]}
    tasks:
      - id: found
        use: llm
        with:
          prompt: "Use keys such as `billing-migration`.\\n{{known.rendered}}\\n<new>\\n{{new.rendered}}\\n</new>"
          output_schema:
            type: object
            properties:
              records:
                type: array
                items:
                  type: object
                  required: [key, citations]
                  additionalProperties: false
                  properties:
                    key: {type: string}
                    text: {type: string}
                    retract: {type: boolean}
                    citations: {type: array, items: {type: string}}
    emit: {collection: topics, dynamic_keys: true, max_active_keys: 2, grounded: true}
"""


@pytest.fixture(scope="module")
def workspace(publish):
    return publish(CATALOG)


def say(workspace, entity, *texts, role="user"):
    return workspace.ingest(
        *({"collection": "turns", "entity": entity, "text": t, "content": {"role": role}} for t in texts)
    )


def writing(*drafts):
    """Each is a text, or a draft that cites the last new record unless it says otherwise."""

    def reply(request):
        cited = {"citations": list(rows(request, "new"))[-1:]}
        return {"records": [cited | ({"text": d} if isinstance(d, str) else d) for d in drafts]}

    return reply


def stored(workspace, entity, collection="claims"):
    return sorted(workspace.column(f"select text from {collection} where entity = %s", entity))


def last_run(workspace, entity):
    return workspace.sql(
        "select status, calls, dropped from runs where entity = %s order by seq desc", entity
    )[0]


def sent_schema(request):
    return request.body["response_format"]["json_schema"]["schema"]


def test_bad_drafts_are_dropped_in_sight_and_their_siblings_kept(workspace, server, entity):
    say(workspace, entity, "I moved to Graz and I am allergic to peanuts")
    server.chat = writing(
        "The user moved to Graz in 2026",
        "Works on the billing migration",
        "role user | Understood.",
        {"text": "Moved", "citations": ["r9"]},
        {"text": 7},
        "Has a peanut allergy",
    )
    think(workspace, server)
    assert stored(workspace, entity) == ["Has a peanut allergy", "The user moved to Graz in 2026"]
    dropped = ["ungrounded", "ungrounded", "invalid", "invalid"]
    assert last_run(workspace, entity) == {"status": "ok", "calls": 2, "dropped": dropped}
    assert workspace.value("select count from status where topic = 'dropped drafts'") >= 4


def test_a_claim_may_put_its_evidence_in_other_words(workspace, server, entity):
    # So that these words have vectors.
    workspace.ingest({"collection": "topics", "entity": entity, "key": "k", "text": "physician puppy violin"})
    say(workspace, entity, "I am a doctor, I keep bees and I have a dog")
    drain(workspace)
    workspace.sql("select _resume_jobs()")
    server.chat = writing("Is a physician", "Owns a puppy", "Is a beekeeper", "Plays the violin daily")
    think(workspace, server)
    assert stored(workspace, entity) == ["Is a beekeeper", "Is a physician", "Owns a puppy"]


def test_an_answer_also_cites_the_question_that_gave_it_its_words(workspace, server, entity):
    (asked,) = say(workspace, entity, "Shall invoices go out on Mondays?", role="assistant")
    server.chat = lambda request: NOTHING
    think(workspace, server)
    (agreed,) = say(workspace, entity, "Yes")
    server.chat = writing("Invoices go out on Mondays")
    think(workspace, server)
    request = server.chat_requests[1]
    citations = sent_schema(request)["properties"]["records"]["items"]["properties"]["citations"]
    assert citations["items"]["enum"] == list(rows(request, "new"))
    cited = workspace.value(
        "select derived_from::text[] from records where entity = %s and depth = 1", entity
    )
    assert cited == [asked, agreed]


def test_small_talk_makes_no_call(workspace, server, entity):
    say(workspace, entity, "hi!")
    say(workspace, entity, "Hello! How can I help you today?", role="assistant")
    say(workspace, entity, "ok, thanks", "Danke!")
    think(workspace, server)
    assert (server.chat_requests, last_run(workspace, entity)["status"]) == ([], "noop")
    meant = ["I can't", "Do not help me", "Hi, I'm Ana", "42", "I am not well", "я вегетарианец"]
    assert not any(workspace.column("select memseek.is_small_talk(unnest(%s::text[]))", meant))


def test_a_repeat_is_dropped_though_it_was_not_shown(workspace, server, entity):
    workspace.ingest({"collection": "claims", "entity": entity, "text": "Can swim, and lives in Graz."})
    say(workspace, entity, "I can swim, or rather I can't, and I live in Graz")
    negated = "Can't swim and lives in Graz"
    server.chat = writing("can swim and  lives in graz", negated, negated, f"{negated}.")
    think(workspace, server)
    assert stored(workspace, entity) == ["Can swim, and lives in Graz.", negated]
    assert last_run(workspace, entity) == {"status": "ok", "calls": 1, "dropped": []}


def test_the_schema_admits_only_keyed_drafts_that_can_be_stored(workspace, server, entity):
    workspace.ingest(
        {"collection": "topics", "entity": entity, "key": "home", "text": "Graz"},
        {"collection": "claims", "entity": entity, "text": "Is allergic to peanuts"},
    )
    workspace.client.run_processor("topic", entity=entity)
    keys = ["billing-migration", "diet", "diet", "one-too-many"]
    server.chat = writing(*({"key": key, "text": "Peanuts" + "!" * n} for n, key in enumerate(keys)))
    think(workspace, server)
    assert stored(workspace, entity, "topics") == ["Graz", "Peanuts!"]
    assert last_run(workspace, entity)["dropped"] == ["ungrounded", "invalid", "invalid"]

    schema = sent_schema(server.chat_requests[0])
    assert list(schema["properties"]["records"]["items"]["anyOf"][0]["properties"]) == [
        "key",
        "text",
        "citations",
    ]

    def admits(**draft):
        return jsonschema.Draft202012Validator(schema).is_valid({"records": [draft | {"citations": ["r1"]}]})

    assert admits(key="new", text="x") and admits(key="home", retract=True)
    assert not any(
        [admits(key="home", retract=True, text="x"), admits(key="new", retract=True), admits(key="new")]
    )


def test_a_live_chat_is_paced_but_a_rule_is_read_at_once(workspace, server, entity):
    def wait():
        query = """select extract(epoch from run_after - clock_timestamp()) from jobs
            where entity = %s and name = 'claim' and state <> 'done'"""
        return workspace.value(query, entity)

    say(workspace, entity, "I keep bees")
    assert wait() <= 3
    server.chat = lambda request: NOTHING
    think(workspace, server)
    say(workspace, entity, "Nevertheless I sell the honey")
    say(workspace, entity, "Never heat honey", role="assistant")
    assert 60 < wait() <= 90
    say(workspace, entity, "Don’t write in capitals")
    assert wait() <= 1
    think(workspace, server)
    assert [said(row)[:5] for row in rows(server.chat_requests[1], "new").values()] == [
        "Never",
        "Never",
        "Don’t",
    ]
    say(workspace, entity, "I have a cat")
    assert workspace.client.call("hurry", entity=entity) == {"hurried": 1} and wait() <= 0
    think(workspace, server)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            "The day before yesterday, and Yesterday",
            "day before yesterday = 2025-03-08, yesterday = 2025-03-09",
        ),
        ("two weeks ago, in 3 days", "two weeks ago = 2025-02-24, in 3 days = 2025-03-13"),
        ("last month and a year ago", "last month = 2025-02, a year ago = 2024"),
        ("next week, last weekend", "next week = week of 2025-03-17, last weekend = 2025-03-08"),
        ("Ich bin gestern umgezogen", "gestern = 2025-03-09"),
        ("at last, a weekly report; within days", None),
    ],
)
def test_relative_dates_are_worked_out(workspace, text, told):
    assert workspace.value("select memseek.relative_dates(%s, '2025-03-10')", text) == told


def test_a_named_weekday_is_the_nearest_that_way(workspace):
    for today in (date(2025, 3, 10) + timedelta(days=n) for n in range(7)):
        for way, sign in (("last", -1), ("next", 1)):
            for day in (today + timedelta(days=sign * n) for n in range(1, 8)):
                phrase = f"{way} {day:%A}".lower()
                assert (
                    workspace.value("select memseek.relative_dates(%s, %s)", phrase, today)
                    == f"{phrase} = {day}"
                )
