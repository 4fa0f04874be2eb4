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


@pytest.mark.parametrize("wanted", [1, 20, 400, 2000])
def test_the_leading_records_are_those_with_the_highest_sums(memory, wanted):
    memory.write(*sentences(random.Random(wanted), 900))
    memory.workspace.sql("select _post(entity_id) from _entities where entity = %s", memory.entity)
    for query in QUERIES:
        (found,) = memory.workspace.sql(
            """select array(select score from _sum_postings(ids, words, damping) limit wanted) as best, array(
                select sums.score from _leading_records(ids, words, damping, wanted) with ordinality as led (seq, place)
                join _sum_postings(ids, words, damping) as sums using (seq) order by place) as leading
            from (select array[entity_id] as ids, %s::integer as wanted from _entities where entity = %s) as e,
                _damping(5) as damping, _weigh_words(memseek.words(%s), ids, '{}', 900, array[_stemmer()]) as words""",
            wanted,
            memory.entity,
            query,
        )
        assert found["best"]
        assert found["leading"] == pytest.approx(found["best"], rel=1e-3, abs=found["best"][0] / 1e5)
