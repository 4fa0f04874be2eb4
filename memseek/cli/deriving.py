"""Commands for the work that a chat model does: runs, drafts, backfills and the budget."""

from typing import Annotated

import typer

from memseek.cli.common import AsJson, Entity, Workspace, database_url, open_client, say, say_json, say_table

app = typer.Typer()

NamedEntity = Annotated[str, typer.Option("--entity", "-e", help="Whose memory.")]


@app.command("run")
def run_command(derivation: str, entity: NamedEntity, workspace: Workspace = "main") -> None:
    """Queue a derivation for one entity, whatever its triggers say."""
    with open_client(workspace) as client:
        say(f"queued job {client.run_processor(derivation, entity=entity)['job_id']}")


@app.command("runs")
def runs_command(
    entity: Entity = None,
    processor: Annotated[str | None, typer.Option(help="Only this derivation or processor.")] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only the runs that failed.")] = False,
    limit: int = 20,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """List the latest runs, with their tokens, cost and errors."""
    with open_client(workspace) as client:
        page = client.runs(
            entity=entity, processor=processor, status="failed" if failed else None, limit=limit
        )
    if as_json:
        say_json(page)
        return
    say_table(
        ["id", "processor", "entity", "status", "in", "out", "tokens", "cost", "error"],
        (
            [
                *(run[key] for key in ("id", "processor", "entity", "status", "input_count", "output_count")),
                run["prompt_tokens"] + run["completion_tokens"],
                f"${run['cost']:.4f}",
                run["error"] or run["error_kind"],
            ]
            for run in page["runs"]
        ),
    )
    if page["truncated"]:
        say("There are older runs: raise --limit.")


@app.command("promote")
def promote_command(run_id: str, entity: NamedEntity, workspace: Workspace = "main") -> None:
    """Make a reviewed run's drafts current."""
    with open_client(workspace) as client:
        result = client.promote(entity=entity, source_run_id=run_id)
    say(f"promoted {result['promoted']}, already promoted {result['skipped']}")


@app.command("backfill")
def backfill_command(
    processor: Annotated[str | None, typer.Option(help="The derivation or processor to catch up.")] = None,
    collection: Annotated[str | None, typer.Option(help="Only this collection.")] = None,
    version: Annotated[int | None, typer.Option(help="Only this version of it.")] = None,
    max_rows: Annotated[int | None, typer.Option(help="At most this many records, oldest first.")] = None,
    cancel: Annotated[str | None, typer.Option(help="Cancel the backfill with this id.")] = None,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Give a new derivation or processor the records stored before it. With no --processor, list backfills."""
    with open_client(workspace) as client:
        if cancel:
            backfills = [client.backfill.cancel(cancel)]
        elif processor:
            start = client.backfill.start
            backfills = [
                start(processor=processor, collection=collection, version=version, max_rows=max_rows)
            ]
        else:
            backfills = client.backfill.list()["backfills"]
    if as_json:
        say_json({"backfills": backfills})
        return
    columns = ["id", "processor", "state", "queued", "remaining", "failed"]
    say_table(columns, ([backfill[column] for column in columns] for backfill in backfills))


@app.command("budget")
def budget_command(
    tokens: Annotated[int | None, typer.Argument(min=0, max=2**62, help="The new daily limit.")] = None,
    unlimited: Annotated[bool, typer.Option("--unlimited", help="Lift the limit.")] = False,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Show or set how many chat tokens the workspace may use in a day."""
    if tokens is not None or unlimited:
        from memseek.database.connections import call_once

        # Not an operation of the API: a key must not be able to raise its own workspace's limit.
        call_once(database_url(), workspace, "set_daily_budget", None if unlimited else tokens)
    with open_client(workspace) as client:
        budget = client.call("budget")
    if as_json:
        say_json(budget)
        return
    limit = "no limit" if budget["daily_tokens"] is None else f"a limit of {budget['daily_tokens']:,}"
    pause = f"; paused until {budget['resets_at']}" if budget["paused"] else ""
    say(f"{budget['spent_today']:,} tokens spent today, with {limit}{pause}")
