"""`memseek attach`: a starting catalog for one of the application's own tables."""

from pathlib import Path
from typing import Annotated

import typer

from memseek.cli.common import Workspace, database_in_use, open_client, say
from memseek.errors import MemseekError

app = typer.Typer()


@app.command()
def attach(
    table: Annotated[str, typer.Argument(help="Such as tickets, or crm.deals.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write, or - to print. [default: TABLE.yaml]"),
    ] = None,
    entity: Annotated[
        str | None, typer.Option("--entity", "-e", help="The column that says whose memory a row is.")
    ] = None,
    workspace: Workspace = "main",
) -> None:
    """Write a catalog that follows a table. It changes nothing in the database."""
    from memseek.database.starting_catalog import starting_catalog

    name, text = starting_catalog(database_in_use(), table, entity)
    if output == Path("-"):
        say(text.rstrip())
        return
    output = output or Path(f"{name}.yaml")
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise MemseekError(
            "file_exists", f"{output} exists already; name another with --output", 409
        ) from None
    except OSError as error:
        raise MemseekError("unwritable", f"cannot write {output}: {error.strerror}") from error
    command = f"memseek publish {output}"
    with open_client(workspace) as client:
        is_taken = client.catalog.exists()
    if is_taken:
        say(f"The workspace {workspace} has a catalog, which publishing this one there would replace.\n")
        command += f" --workspace {name}"
    elif workspace != "main":
        command += f" --workspace {workspace}"
    say(f"{text}\nWrote {output}. Check which columns it copies, then run `{command}`.")
