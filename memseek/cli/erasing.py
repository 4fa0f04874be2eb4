"""The commands that correct, forget and erase."""

import sys
from collections import Counter
from typing import Annotated, Any

import typer

from memseek.cli.common import AsJson, Entity, Workspace, open_client, say, say_json, say_table

app = typer.Typer()
RecordId = Annotated[str, typer.Argument(metavar="ID")]


@app.command()
def correct(
    record_id: RecordId,
    text: Annotated[str, typer.Argument(help="All that the record should say.")],
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Replace a record's text, and withdraw what models made of the old one."""
    with open_client(workspace) as client:
        result = client.correct(record_id, text)
    if as_json:
        say_json(result)
    else:
        same = result["id"] == result["replaced_id"]
        say(
            "It says that already."
            if same
            else f"Corrected. The new record is {result['id']}.{_consequences(result)}"
        )


@app.command()
def forget(record_id: RecordId, workspace: Workspace = "main", as_json: AsJson = False) -> None:
    """Stop serving a record and what models made of it. It stays in history until it is erased."""
    with open_client(workspace) as client:
        result = client.forget(record_id)
    if as_json:
        say_json(result)
    else:
        say(f"Forgotten.{_consequences(result)} To delete it from history too: memseek erase {record_id}")


@app.command()
def allow_reimport(
    entity: Annotated[str, typer.Option("--entity", "-e", help="Whose memory.")],
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Let what was erased or forgotten of an entity be imported again."""
    with open_client(workspace) as client:
        result = client.allow_reimport(entity=entity)
    if as_json:
        say_json(result)
    else:
        say(f"Lifted {result['lifted']} mark(s). The next import for {entity} leaves nothing out.")


@app.command()
def erase(
    record_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    entity: Entity = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first at a terminal.")] = False,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Delete an entity or some records for good, with all that was derived from them."""
    with open_client(workspace) as client:
        record_ids = record_ids and [
            id_ if len(id_) >= 32 else client.record(id_)["id"] for id_ in record_ids
        ]
        if not (dry_run or yes) and sys.stdin.isatty():
            preview = client.erase(entity=entity, record_ids=record_ids, dry_run=True)
            typer.confirm(f"Erase {_amount(preview)}? This cannot be undone.", abort=True, err=True)
        result = client.erase(entity=entity, record_ids=record_ids, dry_run=dry_run)
    if as_json:
        say_json(result)
    elif dry_run:
        say_table(
            ("id", "entity", "collection", "why", "text"),
            (
                (r["id"], r["entity"], r["collection"], "named" if r["named"] else "derived", r["text"])
                for r in result["records"]
            ),
        )
        listed = f"; the first {len(result['records'])} are listed" if result["truncated"] else ""
        say(f"Would erase {_amount(result)}{listed}. Nothing was changed.")
    else:
        say(f"Erased {_amount(result)}.")
        for view in result["views_to_refresh"]:
            say(f"Your own materialized view may still hold them. Run: refresh materialized view {view}")


def _amount(summary: dict[str, Any]) -> str:
    parts = ", ".join(f"{count} in {name}" for name, count in sorted(summary["collections"].items()))
    return f"{summary['deleted_count']} record(s)" + (f" ({parts})" if parts else "")


def _consequences(result: dict[str, Any]) -> str:
    counts = Counter(record["collection"] for record in result["withdrawn"])
    parts = ", ".join(f"{count} in {name}" for name, count in sorted(counts.items()))
    withheld = f" {len(result['withheld'])} source record(s) are kept out of briefs and answers."
    return (f" Withdrawn with it: {parts}." if parts else "") + (withheld if result["withheld"] else "")
