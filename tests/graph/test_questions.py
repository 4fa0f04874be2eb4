"""A query that names a page and a relation gets that page's neighbours first."""

import pytest

from tests.graph.conftest import Brain

PAGES = {
    "companies/acme": "# Acme\n\nAnvils. Founded by [[Maya Chen]]. Its CTO, [[Omar]], left school early. "
    "Backers include [[Fund]].",
    "companies/acme-labs": "# Acme Labs\n\nTongs. [[Omar]] advises the company.",
    "companies/beta": "# Beta, Inc.\n\nRopes. Acme is its rival. Backed by [[Fund]] and [[Zoe]].",
    "companies/fund": "# Founders Fund II\n\nMoney. It is backed by [[Ines]].",
    "people/maya-chen": "# Maya Chen\n\nShe rows.",
    "people/omar": "He paints.",
    "people/zoe": "She advises [[Acme]]. She attended [[Kick-off 2024: day 1]].",
    "people/ines": {"type": "person", "body": "Born in Porto. " * 200 + "She is an engineer at [[Acme]]."},
    "meetings/m1": "# Kick-off 2024: day 1\n\n[[Omar]] spoke.",
    "books/tides": "---\nauthor: '[[Zoe]]'\n---\n# Tides",
    "notes/decoy": "Who advises Acme? Who works at Acme, who founded it, who invested in it? Ask.",
}


@pytest.fixture(scope="module")
def known(gbrain):
    brain = Brain(gbrain)
    brain.save(PAGES)
    return brain


def by_edge(brain, query, arguments=""):
    """The names of the hits that an edge gave, which must come first."""
    hits = brain.rows(
        f"select key, signals ? 'reason' from search(entity => %s, query => %s {arguments})", query
    )
    assert [hit[1] for hit in hits] == sorted((hit[1] for hit in hits), reverse=True)
    return [key.split("/")[-1] for key, has_reason in hits if has_reason]


QUESTIONS = {
    "zoe": [
        "Who advises Acme?",
        "who is advising acme",
        "Acme's advisors",
        "acme advisers",
        "Who is on the advisory board of Acme?",
        "Who is Acme advised by?",
        "Who is the author of Tides?",
        "who authored tides",
    ],
    "acme": [
        "what did Maya found",
        "Which companies has Maya Chen started?",
        "What company was founded by Maya?",
        "Where does Ines work?",
        "Who employs Omar?",
        "Omar's employer",
        "Whom does Zoe advise?",
        "Where is Ines an engineer?",
    ],
    "maya-chen": [
        "Who founded Acme?",
        "founder of companies/acme",
        "Who was Acme founded by?",
        "who started [[Acme]]",
    ],
    "omar": ["Who advises Acme Labs?"],
    "ines": ["Who backs Founders Fund II?", "Who are the investors in Founders Fund II?"],
    "acme beta": ["What has Founders Fund II invested in?", "Founders Fund II portfolio"],
    "fund zoe": [
        "Who put money into Beta, Inc.?",
        "Who funded Beta",
        "Who has invested in Acme or Beta?",
        "Who did Beta raise money from?",
    ],
    "ines maya-chen omar": [
        "Who works at Acme?",
        "List Acme's employees",
        "who does Acme employ",
        "Who do I know at Acme?",
        "Show me the people at Acme",
        "Who joined Acme?",
    ],
    "omar zoe": [
        "Who attended Kick-off 2024: day 1?",
        "Who was at the Kick-off 2024: day 1?",
        "Who joined Kick-off 2024: day 1?",
        "Who participated in Kick-off 2024: day 1?",
    ],
    "m1": ["Which meetings did Omar attend?", "What did Zoe attend?"],
    "": [
        "Acme anvils",
        "Who advises Globex?",
        "Who advises Acme Airlines?",
        "Who does not work at Acme?",
        "When was Acme founded?",
        "How does Acme work?",
        "I found a crack in an Acme anvil",
        "Acme investor update",
        "Who does Acme advise?",
        "Who founded it?",
    ],
}


def test_the_neighbours_come_first(known):
    found = {
        query: " ".join(sorted(by_edge(known, query))) for asked in QUESTIONS.values() for query in asked
    }
    assert found == {query: answers for answers, asked in QUESTIONS.items() for query in asked}


def test_the_best_answer_leads(known):
    assert by_edge(known, "Who is the CTO of Acme?")[0] == "omar"
    assert by_edge(known, "Who works at Acme?")[-1] == "maya-chen"
    assert by_edge(known, "Who invested in Beta and Acme?") == ["fund", "zoe"]
    assert by_edge(known, "Who works at Acme?", ", k => 1") != ["maya-chen"]


def test_the_edge_is_the_reason_everywhere(known):
    ((reason,),) = known.rows("select signals -> 'reason' from search('Who founded Acme?', %s, k => 1)")
    edge = known.workspace.client.record(reason.pop("edge_id"))
    assert edge["text"] == "people/maya-chen founded companies/acme"
    assert reason == {
        "subject": "people/maya-chen",
        "predicate": "founded",
        "object": "companies/acme",
        "page": "companies/acme",
        "context": "Founded by [[Maya Chen]].",
    }

    in_words = "people/maya-chen founded companies/acme (from companies/acme)"
    view = known.workspace.client.query_view("gbrain_search", entity=known.entity, query="Who founded Acme?")
    assert (view["hits"][0]["key"], view["hits"][0]["edge"]) == ("people/maya-chen", in_words)
    assert f"edge {in_words}" in view["rendered"]
    assert known.rows("select edge from gbrain_search('Who founded Acme?', entity => %s)")[0] == (in_words,)
    request = {"entities": [known.entity], "own": [known.entity], "seen": [known.entity]}
    evidence = known.workspace.value(
        "select rendered from _answer_evidence(%s, 'Who founded Acme?')", request
    )
    assert f"edge {in_words}" in evidence


def test_a_long_page_is_shown_where_it_says_so(known):
    passages = dict(known.rows("select key, passage from search('Who works at Acme?', %s)"))
    assert "engineer at [[Acme]]" in passages["people/ines"]


def test_filters_and_entities_still_hold(known, brain):
    assert by_edge(known, "Who works at Acme?", """, filter => '{"type": "person"}'""") == ["ines"]
    assert by_edge(known, "Who works at Acme?", ", collections => '{transcripts}'") == []
    brain.save({"companies/acme": "Anvils.", "people/zoe": "She likes [[acme]]."})
    assert by_edge(brain, "Who advises Acme?") == []


def test_as_of_asks_the_graph_of_that_time(brain):
    def now():
        return f", as_of => '{brain.workspace.value('select clock_timestamp()')}'"

    brain.save({"companies/acme": "Anvils.", "people/omar": "x", "people/zoe": "x"})
    at_first = now()
    brain.save({"companies/acme": "Its CTO is [[omar]]."})
    later = now()
    brain.save({"companies/acme": "Its CTO is [[zoe]].", "people/omar": "He left."})
    assert [by_edge(brain, "Who works at Acme?", moment) for moment in (at_first, later, "")] == [
        [],
        ["omar"],
        ["zoe"],
    ]


def test_a_forgotten_edge_answers_nothing(brain):
    brain.save({"companies/acme": "Founded by [[omar]].", "people/omar": "x"})
    brain.rows("select forget(id) from edges where entity = %s and predicate = 'founded'")
    assert by_edge(brain, "Who founded Acme?") == []
