"""Where the SQL, the migrations and the bundled catalogs are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

SQL = _ROOT / "sql"
MIGRATIONS = _ROOT / "migrations"
CATALOGS = _ROOT / "catalogs"
# The plugin must stand alone, so the files that both read are among its own.
PLUGIN_RULES = _ROOT / "integrations/claude-code/scripts/memseek_plugin/rules"


def bundled_catalogs() -> list[str]:
    return sorted(path.name for path in CATALOGS.iterdir() if path.is_dir())
