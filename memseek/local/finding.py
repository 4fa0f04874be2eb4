"""Choosing the database: the one that is set, else a `.env`'s if it is Memseek's, else the local one."""

import functools
import hashlib
import logging
from contextlib import suppress
from pathlib import Path

from memseek.settings import Settings, without_driver

_PROBE_SECONDS = 3
_logger = logging.getLogger("memseek")


def database_url() -> str:
    """The configured database URL, else that of the managed local database, started if need be."""
    settings = Settings()
    if url := configured_url(settings):
        return url
    from memseek.local.cluster import Cluster

    return Cluster(settings.home).start()


def configured_url(settings: Settings) -> str | None:
    if settings.database_url:
        return settings.database_url
    url = without_driver(settings.variables.get("DATABASE_URL") or "")
    return url if url and _holds_memseek(url, settings.home) else None


def shown_url(url: str) -> str:
    """Which database this is, with no password or other option."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        parts = conninfo_to_dict(url)
    except ProgrammingError:
        return "(not a PostgreSQL URL)"
    # libpq ends the password at its first @, and takes the rest of it for the host.
    host = str(parts.get("host") or parts.get("hostaddr") or "").rpartition("@")[2]
    if not all(map(str.isdigit, filter(None, str(parts.get("port", "")).split(",")))) or "@" in str(
        parts.get("dbname", "")
    ):
        return "(a URL whose password needs percent-encoding)"
    user = f"{parts['user']}@" if "user" in parts else ""
    port = f":{parts['port']}" if "port" in parts else ""
    service = f"?service={parts['service']}" if "service" in parts else ""
    return f"postgresql://{user}{host}{port}/{parts.get('dbname', '')}{service}"


@functools.cache
def _holds_memseek(url: str, home: Path) -> bool:
    import psycopg

    # While a database that was seen to be ours is down, writes must fail, and not go to the local one.
    seen = home / "databases" / hashlib.sha256(shown_url(url).encode()).hexdigest()
    try:
        with psycopg.connect(url, connect_timeout=_PROBE_SECONDS, autocommit=True) as connection:
            query = "select from pg_tables where (schemaname, tablename) = ('memseek', '_installed')"
            installed = bool(connection.execute(query).rowcount)
    except psycopg.ProgrammingError:
        return False
    except psycopg.Error:
        if not seen.exists():
            _logger.warning(
                "The DATABASE_URL in .env does not answer, so the local database is used. "
                "If it is Memseek's, name it MEMSEEK_DATABASE_URL."
            )
        return seen.exists()
    with suppress(OSError):
        if installed:
            home.mkdir(0o700, parents=True, exist_ok=True)
            seen.parent.mkdir(exist_ok=True)
            seen.touch()
        else:
            seen.unlink(missing_ok=True)
    return installed
