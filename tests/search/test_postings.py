"""However records arrive and leave, the index equals one rebuilt from them."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

WORDS = [f"word{n}" for n in range(300)]
QUERIES = ["word0 word1", "word2 word40 word200", "word7"]


def sentences(chance, count):
    return [
        " ".join(chance.choices(WORDS, [1 / n for n in range(1, 301)], k=chance.randint(1, 9)))
        for _ in range(count)
    ]


def answers(memory):
    return [
        [(hit["id"], round(hit["score"], 9), hit["signals"]) for hit in memory.hits(q, k=30)] for q in QUERIES
    ]


def assert_equals_a_rebuild(memory):
    before = answers(memory)
    assert all(before)
    memory.workspace.sql("select _reindex_search()")
    assert answers(memory) == before


@pytest.mark.parametrize("seed", range(3))
def test_random_histories(memory, seed):
    chance, ids = random.Random(seed), []
    for _ in range(60):
        ids += memory.write(*sentences(chance, chance.choice([1, 1, 5, 40, 130])))
        if chance.random() < 0.3:
            memory.workspace.sql("select tick()")
        if chance.random() < 0.3:
            erased = {ids[-1], *chance.choices(ids, k=5)}
            memory.workspace.sql("select * from erase(ids => %s::uuid[])", list(erased))
            ids = [kept for kept in ids if kept not in erased]
    assert_equals_a_rebuild(memory)


def test_concurrent_writers_and_erasure(memory):
    def write(seed):
        chance = random.Random(seed)
        with memory.workspace.connect() as connection:
            for _ in range(25):
                (first, *_) = connection.execute(
                    "select id from ingest((select jsonb_agg(jsonb_build_object("
                    "'collection', 'notes', 'entity', %s::text, 'text', text)) from unnest(%s::text[]) as text))",
                    [memory.entity, sentences(chance, 25)],
                )
                if seed == 0:
                    connection.execute("select * from erase(ids => %s::uuid[])", [[first["id"]]])

    memory.write("word0")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    assert_equals_a_rebuild(memory)


def test_single_writes_end_up_in_few_blocks_with_no_worker(publish, catalog, new_memory):
    memory = new_memory(publish(catalog))
    for _ in range(16):
        memory.write(*["bees"] * 126)
        for _ in range(64):
            memory.write("bees")
            if not memory.workspace.value("select count(*) from _unposted"):
                break
    assert memory.workspace.column("select size from _postings") == memory.workspace.column(
        "select count(*) from records"
    )
    assert memory.workspace.value("select count(*) from _unposted") == 0


def test_a_tick_turns_a_large_entitys_recent_postings_into_blocks(publish, catalog, new_memory):
    memory = new_memory(publish(catalog))
    memory.write(*["bees"] * 10_500)
    before = memory.hits("bees")
    memory.workspace.sql("select tick()")
    assert memory.workspace.column("select size from _postings order by 1") == [2500, 8000]
    assert memory.hits("bees") == before


def test_pruning_common_words_keeps_the_ranking_and_k_results(memory):
    memory.write(*[f"status report number{n % 1700}" for n in range(8500)])
    memory.write("zebra status report", "zebra grazing quietly")
    for query in ("zebra status report", "number7 status report", "status report"):
        hits = memory.hits(query)
        assert len(hits) == 10
        assert hits == memory.hits(query, exhaustive=True)
