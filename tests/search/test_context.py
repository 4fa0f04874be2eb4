"""The signals that come from a record's surroundings."""

from datetime import UTC, datetime, timedelta

import pytest


def chat(memory, name, *texts, **content):
    turns = [
        {"text": text, "content": {"chat": name, "position": n, **content}} for n, text in enumerate(texts)
    ]
    # Written backwards, so that only `position` can give the order.
    memory.write(*reversed(turns), collection="turns")


def test_an_answer_gains_from_the_question_before_it(memory):
    chat(memory, "a", "Which breed is your dog?", "A beagle, a lovely dog")
    chat(memory, "b", "Morning", "A poodle, a lovely dog")
    hits = {hit["text"]: hit for hit in memory.hits("dog breed")}
    beagle, poodle = hits["A beagle, a lovely dog"], hits["A poodle, a lovely dog"]
    assert beagle["signals"]["context"] > 0.5 > poodle["signals"]["context"]
    assert beagle["signals"]["thread"] > poodle["signals"]["thread"]
    assert list(hits) == ["Which breed is your dog?", "A beagle, a lovely dog", "A poodle, a lovely dog"]


def test_the_signals_add_up_to_the_score(memory):
    chat(memory, "a", "Which breed is your dog?", "A beagle, a lovely dog", who="Ana")
    chat(memory, "b", "My dog barks", who="Omar")
    hits = memory.hits("Omar's dog breed")
    assert len(hits) == 3
    for hit in hits:
        s = hit["signals"]
        match = (s["own"] + (1 - s["own"]) * s["context"] + 0.4 * s["thread"]) / 1.4 * s["substance"]
        assert hit["score"] == pytest.approx(match * s["author"] * s["date"] + s["anchor"], abs=1e-3)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("what does Ana paint", "Ana Lima"),
        ("what does Omar paint", "Omar"),
        ("what do I paint", "Ana Lima"),
        ("tell me what Omar paints", "Omar"),
        ("what did you tell me to paint", "Bot"),
    ],
)
def test_the_author_that_a_query_names_comes_first(memory, query, first):
    for who, role in (("Ana Lima", "user"), ("Omar", "guest"), ("Bot", "assistant")):
        chat(memory, who, "paint sunsets", who=who, role=role)
    assert memory.hits(query)[0]["content"]["who"] == first


def test_a_record_with_no_author_loses_nothing(memory):
    chat(memory, "a", "Graz is where we live now, mostly", role="user")
    memory.write("Lives in Graz")
    assert memory.find("where do I live")[0] == "Lives in Graz"


@pytest.fixture(scope="module")
def diary(workspace):
    days = (datetime(2022, 12, 1, 12, tzinfo=UTC) + timedelta(days=n) for n in range(500))
    workspace.ingest(
        *(
            {"collection": "notes", "entity": "diary", "text": "ate soup", "occurred_at": d.isoformat()}
            for d in days
        )
    )
    query = (
        "select (occurred_at at time zone 'UTC')::date::text from search(%s, 'diary', as_of => '2023-09-06')"
    )
    return lambda words: workspace.column(query, f"soup {words}")[0]


@pytest.mark.parametrize(
    "spelling",
    ["on 2023-05-14", "2023/5/14", "14/05/2023", "5/14/2023", "14.5.2023", "May 14, 2023", "may 14th 2023",
     "14 May 2023", "the 14th of May", "2023年5月14日", "2023-05-14T09:00"],
)  # fmt: skip
def test_a_named_day_comes_first(diary, spelling):
    assert diary(spelling) == "2023-05-14"


@pytest.mark.parametrize(
    ("spelling", "start"),
    [("in May", "2023-05"), ("Feb 2023", "2023-02"), ("2023-03", "2023-03"), ("in 2022", "2022"),
     ("yesterday", "2023-09-05"), ("last week", "2023-09-03"), ("may I", "2023-09-05"), ("30 February", "2023-09-05")],
)  # fmt: skip
def test_longer_and_relative_periods(diary, spelling, start):
    assert diary(spelling).startswith(start)


def test_a_named_day_finds_its_records_with_no_word_in_common(memory):
    memory.write({"text": "Signed the lease", "occurred_at": "2022-03-10T15:00:00Z"}, "Fed the cat")
    assert memory.find("what happened on 10 March 2022?") == ["Signed the lease"]


def test_an_anchor_lifts_the_pages_near_it(publish, new_memory):
    memory = new_memory(publish("gbrain"))
    pages = {"maya": "Maya founded [[acme]].", "acme": "A company that makes robots."}
    pages |= {f"other{n}": "A company that makes robots." for n in range(60)}
    memory.write(
        *({"key": key, "content": {"title": "Page", "body": b}} for key, b in pages.items()),
        collection="pages",
    )
    assert memory.hits("robots")[0]["key"] != "acme"
    assert memory.hits("robots", anchor="maya")[0]["key"] == "acme"
