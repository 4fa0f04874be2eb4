"""The graph around a node, and what it leaves unconnected."""

from starlette.responses import Response

from memseek.errors import MemseekError
from memseek.explorer.drawing import colours, draw
from memseek.explorer.visit import Visit

_DRAWN = 24
_LISTED = 25


async def graph(visit: Visit) -> Response:
    if not visit.entity:
        return visit.go("/")
    offset = visit.number("offset", 0)
    predicate = visit.query.get("predicate")
    try:
        found = await visit.call(
            "neighbours",
            entity=visit.entity,
            node=visit.query.get("node"),
            graph=visit.query.get("graph"),
            predicates=predicate and [predicate],
            limit=_DRAWN,
            offset=offset,
        )
    except MemseekError as error:
        if error.code != "graph_not_found" or "graph" in visit.query:
            raise
        return await visit.show("graph", found=None)
    drawings = {"wide": draw(found), "slim": draw(found, slim=True)}
    return await visit.show(
        "graph",
        found=found,
        drawings=drawings,
        colours=colours(found["predicates"]),
        offset=offset,
        size=_DRAWN,
    )


async def loose_ends(visit: Visit) -> Response:
    offset = visit.number("offset", 0)
    asked = {name: visit.query.get(name) for name in ("entity", "graph", "after")}
    found = await visit.call("loose_ends", **asked, offset=offset, limit=_LISTED)
    return await visit.show("loose_ends", **found, offset=offset, size=_LISTED)
