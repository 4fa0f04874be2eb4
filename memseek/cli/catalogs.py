"""Commands that compile, publish and migrate."""

import sys
from contextlib import nullcontext
from typing import Annotated, Any

import typer

from memseek.cli.common import AsJson, Workspace, database_to_install, database_url, say, say_json
from memseek.cli.reports import reporting

app = typer.Typer()
Source = Annotated[str, typer.Argument(metavar="CATALOG", help="A bundled name, a folder or one YAML file.")]


@app.command("compile")
def compile_command(
    source: Source,
    workspace: Workspace = "main",
    standalone: Annotated[
        bool,
        typer.Option(
            "--standalone",
            help="Print the engine too, as one file that psql installs. Followed tables are looked up in the database.",
        ),
    ] = False,
) -> None:
    """Check a catalog and print its SQL. Needs no database."""
    from memseek.catalog import load_catalog
    from memseek.compiler import compile_script

    catalog = load_catalog(source)
    if not standalone:
        say(compile_script(catalog, workspace))
        return
    from memseek.database.standalone import standalone_script
    from memseek.database.tables import with_live_tables

    script = standalone_script(
        with_live_tables(database_url(), catalog) if catalog.followed else catalog, workspace
    )
    if sys.stdout.isatty():
        say(script)
    else:
        # Byte for byte: a character that is made safe for a terminal would change the catalog.
        sys.stdout.buffer.write(script.encode())


@app.command("publish")
def publish_command(
    source: Source,
    workspace: Workspace = "main",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    as_json: AsJson = False,
) -> None:
    """Install a catalog in a workspace, creating the workspace if need be."""
    from memseek.catalog import load_catalog
    from memseek.database.publish import publish

    catalog = load_catalog(source)
    url = database_to_install()
    with reporting("Taking existing rows") if catalog.followed else nullcontext() as report:
        result = publish(
            url, workspace, catalog, dry_run=dry_run, progress=report.show_progress if report else None
        )
    if as_json:
        say_json(result)
    else:
        _say_outcome(result, dry_run)
    if dry_run and not result["publishable"]:
        raise typer.Exit(1)


def _say_outcome(result: dict[str, Any], dry_run: bool) -> None:
    package = f"{result['package']['name']}@{result['package']['version']}"
    if result["verdict"] == "unchanged":
        say(f"{package} is already published in {result['workspace']}")
        return
    # Every catalog has this section, so only a workspace's first one adds it, along with all else.
    is_first = {"change": "added", "kind": "conf", "name": "models"} in result["changes"]
    for change in result["changes"]:
        if dry_run or not is_first:
            kind = "section" if change["kind"] == "conf" else change["kind"]
            say(f"  {change['change']} {kind} {change['name']}")
    for blocker in result["blockers"]:
        say(f"  blocked: {blocker}")
    outcome = "Published" if not dry_run else "Can publish" if result["publishable"] else "Cannot publish"
    say(f"{outcome} {package} in {result['workspace']}")


@app.command("migrate")
def migrate_command() -> None:
    """Bring the database and every workspace up to this release."""
    from memseek.database.upgrade import migrate
    from memseek.importers.databases import programs_in

    url = database_to_install()
    migrated = migrate(url, lambda workspace: say(f"Migrating {workspace}", error=True))
    say(f"Migrated {', '.join(migrated)}" if migrated else "The database is up to date")
    for program in programs_in(url):
        say(
            f"This database also has tables of {program}, which were left as they are and are not read. "
            "To bring their memories in, run `memseek import` with this database's URL."
        )
