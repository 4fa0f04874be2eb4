"""PostgreSQL's programs, with pgvector: fetched once, then found in the cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import site_cache_path, user_cache_path

from memseek.errors import MemseekError
from memseek.local.process import exclusive

# A data folder opens only under the major version that made it.
MAJOR_VERSION = 18
PACKAGES = (f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8")


def postgres_binaries() -> Path:
    """The folder that holds `postgres`, `initdb`, `psql` and the rest."""
    # Root's server runs under another account, which cannot look into root's own cache.
    cache = site_cache_path("memseek") if os.geteuid() == 0 else user_cache_path("memseek")
    prefix = cache / f"postgresql-{MAJOR_VERSION}"
    complete = prefix / ".complete"
    if not complete.exists():
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)
        with exclusive(cache / "download.lock"):
            if not complete.exists():
                _download(prefix)
                complete.touch()
    return prefix / "bin"


def _download(prefix: Path) -> None:
    print(f"Fetching PostgreSQL {MAJOR_VERSION} and pgvector into {prefix} (once).", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    # In a process of its own: the caller may be inside an event loop, or have a private umask.
    download = subprocess.run(
        [sys.executable, "-P", "-m", "memseek.local.download", prefix, *PACKAGES],
        stdout=subprocess.PIPE,
        text=True,
        umask=0o022,
    )
    if download.returncode:
        raise MemseekError(
            "download_failed",
            f"could not fetch PostgreSQL from conda-forge: {download.stdout.strip()}\n"
            "Check the network and run the command again, or set MEMSEEK_DATABASE_URL to a PostgreSQL "
            "that has pgvector.",
            503,
        )
