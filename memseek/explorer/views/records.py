"""One record or page: its text, its evidence, what cites it, and its versions."""

import asyncio
from urllib.parse import unquote

from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from memseek.errors import MemseekError
from memseek.explorer.addresses import address
from memseek.explorer.fields import filters_of
from memseek.explorer.markdown import Prose, parts_of, without_front_matter
from memseek.explorer.visit import Visit
from memseek.sdk.operation import Json


def own_words(record: Json) -> str:
    """A page's body, without the title that its text repeats."""
    body = record["content"].get("body")
    return body if record["key"] and isinstance(body, str) else str(record["text"])


async def page(visit: Visit) -> Response:
    found = await visit.call(
        "get_page",
        name=visit.query.get("name"),
        entity=visit.entity,
        collection=visit.query.get("collection"),
    )
    return await _show(visit, found["id"])


async def record(visit: Visit) -> Response:
    return await _show(visit, visit.request.path_params["id"])


async def changes(visit: Visit) -> Response:
    new = await visit.call("record", id=visit.request.path_params["id"])
    old = await visit.call("record", id=visit.query.get("from"))
    visit.entity = new["entity"]
    return await visit.show("changes", new=new, old=old, new_words=own_words(new), old_words=own_words(old))


async def _show(visit: Visit, record_id: str) -> Response:
    before, most_evidence = visit.number("before"), min(visit.number("evidence", 50), 1000)
    stored, lineage, evidence, specs = await asyncio.gather(
        visit.call("record", id=record_id),
        visit.call("lineage", id=record_id, before_seq=before, limit=10),
        visit.call("evidence", id=record_id, limit=most_evidence),
        visit.collections(),
    )
    card = lineage["record"]
    visit.entity = card["entity"]
    words = own_words(stored) if card["title"] else stored["text"]
    # A derivation that keeps its source writes after it, in the text alone.
    added = stored["text"].partition(words)[2].strip() if card["derived_by"] and words else ""
    if card["title"] and stored["content"].get("properties"):
        words = without_front_matter(words)
    parts = parts_of(words)
    part = min(max(visit.number("part", 1), 1), len(parts))
    return await visit.show(
        "record",
        stored=stored,
        card=card,
        lineage=lineage,
        evidence=evidence,
        tree=_nested(evidence["records"]),
        text=await _prose(visit, card, parts[part - 1], words) if card["title"] else parts[part - 1],
        added=added,
        filters=filters_of(specs[card["collection"]]),
        source=specs[card["collection"]]["source"],
        part=part,
        part_count=len(parts),
        backlinks=await _backlinks(visit, card) if card["key"] and card["is_current"] else None,
    )


def _nested(records: list[Json]) -> list[Json]:
    """From rows in depth-first order to the first one's children. Below a depth, a record is opened on its own page."""
    deepest = 12
    path: list[Json] = []
    for row in records:
        if row["depth"] <= deepest:
            node: Json = row | {"cites": []}
            del path[row["depth"] :]
            if path:
                path[-1]["cites"].append(node)
            path.append(node)
    return list(path[0]["cites"])


async def _prose(visit: Visit, card: Json, part: str, whole: str) -> Markup:
    prose = await run_in_threadpool(Prose, part, whole, card["title"])
    found = await visit.call(
        "page_links",
        entity=card["entity"],
        key=card["key"],
        wikilinks=prose.wikilinks,
        destinations=prose.destinations,
    )
    links = {(link["syntax"], link["written"]): link for link in found["links"]}

    def lead(syntax: str, written: str) -> dict[str, str]:
        link = links.get((syntax, written))
        name = (link and link["key"]) or (written if syntax == "wikilink" else unquote(written))
        leads = {"href": address("/page", entity=card["entity"], name=name, collection=card["collection"])}
        if link and not link["key"]:
            why = "Several pages have this name" if link["candidates"] else "No page has this name"
            return leads | {"class": "unresolved", "title": why}
        return leads

    return prose.render(lead)


async def _backlinks(visit: Visit, card: Json) -> Json | None:
    try:
        return await visit.call(
            "neighbours", entity=card["entity"], node=card["key"], direction="in", limit=12
        )
    except MemseekError as error:
        if error.code != "graph_not_found":
            raise
        return None
