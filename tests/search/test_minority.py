"""A small collection inside a large entity is searched from a list of its records."""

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
