"""A small collection or a short span of time inside a large entity is searched from a list of its records."""

import random

import pytest

WORDS = ["bees", "honey", "hive", "swarm", "queen", "wax"]


@pytest.mark.parametrize("size", [30, 500])
def test_the_list_finds_what_an_exhaustive_search_finds(memory, size):
    chance = random.Random(size)

    def vector():
        return str([round(chance.gauss(0, 1), 2) for _ in range(8)] + [0] * 376)

    def records(count):
        return [
            {"text": " ".join(chance.choices(WORDS, k=chance.randint(1, 9))), "embedding": vector()}
            for _ in range(count)
        ]

    memory.write(*records(1600), collection="turns")
    notes = memory.write(*records(size))
    memory.write({"text": "gone", "supersedes": notes[:5]})
    for mode in ("text", "vector", "hybrid"):
        asked = {"collections": ["notes", "notes"], "mode": mode, "embedding": vector()}
        hits, exact = (memory.hits("bees and wax", exhaustive=flag, **asked) for flag in (False, True))
        assert len(hits) == 10
        assert [hit["id"] for hit in hits] == [hit["id"] for hit in exact]


def test_a_span_of_time_gets_all_of_its_matches_and_no_others(memory):
    memory.write(*["bees"] * 1600, occurred_at="2024-01-01T00:00:00Z")
    memory.write(*({"text": f"bees on day {day}", "occurred_at": f"2024-03-0{day}"} for day in range(1, 6)))

    def days(**span):
        hits = memory.workspace.client.search(query="bees", entity=memory.entity, scope=span)["hits"]
        return sorted(hit["text"][-1] for hit in hits)

    second, fifth = "2024-03-02T00:00:00Z", "2024-03-05T00:00:00Z"
    assert days(occurred_after=second) == ["3", "4", "5"]
    assert days(occurred_after=second, occurred_before=fifth) == ["3", "4"]
    assert days(occurred_after=fifth, occurred_before=second) == []
