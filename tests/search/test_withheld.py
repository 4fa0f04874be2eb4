"""A turn behind a forgotten claim is still current: searches find it, and nothing that feeds a prompt does."""

import pytest

CATALOG = """
collections:
  turns: {answerable: true, schema: {properties: {n: integer}}}
views:
  recall:
    parameters: {task: string}
    query: {q: "{{task}}", k: 2}
  latest:
    query: {mode: structured, scope: {collections: [turns]}, order_by: [{field: n, direction: desc}], k: 2}
  newest:
    query: {mode: recent, k: 2}
"""


@pytest.fixture(scope="module")
def workspace(publish):
    workspace = publish(CATALOG)
    texts = ["bees, and more", "bees, and yet more", *["bees"] * 40]
    workspace.ingest(
        *(
            {"collection": "turns", "entity": "ana", "text": t, "content": {"n": n}}
            for n, t in enumerate(texts)
        )
    )
    workspace.sql("update _records set withheld = true where text = 'bees'")
    return workspace


@pytest.mark.parametrize("view", ["recall('bees', 'ana')", "latest('ana')", "newest('ana')"])
def test_views_leave_it_out_before_they_cut(workspace, view):
    assert sorted(workspace.column(f"select text from {view}")) == ["bees, and more", "bees, and yet more"]


def test_answers_leave_it_out(workspace):
    [seqs] = workspace.column("""select seqs from _answer_evidence('{"entities": ["ana"]}', 'bees')""")
    assert len(seqs) == 2


def test_searches_and_collection_views_keep_it(workspace):
    assert workspace.column("select text from search('bees', 'ana', k => 1)") == ["bees"]
    assert workspace.column("select count(*) from turns") == [42]
    for spec in ('{"q": "bees", "k": 100}', '{"mode": "structured", "k": 100}'):
        assert workspace.column("select jsonb_array_length(api_search(%s) -> 'hits')", spec) == [42]
