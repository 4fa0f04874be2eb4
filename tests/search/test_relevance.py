"""Whether anything fits, with the real local model: in searches, views, briefs and answers."""

import pytest

from tests.support.worker import drain

SAID = {
    "ana": [
        "I moved to Graz",
        "I drive a blue Skoda",
        "My sister Ines is getting married in June",
        "I am allergic to peanuts",
        "Yes, thanks, that is the one",
        "We adopted a beagle called Bruno",
        "OPS-4172 is a TLS error in src/net/pool.py",
    ],
    "jan": [
        "Ich bin nach Graz gezogen",
        "Der Vermieter hat die Miete erhöht",
        "Das ist der Hund, der Bruno heißt",
    ],
    "mei": ["我对花生过敏", "房东又涨房租了", "我在儿童医院当护士"],
}
REAL = [
    ("ana", "where does Ana live", 0),
    ("ana", "Where do I live?", 0),
    ("ana", "what car do I have", 1),
    ("ana", "when is the wedding", 2),
    ("ana", "What do you know about me?", None),
    ("ana", "what happened on 3 May 2024", None),
    ("ana", "OPS-4172", 6),
    ("jan", "Wie hoch ist die Miete?", 1),
    ("mei", "我对什么过敏？", 0),
]
UNRELATED = [
    *(("ana", text) for text in ("Capital of Mongolia", "Who won the war in 2024?", "How do I sort a list?")),
    *(("ana", text) for text in ("yes", "Thanks!", "ok, thanks", "that is", "👍")),
    ("jan", "Was ist die Hauptstadt der Mongolei?"),
    ("jan", "Ja, danke"),
    ("mei", "蒙古的首都是哪里？"),
]


@pytest.fixture(scope="module")
def workspace(publish):
    workspace = publish("agent_memory")
    message = {"collection": "messages", "occurred_at": "2024-05-03T09:00:00Z"}
    workspace.ingest(
        *(
            message | {"entity": entity, "text": text, "content": {"role": "user", "session_id": text}}
            for entity, texts in SAID.items()
            for text in texts
        )
    )
    rule = {"memory_kind": "instruction", "priority": 90}
    workspace.ingest({"collection": "memories", "entity": "ana", "text": "Be brief", "content": rule})
    drain(workspace, vocabulary_size=3000)
    return workspace


def found(workspace, entity, query, mode="hybrid"):
    return workspace.column(
        "select text from search(%s, %s, mode => %s, min_relevance => 0.1)", query, entity, mode
    )


@pytest.mark.parametrize(("entity", "query", "answer"), REAL)
def test_a_real_question_passes_the_floor(workspace, entity, query, answer):
    texts = found(workspace, entity, query)
    assert texts if answer is None else SAID[entity][answer] in texts


@pytest.mark.parametrize("mode", ["hybrid", "text", "vector"])
def test_an_unrelated_one_does_not(workspace, mode):
    assert [query for entity, query in UNRELATED if found(workspace, entity, query, mode)] == []


def test_the_floor_drops_the_unrelated_tail_of_a_real_question(workspace):
    hits = workspace.sql("select text, relevance from search('peanut allergy', 'ana')")
    assert [hit["relevance"] for hit in hits] == sorted((hit["relevance"] for hit in hits), reverse=True)
    assert hits[0]["relevance"] > 0.9
    assert len(hits) > 5
    assert found(workspace, "ana", "peanut allergy") == ["I am allergic to peanuts"]


def test_a_record_with_no_vector_yet_is_judged_by_its_words(workspace):
    workspace.ingest({"collection": "messages", "entity": "bo", "text": "The integration tests need the VPN"})
    assert found(workspace, "bo", "why do the tests time out") == ["The integration tests need the VPN"]


def test_every_interface_gives_relevance_and_takes_a_floor(workspace):
    client = workspace.client
    asks = [
        lambda q, **floor: client.search(query=q, entity="ana", **floor)["hits"],
        lambda q, **floor: client.call("quick_search", q=q, entity="ana", **floor)["hits"],
        lambda q, **floor: client.query_view("memory_recall", task=q, entity="ana", **floor)["hits"],
        lambda q, **floor: client.search(query=q, entity="ana", rank=["text_match"], **floor)["hits"],
        lambda q, min_relevance=0: workspace.sql(
            "select * from memory_recall('ana', %s, min_relevance => %s::numeric)", q, min_relevance
        ),
        lambda q, **floor: client.call(
            "search",
            spec={"q": q, "scope": {"entities": ["ana"]}, "sources": [{"name": "a"}, {"name": "b"}], **floor},
        )["hits"],
    ]
    for ask in asks:
        assert 0 < max(hit["relevance"] for hit in ask("Capital of Mongolia")) < 0.1
        assert ask("thanks") != []
        assert ask("thanks", min_relevance=0.1) == []
        assert [hit["relevance"] > 0.9 for hit in ask("peanut allergy", min_relevance=0.5)] == [True]


def test_a_list_has_no_relevance_and_no_floor(workspace):
    hits = workspace.client.search(query="thanks", entity="jan", mode="recent", min_relevance=0.5)["hits"]
    assert [hit["relevance"] for hit in hits] == [None] * 3


@pytest.mark.parametrize(
    "call", ["search('x', 'ana', min_relevance => 2)", """api_search('{"q": "x", "min_relevance": -1}')"""]
)
def test_a_floor_out_of_range_is_refused(workspace, call):
    with pytest.raises(Exception, match="min_relevance"):
        workspace.sql(f"select {call}")


def test_a_brief_keeps_its_rules_and_leaves_out_what_is_unrelated(workspace):
    def shown(task):
        brief = workspace.client.render_artifact("agent_context", entity="ana", task=task)["rendered"]
        return [text for text in ["Be brief", *SAID["ana"]] if text in brief]

    assert shown("Capital of Mongolia") == shown("thanks") == ["Be brief"]
    assert shown("peanut allergy") == ["Be brief", "I am allergic to peanuts"]


def test_no_model_is_asked_when_nothing_is_relevant(workspace):
    def first_step(**request):
        request |= {"question": "Capital of Mongolia", "entities": ["ana"]}
        return workspace.value("select _step_answer(null, %s, null)", request)

    result = first_step()["result"]
    assert (result["status"], result["answer"]) == ("not_found", "Nothing in memory answers this.")
    assert "Graz" in first_step(since="2024-01-01T00:00:00Z")["request"]["prompt"]
