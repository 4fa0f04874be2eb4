"""Commands that run Memseek on this machine."""

import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from memseek.cli.common import Workspace, database_to_install, database_url, say
from memseek.cli.naming import name_models
from memseek.errors import MemseekError

app = typer.Typer()
KEY_FILE = Path(".memseek/api_key")


@app.command()
def up(
    workspace: Workspace = "main",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The API's port. [default: 8000, if it is free]")
    ] = None,
) -> None:
    """Start the database, the worker and the API in the background.

    Run it again to apply changed settings.
    """
    from memseek.local.services import Services
    from memseek.settings import DEFAULT_OPENAI_MODEL, Settings

    url = database_to_install()
    _prepare(url, workspace)
    models = name_models(url, workspace, own=True)
    settings = Settings()
    _say_addresses(Services(settings.home).start(url, port))
    say(f"  SQL   memseek psql\n  Logs  {settings.home}\n\nStop it with `memseek down`.")
    if "Chat model: none" in models.splitlines():
        say(
            f"No chat model is set. To distil memories, put MEMSEEK_MODEL={DEFAULT_OPENAI_MODEL} or another in .env."
        )


@app.command()
def down() -> None:
    """Stop all that Memseek started. The data stays."""
    from memseek.local.at_url import ClusterAtPort
    from memseek.local.cluster import Cluster
    from memseek.local.services import Services
    from memseek.settings import Settings

    home = Settings().home
    stopped = Services(home).stop() + [
        "postgres" for cluster in (Cluster(home), *ClusterAtPort.all_in(home)) if cluster.stop()
    ]
    say(f"Stopped {', '.join(stopped)}" if stopped else "Nothing was running")


@app.command()
def setup(
    workspace: Workspace = "main",
    url: Annotated[str, typer.Option(help="Where the API will be, to print.")] = "http://127.0.0.1:8000",
) -> None:
    """Prepare a workspace and its key as `up` does, and start no service."""
    _prepare(database_to_install(), workspace)
    _say_addresses(url)


@app.command()
def database() -> None:
    """Start the database alone. A URL on this machine at which nothing answers gets a new PostgreSQL."""
    from memseek.database.connections import explained_errors
    from memseek.local.at_url import start_at
    from memseek.local.finding import shown_url
    from memseek.settings import Settings

    url = database_url()
    with explained_errors():
        start_at(url, Settings().home)
    say(f"The database is ready at {shown_url(url)}")


@app.command("url")
def url_command() -> None:
    """Print the database URL, starting the local database if need be."""
    say(database_url())


@app.command(context_settings={"ignore_unknown_options": True})
def psql(
    arguments: Annotated[list[str] | None, typer.Argument(help="Passed on to psql.")] = None,
    # Without the short form, which is psql's own.
    workspace: Annotated[
        str, typer.Option(envvar="MEMSEEK_WORKSPACE", help="The workspace to point to.")
    ] = "main",
) -> None:
    """Open psql on the database."""
    from psycopg.conninfo import conninfo_to_dict, make_conninfo

    from memseek.database.connections import explained_errors
    from memseek.local.binaries import postgres_binaries
    from memseek.local.finding import configured_url
    from memseek.settings import Settings

    with explained_errors():
        parameters = conninfo_to_dict(database_url())
    # Every user of the machine can read a process's arguments, but not its environment.
    if password := parameters.pop("password", None):
        os.environ["PGPASSWORD"] = str(password)
    program = (configured_url(Settings()) and shutil.which("psql")) or postgres_binaries() / "psql"
    # The engine's call stack would bury each refusal's one line. \errverbose still shows it.
    options = [f"--dbname={make_conninfo('', **parameters)}", "--set=SHOW_CONTEXT=never"]
    if not arguments:
        schema = workspace if workspace.isidentifier() else f'"{workspace}"'
        say(f"To see what you can call: select name, description from {schema}.help;", error=True)
    os.execv(program, [str(program), *options, *(arguments or [])])


def _prepare(url: str, workspace: str) -> None:
    """Migrate, give a new workspace its first catalog, and see that the key file opens it."""
    from memseek.connecting import connect
    from memseek.database.upgrade import migrate
    from memseek.server.keys import create_key, key_workspace

    migrate(url)
    with connect(url, workspace=workspace, worker=False) as client:
        offered = client.call("tools")
    package, tools = offered["package"], [tool["name"] for tool in offered["tools"]]
    say(f"Workspace {workspace} has {package['name']}@{package['version']}")
    if tools:
        say(f"MCP interface ready, with {len(tools)} tools: {', '.join(tools)}")

    try:
        if KEY_FILE.exists() and key_workspace(url, KEY_FILE.read_text().strip()) == workspace:
            return
        KEY_FILE.parent.mkdir(0o700, exist_ok=True)
        (KEY_FILE.parent / ".gitignore").write_text("*\n")
        if KEY_FILE.exists():
            # It may be the only copy of a key to another workspace or database.
            say(f"The key in {KEY_FILE} was for elsewhere; it is now {KEY_FILE.replace(f'{KEY_FILE}.old')}")
        KEY_FILE.touch(0o600)
        KEY_FILE.write_text(create_key(url, workspace, name="setup") + "\n")
    except OSError as error:
        raise MemseekError(
            "unwritable", f"cannot keep the key in {KEY_FILE.absolute()}: {error.strerror}"
        ) from error


def _say_addresses(api_url: str) -> None:
    say(f"\n  API   {api_url}\n  MCP   {api_url}/mcp\n  Key   export MEMSEEK_API_KEY=$(cat {KEY_FILE})")
    say(f"  Web   {api_url}/explorer, which `memseek explore` signs in to")
