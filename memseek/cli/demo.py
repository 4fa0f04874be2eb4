"""`memseek demo`: a few notes go in, and search, the graph and the facts come out."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from memseek.cli.common import database_to_install, one_line, say
from memseek.cli.graph import graph
from memseek.cli.transfer import reporting

if TYPE_CHECKING:
    from memseek.importers.workspace import Workspace

app = typer.Typer()
# A workspace of its own, so that the demo never meets the user's records.
WORKSPACE = "memseek_demo"
CATALOG = "gbrain"
ENTITY = "me"
NOTES = Path(__file__).with_name("demo_notes")
QUESTIONS = ("who put money into the company", "why did the batteries fail in the cold")
_STUCK = "where state <> 'done' and detail is not null"


@app.command()
def demo() -> None:
    """Store a few notes, search them and draw their graph. Needs no key and no set-up."""
    import asyncio

    from memseek.importers.importing import import_path
    from memseek.importers.workspace import open_workspace
    from memseek.worker.loop import run_worker

    url = database_to_install()
    with open_workspace(url, WORKSPACE) as workspace:
        workspace.client.catalog.publish_files(files=_catalog_without_chat())
        with reporting("Storing") as report:
            import_path(workspace, NOTES, report, entity=ENTITY, prune=True, overwrite=True)
        with reporting("Embedding with the local model (the first run fetches it)"):
            asyncio.run(run_worker(url, workspace=WORKSPACE, drain=True))
        say(f"{report.written + report.unchanged} markdown notes are stored in workspace {WORKSPACE}.")
        for (reason,) in workspace.connection.execute(
            f"select distinct detail from {WORKSPACE}.jobs {_STUCK}"
        ):
            say(f"warning: searching by words alone. {reason}", error=True)
        for question in QUESTIONS:
            _say_search(workspace, question)

        say("\nThe graph, wired from their links as they were written:")
        graph("companies/tidewater", entity=ENTITY, depth=1, workspace=WORKSPACE)
        orphans = workspace.client.query_view("orphan_pages", entity=ENTITY)["orphans"]
        say(f"\nThe orphan, with no link in or out: {', '.join(orphan['key'] for orphan in orphans)}")
        _say_facts(workspace)

    query = f"select id, key, score from {WORKSPACE}.search('{QUESTIONS[-1]}', entity => '{ENTITY}', k => 3)"
    # After `uv run memseek demo`, a bare `memseek` is not on the user's path.
    memseek = "uv run memseek" if "UV_RUN_RECURSION_DEPTH" in os.environ else "memseek"
    say("\nAll of it is done by PostgreSQL. The last search again, from psql:")
    say(f'  {memseek} psql -c "{query}"')
    say(f"\n`{memseek} down` stops the local database.")


def _catalog_without_chat() -> dict[str, str]:
    """Without the derivations that call a model, or a later worker would spend the user's money on the demo."""
    from memseek.catalog import load_catalog

    catalog = load_catalog(CATALOG)
    paid = {derivation.source_file for derivation in catalog.derivations if not derivation.in_transaction}
    return {path: text for path, text in catalog.files.items() if path not in paid}


def _say_search(workspace: "Workspace", question: str) -> None:
    say(f'\nSearch: "{question}"')
    for hit in workspace.client.search(query=question, entity=ENTITY, k=3, include=["text", "key"])["hits"]:
        text = one_line(hit["text"].removeprefix(hit["key"]), 100)
        say(f"{hit['rank']:>2}. {text}\n    {hit['id']}  {hit['key']}")


def _say_facts(workspace: "Workspace") -> None:
    say("\nThe facts, taken from each note's Facts section:")
    for key, fact in workspace.connection.execute(f"select page_key, text from {WORKSPACE}.page_facts"):
        say(f"  {fact}  ({key})")
