"""`memseek graph`: a graph, or the part of it around one node."""

from enum import StrEnum
from typing import Annotated

import typer

from memseek.cli.common import AsJson, Entity, Workspace, database_in_use, say, say_json
from memseek.cli.drawing import Step, dot, mermaid, tree

app = typer.Typer()


class Format(StrEnum):
    tree = "tree"
    mermaid = "mermaid"
    dot = "dot"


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
    found = [Step(*row) for row in call_once(database_in_use(), workspace, "graph_outline", *wanted)]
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
