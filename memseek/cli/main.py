"""The list of commands, and how an error ends one."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from memseek.cli import (
    asking,
    catalogs,
    demo,
    deriving,
    entities,
    erasing,
    exploring,
    graph,
    keys,
    local,
    reading,
    serving,
    tables,
    transfer,
    working,
)
from memseek.cli.common import say
from memseek.errors import MemseekError

app = typer.Typer(
    help="Memory for AI agents that lives inside PostgreSQL.",
    no_args_is_help=True,
    add_completion=False,
    # Rich would triple the time of --help, and its tracebacks print local variables, keys among them.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(demo.app)
app.add_typer(local.app)
app.add_typer(exploring.app)
app.add_typer(catalogs.app)
app.add_typer(tables.app)
app.add_typer(transfer.app)
app.add_typer(reading.app)
app.add_typer(asking.app)
app.add_typer(erasing.app)
app.add_typer(entities.app)
app.add_typer(graph.app)
app.add_typer(working.app)
app.add_typer(deriving.app)
app.add_typer(serving.app)
app.add_typer(keys.app)


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"memseek {version('memseek')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_say_version, help="Print the version.")
    ] = False,
) -> None:
    import os

    from memseek.settings import Settings

    # Before a command's options look at the environment.
    os.environ.update(Settings().variables.ours())


def main() -> None:
    # Collecting garbage among freshly imported modules, and again at exit, is a third of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app()
    except MemseekError as error:
        say(f"error: {error.detail}", error=True)
        sys.exit(1)
