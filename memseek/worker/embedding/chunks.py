"""Cuts text into pieces that an embedding model reads whole."""

import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]
CHUNK_CHARS = 1000
_BREAKS = ("\n\n", "\n\r\n", "\n", ". ", "。", " ")
# A converted document's piece is cited by the page on which it starts. The first page stays with the title.
_NEXT_PAGE = re.compile(r"\n\n(?=## (?:Page|Slide) (?!1\n)\d+\n)")


def chunk_spans(text: str, size: int, *, is_end: bool = True) -> Iterator[Span]:
    """The (start, end) of pieces that cover `text`, each cut at the best break in its second half.

    If more text follows, the last piece is left out. It opens the next slice, so slicing changes no cut.
    """
    start = 0
    while len(text) - start > (0 if is_end else size):
        limit = start + size
        if page := _NEXT_PAGE.search(text, start, limit):
            end = page.end()
        elif limit >= len(text):
            end = len(text)
        else:
            found = (
                at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, start + size // 2, limit)) >= 0
            )
            end = next(found, limit)
        yield start, end
        start = end


def missing_spans(text: str, size: int, covered: Iterable[Span], *, is_end: bool) -> Iterator[Span]:
    """As `chunk_spans`, of the text that lies between the `covered` spans, which come in order."""
    done = 0
    for start, end in [*covered, (len(text), len(text))]:
        gap = text[done : max(start, 0)]
        for span in chunk_spans(gap, size, is_end=is_end or start < end):
            yield done + span[0], done + span[1]
        done = max(done, end)
