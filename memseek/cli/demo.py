"""`memseek demo`: a few notes go in, and search, the graph, the facts and a cited memory come out."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from memseek.cli.common import database_to_install, one_line, say
from memseek.cli.graph import graph
from memseek.cli.reading import explain
from memseek.cli.reports import reporting

if TYPE_CHECKING:
    from memseek.importers.workspace import Workspace

app = typer.Typer()
# A workspace of its own, so that the demo never meets the user's records.
WORKSPACE = "memseek_demo"
CATALOG = "gbrain"
ENTITY = "me"
NOTES = Path(__file__).with_name("demo_notes")
MEMORIES = Path(__file__).with_name("demo_memories.yaml")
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
            memory = _store_memories(workspace)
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
        if memory:
            say(
                "\nA memory, and the words behind it. No model ran, so it is stored as a person's cited record:"
            )
            explain(memory, workspace=WORKSPACE)

    query = f"select id, key, score from {WORKSPACE}.search('{QUESTIONS[-1]}', entity => '{ENTITY}', k => 3)"
    # After `uv run memseek demo`, a bare `memseek` is not on the user's path.
    memseek = "uv run memseek" if "UV_RUN_RECURSION_DEPTH" in os.environ else "memseek"
    say("\nAll of it is done by PostgreSQL. The last search again, from psql:")
    say(f'  {memseek} psql -c "{query}"')
    say(f"\n`{memseek} down` stops the local database. To see all this in your browser first:")
    say(f"  {memseek} explore --workspace {WORKSPACE} {(memory or '')[:8]}".rstrip())


def _store_memories(workspace: "Workspace") -> str | None:
    """The id of the last, unless the user has erased it since an earlier run."""
    import yaml

    ids = {page["key"]: page["id"] for page in workspace.client.list_pages(entity=ENTITY)["pages"]}
    for name, record in yaml.safe_load(MEMORIES.read_text(encoding="utf-8")).items():
        cited = [ids[evidence] for evidence in record.pop("cites", []) if evidence in ids]
        record |= {"entity": ENTITY, "dedupe_key": name, "derived_from": cited}
        stored = workspace.client.call("ingest", records=[record])
        [written] = stored["inserted"] + stored["duplicates"]
        if not written.get("erased"):
            ids[name] = written["id"]
    return ids.get(name)


def _catalog_without_chat() -> dict[str, str]:
    """Without the derivations that call a model, or a later worker would spend the user's money on the demo."""
    from memseek.catalog import load_catalog

    catalog = load_catalog(CATALOG)
    paid = {derivation.source_file for derivation in catalog.derivations if not derivation.in_transaction}
    return {path: text for path, text in catalog.files.items() if path not in paid}


def _say_search(workspace: "Workspace", question: str) -> None:
    say(f'\nSearch: "{question}"')
    include = ["text", "key", "collection"]
    for hit in workspace.client.search(query=question, entity=ENTITY, k=3, include=include)["hits"]:
        text = one_line(hit["text"].removeprefix(hit["key"] or ""), 100)
        say(f"{hit['rank']:>2}. {text}\n    {hit['id']}  {hit['key'] or hit['collection']}")


def _say_facts(workspace: "Workspace") -> None:
    say("\nThe facts, taken from each note's Facts section:")
    for key, fact in workspace.connection.execute(f"select page_key, text from {WORKSPACE}.page_facts"):
        say(f"  {fact}  ({key})")
