"""Commands that read records."""

from typing import Annotated

import typer

from memseek.cli.common import AsJson, Entity, Workspace, one_line, open_client, say, say_json, whereabouts

app = typer.Typer()


@app.command()
def search(
    query: str,
    entity: Entity = None,
    prefix: Annotated[
        str | None, typer.Option(help="Search each entity whose name starts with this; '' for all.")
    ] = None,
    collection: Annotated[list[str] | None, typer.Option(help="Only this collection; repeatable.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only pages with this tag; repeatable.")] = None,
    k: Annotated[int, typer.Option("-k", "--k", help="How many results.")] = 10,
    mode: Annotated[str, typer.Option(help="hybrid, text, vector or recent.")] = "hybrid",
    min_relevance: Annotated[float, typer.Option(help="From 0 to 1; 0.1 leaves out what is unrelated.")] = 0,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Search an entity's memory."""
    include = ["text", "excerpt", "entity", "collection", "key", "occurred_at"]
    with open_client(workspace) as client:
        hits = client.search(
            query=query,
            entity=entity,
            prefix=prefix,
            collections=collection,
            k=k,
            mode=mode,
            min_relevance=min_relevance,
            include=include,
            render=False,
            where={"content.tags": {"contains_all": tag}} if tag else None,
        )["hits"]
        is_unknown = entity and not hits and not client.timeline(entity=entity, limit=1)["records"]
    if as_json:
        say_json(hits)
        return
    for hit, slot in zip(hits, whereabouts(hits, entity if prefix is None else prefix), strict=True):
        relevance = "" if hit["relevance"] is None else f"  relevance {hit['relevance']:.2f}"
        say(f"{hit['rank']:>2}. {one_line(hit['excerpt'], 500)}\n    {hit['id']}  {slot}{relevance}")
        if "edge" in hit:
            say(f"    because {one_line(hit['edge'], 500)}")
    if is_unknown:
        say(f"Nothing found: workspace {workspace} has no records of the entity {entity}.", error=True)
    elif not hits:
        say("Nothing found.", error=True)


@app.command()
def explain(record_id: str, workspace: Workspace = "main", as_json: AsJson = False) -> None:
    """Draw a record's citations, down to the evidence."""
    with open_client(workspace) as client:
        nodes = client.explain(record_id)["records"]
    if as_json:
        say_json(nodes)
        return
    last_child = {node["cited_by"]: index for index, node in enumerate(nodes)}
    rails: list[str] = []
    for index, node in enumerate(nodes):
        branch = ""
        if depth := node["depth"]:
            last = last_child[node["cited_by"]] == index
            rails[depth - 1 :] = ["   " if last else "│  "]
            branch = "".join(rails[:-1]) + ("└─ " if last else "├─ ")
        state = None if node["is_current"] else "(not current)"
        about = " ".join(filter(None, [node["collection"], node["key"], node["occurred_at"][:10], state]))
        say(f"{branch}{one_line(node['text'])}  [{about}] {node['id']}")
