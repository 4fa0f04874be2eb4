"""Commands for the work that a chat model does: runs, drafts, backfills and the budget."""

from typing import Annotated, Any

import typer

from memseek.cli.common import (
    AsJson,
    Entity,
    Workspace,
    database_in_use,
    open_client,
    say,
    say_json,
    say_table,
)

app = typer.Typer()

NamedEntity = Annotated[str, typer.Option("--entity", "-e", help="Whose memory.")]
_LIMIT_SOURCES = {
    "entity": "its own",
    "all": "set for each",
    "share": "half of what others left",
    "workspace": "the workspace's",
}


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
            entity=entity, processor=processor, status="failed" if failed else "all", limit=limit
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
    entity: Annotated[str | None, typer.Option("--entity", "-e", help="This entity's budget.")] = None,
    each: Annotated[
        bool, typer.Option("--each", help="The limit of every entity that has none of its own.")
    ] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Undo what --entity or --each has set.")] = False,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Show or set how many chat tokens the workspace, and each entity in it, may use in a day."""
    changes = (tokens is not None) + unlimited + reset
    of_entities = each + (entity is not None)
    if changes > 1 or of_entities > 1:
        raise typer.BadParameter(
            "give one of TOKENS, --unlimited and --reset, and one of --entity and --each"
        )
    if reset and not of_entities:
        raise typer.BadParameter("--reset needs --entity or --each")
    if changes:
        from memseek.database.connections import call_once

        # Not operations of the API: a key must not be able to raise its own limit.
        if reset:
            call_once(database_in_use(), workspace, "reset_entity_budget", entity)
        elif of_entities:
            call_once(database_in_use(), workspace, "set_entity_budget", tokens, entity)
        else:
            call_once(database_in_use(), workspace, "set_daily_budget", tokens)
    with open_client(workspace) as client:
        budget = client.call("budget", entity=entity)
    if as_json:
        say_json(budget)
    else:
        _say_budget(budget)


def _say_budget(budget: dict[str, Any]) -> None:
    limit = "no limit" if budget["daily_tokens"] is None else f"a limit of {budget['daily_tokens']:,}"
    pause = f"paused until {budget['resets_at']}"
    say(f"{budget['spent_today']:,} tokens spent today, with {limit}{f'; {pause}' * budget['paused']}")
    if budget["entity_daily_tokens"] is not None:
        say(f"Each entity with no limit of its own may use {budget['entity_daily_tokens']:,}.")
    if budget["entities"]:
        say_table(
            ["entity", "spent", "limit", "which is", "state"],
            (
                [
                    row["entity"],
                    f"{row['spent_today']:,}",
                    "none" if row["daily_tokens"] is None else f"{row['daily_tokens']:,}",
                    _LIMIT_SOURCES[row["limit_from"]],
                    pause if row["paused"] else "ok",
                ]
                for row in budget["entities"]
            ),
        )
    if budget["truncated"]:
        say("Others have spent less: name one with --entity, or read the view entity_budgets.")
