"""PostgreSQL's programs, with pgvector: fetched once, found in the cache, and renewed now and then."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import site_cache_path, user_cache_path

from memseek.errors import MemseekError
from memseek.local.process import exclusive

# A data folder opens only under the major version that made it.
MAJOR_VERSION = 18
PACKAGES = (f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8")
_RENEW_AFTER_SECONDS = 30 * 86_400
_RENEWAL_SECONDS = 60


def postgres_binaries() -> Path:
    """The folder that holds `postgres`, `initdb`, `psql` and the rest."""
    cache = _cache()
    if not _installs():
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)
        with exclusive(cache / "download.lock"):
            if not _installs():
                prefix = cache / f"postgresql-{MAJOR_VERSION}"
                print(
                    f"Fetching PostgreSQL {MAJOR_VERSION} and pgvector into {prefix} (once).", file=sys.stderr
                )
                _download(prefix)
    return _installs()[-1] / "bin"


def renew_binaries() -> None:
    """Once a month, fetch newer releases if there are any. Whatever goes wrong, the present ones stay in use."""
    if not _is_due():
        return
    with suppress(OSError, MemseekError, subprocess.TimeoutExpired), exclusive(_cache() / "download.lock"):
        if not _is_due():
            return
        present = _installs()[-1]
        (present / ".complete").touch()
        print("Looking for fixes to PostgreSQL and pgvector (once a month).", file=sys.stderr)
        # Beside the present one, which another home's server may be running from.
        _download(_cache() / f"postgresql-{MAJOR_VERSION}-{time.strftime('%Y%m%d')}", present)
        kept = _installs()[-2:]
        for folder in _cache().glob(f"postgresql-{MAJOR_VERSION}*"):
            if folder not in kept:
                shutil.rmtree(folder)


def _cache() -> Path:
    # Root's server runs under another account, which cannot look into root's own cache.
    return site_cache_path("memseek") if os.geteuid() == 0 else user_cache_path("memseek")


def _installs() -> list[Path]:
    """Oldest first."""
    return sorted(mark.parent for mark in _cache().glob(f"postgresql-{MAJOR_VERSION}*/.complete"))


def _is_due() -> bool:
    looked = [(install / ".complete").stat().st_mtime for install in _installs()]
    return bool(looked) and time.time() - looked[-1] > _RENEW_AFTER_SECONDS


def _download(prefix: Path, present: Path | None = None) -> None:
    if prefix == present:
        return
    shutil.rmtree(prefix, ignore_errors=True)
    # In a process of its own: the caller may be inside an event loop, or have a private umask.
    download = subprocess.run(
        [sys.executable, "-P", "-m", "memseek.local.download", prefix, present or prefix, *PACKAGES],
        stdout=subprocess.PIPE,
        text=True,
        umask=0o022,
        timeout=_RENEWAL_SECONDS if present else None,
    )
    if download.returncode:
        raise MemseekError(
            "download_failed",
            f"could not fetch PostgreSQL from conda-forge: {download.stdout.strip()}\n"
            "Check the network and run the command again, or set MEMSEEK_DATABASE_URL to a PostgreSQL "
            "that has pgvector.",
            503,
        )
    if prefix.exists():
        (prefix / ".complete").touch()
