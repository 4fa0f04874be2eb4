"""Work grows no faster than the job needs."""

import random
from datetime import UTC, datetime, timedelta

import pytest


@pytest.mark.parametrize("seed", range(3))
def test_a_long_text_is_indexed_in_pieces_with_every_word_whole(workspace, seed):
    parts = [
        "café ",
        "OPS-4172 ",
        "getUser\n",
        "1,200,000 ",
        "東京都に住む。",
        "don't ",
        "ﷺ ",
        "🙂 ",
        "end. ",
    ]
    text = "".join(random.Random(seed).choices(parts, k=9000))
    pieces = workspace.value("select memseek.pieces(%s)", text)
    assert "".join(pieces) == text
    assert len(pieces) > 1
    assert max(len(piece.encode()) for piece in pieces) <= 32768
    assert workspace.value("select length from _counted_terms(%s, 'simple')", text) == workspace.value(
        "select cardinality(memseek.words(%s))", text
    )


def test_a_text_with_no_gaps_is_cut_between_characters(workspace):
    assert workspace.value("select memseek.pieces(%s)", "ﷺ" * 20000) == ["ﷺ" * 10922, "ﷺ" * 9078]


@pytest.mark.parametrize("others", [20, 600])
def test_a_search_does_not_read_every_version_of_a_key(memory, others):
    versions, workspace = 700, memory.workspace
    memory.write(*(f"bees and a few other things {n}" for n in range(others)))
    first = datetime(2024, 1, 1, tzinfo=UTC)
    memory.write(
        *(
            {"text": f"bees honey v{n}", "occurred_at": str(first + timedelta(hours=n))}
            for n in range(versions)
        ),
        key="hive",
    )
    workspace.sql("vacuum _records")

    for as_of, version in ((None, versions - 1), (first + timedelta(hours=5, minutes=1), 5)):
        found = memory.find("bees honey", as_of=as_of)
        assert found[0] == f"bees honey v{version}"
        assert found == memory.find("bees honey", as_of=as_of, exhaustive=True)
    assert len(memory.find("bees honey")) == 10
    every = workspace.client.search(query="honey", entity=memory.entity, k=50, scope={"versions": "all"})
    assert len(every["hits"]) == 50

    explain = f"explain (analyze, buffers, format json) select search('bees honey', '{memory.entity}')"
    assert min(workspace.value(explain)[0]["Plan"]["Shared Hit Blocks"] for _ in range(3)) < versions
