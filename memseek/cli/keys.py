"""Commands that make workspaces and their API keys."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from memseek.cli.common import (
    AsJson,
    HeldTo,
    Workspace,
    database_in_use,
    database_to_install,
    moment,
    say,
    say_json,
    say_table,
)

app = typer.Typer()
key_commands = typer.Typer(no_args_is_help=True)
app.add_typer(key_commands, name="key", help="Create, list and revoke API keys.")


@app.command("create-workspace")
def create_workspace_command(workspace: str) -> None:
    """Create an empty workspace, and print a key to it."""
    from memseek.database.install import install_workspace
    from memseek.server.keys import create_key

    url = database_to_install()
    if not install_workspace(url, workspace):
        say(f"{workspace} exists already; this is one more key to it", error=True)
    say(create_key(url, workspace))


def _expiry(written: str) -> datetime:
    if span := re.fullmatch(r"(\d{1,6})([smhd])", written):
        unit = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}[span[2]]
        return datetime.now(UTC) + timedelta(**{unit: int(span[1])})
    try:
        return moment(written)
    except ValueError:
        raise typer.BadParameter(
            f"{written!r} is neither a span, such as 12h or 30d, nor an ISO 8601 time"
        ) from None


@key_commands.command("create")
def create_command(
    workspace: Workspace = "main",
    read_only: Annotated[bool, typer.Option("--read-only", help="The key cannot change the memory.")] = False,
    name: Annotated[str, typer.Option(help="A note of what the key is for.")] = "",
    entity: HeldTo = None,
    expires: Annotated[
        datetime | None,
        typer.Option(parser=_expiry, metavar="WHEN", help="In 12h or 30d, or at an ISO 8601 time."),
    ] = None,
) -> None:
    """Print a new key. It is not stored, and cannot be shown again."""
    from memseek.server.keys import create_key

    say(create_key(database_in_use(), workspace, read_only, name, entities=entity, expires_at=expires))


@key_commands.command("list")
def list_command(workspace: Workspace = "main", as_json: AsJson = False) -> None:
    """List a workspace's keys by id, which is how each begins."""
    from memseek.server.keys import list_keys

    keys = list_keys(database_in_use(), workspace)
    if as_json:
        say_json(keys)
        return
    rows = (
        (
            key["id"],
            "read" if key["read_only"] else "read-write",
            ", ".join(key["entities"] or ["(all)"]),
            key["created_at"],
            key["expires_at"],
            key["revoked_at"],
            key["name"],
        )
        for key in keys
    )
    say_table(("id", "access", "entities", "created", "expires", "revoked", "name"), rows)


@key_commands.command("revoke")
def revoke_command(key: Annotated[str, typer.Argument(metavar="ID", help="A key's id, or the key.")]) -> None:
    """Stop a key from working, at once."""
    from memseek.server.keys import revoke_key

    say(f"Revoked a key to {revoke_key(database_in_use(), key)}")
