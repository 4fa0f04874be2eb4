"""The vector index of a large entity. Vectors are supplied, so no model runs."""

import numpy as np
import pytest

from tests.support.worker import drain

SIZE = 10_100


@pytest.fixture(scope="module", params=[16, 256])
def crowd(request, publish, catalog):
    width = request.param
    workspace = publish(
        f"{catalog}models:\n  providers: {{none: {{adapter: fake}}}}\n"
        f"  embedding: {{provider: none, model: none, dimensions: {width}}}\n"
    )
    chance = np.random.default_rng(0)
    basis = chance.normal(size=(8, width))
    vectors = (chance.normal(size=(SIZE, 8)) @ basis).round(2)
    for first in range(0, SIZE, 1000):
        workspace.client.records.ingest_many(
            {"collection": "notes", "entity": "a", "text": str(n), "embedding": vectors[n].tolist(),
             "content": {"topic": "rare" if n % 1000 == 0 else "some" if n % 10 == 0 else "usual"}}
            for n in range(first, min(first + 1000, SIZE))
        )  # fmt: skip
    far = [{"collection": "notes", "entity": "b", "text": "far", "embedding": (-vectors[0]).tolist()}] * 12
    workspace.ingest(*far)
    drain(workspace)
    return workspace, vectors


def nearest(workspace, vector, entity="a", topic=None):
    query = "select text from search('', %s, embedding => %s, mode => 'vector', filter => %s)"
    return workspace.column(query, entity, str(vector.tolist()), topic and {"topic": topic})


def exact(vectors, vector, among):
    return set(map(str, sorted(among, key=lambda n: -vectors[n] @ vector / np.linalg.norm(vectors[n]))[:10]))


def indexes(workspace):
    return workspace.column(
        "select indexname from pg_indexes where schemaname = current_schema() and indexdef like '%hnsw%'"
    )


def test_the_index_is_used_and_finds_the_nearest(crowd):
    workspace, vectors = crowd
    (index,) = indexes(workspace)
    with workspace.connection.transaction():
        shared = [len(set(nearest(workspace, v)) & exact(vectors, v, range(SIZE))) for v in vectors[:5]]
        assert workspace.value("select pg_stat_get_xact_numscans(%s::regclass)", index) >= 5
    assert sum(shared) >= 47


def test_a_small_entity_far_from_the_query_gets_k_results(crowd):
    workspace, vectors = crowd
    assert nearest(workspace, vectors[0], "b") == ["far"] * 10


@pytest.mark.parametrize(
    ("topic", "among"),
    [("rare", range(0, SIZE, 1000)), ("some", [n for n in range(0, SIZE, 10) if n % 1000])],
)
def test_a_filter_still_gets_k_results(crowd, topic, among):
    workspace, vectors = crowd
    assert len(set(nearest(workspace, vectors[1], topic=topic)) & exact(vectors, vectors[1], among)) >= 9
    assert len(nearest(workspace, vectors[1], topic=topic)) == 10


def test_the_index_goes_with_its_entity(crowd):
    workspace, _ = crowd
    workspace.sql("select * from erase(entity => 'a')")
    drain(workspace)
    assert indexes(workspace) == []
    assert workspace.value("select count(*) from _postings") == 0
