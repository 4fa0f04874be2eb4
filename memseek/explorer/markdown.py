"""A page's markdown as HTML. HTML in it stays text, and an image becomes a link, so a page loads nothing."""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

_WIKILINK = re.compile(r"!?\[\[([^][\n]+)\]\]")
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_DEFINITION = re.compile(r"^\[[^][\n]+\]: .*", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A\ufeff?(---|\+\+\+)[ \t\r]*\n.*?\n\1[ \t\r]*(\n|\Z)", re.DOTALL)
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
# The parser's time follows lines and links more than characters.
_PART_WEIGHT = 24_000
_MARK_WEIGHT = 20


def parts_of(text: str) -> list[str]:
    """A long text in parts that are each quick to show. One ends at a blank line outside code, if there is any near."""
    parts, start, weight, fenced = [], 0, 0, False
    for line in re.finditer(r"[^\n]{1,1000}\S{0,1000}\n?|\n", text):
        fenced ^= line[0].startswith(("```", "~~~"))
        weight += len(line[0]) + _MARK_WEIGHT * (1 + line[0].count("["))
        if weight > _PART_WEIGHT * (1 if line[0].isspace() and not fenced else 1.3):
            parts.append(text[start : line.end()])
            start, weight = line.end(), 0
    return [*parts, text[start:]] if start < len(text) or not parts else parts


def without_front_matter(body: str) -> str:
    return _FRONT_MATTER.sub("", body)


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or state.linkLevel:
        return False
    if not silent:
        state.push("link_open", "a", 1).meta["wikilink"] = found[1]
        state.push("text", "", 0).content = found[1].rpartition("|")[2]
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """As written, which is how the database knows it."""
        return url


_PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("link", "wikilink", _wikilink)


class Prose:
    """One part of a page, parsed. Its `wikilinks` and `destinations` are to be looked up before it is rendered."""

    def __init__(self, part: str, whole: str, title: str) -> None:
        definitions = "\n".join(_DEFINITION.findall(whole)[:200]) if part != whole else ""
        self._tokens = _PARSER.parse(f"{definitions}\n\n{part}")
        if self._tokens and self._tokens[0].tag == "h1" and self._tokens[1].content == title:
            del self._tokens[:3]
        self._links: list[tuple[Token, str, str]] = []
        for before, token in zip([None, *self._tokens], self._tokens, strict=False):
            if style := token.attrs.pop("style", None):
                # The content security policy allows no inline style.
                token.attrSet("class", str(style).removeprefix("text-align:"))
            if before and before.type == "heading_open":
                before.attrSet("id", _anchor(token.content))
            if token.children:
                self._adapt(token)
        self.wikilinks, self.destinations = (
            sorted({written for _, kind, written in self._links if kind == syntax})
            for syntax in ("wikilink", "markdown")
        )

    def _adapt(self, inline: Token) -> None:
        inline.children = [piece for child in inline.children or [] for piece in _without_image(child)]
        first = inline.children[0]
        if first.type == "text" and first.content[:4] in _BOXES:
            first.content = _BOXES[first.content[:4]] + first.content[4:]
        for link in (child for child in inline.children if child.type == "link_open"):
            if "wikilink" in link.meta:
                self._links.append((link, "wikilink", link.meta["wikilink"]))
            elif _OUTSIDE.match(destination := str(link.attrs["href"])):
                link.attrs |= {"rel": "noreferrer nofollow", "class": "outside"}
            else:
                self._links.append((link, "markdown", destination))

    def render(self, lead: Callable[[str, str], dict[str, str]]) -> Markup:
        """`lead` gives the attributes of a link, by its syntax and what was written."""
        for link, syntax, written in self._links:
            target, _, heading = written.partition("|")[0].partition("#")
            link.attrs = {**(lead(syntax, written) if target else {"href": ""})}
            link.attrs["href"] = f"{link.attrs['href']}#{quote(_anchor(unquote(heading)))}".removesuffix(
                "#h-"
            )
        return Markup(_PARSER.renderer.render(self._tokens, _PARSER.options, {}))


def _anchor(heading: str) -> str:
    """With a prefix, so that a heading cannot take the id of a part of the explorer."""
    return "h-" + "-".join(re.findall(r"\w+", heading.lower()))


def _without_image(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    label = Token("text", "", 0, content=f"[image: {token.content or token.attrs['src']}]")
    if not _OUTSIDE.match(source := str(token.attrs["src"])):
        return [label]
    return [Token("link_open", "a", 1, attrs={"href": source}), label, Token("link_close", "a", -1)]
