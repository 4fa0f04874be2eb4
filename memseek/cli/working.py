"""Commands that run the worker and look after its queue."""

from typing import Annotated

import typer

from memseek.cli.common import (
    AsJson,
    Workspace,
    database_to_install,
    database_url,
    open_client,
    say,
    say_json,
)

app = typer.Typer()


@app.command("worker")
def worker_command(
    drain: Annotated[bool, typer.Option("--drain", help="Exit once nothing that it can do is left.")] = False,
    workspace: Annotated[str | None, typer.Option("--workspace", "-w", help="Serve only this one.")] = None,
) -> None:
    """Embed and derive, for every workspace."""
    import asyncio
    import signal

    from memseek.database.connections import explained_errors
    from memseek.database.install import install_shared
    from memseek.settings import Settings
    from memseek.worker.connections import wait_for_recovery
    from memseek.worker.logs import log_start, start_logging
    from memseek.worker.loop import run_worker

    settings = Settings()
    start_logging(settings.log_level)
    wait_for_recovery(database_url())
    url = database_to_install(log_start)
    # So that a worker may be started before the first catalog is published.
    install_shared(url)

    async def run() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await run_worker(url, workspace=workspace, drain=drain, stop=stop, settings=settings)

    with explained_errors():
        asyncio.run(run())


@app.command("status")
def status_command(workspace: Workspace = "main", as_json: AsJson = False) -> None:
    """Show what waits and why, what is wrong, and the command that mends it."""
    with open_client(workspace) as client:
        report = client.status()
    if as_json:
        say_json(report)
        return
    width = max(len(row["topic"]) for row in report["status"])
    for row in report["status"]:
        say(f"{row['topic']:{width}}  {row['state']:7}  {row['count'] or '':>6}  {row['detail']}")
        if row["fix"]:
            say(f"{'':{width + 17}}  Run: {row['fix']}")


@app.command("retry-job")
def retry_job_command(
    job_id: Annotated[str | None, typer.Argument(metavar="[JOB_ID]")] = None,
    every: Annotated[bool, typer.Option("--all", help="Retry every dead job.")] = False,
    workspace: Workspace = "main",
) -> None:
    """Queue a dead job again."""
    if every == (job_id is not None):
        raise typer.BadParameter("give either a job's id or --all")
    with open_client(workspace) as client:
        if job_id is None:
            say(f"Queued {client.retry_dead_jobs()['retried']} job(s) again")
        else:
            say(f"Queued job {client.retry_job(job_id)['id']} again")


@app.command("reindex")
def reindex_command(
    workspace: Workspace = "main",
    since_seq: Annotated[int | None, typer.Option(help="Embed records from this seq on again.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Embed every record again.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before --reset.")] = False,
) -> None:
    """Rebuild the postings, the graph and the vectors from the records."""
    if reset and not yes:
        typer.confirm("Embed every record again, replacing vectors that were supplied?", abort=True)
    with open_client(workspace) as client:
        result = client.reindex(since_seq=since_seq, reset=reset, confirm=True)
    say(f"Indexed {result['records']} record(s); {result['queued_for_embedding']} wait for vectors")
