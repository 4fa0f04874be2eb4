"""Where the nodes and edges of a graph go. Nodes stand on a ring at even heights, so no two labels can overlap."""

import math
import unicodedata
from collections import Counter
from dataclasses import dataclass
from zlib import crc32

from memseek.sdk.operation import Json

_ROW = 40
_LABEL_COLUMNS = 26
_COLOURS = 7


@dataclass
class Drawing:
    width: float
    height: float
    nodes: list[Json]
    edges: list[Json]


def colours(predicates: dict[str, int]) -> dict[str, int]:
    """The commonest is grey. Another's follows from its name if that is free, so it stays the same during a walk."""
    chosen: dict[str, int] = {}
    for name in sorted(predicates, key=lambda name: (-predicates[name], name)):
        wanted = [1 + (crc32(name.encode()) + step) % _COLOURS for step in range(_COLOURS)]
        chosen[name] = (
            next((free for free in wanted if free not in chosen.values()), wanted[0]) if chosen else 0
        )
    return chosen


def draw(graph: Json, slim: bool = False) -> Drawing:
    """`slim` is for a phone: only the ring's right half, which then holds every node."""
    centre = graph["node"]
    ring = [node for node in graph["nodes"] if node["key"] != centre]
    if centre is None:
        ring = _neighbours_together(ring, graph["edges"])
    right = len(ring) if slim else math.ceil(len(ring) / 2)
    row = max(_ROW, min(56 if slim else 96, 380 / max(right, 1)))
    width, height = 350 if slim else 920, max(right * row + 50, 160)
    places = {centre: complex(30 if slim else width / 2, height / 2)}
    # Clockwise: down the right side, and up the left.
    for side, column in ((1, ring[:right]), (-1, ring[right:])):
        for place, node in enumerate(column):
            y = side * (place - (len(column) - 1) / 2) * row
            x = (
                side
                * (120 if slim else 250)
                * math.sqrt(1 - (y / (right * row * (0.7 if slim else 0.52))) ** 2)
            )
            places[node["key"]] = places[centre] + complex(x, y)

    nodes = {
        node["key"]: node
        | {
            "number": number,
            "at": places[node["key"]],
            "side": 0 if node["key"] == centre else 1 if node in ring[:right] else -1,
            "radius": 13 if node["key"] == centre else round(4 + min(math.sqrt(node["degree"]), 7), 1),
            "label": _label(node["title"] or node["key"]),
        }
        for number, node in enumerate(graph["nodes"])
    }
    drawn: Counter[frozenset[str]] = Counter()
    edges = []
    for edge in graph["edges"]:
        ends = frozenset((edge["subject"], edge["object"]))
        if len(ends) == 2:
            is_spoke = centre in ends
            level = (places[edge["subject"]] + places[edge["object"]]).imag / 2
            middle = None if is_spoke else complex(-60, level) if slim else places[centre]
            curve = _curve(nodes[edge["subject"]], nodes[edge["object"]], middle, drawn[ends])
            edges.append(edge | curve | {"is_faint": centre is not None and not is_spoke})
            drawn[ends] += 1
    return Drawing(width, height, list(nodes.values()), sorted(edges, key=lambda edge: not edge["is_faint"]))


def _curve(subject: Json, object_: Json, middle: complex | None, earlier: int) -> Json:
    """A chord bends towards the `middle`. Each further edge between two nodes bends aside, by turns."""
    start, end = subject["at"], object_["at"]
    along = (end - start) / abs(end - start) * (1 if subject["number"] < object_["number"] else -1)
    bend = (start + end) / 2 + along * 1j * 14 * math.ceil(earlier / 2) * (-1) ** earlier
    if middle is not None:
        bend += (middle - bend) * min(0.7, abs(end - start) / 300)
    heading = (end - bend) / abs(end - bend)
    start += (bend - start) / abs(bend - start) * (subject["radius"] + 2)
    tip = end - heading * (object_["radius"] + 3)
    wings = (tip - heading * complex(8, spread) for spread in (3.2, -3.2))
    return {
        "ends": f"{subject['number']} {object_['number']}",
        "line": f"M{_point(start)} Q{_point(bend)} {_point(tip - heading * 6)}",
        "arrow": " ".join(map(_point, (tip, *wings))),
    }


def _point(place: complex) -> str:
    return f"{place.real:.1f},{place.imag:.1f}"


def _neighbours_together(nodes: list[Json], edges: list[Json]) -> list[Json]:
    """Each next node is the one that is most linked to the last few, which keeps chords short."""
    linked = {frozenset((edge["subject"], edge["object"])) for edge in edges}
    ordered, rest = nodes[:1], nodes[1:]
    while rest:
        recent = list(enumerate(ordered[-3:], 1))
        ordered.append(max(rest, key=lambda n: sum(w for w, o in recent if {n["key"], o["key"]} in linked)))
        rest.remove(ordered[-1])
    return ordered


def _label(name: str) -> str:
    columns = 0
    for place, character in enumerate(name):
        columns += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if columns > _LABEL_COLUMNS:
            return name[: place - 1] + "…"
    return name
