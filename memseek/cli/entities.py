"""The command that sets an entity's time zone, its language and whose memory it reads."""

from typing import Annotated

import typer

from memseek.cli.common import AsJson, Workspace, open_client, say_json, say_table

app = typer.Typer()


@app.command()
def configure_entity(
    entity: Annotated[str, typer.Argument(metavar="ENTITY")],
    reads: Annotated[
        list[str] | None, typer.Option(help="An entity whose memory it shares. Repeat it for several.")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/Berlin.")] = None,
    language: Annotated[str | None, typer.Option(help="Such as german.")] = None,
    workspace: Workspace = "main",
    as_json: AsJson = False,
) -> None:
    """Change an entity's settings, and show them. An empty value ('') clears one."""
    with open_client(workspace) as client:
        settings = client.configure_entity(
            entity, reads=reads and [name for name in reads if name], timezone=timezone, language=language
        )
    if as_json:
        say_json(settings)
    else:
        shown = (entity, ", ".join(settings["reads"]), settings["timezone"] or "", settings["language"] or "")
        say_table(("entity", "reads", "timezone", "language"), [shown])
