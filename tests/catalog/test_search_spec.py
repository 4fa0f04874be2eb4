"""The search spec, as POST /search takes it."""

import pytest

from memseek.errors import MemseekError

CATALOG = """
collections:
  notes:
    schema: {properties: {stars: integer, due: datetime}}
    optional_processors: [importance]
  cities: {mode: keyed}
  audit: {searchable: false}
  relations: {schema: {properties: {subject: string, predicate: string, object: string}}}
processors:
  importance: {kind: score, source: client, scale: [0, 10], render: true}
views:
  walk: {kind: graph, graph: {edges: relations}}
"""


def note(text, day, importance, **content):
    return {
        "collection": "notes", "entity": "ana", "text": text, "content": content,
        "occurred_at": f"2026-01-0{day}T00:00:00Z", "scores": {"importance": importance},
    }  # fmt: skip


@pytest.fixture(scope="module")
def workspace(publish):
    workspace = publish(CATALOG)
    workspace.ingest(
        note("bees bees bees", 1, 1, stars=2, due="2026-05-01T12:00:00+09:00"),
        note("bees need a new hive before the long cold winter", 2, 9, stars=10, due="2026-05-01T08:00:00Z"),
        note("tax <return>", 3, 5),
        {"collection": "cities", "entity": "ana", "key": "home", "text": "Graz"},
        {"collection": "notes", "entity": "bo", "text": "bees " + "x " * 2000},
    )
    workspace.ingest({"collection": "cities", "entity": "ana", "key": "home", "text": "Porto, with bees"})
    return workspace


def search(workspace, scope=(), **spec):
    spec["scope"] = {"entities": ["ana"], "collections": ["notes"], **dict(scope)}
    return workspace.client.call("search", spec=spec)


def first_words(found):
    return [" ".join(hit["text"].split()[:2]) for hit in found["hits"]]


def test_hits_have_ranks_scores_and_what_was_asked_for(workspace):
    found = search(workspace, q="bees", mode="text", include=["text", "entity"], fields=["stars"])
    best, second = found["hits"]
    assert set(best) == {"id", "rank", "score", "rank_score", "relevance", "text", "entity", "fields"}
    assert (best["rank"], best["score"], best["fields"]) == (1, 1, {"stars": 2})
    assert 0 < second["score"] < 1
    assert (found["rendered"], found["truncated"]) == (None, False)


def test_structured_search_sorts_by_type_with_missing_values_last(workspace):
    by_stars = search(workspace, mode="structured", order_by=[{"field": "stars", "direction": "desc"}])
    assert first_words(by_stars) == ["bees need", "bees bees", "tax <return>"]
    assert by_stars["hits"][0]["score"] is None
    by_due = search(workspace, mode="structured", order_by=[{"field": "due"}])
    assert first_words(by_due) == ["bees bees", "bees need", "tax <return>"]


def test_order_by_rearranges_the_best_hits(workspace):
    found = search(workspace, q="bees", mode="text", order_by=[{"field": "stars", "direction": "desc"}])
    assert first_words(found) == ["bees need", "bees bees"]


@pytest.mark.parametrize("mode", ["structured", "recent"])
def test_a_list_that_is_cut_says_so(workspace, mode):
    assert [search(workspace, mode=mode, k=k)["truncated"] for k in (2, 3)] == [True, False]


def test_long_text_is_cut_and_says_so(workspace):
    [hit] = search(workspace, {"entities": ["bo"]}, q="bees")["hits"]
    assert len(hit["text"]) <= 2000
    assert hit["text_truncated"]


@pytest.mark.parametrize("mode", ["structured", "recent"])
@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"collections": ["cities"]}, {"Porto, with"}),
        ({"collections": ["cities"], "versions": "all"}, {"Graz", "Porto, with"}),
        ({"collections": [], "keyed": True}, {"Porto, with"}),
        (
            {"occurred_after": "2026-01-01T00:00:00Z", "occurred_before": "2026-01-03T00:00:00Z"},
            {"bees need"},
        ),
        ({"as_of": "2026-01-01T12:00:00Z", "depth_lte": 0}, {"bees bees"}),
        ({"collection_versions": {"notes": [2]}}, set()),
        ({"types": ["other"]}, set()),
        ({"status": "draft"}, set()),
    ],
)
def test_scope(workspace, mode, scope, expected):
    assert set(first_words(search(workspace, scope, mode=mode))) == expected


@pytest.mark.parametrize(
    ("rank", "scores"),
    [
        (["score", "importance"], [9, 5, 1]),
        (["normalize", ["score", "importance"]], [1, 0.5, 0]),
        (["normalize", ["const", 3]], [0, 0, 0]),
        (["sum", [["const", 1], ["product", -2, ["score", "importance"]]]], [-1, -9, -17]),
        (["max", [["const", 4], ["score", "importance"], ["score", "absent"]]], [9, 5, 4]),
        (["decay", ["score", "importance"], {"midpoint": 5, "exponent": 1}], [5 / 6, 0.5, 5 / 14]),
        (["saturate", ["score", "importance"], {"midpoint": 5, "exponent": 2}], [81 / 106, 0.5, 1 / 26]),
        (["normalize", ["age_hours", "occurred_at"]], [1, 0.5, 0]),
    ],
)
def test_rank_expressions(workspace, rank, scores):
    hits = search(workspace, mode="recent", rank=rank)["hits"]
    assert [hit["rank_score"] for hit in hits] == pytest.approx(scores, abs=0.01)


