"""Where the SQL, the migrations and the bundled catalogs are."""

import re
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

SQL = _ROOT / "sql"
MIGRATIONS = _ROOT / "migrations"
CATALOGS = _ROOT / "catalogs"
# The plugin must stand alone, so the files that both read are among its own.
PLUGIN_RULES = _ROOT / "integrations/claude-code/scripts/memseek_plugin/rules"

_CREATES = re.compile(
    r"^create (?:or replace )?(?:(function|procedure|aggregate)|view|materialized view|type)"
    r" (?:if not exists )?(?:memseek\.)?(\w+)",
    re.MULTILINE,
)


def declared_names(scripts: Iterable[str]) -> dict[str, set[str]]:
    """What these scripts create, in each of PostgreSQL's two namespaces."""
    names: dict[str, set[str]] = {"function": set(), "relation": set()}
    for script in scripts:
        for routine, name in _CREATES.findall(script):
            names["function" if routine else "relation"].add(name)
    return names


def bundled_catalogs() -> list[str]:
    return sorted(path.name for path in CATALOGS.iterdir() if path.is_dir())
