import itertools
import random

import pytest
from bs4 import BeautifulSoup

from memseek.explorer.drawing import draw
from memseek.explorer.markdown import Prose, parts_of
from memseek.explorer.passages import changed_from, marked

PIECES = [
    "bee",
    "Hive ",
    "<b>",
    "&amp;",
    " ",
    "\n",
    "\r\n",
    "予算",
    "é",
    ". ",
    "[[a]]",
    "```\n",
    "![",
    "](",
    ")",
    "#",
    "|",
]


def made_up(chance, length):
    return "".join(chance.choices(PIECES, k=length))


def without(markup, tag):
    page = BeautifulSoup(f"<pre>{markup}</pre>", "html.parser")
    for element in page.select(tag):
        element.decompose()
    return page.get_text()


def test_a_difference_holds_both_texts():
    chance = random.Random(0)
    for _ in range(200):
        same = made_up(chance, 20)
        old, new = (
            made_up(chance, chance.randrange(9)) + same + made_up(chance, chance.randrange(9)) for _ in "ab"
        )
        shown = changed_from(new, old)
        assert (without(shown, "ins"), without(shown, "del")) == (old, new)


def test_a_text_that_was_written_anew_is_replaced_whole():
    shown = changed_from("I went to a fair on Sunday", "My goal is to give kids a home")
    assert shown == "<del>My goal is to give kids a home</del><ins>I went to a fair on Sunday</ins>"


def test_marks_follow_the_spelling_of_the_index():
    assert marked("<Straße> 予算会議, beer", ["strasse", "会", "議", "bee"]) == (
        "&lt;<mark>Straße</mark>&gt; 予算<mark>会</mark><mark>議</mark>, beer"
    )


@pytest.mark.parametrize(
    "text", ["", "[[a]] " * 20_000, "- [[a]]\n" * 20_000, "x" * 200_000, "\n" * 20_000], ids=len
)
def test_parts_are_short_and_lose_nothing(text):
    parts = parts_of(text)
    assert "".join(parts) == text and parts
    assert all(len(part) < 42_000 and part.count("[[") == part.count("]]") < 1100 for part in parts)


def test_any_markdown_renders_with_no_tag_of_its_own():
    chance = random.Random(0)
    for _ in range(300):
        text = made_up(chance, 25)
        assert "<b>" not in Prose(text, text, "").render(lambda syntax, written: {"href": "/"})


@pytest.mark.parametrize("slim", [False, True])
@pytest.mark.parametrize("centre", [None, "0"])
def test_nodes_stand_apart_and_inside_the_drawing(centre, slim):
    for count in range(1, 26):
        nodes = [{"key": str(n), "title": None, "degree": n} for n in range(count)]
        edges = [{"subject": str(n), "object": str(n // 2)} for n in range(count)]
        drawing = draw({"node": centre, "nodes": nodes, "edges": edges * 2}, slim)
        assert len(drawing.edges) == 2 * (count - 1)
        assert all(20 < node["at"].imag < drawing.height - 20 for node in drawing.nodes)
        assert all(abs(a["at"] - b["at"]) >= 40 for a, b in itertools.combinations(drawing.nodes, 2))
