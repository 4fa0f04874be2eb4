"""Work grows no faster than the job needs."""

import random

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
