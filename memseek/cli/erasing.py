"""The command that erases."""

import sys
from typing import Annotated, Any

import typer

from memseek.cli.common import AsJson, Entity, Workspace, open_client, say, say_json, say_table

app = typer.Typer()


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
