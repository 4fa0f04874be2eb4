"""Paths and edges as a tree, as Mermaid or as DOT."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memseek.cli.common import one_line


class Edge(NamedTuple):
    subject: str
    predicate: str
    object: str


class Step(NamedTuple):
    """The last step of a path."""

    nodes: list[str]
    predicate: str
    forward: bool

    @property
    def edge(self) -> Edge:
        before, after = self.nodes[-2:]
        return Edge(before, self.predicate, after) if self.forward else Edge(after, self.predicate, before)


def tree(steps: Sequence[Step]) -> Iterator[str]:
    children: dict[tuple[str, ...], dict[str, dict[str, None]]] = {}
    for step in steps:
        arrow = f"{step.predicate} →" if step.forward else f"← {step.predicate}"
        children.setdefault(tuple(step.nodes[:-1]), {}).setdefault(step.nodes[-1], {})[arrow.strip()] = None

    def branches(path: tuple[str, ...], rails: str) -> Iterator[str]:
        below = children.get(path, {})
        for position, (node, arrows) in enumerate(below.items(), start=1):
            last = position == len(below)
            yield rails + ("└─ " if last else "├─ ") + one_line(f"{', '.join(arrows)} {node}", 200)
            yield from branches((*path, node), rails + ("   " if last else "│  "))

    for path in children:
        if len(path) == 1:
            yield one_line(path[0], 200)
            yield from branches(path, "")


def mermaid(edges: Sequence[Edge]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r"[^\w ./-]", lambda match: f"#{ord(match[0])};", text or " ") + '"'

    nodes = dict.fromkeys(node for edge in edges for node in (edge.subject, edge.object))
    ids = {node: f"n{number}" for number, node in enumerate(nodes)}
    yield "flowchart LR"
    for node, node_id in ids.items():
        yield f"    {node_id}[{quoted(node)}]"
    for edge in edges:
        yield f"    {ids[edge.subject]} -->|{quoted(edge.predicate)}| {ids[edge.object]}"


def dot(edges: Sequence[Edge]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    yield "digraph memseek {"
    for edge in edges:
        yield f"    {quoted(edge.subject)} -> {quoted(edge.object)} [label={quoted(edge.predicate)}];"
    yield "}"
