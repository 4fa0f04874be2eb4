"""Stored text with parts of it marked: the words that matched, and the differences between two versions."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

from markupsafe import Markup, escape

# Scripts that are written without spaces go a character at a time.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]|[^\W_{_UNSPACED}]+)")
_LINK = re.compile(r"!?\[\[(?:[^][|\n]*\|)?([^][\n]*)\]\]|!?\[([^][\n]*)\]\([^()\s]*\)|\]\([^()\s]*\)")
_HEADING = re.compile(r"^#{1,6} (.*)", re.MULTILINE)
_SIGNS = re.compile(r"^ {0,8}(?:[-*+>] |```\w*|[-|: ]{3,}$)|\*\*|`", re.MULTILINE)
# Comparing takes up to the square of these.
_MOST_WORDS = 1500
_MOST_LINES = 2000
_CONTEXT_CHARS = 160


def plain(markdown: str, *names: str | None) -> str:
    """A piece of a page without the commonest markup, and without the key or title that it opens with."""
    text = markdown.strip()
    while (line := text.partition("\n"))[1] and line[0].lstrip("# ").rstrip() in names:
        text = line[2].strip()
    text = _LINK.sub(lambda found: found[1] or found[2] or "", text.replace("[...]", "…"))
    text = _SIGNS.sub("", _HEADING.sub(r"\1 ·", text))
    return re.sub(r"\|[ \n|]*", "· ", text).strip("· \n")


def with_code(message: str) -> Markup:
    """Memseek's messages put commands and names between backticks."""
    return Markup().join(
        _tagged("code", piece) if place % 2 else piece
        for place, piece in enumerate(re.split("`([^`]+)`", message))
    )


def marked(text: str, matched: Collection[str]) -> Markup:
    """`matched` are words as the index spells them."""
    pieces = _WORD.split(text)
    return Markup().join(
        Markup("<mark>%s</mark>") % piece if place % 2 and _folded(piece) in matched else piece
        for place, piece in enumerate(pieces)
    )


def _folded(word: str) -> str:
    decomposed = unicodedata.normalize("NFKD", word.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))


def changed_from(new: str, old: str) -> Markup:
    """The new text with what was removed and added, and with long stretches that stayed left out."""
    return Markup().join(
        _shortened(before) if before == after else _by_words(before, after)
        for before, after in _compared(old.splitlines(True), new.splitlines(True), _MOST_LINES)
    )


def _compared(old: list[str], new: list[str], most: int) -> Iterator[tuple[str, str]]:
    """Pairs of stretches, which are equal or else replace each other."""
    shorter = min(len(old), len(new))
    start = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    end = next((n for n in range(shorter - start) if old[-1 - n] != new[-1 - n]), shorter - start)
    opening, ending = "".join(old[:start]), "".join(old[len(old) - end :])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    yield opening, opening
    if len(old) + len(new) > most:
        yield "".join(old), "".join(new)
    else:
        for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            yield "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
    yield ending, ending


def _by_words(old: str, new: str) -> Markup:
    split = re.compile(r"\w+\s*|.\s*", re.DOTALL).findall
    pairs = list(_compared(split(old), split(new), _MOST_WORDS))
    # In a text that was written anew, the few words that it shares with the old one only break up both.
    if sum(len(before) for before, after in pairs if before == after) < min(len(old), len(new)) / 2:
        pairs = [(old, new)]
    return Markup().join(
        before if before == after else _tagged("del", before) + _tagged("ins", after)
        for before, after in pairs
    )


def _tagged(tag: str, text: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(tag, text) if text else Markup()


def _shortened(text: str) -> Markup:
    if len(text) <= 3 * _CONTEXT_CHARS:
        return escape(text)
    gap = Markup('{}<span class="gap">{:,} characters unchanged</span>{}')
    return gap.format(text[:_CONTEXT_CHARS], len(text) - 2 * _CONTEXT_CHARS, text[-_CONTEXT_CHARS:])