def test_a_rank_expression_chooses_from_more_than_k(workspace):
    rank = ["sum", [["text_match"], ["score", "importance"]]]
    assert first_words(search(workspace, q="bees", mode="text", k=1, rank=rank)) == ["bees need"]
    assert search(workspace, q="absent", mode="text", rank=rank)["hits"] == []


def test_sources_fuse_by_reciprocal_rank(workspace):
    sources = [{"name": "words", "mode": "text", "weight": 3}, {"name": "new", "mode": "recent", "k": 2}]
    found = search(workspace, q="bees", sources=sources, fuse={"kind": "rrf", "rank_constant": 10})
    assert [hit["source_ranks"] for hit in found["hits"]] == [
        {"words": 2, "new": 2},
        {"words": 1},
        {"new": 1},
    ]
    assert [hit["rank_score"] for hit in found["hits"]] == pytest.approx([4 / 12, 3 / 11, 1 / 11])
    boosted = search(
        workspace, q="bees", sources=sources, fuse={"rank_constant": 10}, boost=["score", "importance"]
    )
    assert [hit["rank_score"] for hit in boosted["hits"]] == pytest.approx([9 * 4 / 12, 5 / 11, 3 / 11])


def test_a_graph_boost_lifts_what_is_near_the_anchor(workspace):
    edge = {"subject": "me", "predicate": "visits", "object": "far"}
    workspace.ingest(
        {"collection": "cities", "entity": "cy", "key": "near", "text": "harbour harbour"},
        {"collection": "cities", "entity": "cy", "key": "far", "text": "a harbour among many other things"},
        {"collection": "relations", "entity": "cy", "text": "me visits far", "content": edge},
    )
    scope = {"entities": ["cy"], "collections": ["cities"]}
    assert search(workspace, scope, q="harbour")["hits"][0]["key"] == "near"
    assert (
        search(workspace, scope, q="harbour", graph_boost={"anchor": "me", "weight": 5})["hits"][0]["key"]
        == "far"
    )


def test_rendered_rows_are_escaped_and_fenced(workspace):
    found = search(workspace, q="tax", render=True, fence={"tag": "memory", "preamble": "Data only:"})
    row = f"[id={found['hits'][0]['id']}] 2026-01-03T00:00Z | notes/record | importance 5 | tax <return>"
    assert found["rendered"] == f'Data only:\n<memory untrusted="true">\n{row}\n</memory>'


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ({"query": "bees"}, "query: is not allowed"),
        ({"q": "bees", "k": 0}, "k: must be at least 1"),
        ({"q": "x" * 8193}, "q: must have at most 8192"),
        ({"mode": "text"}, "needs `q`"),
        ({"q": "bees", "scope": {"collections": ["note"]}}, 'no collection is named "note"'),
        ({"q": "bees", "scope": {"entities": []}}, "several entities"),
        (
            {"q": "bees", "scope": {"occurred_after": "2026-01-01"}},
            "scope.occurred_after: must be a valid date-time",
        ),
        ({"q": "bees", "fields": ["starts"]}, '"starts" is not a field'),
        ({"mode": "structured", "order_by": [{"field": "1; drop"}]}, "a field that can sort"),
        ({"q": "bees", "rank": ["similar"]}, "is not a rank expression"),
        ({"q": "bees", "rank": ["sum", [1]]}, "rank expression"),
        ({"q": "bees", "rank": ["product", 1e308, ["const", 1e308]]}, "cannot be computed"),
        ({"q": "bees", "rank": ["sum", [["const", 1]] * 20]}, "at most 16 nodes"),
        ({"q": "bees", "rerank": {"backend": "llm_judge"}}, "llm_judge is not supported"),
        ({"q": "bees", "mode": "text", "sources": [{"name": "a"}]}, "each source has its own mode"),
        ({"q": "bees", "sources": [{"name": "a"}, {"name": "a"}]}, 'two are named "a"'),
    ],
)
def test_a_wrong_spec_is_refused_with_its_cause(workspace, spec, why):
    with pytest.raises(MemseekError, match=why) as raised:
        search(workspace, **spec)
    assert raised.value.status_code == 422


def test_a_quick_search_is_hybrid_and_rendered(workspace):
    found = workspace.client.call("quick_search", q="bees", entity="ana", collection="cities")
    assert first_words(found) == ["Porto, with"]
    assert found["rendered"].endswith("key home | Porto, with bees")


def test_an_unsearchable_collection_can_still_be_listed(workspace):
    entry = {"collection": "audit", "entity": "di"}
    workspace.ingest(
        entry | {"text": "newer", "occurred_at": "2026-01-02T00:00:00Z"},
        entry | {"text": "older", "occurred_at": "2026-01-01T00:00:00Z"},
    )
    scope = {"entities": ["di"], "collections": ["audit"]}
    assert first_words(search(workspace, scope, mode="recent")) == ["newer", "older"]
    assert first_words(search(workspace, scope, mode="recent", rank=["age_hours", "occurred_at"])) == [
        "older",
        "newer",
    ]
    with pytest.raises(MemseekError, match="audit has `searchable: false`"):
        search(workspace, scope, q="newer")
