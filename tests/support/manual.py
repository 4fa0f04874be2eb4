"""The manual's pages, and the fenced blocks in them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"(?:<!-- ([^\n]*) -->\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    # The HTML comment on the line above it, if there is one.
    remark: str
    language: str
    code: str


def blocks(page):
    return [Block(*parts) for parts in FENCE.findall(page.read_text())]


def name_of(page):
    return str(page.relative_to(ROOT))
