"""`memseek explore`: a link that opens the explorer, signed in."""

import sys
from typing import Annotated
from urllib.parse import quote, urlencode

import typer

from memseek.cli.common import Workspace, database_to_install, say

app = typer.Typer()


@app.command()
def explore(
    record_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A record to open.")] = None,
    workspace: Workspace = "main",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="[default: 8765, if it is free]")] = None,
    url: Annotated[
        str | None, typer.Option(help="A server of this database that is running already.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="At a terminal, open the link too.")] = True,
) -> None:
    """Open the web explorer, signed in, starting what it needs."""
    import webbrowser

    from memseek.database.connections import connect, explained_errors
    from memseek.database.install import install_shared, install_workspace
    from memseek.database.schemas import find_workspaces
    from memseek.errors import MemseekError
    from memseek.local.services import Services
    from memseek.server.keys import create_link
    from memseek.settings import Settings

    database = database_to_install()
    install_shared(database)
    with explained_errors(), connect(database) as connection:
        present = find_workspaces(connection)
    if workspace == "main" and len(present) == 1:
        [workspace] = present
    elif present and workspace not in present:
        detail = f"there is no workspace {workspace}; give --workspace one of {', '.join(present[:20])}"
        raise MemseekError("workspace_not_found", detail, 404)
    install_workspace(database, workspace)

    server = url.rstrip("/") if url else Services(Settings().home).serving(database, port)
    query = {"link": create_link(database, workspace)}
    if record_id:
        query["next"] = f"/explorer/records/{quote(record_id, safe='')}"
    link = f"{server}/explorer/sign-in?{urlencode(query, safe='/')}"
    say(f"This link signs in to workspace {workspace}. It works once, within ten minutes.", error=True)
    say(link)
    if not url:
        say("`memseek down` stops the server.", error=True)
    if browser and sys.stdout.isatty():
        webbrowser.open(link)
