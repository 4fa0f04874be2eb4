"""This release's SQL, and how it stands to the release that wrote a schema."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from psycopg import errors

from memseek import resources
from memseek.database.connections import Connection
from memseek.errors import MemseekError

RELEASE = version("memseek")
# It wrote its name in neither its databases nor its exports.
FIRST_RELEASE = "0.1.0"
SHARED_SCHEMA = "memseek"
_SECRETS = resources.PLUGIN_RULES / "secrets.ini"

# By namespace: "function" or "relation".
Names = Mapping[str, set[str]]
Scripts = dict[Path, str]

_MENTIONS = {
    "function": r"(?:(?<=function )|(?<=procedure )|(?<![\w.])(?=\w+\()|(?<=\$I\.))({})\b",
    "relation": r"\b(?:(?<=view )|(?<=column )|(?<=from )|(?<=join )|(?<=table )|(?<=delete on ))({})\b",
}


def refuse_later(release: str, what: str, code: str = "database_newer") -> None:
    if version_numbers(release) > version_numbers(RELEASE):
        detail = f"{what} was written by Memseek {release}, and this is {RELEASE}; upgrade this installation"
        raise MemseekError(code, detail, 409)


def version_numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)[:3]))


def scope(schema: str) -> str:
    return "shared" if schema == SHARED_SCHEMA else "workspace"


@cache
def read_scripts(folder: Path) -> Scripts:
    return {path: path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.sql"))}


@cache
def _generated_scripts() -> Scripts:
    # Imported here because the catalog language is slow to load, and only an installation needs it.
    from memseek.database.masking import masking_script

    return {_SECRETS: masking_script(_SECRETS.read_text(encoding="utf-8"))}


def engine_scripts(schema: str, taken: Names) -> Scripts:
    """Where a catalog has taken one of the engine's names, the engine's object is called memseek_<name>."""
    scripts = read_scripts(resources.SQL / scope(schema))
    if schema != SHARED_SCHEMA:
        scripts = _generated_scripts() | scripts
    declared = resources.declared_names(scripts.values())
    for namespace, names in taken.items():
        if both := sorted(name for name in names & declared[namespace] if not name.startswith("_")):
            mention = re.compile(_MENTIONS[namespace].format("|".join(both)))
            scripts = {path: mention.sub(r"memseek_\1", text) for path, text in scripts.items()}
    return scripts


def run_scripts(connection: Connection, scripts: Scripts) -> None:
    for path, text in scripts.items():
        try:
            connection.execute(text.encode())
        except errors.Error as error:
            error.add_note(f"while running {path}")
            raise


@cache
def release_digest() -> str:
    """Tells apart builds that have one version number."""
    texts = (read_scripts(resources.SQL) | read_scripts(resources.MIGRATIONS)).values()
    return hashlib.sha256(
        "".join([RELEASE, *texts, _SECRETS.read_text(encoding="utf-8")]).encode()
    ).hexdigest()
