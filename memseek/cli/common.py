"""Options, connections and output that commands share."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from memseek.sdk import SyncMemseekClient

Workspace = Annotated[
    str, typer.Option("--workspace", "-w", envvar="MEMSEEK_WORKSPACE", help="The workspace.")
]
Entity = Annotated[str | None, typer.Option("--entity", "-e", help="Whose memory.")]
HeldTo = Annotated[
    list[str] | None,
    typer.Option("--entity", help="Hold it to this entity, or to a prefix that ends in /. Can be repeated."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Control characters, and the marks that reorder text: either lets stored text redraw a terminal.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def moment(written: str) -> datetime:
    """An ISO 8601 time, in UTC unless it names a zone."""
    time = datetime.fromisoformat(written)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def database_url() -> str:
    from memseek import local

    return local.database_url()


def database_in_use() -> str:
    """`database_url`, for a command that needs this release's SQL there and does not install it."""
    from memseek.database.install import require_this_release

    url = database_url()
    require_this_release(url)
    return url


def database_to_install(tell: Callable[[str], None] | None = None) -> str:
    """`database_url`, for a command that may install or change Memseek there. It says which database that is."""
    from memseek.database.requirements import server_warning
    from memseek.local.finding import configured_url, shown_url
    from memseek.settings import Settings

    tell = tell or (lambda line: say(line, error=True))
    settings = Settings()
    url = database_url()
    if configured_url(settings):
        tell(f"Database: {shown_url(url)}")
        if warning := server_warning(url):
            tell(f"warning: {warning}")
    else:
        tell(f"Database: {shown_url(url)} (the local one)")
        if (settings.variables.get("DATABASE_URL") or "").startswith("postgres"):
            tell("To install in the DATABASE_URL of .env instead, name it MEMSEEK_DATABASE_URL.")
    return url


def open_client(workspace: str) -> "SyncMemseekClient":
    from memseek.database.install import require_this_release
    from memseek.sdk import SyncMemseekClient
    from memseek.settings import Settings

    url, read_url = database_url(), Settings().read_database_url
    require_this_release(read_url or url)
    return SyncMemseekClient(url, workspace=workspace, read_url=read_url)


def say(text: str = "", *, error: bool = False) -> None:
    """Print text as text."""
    typer.echo(_UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text), err=error)


def say_json(value: Any) -> None:
    import orjson

    from memseek.sdk import exact_json

    say(exact_json.write(value, orjson.OPT_INDENT_2).decode())


def say_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [heading, *([one_line("" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(heading))]
    for line in lines:
        say("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def whereabouts(records: Sequence[dict[str, Any]], named: str | None = None) -> list[str]:
    """Each record's collection, key and day, after its entity unless all have the one that was meant."""
    mixed = len({named, *(record["entity"] for record in records)} - {None}) > 1
    shown = ("entity", "collection", "key") if mixed else ("collection", "key")
    return [" ".join(filter(None, [*map(r.get, shown), r["occurred_at"][:10]])) for r in records]


def one_line(text: str, width: int = 120) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"
