"""`memseek graph`: a graph, or the part around one node, as a tree, as Mermaid or as DOT."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Annotated, NamedTuple

import typer

from memseek.cli.common import AsJson, Entity, Workspace, database_url, one_line, say, say_json

app = typer.Typer()


class Format(StrEnum):
    tree = "tree"
    mermaid = "mermaid"
    dot = "dot"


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


@app.command()
def graph(
    seed: Annotated[str | None, typer.Argument(help="A node's key or a page's name; none for all.")] = None,
    entity: Entity = None,
    depth: Annotated[int, typer.Option(min=1, max=10, help="Most steps from the seed.")] = 2,
    direction: Annotated[str, typer.Option(help="out, in or both.")] = "both",
    predicate: Annotated[list[str] | None, typer.Option(help="Only these edges; repeatable.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="Most paths to draw.")] = 500,
    view: Annotated[str | None, typer.Option(help="A graph view, where there are several graphs.")] = None,
    drawing: Annotated[Format, typer.Option("--format", help="How to draw it.")] = Format.tree,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Draw the graph, or the part of it around one node."""
    from memseek.database.connections import call_once

    wanted = (entity, seed, depth, direction, predicate or None, limit + 1, view)
    found = [Step(*row) for row in call_once(database_url(), workspace, "graph_outline", *wanted)]
    steps = found[:limit]
    edges = list(dict.fromkeys(step.edge for step in steps))
    if as_json:
        say_json({"edges": [edge._asdict() for edge in edges], "truncated": len(found) > limit})
        return
    lines = {Format.tree: tree(steps), Format.mermaid: mermaid(edges), Format.dot: dot(edges)}[drawing]
    for line in lines:
        say(line)
    if len(found) > limit:
        say(f"Cut after {limit} paths; raise --limit to see more.", error=True)
    elif not found:
        say("No edges" + (f" at {seed}." if seed else "."), error=True)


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
