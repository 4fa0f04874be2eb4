"""The command that asks a question."""

from datetime import datetime
from typing import Annotated, Any

import typer

from memseek.cli.common import (
    AsJson,
    Workspace,
    database_in_use,
    moment,
    one_line,
    say,
    say_json,
    whereabouts,
)

app = typer.Typer()


def _last_moment(written: str) -> datetime:
    """Until a day means to its end."""
    return moment(f"{written}T23:59:59.999999" if len(written) == len("2026-03-01") else written)


@app.command()
def ask(
    question: str,
    entity: Annotated[
        list[str] | None, typer.Option("--entity", "-e", help="Whose memory; repeatable.")
    ] = None,
    anchor: Annotated[str | None, typer.Option(help="Favour what is linked to this key.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option(parser=moment, metavar="TIME", help="Read nothing older (ISO 8601; UTC by default)."),
    ] = None,
    until: Annotated[
        datetime | None,
        typer.Option(parser=_last_moment, metavar="TIME", help="Read nothing newer; a day counts whole."),
    ] = None,
    rewrite: Annotated[bool, typer.Option("--rewrite", help="Have the model word the search.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Keep the answer as a cited record.")] = False,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Answer a question from memory, with citations. With no model, show the evidence."""
    import asyncio

    options = {"anchor": anchor, "since": since, "until": until, "rewrite": rewrite, "save": save}
    result = asyncio.run(_answer(database_in_use(), workspace, question=question, entities=entity, **options))
    if as_json:
        say_json(result)
        return
    say(result["answer"])
    places = whereabouts(result["evidence"], entity[0] if entity else None)
    for number, (record, slot) in enumerate(zip(result["evidence"], places, strict=True), start=1):
        say(f"\n{number:>2}. {one_line(record['text'], 200)}\n    {record['id']}  {slot}")
    for gap in result["gaps"]:
        say(f"\nNot in memory: {one_line(gap, 200)}")
    if result["saved_id"]:
        say(f"\nSaved as {result['saved_id']}")


async def _answer(url: str, workspace: str, **request: Any) -> dict[str, Any]:
    """When no worker is running, this process stands in for one until the answer is there."""
    from memseek.sdk import MemseekClient

    async with MemseekClient(url, workspace=workspace) as client:
        if any(row["topic"] == "worker" and row["count"] for row in (await client.status())["status"]):
            return await client.answer(**request)

        from memseek.settings import Settings
        from memseek.worker.handlers import handlers_for
        from memseek.worker.in_process import SharedWorker
        from memseek.worker.loop import run_worker

        handlers = handlers_for(Settings(), ["request"])
        # Only the owner can stand in. Any other login gets the evidence, and is told to start a worker.
        async with SharedWorker(
            lambda stop: run_worker(url, workspace=workspace, stop=stop, handlers=handlers)
        ):
            return await client.answer(**request)
